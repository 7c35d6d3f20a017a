// Building elements. Strings only ever become text nodes or attribute values, never markup.

const report = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);

function filled(node, properties, children) {
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") {
      for (const rule of Object.entries(value)) node.style.setProperty(...rule);
    } else node.setAttribute(name, value);
  }
  node.append(...children.flat(3).filter((child) => child || child === 0));
  return node;
}

const html = (tag, properties = {}, ...children) =>
  filled(document.createElement(tag), properties, children);
const svg = (tag, properties = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);

const clipped = (...content) => html("span", { class: "clipped", dir: "auto" }, ...content);
const figure = (text) => html("span", { class: "figure" }, text);
const hint = (text) => html("p", { class: "hint" }, text);

const whole = (number) => number.toLocaleString("en-US");
const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
// The commands round a tie to the even digit, and toFixed rounds it up. Only n.25 differs.
const percent = (share, digits = 1) => `${(100 * share - ((100 * share) % 1 === 0.25 ? 1e-9 : 0)).toFixed(digits)}%`;
const finePercent = (share) => percent(share, share > 0 && share < 0.0005 ? 2 : 1);
const width = (part) => ({ width: `${100 * part}%` });

const pen = document.createElement("canvas").getContext("2d");

function textWidth(text, font) {
  pen.font = font;
  return pen.measureText(text).width;
}

// SVG cannot end a text in … by itself.
function cutToFit(text, font, room) {
  if (textWidth(text, font) <= room) return text;
  const letters = Array.from(new Intl.Segmenter().segment(text), ({ segment }) => segment);
  while (letters.length && textWidth(`${letters.join("")}…`, font) > room) letters.pop();
  return `${letters.join("").trimEnd()}…`;
}

// Shows the first `step` items, and a button that adds more. Paper gets them all.
function paged(items, step, render, parent, after = parent) {
  let shown = 0;
  const more = html("button", { class: "more", onclick: () => stopsIn(extend(5 * step))[0].focus() });
  function extend(count) {
    const added = items.slice(shown, (shown += count)).map(render);
    parent.append(...added);
    more.textContent = `Show more (${whole(items.length - shown)} left)`;
    if (shown < items.length) after.append(more);
    else more.remove();
    return added[0];
  }
  extend(state.onPaper ? items.length : step);
}

// Past `wordsShown`, a topic's list has gaps: it holds only what the slider needs.
const topWords = (topic, count) => topic.words.slice(0, Math.min(count, report.wordsShown));
const topTerms = (topic, count) =>
  topic.terms[report.namedBy]?.length ? topic.terms[report.namedBy].slice(0, count) : topWords(topic, count);
const topicName = (topic, count = 3) => topic.label || topTerms(topic, count).join(", ") || "Empty topic";
const badge = (topic) => html("span", { class: "badge" }, topic.number);
const topicTag = (topic, count) =>
  html("span", { class: "topic-tag" }, badge(topic), clipped(topicName(topic, count)));
const topicButton = (topic, count) => html("button", { ...STOP, ...opens(topic) }, topicTag(topic, count));
