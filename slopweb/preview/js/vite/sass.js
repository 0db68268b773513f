// Compiles Sass. Its only way to a file is the importer here, which sees what a build sees.
import { posix } from "node:path";
import * as sass from "sass";
import { Problem } from "../problems.js";

const pathOf = (/** @type {URL} */ url) => decodeURIComponent(url.pathname);
const urlOf = (/** @type {string} */ path) => new URL(`app:${encodeURI(path)}`);
const syntaxOf = (/** @type {string} */ path) =>
  path.endsWith(".sass") ? "indented" : path.endsWith(".css") ? "css" : "scss";

/**
 * @param {string} path
 * @param {import("../modules/files.js").App} sources
 */
export function compileSass(path, sources) {
  /** @type {(specifier: string, folder: string) => string | undefined} */
  function find(specifier, folder) {
    const { dir, base } = posix.parse(specifier);
    const stems = [base, `_${base}`, `${base}/_index`, `${base}/index`];
    const names = stems.flatMap((stem) =>
      ["", ".scss", ".sass", ".css"].map((end) => (dir && `${dir}/`) + stem + end),
    );
    const inPackages = names.map((name) => `/node_modules/${name.replace(/^~/, "")}`);
    const found = [...names, ...inPackages].map((name) => sources.find(name, folder));
    return found.find((one) => /\.(s[ac]ss|css)$/.test(one ?? ""));
  }

  /** @type {sass.Importer<"sync">} */
  const importer = {
    canonicalize(url, { containingUrl }) {
      const folder = containingUrl ? posix.dirname(pathOf(containingUrl)) : "/";
      const found = find(decodeURIComponent(url.replace(/^app:/, "")), folder);
      return found ? urlOf(found) : null;
    },
    load: (url) => ({ contents: sources.text(pathOf(url)), syntax: syntaxOf(pathOf(url)) }),
  };
  try {
    const options = { importer, importers: [importer], logger: sass.Logger.silent, charset: false };
    return sass.compileString(sources.text(path), {
      ...options,
      url: urlOf(path),
      syntax: syntaxOf(path),
    }).css;
  } catch (error) {
    if (!(error instanceof sass.Exception)) throw error;
    const { url, start } = error.span;
    throw new Problem(error.sassMessage, (url ? pathOf(url) : path).slice(1), start.line + 1);
  }
}
