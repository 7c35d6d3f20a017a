// The map and the list, from which a topic is chosen.

function mapCircle([x, y, radius], number, taken) {
  const topic = report.topics[number];
  const ranked = byRelevance(topic, 0.5).map((index) => topic.words[index]);
  const word = topic.label || ranked.find((candidate) => !taken.has(candidate)) || "";
  taken.add(word);
  const letters = [...word].reduce((sum, letter) => sum + (letter >= "\u2e80" ? 1.8 : 1), 0);
  const wordSize = Math.min((3.2 * radius) / Math.max(letters, 1), radius / 2.2, 14);
  const named = wordSize >= 8.5;
  const numberSize = Math.min(named ? radius / 2.2 : number < 100 ? radius : 0.8 * radius, 14);
  const text = (content, size, shift, more) =>
    svg("text", { x, y: y + shift * size, "font-size": size, ...more }, content);
  const summary = `${number}: ${topicName(topic, 5)}\n${percent(topic.share)} of the words`;
  return svg(
    "g",
    { ...opens(topic), ...tooltip(() => summary) },
    svg("circle", { cx: x, cy: y, r: Math.max(radius, 2) }),
    numberSize >= 7 && text(number, numberSize, named ? -0.7 : 0, { class: "number" }),
    named && text(word, wordSize, 0.45),
  );
}

function drawMap() {
  const { size, circles } = report.map;
  const frame = { viewBox: `0 0 ${size.join(" ")}`, role: "img", "aria-label": "Map of the topics" };
  const taken = new Set();
  byId("map").replaceChildren(svg("svg", frame, circles.map((circle, n) => mapCircle(circle, n, taken))));
  const some = circles.length < report.topics.filter((topic) => topic.share > 0).length;
  byId("map-hint").textContent =
    (some ? `The ${circles.length} largest topics. ` : "") +
    "Area is share; neighbours use similar words.";
}

function topicRow(topic) {
  const found = topic.matches.map((match) => match.term).filter((term) => term && term !== topic.label);
  const first = topTerms(topic, 3);
  const terms = [...new Set([...found.filter((term) => !first.includes(term)), ...topTerms(topic, 10)])];
  const shown = terms.flatMap((term) => [", ", found.includes(term) ? html("mark", {}, term) : term]);
  return html(
    "button",
    { class: "topic-row", "aria-current": topic === state.topic, ...opens(topic) },
    badge(topic),
    clipped(topic.label && html("b", {}, marked(topic.label)), terms.length ? shown.slice(1) : "Empty topic"),
    figure(percent(topic.share)),
  );
}

function drawList() {
  const all = counted(report.topics.length, "topic");
  byId("found").textContent = state.query.length ? `${whole(state.found.length)} of ${all}` : all;
  byId("topics").replaceChildren();
  byId("topics").scrollTop = 0;
  paged(state.found, 200, topicRow, byId("topics"));
  const found = new Set(state.found);
  byId("map").querySelectorAll("g").forEach((circle, number) => {
    circle.classList.toggle("unmatched", !found.has(report.topics[number]));
  });
}

function markChosen() {
  for (const node of document.querySelectorAll(".browser [data-topic]")) {
    node.setAttribute("aria-current", +node.dataset.topic === state.topic.number);
  }
  const list = byId("topics");
  const row = list.querySelector('[aria-current="true"]');
  if (!row) return;
  const lowest = row.offsetTop + row.offsetHeight - list.clientHeight;
  list.scrollTop = Math.min(Math.max(list.scrollTop, lowest), row.offsetTop);
}
