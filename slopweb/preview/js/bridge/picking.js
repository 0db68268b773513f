// Lets the user pick an element, by pointer or by keyboard, without the app noticing.
import { describeElement } from "./selection.js";
import { listen, tell } from "./workspace.js";

const SWALLOWED = ["pointerdown", "pointerup", "mousedown", "mouseup", "dblclick", "keyup"];
const WHOLE = "svg, button, a, select";
const STEPS = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 };
const OUTLINE = `position: fixed; z-index: 2147483647; pointer-events: none; border-radius: 3px;
  outline: 2px solid #5b4bdb; background: #5b4bdb22`;

export function offerPicking() {
  const outline = document.createElement("div");
  let picking = false;
  let current = null;

  function point(element) {
    current =
      element?.closest("svg")?.parentElement.closest(WHOLE) ?? element?.closest("svg") ?? element;
    if (!current) return outline.remove();
    const { left, top, width, height } = current.getBoundingClientRect();
    const box = `left: ${left}px; top: ${top}px; width: ${width}px; height: ${height}px`;
    outline.style.cssText = `${OUTLINE}; ${box}`;
    document.documentElement.append(outline);
  }

  function pick() {
    tell({ type: "picked", ...describeElement(current) });
  }

  function onKey({ key, shiftKey }) {
    if (key === "Escape") return tell({ type: "picked" });
    if (key === "Enter" || key === " ") return current && pick();
    const step = key === "Tab" ? (shiftKey ? -1 : 1) : STEPS[key];
    if (!step) return;
    const all = [...document.body.querySelectorAll("*")].filter(isWorthPicking);
    const next = all.at((Math.max(all.indexOf(current), step > 0 ? -1 : 0) + step) % all.length);
    next?.scrollIntoView({ block: "nearest", behavior: "instant" });
    point(next);
  }

  const handlers = {
    ...Object.fromEntries(SWALLOWED.map((type) => [type, () => {}])),
    pointermove: (event) => point(under(event)),
    click: (event) => (point(under(event)), pick()),
    keydown: onKey,
  };
  // These are the first listeners on the window, so they come before any of the app's.
  for (const [type, handle] of Object.entries(handlers)) {
    function intercept(event) {
      if (!picking) return;
      event.preventDefault();
      event.stopImmediatePropagation();
      handle(event);
    }
    addEventListener(type, intercept, true);
  }
  addEventListener("scroll", () => picking && point(current), true);

  const cursor = Object.assign(document.createElement("style"), {
    textContent: "* { cursor: crosshair !important } :disabled { pointer-events: none !important }",
  });
  listen("pick", ({ on }) => {
    picking = on;
    point(null);
    if (on) document.head.append(cursor);
    else cursor.remove();
  });
}

/** A disabled control swallows clicks, so they are let through to its parent, and it is looked for. */
function under({ target, clientX: x, clientY: y }) {
  const disabled = [...target.querySelectorAll(":disabled")].find((control) => {
    const { left, right, top, bottom } = control.getBoundingClientRect();
    return left <= x && x <= right && top <= y && y <= bottom;
  });
  return disabled ?? target;
}

function isWorthPicking(element) {
  const hasText = [...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
  const isPart = element.parentElement.closest(WHOLE);
  const counts = hasText || element.matches(`${WHOLE}, img, input, textarea, canvas, video`);
  return counts && !isPart && element.getClientRects().length > 0;
}
