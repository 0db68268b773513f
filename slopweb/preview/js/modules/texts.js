// The texts of files by their hashes, so that an order carries only those that are new.
import { LRUCache } from "lru-cache";

/** @type {LRUCache<string, { text: string | null }>} */
const known = new LRUCache({
  maxSize: 32e6,
  sizeCalculation: ({ text }) => (text?.length ?? 0) + 200,
});

/**
 * Returns each path's text, which is null for a binary file, or else the hashes that are lacking.
 * @param {Record<string, string>} blobs
 * @param {Record<string, string | null>} texts
 */
export function textsOf(blobs, texts) {
  const files = /** @type {Map<string, string | null>} */ (new Map());
  const lacks = [];
  for (const [path, blob] of Object.entries(blobs)) {
    const found = Object.hasOwn(texts, blob) ? { text: texts[blob] } : known.get(blob);
    if (found) files.set(path, found.text);
    else lacks.push(blob);
  }
  for (const [blob, text] of Object.entries(texts)) known.set(blob, { text });
  return { files, lacks };
}
