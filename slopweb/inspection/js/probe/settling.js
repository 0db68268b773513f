// Tells when a page has finished what it was doing.
import { isBlank } from "../../../preview/js/bridge/screen.js";

const QUIET_MS = 30;
const LONGEST_MS = 2500;
const RESTLESS_MS = 600;
/** A timer this short may stand for loading, and the page that follows it is the real one. */
const SHORT_TIMER_MS = 2000;

/**
 * Returns a function that waits for the page to be still.
 * @param {unknown[]} errors
 */
export function watchActivity(errors) {
  const { setTimeout: later, clearTimeout: cancel, fetch: request } = window;
  /** @type {Set<unknown>} Requests under way, and the app's own short timers. */
  const awaited = new Set();
  let changedAt = 0;
  let isInTimer = false;

  new MutationObserver(() => {
    changedAt = performance.now();
  }).observe(document, { childList: true, subtree: true });

  Object.assign(window, {
    /**
     * @param {any} run
     * @param {any[]} rest
     */
    setTimeout(run, ms = 0, ...rest) {
      if (typeof run !== "function") return later(run, ms);
      const id = later(() => {
        if (awaited.delete(id)) changedAt = performance.now();
        isInTimer = true;
        later(() => {
          isInTimer = false;
        });
        run(...rest);
      }, ms);
      // A timer that another one starts may be a clock, which never ends.
      const isOwn = () => new Error().stack?.includes("/_slopweb/app.js");
      if (ms <= SHORT_TIMER_MS && !isInTimer && isOwn()) awaited.add(id);
      return id;
    },
    /** @param {number} id */
    clearTimeout(id) {
      awaited.delete(id);
      cancel(id);
    },
    /** @param {Parameters<typeof fetch>} details */
    fetch(...details) {
      awaited.add(details);
      return request(...details).finally(() => {
        awaited.delete(details);
        changedAt = performance.now();
      });
    },
  });

  return async function settled() {
    const began = performance.now();
    for (;;) {
      await new Promise((resolve) => later(resolve, 10));
      const now = performance.now();
      const isStill = now - changedAt > QUIET_MS || now - began > RESTLESS_MS;
      const isOver = errors.length > 0 || (awaited.size === 0 && !isBlank());
      if ((isStill && isOver) || now - began > LONGEST_MS) return;
    }
  };
}
