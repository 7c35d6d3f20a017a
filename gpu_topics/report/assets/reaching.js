// Reaching values and long lists by pointer, finger and keyboard.

// A list of stops takes one press of Tab, and the arrow keys move within it.
const STOP = { "data-stop": "", tabindex: -1 };
const stopsIn = (node) => [node, ...node.querySelectorAll("*")].filter((each) => each.matches("[data-stop]"));

function enterAt(list, stop) {
  list.querySelector('[data-stop][tabindex="0"]')?.setAttribute("tabindex", -1);
  stop?.setAttribute("tabindex", 0);
}

// The place among `count` to which a key leads, or null if the key is not for moving.
function placeAfter(event, place, count, columns = 1) {
  const moves = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns };
  const move = { ...moves, PageUp: -10 * columns, PageDown: 10 * columns, Home: -count, End: count }[event.key];
  if (!move || event.altKey || event.ctrlKey || event.metaKey) return null;
  event.preventDefault();
  return Math.min(Math.max(place + move, 0), count - 1);
}

function withArrowKeys(list, columns = 1) {
  list.addEventListener("focusin", ({ target }) => target.matches("[data-stop]") && enterAt(list, target));
  list.addEventListener("keydown", (event) => {
    const stops = stopsIn(list);
    const place = stops.indexOf(event.target);
    if (place >= 0) stops[placeAfter(event, place, stops.length, columns)]?.focus();
  });
  enterAt(list, list.querySelector("[data-stop]"));
  return list;
}

// The tooltip stands above its anchor, and `owner` is the element whose handlers showed it.
const tip = { owner: null, anchor: null, onHide: null };

function placeTooltip() {
  if (!tip.anchor?.isConnected) return hideTooltip();
  const [box, at] = [byId("tooltip"), tip.anchor.getBoundingClientRect()];
  const furthest = document.documentElement.clientWidth - box.offsetWidth - 6;
  const above = at.top - box.offsetHeight - 8;
  box.style.left = `${Math.max(Math.min(at.left + (at.width - box.offsetWidth) / 2, furthest), 6)}px`;
  box.style.top = `${above < 0 ? at.bottom + 8 : above}px`;
}

function showTooltip(text, owner, anchor = owner, onHide = null) {
  if (owner !== tip.owner) hideTooltip();
  Object.assign(tip, { owner, anchor, onHide });
  Object.assign(byId("tooltip"), { hidden: false, textContent: text });
  placeTooltip();
}

function hideTooltip() {
  tip.onHide?.();
  Object.assign(tip, { owner: null, anchor: null, onHide: null });
  byId("tooltip").hidden = true;
}

// The handlers that call `show(event)`. What a finger shows stays until the next touch.
function showing(show) {
  const leave = (event) => event.currentTarget === tip.owner && hideTooltip();
  return {
    onpointerdown: show,
    onpointermove: show,
    onfocus: show,
    onblur: leave,
    onpointerleave: (event) => event.pointerType === "mouse" && leave(event),
  };
}

const tooltip = (describe) => ({ ...STOP, ...showing((event) => showTooltip(describe(), event.currentTarget)) });

addEventListener("pointerdown", hideTooltip, true);
addEventListener("scroll", placeTooltip, true);
addEventListener("keydown", (event) => event.key === "Escape" && hideTooltip());
