// The map and the list, from which a topic is chosen.

const SMALLEST_NAME = 8.5;

function wrapped(text, font, room) {
  const lines = [];
  for (const piece of text.match(/\p{Script=Han}\s*|[^\s\p{Script=Han}]+\s*/gu) ?? []) {
    if (lines.length && textWidth((lines.at(-1) + piece).trimEnd(), font) <= room) lines.push(lines.pop() + piece);
    else lines.push(piece);
  }
  return lines.map((line) => line.trimEnd());
}

// The largest size at which a name fits its circle, on up to three lines; or else as much as fits.
function nameInCircle(name, radius) {
  const largest = Math.min(radius / 2.2, 14);
  if (largest < SMALLEST_NAME) return { size: 0, lines: [] };
  const family = getComputedStyle(document.body).fontFamily;
  for (let size = largest; ; size = Math.max(size - 0.5, SMALLEST_NAME)) {
    const [font, room] = [`${size}px ${family}`, 1.72 * radius];
    const most = Math.min(Math.floor((1.4 * radius) / size) - 1, 3);
    const lines = wrapped(name, font, room);
    if (lines.length <= most && lines.every((line) => textWidth(line, font) <= room)) return { size, lines };
    if (size > SMALLEST_NAME) continue;
    const kept = [...lines.slice(0, most - 1), lines.slice(most - 1).join(" ")].filter(Boolean);
    return { size, lines: kept.map((line) => cutToFit(line, font, room)) };
  }
}

function mapCircle([number, x, y, radius], taken) {
  const topic = report.topics[number];
  const ranked = byRelevance(topic, 0.5).map((index) => topic.words[index]);
  const name = topic.label || ranked.find((candidate) => !taken.has(candidate)) || "";
  taken.add(name);
  const { size, lines } = nameInCircle(name, radius);
  const numberSize = size || Math.min(number < 100 ? radius : 0.8 * radius, 14);
  const text = (content, line, more) =>
    svg("text", { x, y: y + 1.15 * size * (line - lines.length / 2), "font-size": size, ...more }, content);
  const summary = `${number}: ${topicName(topic, 5)}\n${finePercent(topic.share)} of the words`;
  return svg(
    "g",
    { ...opens(topic), ...tooltip(() => summary) },
    svg("circle", { cx: x, cy: y, r: Math.max(radius, 2) }),
    numberSize >= 7 && text(number, 0, { class: "number", "font-size": numberSize }),
    lines.map((line, index) => text(line, index + 1)),
  );
}

function drawMap() {
  const { size, circles } = report.map;
  const frame = { class: "map", viewBox: `0 0 ${size.join(" ")}`, role: "img", "aria-label": "Map of the topics" };
  const some = circles.length < report.topics.filter((topic) => topic.share > 0).length;
  const row = ([number, x, y]) => [number, topicName(report.topics[number]), report.topics[number].share, x, y];
  const chart = {
    title: "Map of the topics",
    note: `${some ? `The ${circles.length} largest topics. ` : ""}Area is share; neighbours use similar words.`,
    draw: (parent, taken = new Set()) => parent.append(svg("svg", frame, circles.map((c) => mapCircle(c, taken)))),
    table: () => [["topic", "topic_name", "share", "x", "y"], ...circles.map(row)],
  };
  drawChart(chart, byId("map"));
}

function topicRow(topic) {
  const found = topic.matches.map((match) => match.term).filter((term) => term && term !== topic.label);
  const first = topTerms(topic, 3);
  const terms = [...new Set([...found.filter((term) => !first.includes(term)), ...topTerms(topic, 10)])];
  const shown = terms.flatMap((term) => [", ", found.includes(term) ? html("mark", {}, term) : term]);
  return html(
    "button",
    { class: "topic-row", ...STOP, "aria-current": topic === state.topic, ...opens(topic) },
    badge(topic),
    clipped(topic.label && html("b", {}, marked(topic.label)), terms.length ? shown.slice(1) : "Empty topic"),
    figure(finePercent(topic.share)),
  );
}

function drawList() {
  const all = counted(report.topics.length, "topic");
  const partly = state.found[0]?.matches.length < state.query.length ? ", with only some of the words" : "";
  byId("found").textContent = state.query.length ? `${whole(state.found.length)} of ${all}${partly}` : all;
  byId("topics").replaceChildren();
  byId("topics").scrollTop = 0;
  paged(state.found, 200, topicRow, byId("topics"));
  const found = new Set(state.found);
  for (const circle of byId("map").querySelectorAll("g")) {
    circle.classList.toggle("unmatched", !found.has(report.topics[circle.dataset.topic]));
  }
}

function markChosen() {
  for (const node of document.querySelectorAll(".browser [data-topic]")) {
    node.setAttribute("aria-current", +node.dataset.topic === state.topic.number);
  }
  const list = byId("topics");
  const row = list.querySelector('[aria-current="true"]');
  enterAt(list, row ?? list.querySelector("[data-stop]"));
  if (!row) return;
  const lowest = row.offsetTop + row.offsetHeight - list.clientHeight;
  list.scrollTop = Math.min(Math.max(list.scrollTop, lowest), row.offsetTop);
}
