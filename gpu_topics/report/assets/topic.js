// The chosen topic.

// Positions in `topic.words`. Within a topic, a word's lift is in proportion to its `part`.
// Words that the topic has too seldom to judge, which come after `attested`, stay last.
function byRelevance({ weights, parts, attested }, lambda) {
  const relevance = (i) => lambda * Math.log(weights[i]) + (1 - lambda) * Math.log(parts[i]);
  const places = [...weights.keys()];
  return [...places.slice(0, attested).sort((a, b) => relevance(b) - relevance(a)), ...places.slice(attested)];
}

function drawWords() {
  const { words, weights, parts, number } = state.topic;
  const lambda = +byId("relevance").value;
  const order = byRelevance(state.topic, lambda).slice(0, report.wordsShown);
  const largest = Math.max(...order.map((i) => weights[i]));
  const part = (i) => Math.min(parts[i], 1); // the prior can add a little
  const describe = (i) => `${words[i]}\n${finePercent(weights[i])} of this topic\n${percent(part(i))} of its use is here`;
  const row = (i) =>
    html(
      "li",
      tooltip(() => describe(i)),
      clipped(marked(words[i])),
      html("div", { class: "bar", style: { ...width(weights[i] / largest), opacity: 0.35 + 0.65 * part(i) } }),
      figure(finePercent(weights[i])),
    );
  byId("relevance-value").textContent = `λ = ${lambda.toFixed(1)}`;
  const chart = {
    title: `Words of topic ${number} (${topicName(state.topic)})${lambda < 1 ? `, at λ = ${lambda}` : ""}`,
    note: "Each word’s share of this topic. The stronger its colour, the less others use it.",
    draw: (parent) => parent.append(withArrowKeys(html("ol", { class: "words" }, order.map(row)))),
    table: () => [["word", "share_of_topic", "share_of_word"], ...order.map((i) => [words[i], weights[i], part(i)])],
  };
  drawChart(chart, byId("words"));
}

function exampleCard(example, topic) {
  const shown = new Set(topWords(topic, report.wordsShown));
  const top = new Set([...shown, ...report.forms.filter(([head]) => shown.has(head)).flat()]);
  const pieces = Array.from(wordBreaks.segment(example.text), ({ segment }) => segment);
  const isTop = (piece) => top.has(piece) || top.has(piece.toLowerCase());
  const styled = (piece) => (isTop(piece) ? html("strong", {}, marked(piece)) : marked(piece));
  const name = html("b", { dir: "auto" }, example.title || example.id);
  const link = { href: example.link, target: "_blank", rel: "noopener noreferrer" };
  const details = [example.title && example.id, ...example.details].filter(Boolean);
  return html(
    "figure",
    { class: "example" },
    html(
      "figcaption",
      {},
      example.link ? html("a", link, name) : name,
      details.map((detail) => html("span", {}, detail)),
      figure(`${percent(example.share)} this topic`),
    ),
    html("blockquote", { dir: "auto" }, pieces.map(styled)),
  );
}

function drawTopic() {
  const topic = state.topic;
  const section = (name, items, layout = "chips") =>
    items.length && html("section", {}, html("h3", {}, name), html("div", { class: layout }, items));
  const fill = (id, ...sections) => byId(id).replaceChildren(...sections.filter(Boolean));
  const chip = (term) => html("span", { class: "chip", dir: "auto" }, marked(term));
  const link = (other) => html("button", { class: "chip", ...opens(other) }, topicTag(other));
  const facts = [`Topic ${topic.number}`, `${finePercent(topic.share)} of the words`, ...topic.measures];

  byId("topic-facts").textContent = facts.join(" · ");
  byId("topic-name").textContent = topicName(topic, report.namedBy ? 3 : 4);
  byId("words-section").hidden = !topic.words.length;
  drawWords();
  fill(
    "topic-terms",
    !topic.words.length && hint("The model gave this topic no words."),
    ...Object.entries(topic.terms).map(([name, terms]) => section(name, terms.map(chip))),
  );
  drawTopicShares(topic);
  fill(
    "topic-examples",
    section("Example documents", topic.examples.map((example) => exampleCard(example, topic)), "examples"),
    section("Similar topics", topic.similar.map((number) => link(report.topics[number]))),
  );
  markChosen();
}
