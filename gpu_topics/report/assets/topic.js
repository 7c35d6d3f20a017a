// The chosen topic.

// Positions in `topic.words`. Within a topic, a word's lift is in proportion to its `part`.
function byRelevance({ weights, parts }, lambda) {
  const relevance = (i) => lambda * Math.log(weights[i]) + (1 - lambda) * Math.log(parts[i]);
  return [...weights.keys()].sort((a, b) => relevance(b) - relevance(a));
}

function drawWords() {
  const { words, weights, parts } = state.topic;
  const lambda = +byId("relevance").value;
  const order = byRelevance(state.topic, lambda).slice(0, report.wordsShown);
  const largest = Math.max(...order.map((i) => weights[i]));
  const describe = (i) =>
    `${words[i]}\n${percent(weights[i], 2)} of this topic\n${percent(Math.min(parts[i], 1), 0)} of its use is here`;
  const row = (i) =>
    html(
      "li",
      tooltip(() => describe(i)),
      clipped(marked(words[i])),
      html("div", { class: "bar", style: { ...width(weights[i] / largest), opacity: 0.35 + 0.65 * parts[i] } }),
      figure(percent(weights[i])),
    );
  byId("relevance-value").textContent = `λ = ${lambda.toFixed(1)}`;
  byId("words").replaceChildren(...order.map(row));
}

function exampleCard(example, topic) {
  const top = new Set(topWords(topic, report.wordsShown));
  const segments = new Intl.Segmenter(undefined, { granularity: "word" }).segment(example.text);
  const pieces = Array.from(segments, ({ segment }) => segment);
  const isTop = (piece) => top.has(piece) || top.has(piece.toLowerCase());
  const styled = (piece) => (isTop(piece) ? html("strong", {}, marked(piece)) : marked(piece));
  const details = example.details.map((detail) => html("span", {}, detail));
  return html(
    "figure",
    { class: "example" },
    html(
      "figcaption",
      {},
      html("b", {}, example.id),
      details,
      figure(`${percent(example.share, 0)} this topic`),
    ),
    html("blockquote", { dir: "auto" }, pieces.map(styled)),
  );
}

function drawTopic() {
  const topic = state.topic;
  const section = (name, items, layout = "chips") =>
    items.length && html("section", {}, html("h3", {}, name), html("div", { class: layout }, items));
  const chip = (term) => html("span", { class: "chip", dir: "auto" }, marked(term));
  const link = (other) => html("button", { class: "chip", ...opens(other) }, topicTag(other));
  const facts = [`Topic ${topic.number}`, `${percent(topic.share)} of the words`];
  if (topic.words.length > 1) facts.push(`coherence ${topic.coherence.toFixed(2).replace("-", "−")}`);
  if (topic.stability !== null) facts.push(`stability ${topic.stability.toFixed(2)}`);

  byId("topic-facts").textContent = facts.join(" · ");
  byId("topic-name").textContent = topicName(topic, report.namedBy ? 3 : 4);
  byId("words-section").hidden = !topic.words.length;
  drawWords();
  const parent = byId("topic-sections");
  const sections = [
    !topic.words.length && hint("The model gave this topic no words."),
    ...Object.entries(topic.terms).map(([name, terms]) => section(name, terms.map(chip))),
    topic.share > 0 && state.breakdown?.shares[topic.number] && topicShares(topic, parent.clientWidth),
    section("Example documents", topic.examples.map((example) => exampleCard(example, topic)), "examples"),
    section("Similar topics", topic.similar.map((number) => link(report.topics[number]))),
  ];
  parent.replaceChildren(...sections.filter(Boolean));
  markChosen();
}
