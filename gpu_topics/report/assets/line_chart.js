// A line through points {x, y, low, high, size, thin, text}, of which only x, y and text are needed.

function roundTicks(low, high, count, smallestStep = 0) {
  const rough = Math.max((high - low) / count, smallestStep) || 1;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.floor(low / step);
  const length = Math.max(Math.ceil(high / step) - first, 1) + 1;
  return Array.from({ length }, (_, index) => +((first + index) * step).toPrecision(10));
}

// `lines` and `bands` are the ranges of points that each joins. With a `step`, bars of that width
// show the points' sizes. `xTicks(count)` gives pairs of a position and its text.
function lineChart(points, options) {
  const { across, height, yRange, yText, xTicks, label, compact, burnIn, step = 0, bands = [] } = options;
  const lines = options.lines ?? [[0, points.length]];
  const ceiling = yRange[1] + 0.04 * (yRange[1] - yRange[0] || 1);
  const yTicks = roundTicks(yRange[0], ceiling, compact ? 2.6 : 6).filter((tick) => tick <= ceiling);
  const [left, right, top, floor] = [compact ? 36 : 48, Math.max(across, 60) - 8, 12, height - 22];
  const strip = !step ? 0 : compact ? 9 : 26;
  const bottom = floor - (strip && strip + (compact ? 5 : 22));
  const [first, last] = [points[0].x - step / 2, points.at(-1).x + step / 2];
  const x = (value) => +(left + ((right - left) * (value - first)) / (last - first)).toFixed(1);
  const y = (value) => {
    const part = (value - yTicks[0]) / (ceiling - yTicks[0]);
    return +(bottom - (bottom - top) * Math.min(Math.max(part, 0), 1)).toFixed(1);
  };
  const path = (run, value) => run.map((point) => `${x(point.x)},${y(point[value])}`).join(" ");
  const within = (ranges) => ranges.map((range) => points.slice(...range));
  const [joined, banded] = [lines, bands].map((ranges) => new Set(within(ranges).flat()));
  const marks = (name, some, shape) => some.length > 0 && svg("path", { class: name, d: some.map(shape).join("") });
  const dot = (point, r, name = "dot") => svg("circle", { class: name, cx: x(point.x), cy: y(point.y), r });
  const radius = compact || points.length > 100 ? 1.5 : 2.5;
  const dotted = (point) => point.y <= ceiling && (!joined.has(point) || (!compact && points.length <= 40));
  const yLabel = (text, at) => svg("text", { x: left - 6, y: at + 4, "text-anchor": "end" }, text);

  function sizeBars() {
    const largest = Math.max(...points.map((point) => point.size));
    const wide = Math.max(0.8 * (x(first + step) - left), 0.6);
    const bar = (point) =>
      `M${x(point.x) - wide / 2},${floor}v-${Math.max((strip * point.size) / largest, 0.8).toFixed(1)}h${wide}V${floor}z`;
    const name = svg("text", { x: left, y: floor - strip - 3, class: "small" }, "Documents");
    return [marks("sizes", points, bar), !compact && [yLabel(whole(largest), floor - strip + 3), name]];
  }

  const marker = svg("g");
  let current = 0;
  function show(event) {
    const box = event.currentTarget.getBoundingClientRect();
    if (event.pointerType) {
      const off = (point) => Math.abs(x(point.x) - ((event.clientX - box.left) * across) / box.width);
      current = points.indexOf(points.reduce((best, point) => (off(point) < off(best) ? point : best)));
    }
    const mark = dot(points[current], 4);
    marker.replaceChildren(mark);
    showTooltip(points[current].text, event.currentTarget, mark, () => marker.replaceChildren());
  }
  function onkeydown(event) {
    const place = placeAfter(event, current, points.length);
    if (place === null) return;
    current = place;
    show(event);
  }
  const reachable = { role: "application", "aria-label": `${label}. The arrow keys read its values.`, tabindex: 0 };

  return svg(
    "svg",
    {
      class: "chart",
      viewBox: `0 0 ${across} ${height}`,
      ...(compact ? { role: "img", "aria-label": label } : { ...reachable, ...showing(show), onkeydown }),
    },
    burnIn > first && [
      svg("rect", { class: "burn-in", x: left, y: top, width: x(burnIn) - left, height: bottom - top }),
      svg("text", { x: (left + x(burnIn)) / 2, y: bottom - 8, "text-anchor": "middle" }, "burn-in"),
    ],
    yTicks.map((tick) => [
      svg("line", { class: "grid", x1: left, x2: right, y1: y(tick), y2: y(tick) }),
      yLabel(yText(tick), y(tick)),
    ]),
    xTicks(Math.max(Math.floor(across / 90), 2))
      .filter(([at]) => at >= first && at <= last)
      .map(([at, text]) => {
        const anchor = x(at) > right - 3 * text.length ? "end" : "middle";
        return [
          svg("line", { class: "tick", x1: x(at), x2: x(at), y1: floor, y2: floor + 4 }),
          svg("text", { class: "x", x: x(at), y: height - 5, "text-anchor": anchor }, text),
        ];
      }),
    step > 0 && sizeBars(),
    within(bands).map((run) =>
      svg("polygon", { class: "band", points: `${path(run, "high")} ${path(run.reverse(), "low")}` }),
    ),
    marks(
      "interval",
      points.filter((point) => point.high > 0 && !banded.has(point)),
      (point) => `M${x(point.x)},${y(point.low)}V${y(point.high)}`,
    ),
    within(lines).map((run) => svg("polyline", { class: "line", points: path(run, "y") })),
    points.filter(dotted).map((point) => dot(point, radius, point.thin ? "dot thin" : "dot")),
    marks(
      "cut",
      points.filter((point) => (point.high ?? point.y) > ceiling),
      (point) => `M${x(point.x)},${top - 6}l3,5h-6z`,
    ),
    marker,
  );
}

function drawTrace() {
  const { sweeps, values, burnIn } = report.trace;
  byId("convergence").hidden = sweeps.length < 2;
  if (sweeps.length < 2) return;
  const title = "Log likelihood by sweep";
  const points = sweeps.map((x, index) => ({ x, y: values[index], text: `Sweep ${whole(x)}\n${values[index]}` }));
  const line = (across) =>
    lineChart(points, {
      across,
      height: 240,
      yRange: [Math.min(...values), Math.max(...values)],
      yText: (value) => `${value}`.replace("-", "−"),
      xTicks: (count) => roundTicks(0, sweeps.at(-1), count, 1).map((tick) => [tick, whole(tick)]),
      label: title,
      burnIn,
    });
  const chart = {
    title,
    note: "Log likelihood per word of the training text. It levels off as the sampler settles.",
    draw: (parent) => parent.append(line(parent.clientWidth)),
    table: () => [["sweep", "log_likelihood"], ...points.map((point) => [point.x, point.y])],
  };
  drawChart(chart, byId("trace"));
}
