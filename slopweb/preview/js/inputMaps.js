// A build with a source map reads the maps that its inputs name, from any path of the host.
// These loaders keep it from that.
import { readFileSync } from "node:fs";

const NAMES_MAP = /([#@] sourceMapping)(URL=)/g;

/**
 * Returns what esbuild is to load, without the source map that it names.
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
