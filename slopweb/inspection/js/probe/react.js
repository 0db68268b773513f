// Reads React's tree, and where the preview's JSX runtime noted each element to be written.

/** @typedef {{ memoizedProps: any, child: Fiber?, sibling: Fiber?, return: Fiber? }} Fiber */
/** @typedef {{ file: string, line: number }} Place */

/** @type {() => { places: WeakMap<object, Place>, ownerStack?: () => string } | undefined} */
const runtime = () => Reflect.get(window, "__slopweb");

/**
 * @param {Node} node
 * @param {string} prefix
 */
const internal = (node, prefix) =>
  Reflect.get(node, Object.keys(node).find((key) => key.startsWith(prefix)) ?? "");

export const ownerStack = () => runtime()?.ownerStack?.() ?? "";

/** @returns {Fiber | undefined} */
export function rootFiber() {
  const roots = [document, ...document.body.children].map((node) =>
    internal(node, "__reactContainer$"),
  );
  return roots.find(Boolean)?.stateNode.current;
}

/**
 * Where an element is written, outside the components that all pages share.
 * @param {Element} element
 */
export function placeOf(element) {
  for (let fiber = internal(element, "__reactFiber$"); fiber; fiber = fiber.return) {
    const place = runtime()?.places.get(fiber.memoizedProps);
    if (place && !place.file.startsWith("src/components/ui/")) return place;
  }
}

/** The innermost element that was rendered. On a blank page, it is the one that is empty. */
export function innermostPlace() {
  let place;
  for (let fiber = rootFiber() ?? null; fiber; fiber = fiber.child) {
    place = runtime()?.places.get(fiber.memoizedProps) ?? place;
  }
  return place;
}
