// Runs in every page and frame. It notes when each text like "mark-1" is first painted.
const MARK = /mark-\d+(?=\.)/g;
const paints = new Map();
const inPreview = new Map();

const entry = (map, key) => map.get(key) ?? map.set(key, Promise.withResolvers()).get(key);
const now = () => performance.timeOrigin + performance.now();

/** A task queued from an animation frame runs once that frame has been painted. */
const nextPaint = () =>
  new Promise((resolve) =>
    requestAnimationFrame(() => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => resolve(now());
      port2.postMessage(0);
    }),
  );

const seen = new Set();
function look(node) {
  for (const mark of node.textContent.slice(-4000).match(MARK) ?? []) {
    if (seen.has(mark)) continue;
    seen.add(mark);
    nextPaint().then((at) => {
      entry(paints, mark).resolve(at);
      if (parent !== window) parent.postMessage({ painted: mark, at }, "*");
    });
  }
}

const reveals = new Map();
new MutationObserver((changes) => {
  for (const { type, target, addedNodes } of changes) {
    (type === "characterData" ? [target] : addedNodes).forEach(look);
  }
  const shown = document.querySelector(".viewport:not(:has(.unbuilt)) [data-testid=preview-frame]");
  if (shown) entry(reveals, shown.contentWindow).resolve(nextPaint());
}).observe(document, {
  subtree: true,
  childList: true,
  characterData: true,
  attributeFilter: ["data-testid"],
});

addEventListener("message", async ({ data, source }) => {
  if (!data?.painted) return;
  entry(inPreview, data.painted).resolve(Math.max(data.at, await entry(reveals, source).promise));
});

globalThis.paintOf = (mark) => entry(paints, mark).promise;
globalThis.paintInPreviewOf = (mark) => entry(inPreview, mark).promise;
