// Finds the modules that an app's page reaches. Only those whose file has changed are compiled.
import { LRUCache } from "lru-cache";
import { whyUnread } from "../app.js";
import { digest } from "../digest.js";
import { isSheet } from "../sources.js";
import { compile } from "./compile.js";
import { PreviewFiles } from "./files.js";

/**
 * @typedef {import("./files.js").App} App
 * @typedef {{ text: string, location?: { file: string, line: number, lineText?: string } }} Fault
 * @typedef {object} Module
 * @property {string} id A path, perhaps with `?raw` or `?url`.
 * @property {string} hash
 * @property {string} text Its entry in the runtime's table.
 * @property {string} map
 * @property {Map<string, string>} links The id that each of its specifiers leads to.
 * @property {import("./compile.js").Compiled} compiled
 * @property {PreviewFiles} served The files that it names by their address.
 */

export const isPackage = (/** @type {string} */ id) => id.startsWith("package:");
export const isStylesheet = (/** @type {string} */ id) => /^\/[^?]*$/.test(id) && isSheet(id);
const isScript = (/** @type {string} */ id) => id.startsWith("/") && !isStylesheet(id);

const PARAMETERS =
  "__vite_ssr_exports__, __vite_ssr_import__, __vite_ssr_dynamic_import__, " +
  "__vite_ssr_exportAll__, __vite_ssr_import_meta__, $RefreshReg$, $RefreshSig$";

/** @type {LRUCache<string, Module>} */
const cache = new LRUCache({
  maxSize: 32e6,
  sizeCalculation: ({ text, map }) => text.length + map.length + 1000,
});

/**
 * Returns the modules, and every id that is reached, in the order in which they run.
 * @param {App} sources
 * @param {string[]} entries
 */
export async function walk(sources, entries) {
  // What a specifier leads to depends on which files there are, and not on what is in them.
  const layout = digest(sources.packages.folder, [...sources.files.keys()], sources.aliases);
  const modules = /** @type {Map<string, Module>} */ (new Map());
  const errors = /** @type {Fault[]} */ ([]);
  const seen = new Set(entries);
  let wave = entries.filter(isScript);
  while (wave.length) {
    const found = wave.map((id) => {
      const key = `${layout} ${id} ${sources.blobs[id.split("?")[0].slice(1)]}`;
      // What is built apart depends on other files too.
      const keep = (/** @type {Module} */ module) =>
        module.served.hasBuiltApart ? module : cache.set(key, module) && module;
      return cache.get(key) ?? link(sources, id).then(keep, (error) => errorsOf(error));
    });
    wave = [];
    for (const module of await Promise.all(found)) {
      if (Array.isArray(module)) {
        errors.push(...module);
        continue;
      }
      modules.set(module.id, module);
      for (const id of module.links.values()) {
        if (!seen.has(id) && seen.add(id) && isScript(id)) wave.push(id);
      }
    }
  }
  if (errors.length) throw { errors };
  return { modules, reached: inOrder(entries, modules) };
}

/** @type {(error: any) => Fault[]} */
const errorsOf = (error) => error.errors ?? [{ text: String(error.message) }];

/**
 * @param {string[]} entries
 * @param {Map<string, Module>} modules
 */
function inOrder(entries, modules) {
  const reached = /** @type {Set<string>} */ (new Set());
  for (const due = entries.toReversed(); due.length; ) {
    const id = /** @type {string} */ (due.pop());
    if (reached.has(id)) continue;
    reached.add(id);
    due.push(...[...(modules.get(id)?.links.values() ?? [])].reverse());
  }
  return [...reached];
}

/**
 * @param {App} sources
 * @param {string} id
 * @returns {Promise<Module>}
 */
async function link(sources, id) {
  const [path, namespace = "app"] = id.split("?");
  const served = new PreviewFiles(sources);
  const loaded = /** @type {any} */ (await served.load({ path, namespace }));
  if (loaded.errors) throw loaded;
  const isText = loaded.loader === "text";
  const source = isText ? `export default ${JSON.stringify(loaded.contents)};` : loaded.contents;
  const blob = sources.blobs[path.slice(1)] ?? "";
  const compiled = await compile(path, blob, source, isText ? "js" : loaded.loader);

  const links = new Map();
  const errors = [];
  for (const specifier of [...compiled.imports.keys(), ...compiled.lazyImports]) {
    const found = served.resolve(
      { path: specifier, importer: path, kind: "import-statement" },
      null,
    );
    const text = "errors" in found ? found.errors[0].text : whyUnread(found);
    if (text) errors.push(faultAt(sources, path, text, `"${specifier}"`, `'${specifier}'`));
    else links.set(specifier, idOf(found));
  }
  if (errors.length) throw { errors };
  return { ...entryOf(id, compiled, links), served };
}

/** @param {{ path: string, namespace?: string, external?: boolean }} found */
function idOf({ path, namespace, external }) {
  if (external) return `url:${path}`;
  if (namespace === "package") return `package:${path}`;
  return namespace === "app" ? path : `${path}?${namespace}`;
}

/**
 * Its first line is ours, and the map is for the lines after it.
 * @param {string} id
 * @param {import("./compile.js").Compiled} compiled
 * @param {Map<string, string>} links
 */
export function entryOf(id, compiled, links) {
  const about = JSON.stringify({ id, links: [...links], hasEffects: compiled.hasEffects });
  const hash = digest(about, compiled.code, compiled.map);
  const text = `["${hash}", ${about}, async function (${PARAMETERS}) {"use strict";\n${compiled.code}\n}],\n`;
  return { id, hash, text, map: compiled.map, links, compiled };
}

/**
 * Places a fault at the first line that has one of the culprits as a whole word.
 * @param {App} sources
 * @param {string} path
 * @param {string} text
 * @param {string[]} culprits
 * @returns {Fault}
 */
export function faultAt(sources, path, text, ...culprits) {
  const pattern = new RegExp(`(?<![\\w$])(${culprits.map(RegExp.escape).join("|")})(?![\\w$])`);
  const lines = /** @type {string[]} */ (sources.read(path).split("\n"));
  const isCulprit = (/** @type {string} */ line) =>
    pattern.test(line) && !/^\s*(\/\/|\/?\*)/.test(line);
  const index = Math.max(0, lines.findIndex(isCulprit));
  return { text, location: { file: path.slice(1), line: index + 1, lineText: lines[index] } };
}
