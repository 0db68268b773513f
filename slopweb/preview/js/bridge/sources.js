// From an element or a stack trace back to the app's own file and line.
import { TraceMap, originalPositionFor } from "@jridgewell/trace-mapping";

const SCRIPT = "/_slopweb/app.js";
const FRAME = /\/_slopweb\/app\.js:(\d+):(\d+)/g;

// Someone who points at a button means this button, not the component that all buttons share.
const isShared = ({ file }) => file.startsWith("src/components/ui/");

const internal = (node, prefix) => node[Object.keys(node).find((key) => key.startsWith(prefix))];
const placeOfFiber = (fiber) => globalThis.__slopweb?.places.get(fiber.memoizedProps);

export function placeOfElement(element) {
  for (let fiber = internal(element, "__reactFiber$"); fiber; fiber = fiber.return) {
    const place = placeOfFiber(fiber);
    if (place && !isShared(place)) return place;
  }
  return element.parentElement && placeOfElement(element.parentElement);
}

/** The innermost of the app's elements that was rendered: on a blank page, the one that is empty. */
export function innermostPlace() {
  const roots = [...document.body.children].map((node) => internal(node, "__reactContainer$"));
  let place;
  for (let fiber = roots.find(Boolean)?.stateNode.current; fiber; fiber = fiber.child) {
    place = placeOfFiber(fiber) ?? place;
  }
  return place;
}

// Fetched at once: after the next build, this address has another map.
const map = fetch(`${SCRIPT}.map`).then(
  (response) => response.text(),
  () => "",
);
let traced;

export async function placesOfStack(stack) {
  const text = await map;
  if (!text.startsWith("{")) return [];
  traced ??= new TraceMap(text);
  return [...stack.matchAll(FRAME)]
    .map(([, line, column]) => originalPositionFor(traced, { line: +line, column: column - 1 }))
    .filter(({ source }) => source?.startsWith("app:/"))
    .map(({ source, line }) => ({ file: source.slice("app:/".length), line }));
}
