// From a blank page or a stack trace back to the app's own file and line.
import { AnyMap, originalPositionFor } from "@jridgewell/trace-mapping";

const SCRIPT = "/_slopweb/app.js";
const FRAME = /(\/_slopweb\/[\w-]+\.js):(\d+):(\d+)/g;

const internal = (node, prefix) => node[Object.keys(node).find((key) => key.startsWith(prefix))];
const placeOfFiber = (fiber) => globalThis.__slopweb?.places.get(fiber.memoizedProps);

/** The innermost of the app's elements that was rendered: on a blank page, the one that is empty. */
export function innermostPlace() {
  const roots = [document, ...document.body.children].map((node) => internal(node, "__reactContainer$"));
  let place;
  for (let fiber = roots.find(Boolean)?.stateNode.current; fiber; fiber = fiber.child) {
    place = placeOfFiber(fiber) ?? place;
  }
  return place;
}

// Fetched at once: after the next build, this address has another map.
const first = fetch(`${SCRIPT}.map`).then(
  async (response) => addMap(SCRIPT, await response.text()),
  () => {},
);
const maps = new Map();

export function addMap(url, text) {
  let traced;
  if (text.startsWith("{")) maps.set(url, () => (traced ??= new AnyMap(text)));
}

export async function placesOfStack(stack) {
  await first;
  return [...stack.matchAll(FRAME)]
    .filter(([, url]) => maps.has(url))
    .map(([, url, line, column]) =>
      originalPositionFor(maps.get(url)(), { line: +line, column: column - 1 }),
    )
    .filter(({ source }) => source?.startsWith("app:/"))
    .map(({ source, line }) => ({ file: source.slice("app:/".length), line }));
}
