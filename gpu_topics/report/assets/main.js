// What the reader has chosen, and what is drawn again when that changes.

report.topics.forEach((topic, number) => (topic.number = number));
const state = { topic: report.topics[0], column: report.breakdowns[0], query: [], found: search([]) };

function goToTopic() {
  const top = byId("topic").getBoundingClientRect().top;
  if (top < 0 || top > innerHeight / 2) byId("topic").scrollIntoView();
  byId("topic-name").focus({ preventScroll: true });
}

function choose(topic, replacing) {
  state.topic = topic;
  if (replacing) location.replace(`#topic-${topic.number}`);
  else location.hash = `topic-${topic.number}`;
  hideTooltip();
  drawTopic();
}

// The properties of an element that opens a topic. A list beside the topic keeps the focus.
function opens(topic) {
  function onclick({ currentTarget }) {
    state.searching = false;
    choose(topic);
    goToTopic();
    const beside = byId("topic").offsetLeft > byId("explorer").offsetLeft;
    if (beside && currentTarget.matches(".topic-row")) currentTarget.focus({ preventScroll: true });
  }
  return { "data-topic": topic.number, onclick };
}

function followAddress(event) {
  const topic = report.topics[/^#topic-(\d+)$/.exec(location.hash || "#topic-0")?.[1]];
  if (!topic || (event && topic === state.topic)) return;
  Object.assign(state, { topic, searching: false });
  drawTopic();
  if (location.hash) goToTopic();
}

// The button `id` is drawn anew, and must keep the focus and its place on the screen.
function chooseBreakdown(column, period, id) {
  const before = byId(id).getBoundingClientRect().top;
  state.column = column;
  if (period) column.shown = period;
  drawTopic();
  drawOverview();
  if (!byId(id)) return goToTopic();
  byId(id).focus({ preventScroll: true });
  scrollBy(0, byId(id).getBoundingClientRect().top - before);
}

// One search leaves one entry in the history, however many letters it has.
function runSearch() {
  state.query = queryParts(byId("search").value);
  state.found = search(state.query);
  drawList();
  if (state.query.length && state.found.length) {
    choose(state.found[0], state.searching);
    state.searching = true;
  } else {
    state.searching &&= state.query.length > 0;
    drawTopic();
  }
  drawOverview();
}

function drawCharts() {
  drawTopic();
  drawOverview();
  drawTree();
  drawTrace();
}

let drawnWidth = innerWidth;
function fitWidth() {
  if (drawnWidth === innerWidth || state.onPaper) return; // phones also resize as their address bar slides
  drawnWidth = innerWidth;
  drawCharts();
}

// Paper has a width of its own, and gets every row and column.
function setPrinting(onPaper) {
  if (onPaper === Boolean(state.onPaper)) return;
  state.onPaper = onPaper;
  document.documentElement.classList.toggle("paper", onPaper);
  const periods = report.breakdowns.some((column) => column.others.length) ? " It also has other lengths of period." : "";
  const matching = state.query.length ? `Only the topics that match “${byId("search").value}” are listed and charted. ` : "";
  byId("print-note").textContent =
    `${matching}This print has the words and examples of topic ${state.topic.number} only. ` +
    `The report’s file has those of every topic.${periods}`;
  hideTooltip();
  drawList();
  drawCharts();
}

byId("explorer").hidden = false;
byId("relevance").step = 1 / report.sliderSteps;
byId("relevance").addEventListener("input", drawWords);
byId("search").addEventListener("input", runSearch);
byId("search").addEventListener("keydown", (event) => event.key === "Enter" && !event.isComposing && goToTopic());
byId("back").addEventListener("click", () => {
  byId("explorer").scrollIntoView();
  byId("topics").querySelector('[tabindex="0"]')?.focus();
});
addEventListener("hashchange", followAddress);
addEventListener("resize", fitWidth);
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
matchMedia("print").addEventListener("change", (event) => setPrinting(event.matches));
withArrowKeys(byId("topics"));
drawMap();
drawList();
drawCharts();
followAddress();
