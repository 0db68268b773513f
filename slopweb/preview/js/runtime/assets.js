// Tells whether a build has changed a picture, or another file, that the page has already asked for.

/**
 * A build lists its files under this hash of their paths, so that it names none to a guest.
 * @param {string} path
 */
export function nameOf(path) {
  let hash = 0x811c9dc5;
  for (let at = 0; at < path.length; at++) hash = Math.imul(hash ^ path.charCodeAt(at), 0x1000193);
  return (hash >>> 0).toString(36);
}

/** @returns {(before: Record<string, string>, after: Record<string, string>) => boolean} */
export function watchAssets() {
  const asked = /** @type {Set<string>} */ (new Set());
  const note = (/** @type {PerformanceEntry[]} */ entries) => {
    for (const { name } of entries) {
      const { origin, pathname } = new URL(name);
      const path = pathname.replace(/(%[\da-f]{2})+/gi, decoded);
      if (origin === location.origin && !/^\/\w+\/v1\//.test(path)) asked.add(nameOf(path));
    }
  };
  const observer = new PerformanceObserver((list) => note(list.getEntries()));
  observer.observe({ type: "resource", buffered: true });
  return (before, after) => {
    note(observer.takeRecords());
    return [...asked].some((name) => before[name] !== after[name]);
  };
}

const decoded = (/** @type {string} */ escapes) => new URLSearchParams(`=${escapes}`).get("") ?? "";
