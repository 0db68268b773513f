// Makes ahead of time a thing that is slow to make and can be used only once.
import { LRUCache } from "lru-cache";

/** Until then, the cores are busy with showing the build that used the last one. */
const IDLE_MS = 400;

/** @type {LRUCache<string, Promise<any>>} */
const ready = new LRUCache({ max: 20 });

/**
 * @template T
 * @param {string} key Names all that `make` depends on.
 * @param {() => Promise<T>} make
 * @returns {Promise<T>}
 */
export async function takeMadeAhead(key, make) {
  const waiting = ready.get(key);
  ready.delete(key);
  const made = (await waiting) ?? (await make());
  setTimeout(
    () =>
      ready.has(key) ||
      ready.set(
        key,
        make().catch(() => undefined),
      ),
    IDLE_MS,
  );
  return made;
}
