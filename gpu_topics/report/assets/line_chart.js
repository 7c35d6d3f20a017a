// A line through points {x, y, low, high, text}; `low` and `high` are optional.

function roundTicks(low, high, count, smallestStep = 0) {
  const rough = Math.max((high - low) / count, smallestStep) || 1;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.floor(low / step);
  const length = Math.max(Math.ceil(high / step) - first, 1) + 1;
  return Array.from({ length }, (_, index) => +((first + index) * step).toPrecision(10));
}

// Among points that have none, a lone interval would look like a peak.
const hasIntervals = (points) => 2 * points.filter((point) => point.high > 0).length > points.length;

// The stretches between long gaps, across which a line would claim data that is not there.
function runsOf(points) {
  const steps = points.slice(1).map((point, index) => point.x - points[index].x);
  const usual = [...steps].sort((a, b) => a - b)[Math.floor((steps.length - 1) / 2)];
  const runs = [[points[0]]];
  steps.forEach((step, index) => {
    if (step > 4.5 * usual) runs.push([]);
    runs.at(-1).push(points[index + 1]);
  });
  return runs;
}

// `xTicks(count)` gives pairs of a position and its text. A `compact` chart has no tooltip.
function lineChart(points, { across, height, yRange, yText, xTicks, label, compact, burnIn }) {
  const ceiling = yRange[1] + 0.04 * (yRange[1] - yRange[0] || 1);
  const yTicks = roundTicks(yRange[0], ceiling, compact ? 2.6 : 6).filter((tick) => tick <= ceiling);
  const [left, right, top, bottom] = [compact ? 36 : 44, Math.max(across, 60) - 8, 10, height - 22];
  const [first, last] = [points[0].x, points.at(-1).x];
  const x = (value) => left + (right - left) * (last > first ? (value - first) / (last - first) : 0.5);
  const y = (value) => {
    const part = (value - yTicks[0]) / (ceiling - yTicks[0]);
    return bottom - (bottom - top) * Math.min(Math.max(part, 0), 1);
  };
  const path = (some, value) => some.map((p) => `${x(p.x).toFixed(1)},${y(value(p)).toFixed(1)}`);
  const dot = (point, r) => svg("circle", { class: "dot", cx: x(point.x), cy: y(point.y), r });
  const band = (run) => [
    ...path(run, (point) => point.high ?? point.y),
    ...path([...run].reverse(), (point) => point.low ?? point.y),
  ];
  const dotted = !compact && points.length <= 24;
  const marker = svg("g");

  function describeNearest(event) {
    const box = event.currentTarget.getBoundingClientRect();
    const off = (point) => Math.abs(x(point.x) - ((event.clientX - box.left) * across) / box.width);
    const nearest = points.reduce((best, point) => (off(point) < off(best) ? point : best));
    marker.replaceChildren(dot(nearest, 4));
    return nearest.text;
  }

  return svg(
    "svg",
    {
      class: "chart",
      viewBox: `0 0 ${across} ${height}`,
      role: "img",
      "aria-label": label,
      onmouseleave: () => marker.replaceChildren(),
      ...(compact ? {} : tooltip(describeNearest)),
    },
    burnIn > first && [
      svg("rect", { class: "burn-in", x: left, y: top, width: x(burnIn) - left, height: bottom - top }),
      svg("text", { x: (left + x(burnIn)) / 2, y: bottom - 8, "text-anchor": "middle" }, "burn-in"),
    ],
    yTicks.flatMap((tick) => [
      svg("line", { class: "grid", x1: left, x2: right, y1: y(tick), y2: y(tick) }),
      svg("text", { x: left - 6, y: y(tick) + 4, "text-anchor": "end" }, yText(tick)),
    ]),
    xTicks(Math.max(Math.floor(across / 80), 2))
      .filter(([at]) => at >= first && at <= last)
      .map(([at, text]) => {
        const anchor = x(at) > right - 16 ? "end" : x(at) < left + 4 ? "start" : "middle";
        return svg("text", { x: x(at), y: height - 5, "text-anchor": anchor }, text);
      }),
    runsOf(points).flatMap((run) => [
      hasIntervals(points) && svg("polygon", { class: "band", points: band(run).join(" ") }),
      svg("polyline", { class: "line", points: path(run, (point) => point.y).join(" ") }),
      ...(dotted || run.length === 1 ? run.map((point) => dot(point, 2.5)) : []),
    ]),
    marker,
  );
}

function drawTrace() {
  const { sweeps, values, burnIn } = report.trace;
  byId("convergence").hidden = sweeps.length < 2;
  if (sweeps.length < 2) return;
  const points = sweeps.map((sweep, index) => ({
    x: sweep,
    y: values[index],
    text: `Sweep ${whole(sweep)}\n${values[index].toFixed(3)}`,
  }));
  const chart = lineChart(points, {
    across: byId("trace").clientWidth,
    height: 240,
    yRange: [Math.min(...values), Math.max(...values)],
    yText: (value) => `${value}`.replace("-", "−"),
    xTicks: (count) => roundTicks(0, sweeps.at(-1), count, 1).map((tick) => [tick, whole(tick)]),
    label: "Log likelihood by sweep",
    burnIn,
  });
  byId("trace").replaceChildren(chart);
}
