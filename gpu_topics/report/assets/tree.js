// The tree of topics, and the merges that it suggests. branches.py says where its lines lie.

const TREE_ROW = 24;

// The axis runs from 1 down to the tenth below the root.
const lowestSimilarity = () => Math.min(Math.floor(10 * report.tree.branches.at(-1).similarity), 6) / 10;
const treeX = (similarity, across) => (10 + ((across - 20) * (1 - similarity)) / (1 - lowestSimilarity())).toFixed(1);

// Each row draws its own slice of the tree, so that a page may break between any two.
function treeRow(number, row, across) {
  const x = (similarity) => treeX(similarity, across);
  const y = (place) => (TREE_ROW * (place - row + 0.5)).toFixed(1);
  const lines = (merged) =>
    report.tree.branches
      .filter((branch) => branch.merged === merged && branch.places[0] < row + 1 && branch.places[1] > row - 1)
      .map(({ places: [top, bottom], ends, similarity }) => `M${x(ends[0])},${y(top)}H${x(similarity)}V${y(bottom)}H${x(ends[1])}`)
      .join("");
  const alike = x(report.tree.alike);
  const slice = svg(
    "svg",
    { viewBox: `0 0 ${across} ${TREE_ROW}`, preserveAspectRatio: "none", "aria-hidden": true },
    svg("path", { class: "alike", d: `M${alike},0V${TREE_ROW}` }),
    svg("path", { class: "branch", d: lines(false) }),
    svg("path", { class: "branch merged", d: lines(true) }),
  );
  const first = report.tree.branches.find((b) => b.places.some((place, side) => place === row && b.ends[side] === 1));
  const text = `Topic ${number} joins its nearest branch at a similarity of ${first.similarity.toFixed(2)}`;
  const button = filled(topicButton(report.topics[number], 5), tooltip(() => text), []);
  return html("div", { class: "leaf" }, button, slice);
}

function drawBranches(parent) {
  const tree = parent.appendChild(html("div", { class: "tree" }));
  const axis = tree.appendChild(html("div", { class: "leaf axis" }, figure("Similarity")));
  const across = parseFloat(getComputedStyle(axis).gridTemplateColumns.split(" ")[1]);
  const tick = (at) => svg("text", { x: treeX(at, across), y: 16, "text-anchor": "middle" }, `${at}`);
  const ticks = roundTicks(0, 1, across < 300 ? 5 : 10).filter((at) => at >= lowestSimilarity());
  axis.append(svg("svg", { class: "chart", viewBox: `0 0 ${across} ${TREE_ROW}` }, ticks.map(tick)));
  tree.append(...report.tree.order.map((number, row) => treeRow(number, row, across)));
  withArrowKeys(tree);
}

function mergeRow({ topics, similarity, words }) {
  return html(
    "li",
    {},
    html("div", { class: "chips" }, topics.map((n) => filled(topicButton(report.topics[n]), { class: "chip" }, []))),
    hint(`Similarity ${similarity}. ${words.length ? `They share: ${words.join(", ")}.` : ""}`),
    html("code", {}, `gpu-topics merge MODEL ${topics.join(" ")} -o tidy.topics`),
  );
}

function drawTree() {
  byId("tree").hidden = !report.tree;
  if (!report.tree) return;
  const { order, branches, merges, note } = report.tree;
  const row = ({ rows, similarity, merged }) => [
    ...rows.map((range) => order.slice(...range).join(" ")),
    similarity,
    merged ? "yes" : "no",
  ];
  const chart = {
    title: "Tree of the topics",
    note,
    draw: drawBranches,
    table: () => [["topics", "other_topics", "similarity", "suggested_merge"], ...branches.map(row)],
  };
  drawChart(chart, byId("branches"));
  const list = html("ul");
  byId("merges").replaceChildren(merges.length ? list : hint("No topics are alike enough to suggest a merge."));
  paged(merges, 5, mergeRow, list, byId("merges"));
  withArrowKeys(list);
}
