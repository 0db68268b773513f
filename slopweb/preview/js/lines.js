// What a published build keeps of its source map. slopweb/projects/sites/lines.py reads it.
import { readFileSync } from "node:fs";
import { eachMapping, TraceMap } from "@jridgewell/trace-mapping";

const OWN = /^app:\/(?!node_modules\/|\.slopweb\/)(.+)/;
const NAMES_MAP = /([#@] sourceMapping)(URL=)/g;

/**
 * Returns the app's files, and where each run of the script that has one source line begins:
 * `[line, column, file, source line]`, counted from 1. In a package's code, the source line is 0.
 * @param {string} sourceMap
 */
export function tableOfLines(sourceMap) {
  /** @type {Map<string, number>} */
  const files = new Map();
  const runs = [[0, 0, 0, 0]];
  eachMapping(new TraceMap(sourceMap), ({ source, originalLine, ...at }) => {
    const path = OWN.exec(source ?? "")?.[1];
    if (path && !files.has(path)) files.set(path, files.size);
    const [file, line] = path ? [files.get(path) ?? 0, originalLine ?? 0] : [0, 0];
    const last = runs[runs.length - 1];
    if (last[2] !== file || last[3] !== line) {
      runs.push([at.generatedLine, at.generatedColumn + 1, file, line]);
    }
  });
  return JSON.stringify([[...files.keys()], runs]);
}

/**
 * Returns what esbuild is to load, without the source map that it names.
 * esbuild would read that from any path of the host.
 * @param {import("esbuild").OnLoadResult} loaded
 * @returns {import("esbuild").OnLoadResult}
 */
export function withoutInputMap(loaded) {
  const { contents, loader = "js" } = loaded;
  if (typeof contents !== "string" || !contents.includes("sourceMappingURL")) return loaded;
  if (loader.endsWith("css")) return { ...loaded, contents: contents.replace(NAMES_MAP, "$1 $2") };
  // In a script the words can be part of a string. The last comment is the one that counts.
  const isScript = /^[jt]sx?$/.test(loader);
  return isScript ? { ...loaded, contents: `${contents}\n//# sourceMappingURL=none:` } : loaded;
}

/**
 * Loads a package's file if it names a source map, and otherwise leaves it to esbuild.
 * @param {string} path
 */
export function packageWithoutInputMap(path) {
  const type = /\.(?:module\.css|css|[cm]?([jt]sx?))$/.exec(path);
  const contents = type ? readFileSync(path, "utf8") : "";
  if (!type || !contents.includes("sourceMappingURL")) return undefined;
  const loader = type[1] ?? (type[0] === ".css" ? "css" : "local-css");
  return withoutInputMap({ contents, loader: /** @type {import("esbuild").Loader} */ (loader) });
}
