// Outlines the picked element, or what a thought has made, and finds it again after a change.
import { elementsAt, sourceOf } from "./tree.js";
import { listen, tell } from "./workspace.js";

const LOOK =
  "color background-color font-size font-weight text-align border-radius padding margin".split(" ");
const MOST_OUTLINES = 200;
const OUTLINE = `position: fixed; z-index: 2147483647; pointer-events: none; border-radius: 3px;
  outline: 2px solid #5b4bdb; outline-offset: -1px; box-shadow: 0 0 0 2px #fffc`;

/** @type {Element[]} */
let outlined = [];
let frame = 0;
const layer = document.createElement("slopweb-outlines");

/** @param {Element[]} elements */
function outline(elements) {
  outlined = elements.slice(0, MOST_OUTLINES);
  cancelAnimationFrame(frame);
  layer.replaceChildren(...outlined.map(() => document.createElement("div")));
  if (!outlined.length) return layer.remove();
  document.documentElement.append(layer);
  (function follow() {
    const boxes = outlined.map((element) => element.getBoundingClientRect());
    boxes.forEach(({ left, top, width, height }, index) => {
      const box = `left: ${left}px; top: ${top}px; width: ${width}px; height: ${height}px`;
      /** @type {HTMLElement} */ (layer.children[index]).style.cssText = `${OUTLINE}; ${box}`;
    });
    frame = requestAnimationFrame(follow);
  })();
}

/** @type {(element: Element) => number[]} */
const pathTo = (element) =>
  element.parentElement
    ? [...pathTo(element.parentElement), [...element.parentElement.children].indexOf(element)]
    : [];

/** What a style change should alter. It is empty while a transition hides that. */
function lookOf(/** @type {Element} */ element) {
  const style = getComputedStyle(element);
  const look = LOOK.map((name) => style.getPropertyValue(name)).join();
  return element.getAnimations().length ? "" : look;
}

/** @param {any} element */
export function describeElement(element) {
  // biome-ignore lint/performance/useDomNodeTextContent: Hidden text must not count.
  const label = element.innerText || element.getAttribute("aria-label") || element.alt;
  const text = (label || element.placeholder || "").trim().replace(/\s+/g, " ").slice(0, 80);
  const { left, right } = element.getBoundingClientRect();
  const where = {
    path: pathTo(element),
    width: innerWidth,
    isOnRight: left > innerWidth - right + 1,
  };
  return { tag: element.localName, text, look: lookOf(element), ...where, ...sourceOf(element) };
}

export function offerSelection() {
  /** @type {Element | undefined} */
  let selected;
  listen("select", (/** @type {{ path?: number[], tag?: string }} */ { path, tag }) => {
    /** @type {Element | undefined} */
    const root = document.documentElement;
    if (!path) selected = undefined;
    else if (!selected?.isConnected)
      selected = path.reduce((at, index) => at?.children[index], root);
    if (selected?.localName !== tag) selected = undefined;
    outline(selected ? [selected] : []);
    if (path) tell({ type: "selected", ...(selected && describeElement(selected)) });
  });

  listen(
    "show",
    (
      /** @type {{ elements: Parameters<typeof elementsAt>[0], scrolls?: boolean }} */ {
        elements,
        scrolls,
      },
    ) => {
      const shown = elementsAt(elements).filter((element) => element.getClientRects().length);
      outline(shown);
      if (scrolls) shown[0]?.scrollIntoView({ block: "nearest" });
      if (elements.length) tell({ type: "shown", count: shown.length });
    },
  );
}
