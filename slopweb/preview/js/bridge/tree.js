// Reads React's current tree. The fiber that a DOM node points at can be a render behind.
import { places } from "../runtime/react.js";

/** @typedef {any} Fiber */
/** @typedef {import("../runtime/react.js").Place} Place */

const MOST_PLACES = 8;

/** Someone who points at a button means this button, not the component that all buttons share. */
const isShared = (/** @type {Place} */ { file }) => file.startsWith("src/components/ui/");
const placeOf = (/** @type {Fiber} */ fiber) => places.get(fiber.memoizedProps);
const keyOf = (/** @type {Omit<Place, "blob">} */ { file, line, column }) =>
  `${file}:${line}:${column}`;

/** Returns every fiber with its parent, parents first. */
function tree() {
  const parents = /** @type {Map<Fiber, Fiber>} */ (new Map());
  for (const node of [
    document,
    document.body,
    ...document.querySelectorAll("body > *, body > * > *"),
  ]) {
    const key = Object.keys(node).find((name) => name.startsWith("__reactContainer$"));
    const root = key && Reflect.get(node, key);
    if (root) parents.set(root.stateNode.current, null);
  }
  for (const parent of parents.keys()) {
    for (let child = parent.child; child; child = child.sibling) parents.set(child, parent);
  }
  return parents;
}

/**
 * Returns where an element is written, then where each component that it is part of is used.
 * @param {Element} element
 */
export function sourceOf(element) {
  const parents = tree();
  const fibers = [...parents.keys()];
  let fiber;
  for (
    let node = /** @type {Element | null} */ (element);
    node && !fiber;
    node = node.parentElement
  ) {
    fiber = fibers.find(({ stateNode }) => stateNode === node);
  }
  const found = /** @type {Place[]} */ ([]);
  for (let owner; fiber && found.length < MOST_PLACES; fiber = parents.get(fiber)) {
    const place = placeOf(fiber);
    const isWanted = !found.length || fiber === owner || fiber.alternate === owner;
    if (!isWanted || !place || isShared(place)) continue;
    found.push(place);
    owner = fiber._debugOwner ?? undefined;
  }
  return { places: found, copies: found.length && elementsAt([found[0]], parents).length };
}

/**
 * Returns the outermost DOM elements that are written at these places.
 * @param {Omit<Place, "blob">[]} wanted
 * @returns {Element[]}
 */
export function elementsAt(wanted, parents = tree()) {
  const keys = new Set(wanted.map(keyOf));
  const [searching, covered, elements] = [new Set(), new Set(), /** @type {Element[]} */ ([])];
  for (const [fiber, parent] of parents) {
    const place = placeOf(fiber);
    if (covered.has(parent)) covered.add(fiber);
    else if (!searching.has(parent) && !(place && keys.has(keyOf(place)))) continue;
    else if (fiber.stateNode instanceof Element)
      covered.add(fiber) && elements.push(fiber.stateNode);
    else searching.add(fiber);
  }
  return elements;
}
