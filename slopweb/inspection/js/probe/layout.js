// Finds what makes a page scroll sideways.
import { placeOf } from "./react.js";

/** @param {Element} element */
const clips = (element) => getComputedStyle(element).overflowX !== "visible";

/** The page's excess width and the element that causes it, if the page scrolls sideways. */
export function tooWide() {
  const page = document.documentElement;
  const excess = page.scrollWidth - page.clientWidth;
  const { overflowX } = getComputedStyle(clips(page) ? page : document.body);
  if (excess <= 1 || ["hidden", "clip"].includes(overflowX)) return undefined;
  const element = culprit(document.body, page.clientWidth - scrollX);
  return { excess, tag: element.localName, place: placeOf(element) };
}

/**
 * The outermost element that reaches past `edge`, or else the innermost whose content does.
 * @param {Element} parent
 * @param {number} edge
 * @returns {Element}
 */
function culprit(parent, edge) {
  for (const child of parent.children) {
    const { left, right } = child.getBoundingClientRect();
    if (getComputedStyle(child).position === "fixed") continue;
    if (right > edge + 1) return child;
    if (!clips(child) && left + child.scrollWidth > edge + 1) return culprit(child, edge);
  }
  return parent;
}

/** Gives scripted animations a second, and ends those of CSS. An element may be sliding in. */
export async function animationsEnded() {
  await new Promise((resolve) => setTimeout(resolve, 1000));
  for (const animation of document.getAnimations()) {
    if (animation.effect?.getComputedTiming().endTime !== Infinity) animation.finish();
  }
}
