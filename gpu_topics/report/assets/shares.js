// Shares over time or by group: for one topic, and for all topics side by side.
// A breakdown's `shares`, `lows`, `highs` and `limits` are by topic. breakdowns.py has the rest.

const PAPER_COLUMNS = 12;

function sharePoints(breakdown, topic) {
  return breakdown.groups.map((group, index) => {
    const [y, low, high] = [breakdown.shares, breakdown.lows, breakdown.highs].map(
      (table) => table[topic.number][index],
    );
    const [size, tokens] = [breakdown.sizes[index], breakdown.tokens[index]];
    const interval = low === null ? ", with no interval" : ` (${percent(low)} to ${percent(high)})`;
    const text = `${group}\n${percent(y)}${interval}\n${counted(size, "document")}, ${counted(tokens, "word")}`;
    return { x: breakdown.times?.[index], y, low, high, group, size, tokens, thin: breakdown.thin?.[index], text };
  });
}

const shareTable = (breakdown, topics) => [
  [breakdown.name, "topic", "topic_name", "n", "tokens", "share", "low", "high"],
  ...topics.flatMap((topic) =>
    sharePoints(breakdown, topic).map((p) => [p.group, topic.number, topicName(topic), p.size, p.tokens, p.y, p.low, p.high]),
  ),
];

function timeTicks({ times, groups, step }, count) {
  const [first, last] = [times[0], times.at(-1)];
  if (last - first >= 3 || step >= 1 || (last - first > 2 && count < 4)) return roundTicks(first, last, count + 1, 1).map((year) => [year, `${year}`]);
  if (step < 0.1 && last - first > 0.4) {
    const months = [1, 2, 3, 4, 6, 12, 24].find((apart) => apart * count >= 12 * (last - first));
    const month = (_, index) => months * (Math.floor((12 * first) / months) + index);
    const name = (at) => `${Math.floor(at / 12)}-${`${(at % 12) + 1}`.padStart(2, "0")}`;
    return Array.from({ length: count + 2 }, month).map((at) => [at / 12, name(at)]);
  }
  let next = first;
  const apart = (last - first) / (count - 0.5);
  return times.map((time, index) => [time, groups[index]]).filter(([time]) => time >= next && (next = time + apart));
}

const timeChart = (breakdown, topic, across, compact) =>
  lineChart(sharePoints(breakdown, topic), {
    across,
    height: compact ? 110 : 250,
    yRange: [0, breakdown.limits[topic.number]],
    yText: (share) => `${+(100 * share).toPrecision(6)}%`,
    xTicks: (count) => timeTicks(breakdown, count),
    label: `Share of topic ${topic.number} by ${breakdown.name}`,
    step: breakdown.step,
    lines: breakdown.lines,
    bands: breakdown.bands,
    compact,
  });

function groupBars(breakdown, topic) {
  const limit = breakdown.limits[topic.number];
  const part = (share) => Math.min(share / limit, 1);
  const whisker = ({ low, high }) => ({ left: `${100 * part(low)}%`, ...width(part(high) - part(low)) });
  const arrow = () => svg("svg", { viewBox: "0 0 7 8", class: "cut" }, svg("path", { d: "M0,0l7,4l-7,4z" }));
  const row = (point) =>
    html(
      "div",
      { class: "group", ...tooltip(() => point.text) },
      clipped(point.group),
      html(
        "div",
        { class: "track" },
        html("div", { class: "bar", style: width(part(point.y)) }),
        point.low !== null && html("div", { class: "whisker", style: whisker(point) }),
        point.high > limit && arrow(),
      ),
      figure(percent(point.y)),
      figure(`n = ${whole(point.size)}`),
    );
  const points = sharePoints(breakdown, topic).sort((a, b) => b.y - a.y);
  const bars = html("div");
  paged(points, points.length > 12 ? 8 : 12, row, bars);
  return withArrowKeys(bars);
}

// A set of buttons for the columns, and one for the lengths of period of the chosen column.
function breakdownTabs(place) {
  const tab = (id, name, pressed, column, period) => {
    const onclick = () => chooseBreakdown(column, period, id);
    return html("button", { id, class: "clipped", "aria-pressed": pressed, onclick }, name);
  };
  const columns = report.breakdowns.map((column, n) =>
    tab(`${place}-column-${n}`, column.others.length ? column.column : column.name, column === state.column, column),
  );
  const periods = [state.column, ...state.column.others]
    .sort((a, b) => b.step - a.step)
    .map((each) => tab(`${place}-${each.period}`, each.period, each === shownOf(state.column), state.column, each));
  return [columns, periods].map((tabs) => tabs.length > 1 && html("div", { class: "tabs" }, tabs));
}

const shownOf = (column) => column.shown ?? column;
const columnsShown = () => (state.onPaper ? report.breakdowns : state.column ? [state.column] : []);
const sectionHead = (heading, place) =>
  html("div", { class: "section-head" }, heading, !state.onPaper && html("div", { class: "choices" }, breakdownTabs(place)));

function shareNote(breakdown, topics, more = "") {
  const highest = (number) => breakdown.shares[number].map((share, index) => breakdown.highs[number][index] ?? share);
  const cut = topics.some(({ number }) => Math.max(...highest(number)) > breakdown.limits[number]);
  const sentences = [
    "The topic’s share, with its 95% interval.",
    more,
    breakdown.times && "Grey bars count the documents.",
    cut && "An arrowhead marks what goes beyond the scale.",
    breakdown.note,
  ];
  return sentences.filter(Boolean).join(" ");
}

function drawTopicShares(topic) {
  const parent = byId("topic-shares");
  parent.replaceChildren();
  for (const breakdown of topic.share > 0 ? columnsShown().map(shownOf) : []) {
    const body = html("div");
    parent.append(html("section", {}, sectionHead(html("h3", {}, `Share by ${breakdown.name}`), "topic"), body));
    if (!breakdown.shares[topic.number]) {
      body.append(hint(breakdown.note));
      continue;
    }
    const chart = {
      title: `Topic ${topic.number} (${topicName(topic)}) by ${breakdown.name}`,
      note: shareNote(breakdown, [topic]),
      draw: (to) => to.append(breakdown.times ? timeChart(breakdown, topic, to.clientWidth) : groupBars(breakdown, topic)),
      table: () => shareTable(breakdown, [topic]),
    };
    drawChart(chart, body);
  }
}

function drawMultiples(breakdown, topics, parent) {
  const grid = parent.appendChild(html("div", { class: "multiples" }));
  const columns = getComputedStyle(grid).gridTemplateColumns.split(" ");
  const cell = (topic) =>
    filled(topicButton(topic), {}, [timeChart(breakdown, topic, parseFloat(columns[0]) - 16, true)]);
  paged(topics, 30, cell, grid, parent);
  withArrowKeys(grid, columns.length);
}

function drawHeatTable(breakdown, topics, parent, first, last) {
  const extreme = (pick) => pick(...topics.map((topic) => pick(...breakdown.shares[topic.number])));
  const [smallest, largest] = [extreme(Math.min), extreme(Math.max)];
  const cell = (point) => {
    const heat = ((point.y - smallest) / largest) ** 0.75;
    const look = { class: heat > 0.68 ? "hot" : "", style: { "--heat": heat || 0 } };
    return html("td", { ...look, ...tooltip(() => point.text) }, percent(point.y).slice(0, -1));
  };
  const groups = breakdown.groups.slice(first, last);
  const roomy = breakdown.groups.length <= 4;
  const row = (topic) =>
    html(
      "tr",
      {},
      html("th", { scope: "row" }, topicButton(topic, roomy ? 9 : 4)),
      sharePoints(breakdown, topic).slice(first, last).map(cell),
    );
  const heads = groups.map((group) => html("th", { scope: "col", title: group }, clipped(group)));
  const widest = Math.min(7 * Math.max(...groups.map((group) => group.length)), 140);
  const crowded = heads.length * widest > parent.clientWidth * (roomy ? 0.5 : 0.6);
  const body = html("tbody");
  const head = html("thead", {}, html("tr", {}, html("th"), heads));
  const table = html("table", { class: `heat ${crowded ? "crowded" : ""} ${roomy ? "roomy" : ""}` }, head, body);
  parent.append(html("div", { class: "scroller" }, table));
  paged(topics, 30, row, body, parent);
  withArrowKeys(body, groups.length + 1);
}

// Paper cannot scroll sideways, so there a wide table comes in parts.
function drawHeatTables(breakdown, topics, parent) {
  const count = breakdown.groups.length;
  const each = state.onPaper ? Math.ceil(count / Math.ceil(count / PAPER_COLUMNS)) : count;
  for (let first = 0; first < count; first += each) drawHeatTable(breakdown, topics, parent, first, first + each);
}

function drawOverview() {
  const parent = byId("overview");
  parent.replaceChildren();
  for (const breakdown of columnsShown().map(shownOf)) {
    const topics = state.found.filter((topic) => breakdown.shares[topic.number] && topic.share > 0);
    if (!topics.length) continue;
    const chart = {
      title: `${state.query.length ? "Matching" : "All"} topics by ${breakdown.name}`,
      note: breakdown.times
        ? shareNote(breakdown, topics, "Each chart has its own scale.")
        : `The topic’s share, in percent. ${breakdown.note}`,
      across: 1000,
      draw: (to) => (breakdown.times ? drawMultiples : drawHeatTables)(breakdown, topics, to),
      table: () => shareTable(breakdown, topics),
    };
    const body = html("div");
    parent.append(html("section", { class: "card" }, sectionHead(html("h2", {}, chart.title), "overview"), body));
    drawChart(chart, body);
  }
}
