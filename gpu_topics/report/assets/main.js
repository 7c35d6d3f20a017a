// What the reader has chosen, and what is drawn again when that changes.

report.topics.forEach((topic, number) => (topic.number = number));
const state = { topic: report.topics[0], breakdown: report.breakdowns[0], query: [], found: search([]) };

// The properties of an element that opens a topic.
function opens(topic) {
  function onclick() {
    state.topic = topic;
    location.hash = `topic-${topic.number}`;
    byId("tooltip").hidden = true;
    drawTopic();
    const top = byId("topic").getBoundingClientRect().top;
    if (top < 0 || top > innerHeight / 2) byId("topic").scrollIntoView();
  }
  return { "data-topic": topic.number, onclick };
}

function followAddress() {
  const topic = report.topics[/^#topic-(\d+)$/.exec(location.hash || "#topic-0")?.[1]];
  if (!topic || topic === state.topic) return;
  state.topic = topic;
  drawTopic();
}

function chooseBreakdown(breakdown) {
  const overviewTop = () => byId("overview").getBoundingClientRect().top;
  const before = overviewTop();
  state.breakdown = breakdown;
  drawTopic();
  drawOverview();
  if (before < innerHeight / 2) scrollBy(0, overviewTop() - before);
}

function runSearch() {
  state.query = folded(byId("search").value).split(/[\s,]+/).filter(Boolean);
  state.found = search(state.query);
  if (state.query.length) state.topic = state.found[0] ?? state.topic;
  drawList();
  drawTopic();
  drawOverview();
}

let drawnWidth;
function drawCharts() {
  if (drawnWidth === innerWidth) return; // phones also resize when their address bar slides away
  drawnWidth = innerWidth;
  drawTopic();
  drawOverview();
  drawTrace();
}

byId("explorer").hidden = false;
byId("relevance").step = 1 / report.sliderSteps;
byId("relevance").addEventListener("input", drawWords);
byId("search").addEventListener("input", runSearch);
addEventListener("hashchange", followAddress);
addEventListener("resize", drawCharts);
addEventListener("scroll", () => (byId("tooltip").hidden = true));
drawMap();
drawList();
drawCharts();
followAddress();
