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
  node.append(...children.flat().filter((child) => child || child === 0));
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
const percent = (share, digits = share > 0 && share < 0.001 ? 2 : 1) =>
  `${(100 * share).toFixed(digits)}%`;
const width = (part) => ({ width: `${100 * part}%` });

// Shows the first `step` items, and a button that adds more.
function paged(items, step, render, parent, after = parent) {
  let shown = 0;
  const more = html("button", { class: "more", onclick: () => extend(5 * step) });
  function extend(count) {
    parent.append(...items.slice(shown, (shown += count)).map(render));
    more.textContent = `Show more (${whole(items.length - shown)} left)`;
    if (shown < items.length) after.append(more);
    else more.remove();
  }
  extend(step);
}

// The handlers that show `describe(event)` beside the pointer.
function tooltip(describe) {
  const box = byId("tooltip");
  function show(event) {
    box.textContent = describe(event);
    box.hidden = false;
    const left = Math.min(event.clientX + 12, document.body.parentNode.clientWidth - box.offsetWidth - 6);
    box.style.left = `${Math.max(left, 6)}px`;
    box.style.top = `${Math.max(event.clientY - box.offsetHeight - 10, 6)}px`;
  }
  return { onpointerdown: show, onpointermove: show, onpointerleave: () => (box.hidden = true) };
}

// Past `wordsShown`, a topic's list has gaps: it holds only what the slider needs.
const topWords = (topic, count) => topic.words.slice(0, Math.min(count, report.wordsShown));
const topTerms = (topic, count) =>
  topic.terms[report.namedBy]?.length ? topic.terms[report.namedBy].slice(0, count) : topWords(topic, count);
const topicName = (topic, count = 3) => topic.label || topTerms(topic, count).join(", ") || "Empty topic";
const badge = (topic) => html("span", { class: "badge" }, topic.number);
const topicTag = (topic, count) =>
  html("span", { class: "topic-tag" }, badge(topic), clipped(topicName(topic, count)));
