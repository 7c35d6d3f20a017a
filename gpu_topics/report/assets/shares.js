// Shares over time or by group: for one topic, and for all topics side by side.
// A breakdown is {name, groups, sizes, times, shares, lows, highs}; the last three are by topic.

function sharePoints(breakdown, topic) {
  return breakdown.groups.map((group, index) => {
    const [y, low, high] = [breakdown.shares, breakdown.lows, breakdown.highs].map(
      (table) => table[topic.number][index],
    );
    const size = breakdown.sizes[index];
    const interval = low === null ? "" : ` (${percent(low)} to ${percent(high)})`;
    const text = `${group}\n${percent(y)}${interval}\n${counted(size, "document")}`;
    return { x: breakdown.times?.[index], y, low, high, group, size, text };
  });
}

// A few wide intervals must not flatten the shares themselves.
function shareLimit(points) {
  const largest = Math.max(...points.map((point) => point.y));
  const highest = hasIntervals(points) ? Math.max(...points.map((point) => point.high ?? point.y)) : largest;
  return Math.min(highest, 1.5 * largest) || 0.01;
}

function timeChart(breakdown, topic, across, compact) {
  const points = sharePoints(breakdown, topic);
  const [first, last] = [points[0].x, points.at(-1).x];
  const xTicks = (count) => {
    if (last - first >= 3) return roundTicks(first, last, count + 1, 1).map((year) => [year, `${year}`]);
    const apart = (last - first) / (count - 0.5);
    let next = first;
    return points.filter((p) => p.x >= next && (next = p.x + apart)).map((p) => [p.x, p.group]);
  };
  return lineChart(points, {
    across,
    height: compact ? 96 : 200,
    yRange: [0, shareLimit(points)],
    yText: (share) => `${+(100 * share).toPrecision(6)}%`,
    xTicks,
    label: `Share of topic ${topic.number} by ${breakdown.name}`,
    compact,
  });
}

function groupBars(breakdown, topic) {
  const points = sharePoints(breakdown, topic).sort((a, b) => b.y - a.y);
  const limit = shareLimit(points);
  const part = (share) => Math.min(share / limit, 1);
  const whisker = ({ low, high }) => ({ left: `${100 * part(low)}%`, ...width(part(high) - part(low)) });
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
      ),
      figure(percent(point.y)),
      figure(`n = ${whole(point.size)}`),
    );
  const bars = html("div");
  paged(points, points.length > 12 ? 8 : 12, row, bars);
  return bars;
}

function breakdownTabs() {
  if (report.breakdowns.length < 2) return [];
  return report.breakdowns.map((breakdown) =>
    html(
      "button",
      { class: "clipped", "aria-pressed": breakdown === state.breakdown, onclick: () => chooseBreakdown(breakdown) },
      breakdown.name,
    ),
  );
}

function topicShares(topic, across) {
  const breakdown = state.breakdown;
  const interval = hasIntervals(sharePoints(breakdown, topic));
  return html(
    "section",
    { id: "topic-shares" },
    html(
      "div",
      { class: "section-head" },
      html("h3", {}, `Share by ${breakdown.name}`),
      html("div", { class: "tabs" }, breakdownTabs()),
    ),
    breakdown.times ? timeChart(breakdown, topic, across) : groupBars(breakdown, topic),
    hint(`The mean share of a document${interval ? ", with its 95% interval" : ""}. ${breakdown.note}`),
  );
}

function drawMultiples(breakdown, topics, parent) {
  const grid = parent.appendChild(html("div", { class: "multiples" }));
  const across = parseFloat(getComputedStyle(grid).gridTemplateColumns) - 16;
  const cell = (topic) =>
    html("button", opens(topic), topicTag(topic), timeChart(breakdown, topic, across, true));
  paged(topics, 30, cell, grid, parent);
}

function drawHeatTable(breakdown, topics, parent) {
  const extreme = (pick) => pick(...topics.map((topic) => pick(...breakdown.shares[topic.number])));
  const [smallest, largest] = [extreme(Math.min), extreme(Math.max)];
  const cell = (point) => {
    const heat = ((point.y - smallest) / largest) ** 0.75;
    const look = { class: heat > 0.68 ? "hot" : "", style: { "--heat": percent(heat || 0) } };
    return html("td", { ...look, ...tooltip(() => point.text) }, percent(point.y).slice(0, -1));
  };
  const roomy = breakdown.groups.length <= 4;
  const row = (topic) =>
    html(
      "tr",
      {},
      html("th", { scope: "row" }, html("button", opens(topic), topicTag(topic, roomy ? 9 : 4))),
      sharePoints(breakdown, topic).map(cell),
    );
  const heads = breakdown.groups.map((group) => html("th", { scope: "col", title: group }, clipped(group)));
  const widest = Math.min(7 * Math.max(...breakdown.groups.map((group) => group.length)), 140);
  const crowded = heads.length * widest > parent.clientWidth * 0.72;
  const body = html("tbody");
  const head = html("thead", {}, html("tr", {}, html("th"), heads));
  const table = html("table", { class: `heat ${crowded ? "crowded" : ""} ${roomy ? "roomy" : ""}` }, head, body);
  parent.append(html("div", { class: "scroller" }, table));
  paged(topics, 30, row, body, parent);
}

function drawOverview() {
  const breakdown = state.breakdown;
  const topics = state.found.filter((topic) => breakdown?.shares[topic.number] && topic.share > 0);
  byId("overview").hidden = !topics.length;
  if (!topics.length) return;
  byId("overview-name").textContent = `${state.query.length ? "Matching" : "All"} topics by ${breakdown.name}`;
  byId("overview-tabs").replaceChildren(...breakdownTabs());
  const scale = breakdown.times ? ". Each chart has its own scale." : ", in percent.";
  byId("overview-hint").textContent = `The mean share of a document${scale} ${breakdown.note}`;
  byId("overview-chart").replaceChildren();
  (breakdown.times ? drawMultiples : drawHeatTable)(breakdown, topics, byId("overview-chart"));
}
