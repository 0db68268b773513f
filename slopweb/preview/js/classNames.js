// Finds the words in an app that may be Tailwind's class names. A file is scanned only once.
import { posix } from "node:path";
import { LRUCache } from "lru-cache";

const HOLDS_CLASSES = /(?<!(^|\/)package-lock)\.(html|[jt]sx?|mjs|json)$/;

/** @type {LRUCache<string, string[]>} */
const scanned = new LRUCache({ maxSize: 1e6, sizeCalculation: (names) => names.length + 10 });

/**
 * @param {import("./modules/files.js").App} sources
 * @param {string} scanner Tells this way of scanning from others.
 * @param {(content: string, extension: string) => string[]} scan
 */
export function classNamesIn({ files, blobs }, scanner, scan) {
  const all = /** @type {Set<string>} */ (new Set());
  for (const [path, content] of files) {
    if (!content || !HOLDS_CLASSES.test(path)) continue;
    const extension = posix.extname(path).slice(1);
    const key = `${scanner} ${extension} ${blobs[path]}`;
    let names = scanned.get(key);
    if (!names) {
      names = [...new Set(scan(content, extension))];
      scanned.set(key, names);
    }
    for (const name of names) all.add(name);
  }
  return [...all].sort();
}
