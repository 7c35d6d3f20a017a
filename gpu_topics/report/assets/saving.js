// Saving a chart as an image or a table. A chart is {title, note, across, draw(parent), table()}.

const PAINT = [
  ...["fill", "stroke", "stroke-width", "stroke-dasharray", "stroke-linejoin", "opacity"],
  ...["font-size", "font-weight", "text-anchor", "dominant-baseline"],
];
const LARGEST_CANVAS = 16000;

// An image file has no style sheet.
function paintedCopy(node) {
  const [copy, style] = [node.cloneNode(), getComputedStyle(node)];
  if (node.children.length) copy.append(...[...node.children].map(paintedCopy));
  else copy.textContent = node.textContent;
  for (const name of PAINT) copy.setAttribute(name, style.getPropertyValue(name));
  for (const name of ["class", "style", "tabindex"]) copy.removeAttribute(name);
  return copy;
}

// The lines into which the browser broke a text.
function linesOf(node) {
  const [range, lines] = [document.createRange(), []];
  for (const { segment, index } of new Intl.Segmenter().segment(node.data)) {
    range.setStart(node, index);
    range.setEnd(node, index + segment.length);
    const { top, bottom, left } = range.getBoundingClientRect();
    const line = lines.at(-1);
    if (line && top < line.bottom - 2) Object.assign(line, { text: line.text + segment, left: Math.min(left, line.left) });
    else lines.push({ text: segment, left, top, bottom });
  }
  return lines;
}

function textShapes(node, style) {
  const font = `${style.fontWeight} ${style.fontSize} ${style.fontFamily}`;
  const look = { fill: style.color, "font-size": style.fontSize, "font-weight": style.fontWeight };
  const line = (text, x, y, more) => svg("text", { ...look, x, y, dy: "0.35em", ...more }, text);
  if (!node.parentNode.matches(".clipped")) {
    return linesOf(node).map(({ text, left, top, bottom }) => line(text, left, (top + bottom) / 2));
  }
  const { left, top, bottom, width, height } = node.parentNode.getBoundingClientRect();
  if (style.writingMode === "horizontal-tb") return line(cutToFit(node.data, font, width + 1), left, top + height / 2);
  const turned = { transform: `translate(${left + width / 2} ${bottom}) rotate(-90)` };
  return line(cutToFit(node.data, font, height + 1), 0, 0, turned);
}

// Bars and tables are laid out as HTML, so an image traces their boxes and texts.
function shapesOf(node) {
  if (node.nodeType === Node.TEXT_NODE) return textShapes(node, getComputedStyle(node.parentNode));
  const { x, y, width, height } = node.getBoundingClientRect();
  if (node instanceof SVGElement) return filled(paintedCopy(node), { x, y, width, height }, []);
  const style = getComputedStyle(node);
  const [red, green, blue, alpha = 1] = style.backgroundColor.match(/[\d.]+/g).map(Number);
  const paint = { fill: `rgb(${red},${green},${blue})`, opacity: alpha * style.opacity };
  const box = alpha > 0 && svg("rect", { x, y, width, height, rx: parseFloat(style.borderRadius), ...paint });
  return [box, ...[...node.childNodes].flatMap(shapesOf)];
}

function imageOf(chart) {
  const parent = html("div");
  const frame = { class: "sheet", style: { width: `${chart.across ?? 760}px` } };
  const sheet = document.body.appendChild(html("div", frame, html("h3", {}, chart.title), parent, hint(chart.note)));
  state.onPaper = true;
  try {
    chart.draw(parent);
    const { x, y, width, height } = sheet.getBoundingClientRect();
    const size = { width, height, viewBox: `${x} ${y} ${width} ${height}` };
    return svg("svg", { ...size, "font-family": getComputedStyle(sheet).fontFamily }, shapesOf(sheet));
  } finally {
    state.onPaper = false;
    sheet.remove();
  }
}

// XML allows no control characters, and users' text may hold some.
const svgText = (image) =>
  new XMLSerializer().serializeToString(image).replace(/[\0-\x08\v\f\x0e-\x1f\ufffe\uffff]/g, "\ufffd");

async function pngOf(image) {
  const picture = html("img", { src: `data:image/svg+xml,${encodeURIComponent(svgText(image))}` });
  await picture.decode();
  const scale = Math.min(2.5, LARGEST_CANVAS / picture.height);
  const canvas = html("canvas", { width: scale * picture.width, height: scale * picture.height });
  canvas.getContext("2d").drawImage(picture, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

// A spreadsheet runs a cell that begins like a formula, quoted or not.
function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  const risky = /^(\s*[=+\-@]|[\t\r])/.test(value) && !/^[+-]?\d+(\.\d+)?$/.test(value);
  return `"${risky ? "'" : ""}${value.replaceAll('"', '""')}"`;
}

const csvText = (rows) => `\ufeff${rows.map((row) => `${row.map(csvCell)}\n`).join("")}`;

const FORMATS = {
  png: (chart) => pngOf(imageOf(chart)),
  svg: (chart) => new Blob([svgText(imageOf(chart))], { type: "image/svg+xml" }),
  csv: (chart) => new Blob([csvText(chart.table())], { type: "text/csv" }),
};

function saveButtons(chart) {
  async function save(ending) {
    const name = chart.title.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu).join("-").slice(0, 60);
    const href = URL.createObjectURL(await FORMATS[ending](chart));
    html("a", { href, download: `${name}.${ending}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
  const button = (ending) => {
    const label = `Save as ${ending === "csv" ? "a table" : "an image"} (${ending.toUpperCase()}): ${chart.title}`;
    return html("button", { title: label, "aria-label": label, onclick: () => save(ending) }, ending.toUpperCase());
  };
  return html("span", { class: "saving" }, "Save", Object.keys(FORMATS).map(button));
}

// `parent` must be on the page already, since a chart is drawn to its width.
function drawChart(chart, parent) {
  const body = html("div", { class: "chart-body" });
  parent.replaceChildren(body, html("div", { class: "chart-foot" }, hint(chart.note), saveButtons(chart)));
  chart.draw(body);
}
