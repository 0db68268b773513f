// Compiles one script into the body of a function, which the preview's runtime can run again.
import remapping from "@jridgewell/remapping";
import * as esbuild from "esbuild";
import { LRUCache } from "lru-cache";
import { parseSync } from "oxc-parser";
import { moduleRunnerTransformSync, transformSync } from "oxc-transform";
import { digest } from "../digest.js";
import { hasEffects } from "./effects.js";

/**
 * @typedef {object} Compiled
 * @property {string} code
 * @property {string} map Its source map, as JSON.
 * @property {Map<string, string[]>} imports The names that it uses of each specifier, in order.
 * @property {string[]} lazyImports
 * @property {Map<string, [specifier: string, name: string] | null>} exports With where each is from.
 * @property {string[]} starExports
 * @property {boolean} hasEffects
 */

const DEFINE = { "process.env.NODE_ENV": '"development"', "process.env": "{}" };
const STRICT = /** @type {const} */ ({
  "assign-to-constant": "error",
  "assign-to-import": "error",
});
const MAY_NEED_LOWERING = /(?:^|\s)(?:@[\w(]|using \w|accessor [\w#])/;
const IMPORT =
  /^const __vite_ssr_import_(\d+)__ = await __vite_ssr_import__\(("(?:[^"\\]|\\.)*")/gm;
const USE = /__vite_ssr_import_(\d+)__\.([\p{ID_Continue}$]+)/gu;

/** @type {LRUCache<string, Compiled>} */
const cache = new LRUCache({
  maxSize: 32e6,
  sizeCalculation: ({ code, map }) => code.length + map.length + 500,
});

/**
 * Throws esbuild's errors, so that a preview and a published build word a fault alike.
 * @param {string} path
 * @param {string} blob The hash of the file, which its elements are marked with.
 * @param {string} source
 * @param {"js" | "jsx" | "ts" | "tsx" | "json"} loader
 */
export async function compile(path, blob, source, loader) {
  const key = digest(path, blob, source);
  const compiled = cache.get(key) ?? (await compileAnew(path, blob, source, loader));
  cache.set(key, compiled);
  return compiled;
}

/** @type {(...given: Parameters<typeof compile>) => Promise<Compiled>} */
async function compileAnew(path, blob, source, loader) {
  const about = { loader, sourcefile: path.slice(1), logOverride: STRICT };
  const checked = await esbuild.transform(source, { ...about, format: "esm" });
  const [text, lang] =
    loader === "json" ? [checked.code, /** @type {const} */ ("js")] : [source, loader];
  const options = { lang, sourceType: /** @type {const} */ ("module") };

  const { program, module, comments } = parseSync(path, text, options);
  const plain = transformSync(`/${blob}${path}`, without(comments, text), {
    ...options,
    // With this option, it would also drop code that has no effect, and the faults in it.
    define: text.includes("process.env") ? DEFINE : undefined,
    sourcemap: true,
    jsx: { development: true, refresh: true },
  });
  if (!plain.code && plain.errors.length) {
    const [{ message, labels }] = plain.errors;
    const line = text.slice(0, labels[0]?.start ?? 0).split("\n").length;
    throw { errors: [{ text: message, location: { file: path.slice(1), line } }] };
  }
  const stages = /** @type {{ code: string, map?: any }[]} */ ([plain]);
  if (MAY_NEED_LOWERING.test(plain.code)) {
    stages.unshift(await esbuild.transform(plain.code, { target: "es2022", sourcemap: true }));
  }
  const wrapped = moduleRunnerTransformSync("module.js", stages[0].code, { sourcemap: true });
  const maps = [wrapped, ...stages].map(({ map }) => map);
  const { mappings } = remapping(maps, () => null, true);

  return {
    code: wrapped.code.replace(/^#!.*/, ""),
    map: JSON.stringify({
      version: 3,
      sources: [`app:${path}`],
      sourcesContent: [text],
      names: [],
      mappings,
    }),
    imports: importsOf(wrapped.code),
    lazyImports: wrapped.dynamicDeps,
    ...exportsOf(module),
    hasEffects: hasEffects(program),
  };
}

/**
 * Guests get the script, and not the source. Each comment becomes blanks, unless a compiler reads it.
 * @param {import("oxc-parser").Comment[]} comments
 * @param {string} text
 */
function without(comments, text) {
  const notes = comments.filter(({ value }) => !/@(refresh|jsx)/.test(value));
  const pieces = notes.map(
    ({ start, end }, index) =>
      text.slice(notes[index - 1]?.end ?? 0, start) + text.slice(start, end).replace(/[^\n]/g, " "),
  );
  return pieces.join("") + text.slice(notes.at(-1)?.end ?? 0);
}

/**
 * In compiled code, types are gone and no local name can shadow an import. What precedes the first
 * import only passes names on, and may name types.
 * @param {string} code
 */
function importsOf(code) {
  const statements = [...code.matchAll(IMPORT)];
  const imports = new Map(
    statements.map(([, , name]) => [JSON.parse(name), /** @type {string[]} */ ([])]),
  );
  const byNumber = new Map(
    statements.map(([, number, name]) => [number, imports.get(JSON.parse(name))]),
  );
  for (const [, number, name] of code.slice(statements[0]?.index ?? code.length).matchAll(USE)) {
    const names = byNumber.get(number);
    if (names && !names.includes(name)) names.push(name);
  }
  return imports;
}

/** @param {import("oxc-parser").EcmaScriptModule} module */
function exportsOf({ staticExports }) {
  /** @type {Compiled["exports"]} */
  const exports = new Map();
  const starExports = [];
  for (const entry of staticExports.flatMap(({ entries }) => entries)) {
    const { exportName, importName, moduleRequest, isType } = entry;
    const name = exportName.kind === "Default" ? "default" : exportName.name;
    if (isType) continue;
    if (name === null) starExports.push(moduleRequest?.value ?? "");
    else if (!moduleRequest || importName.name === null) exports.set(name, null);
    else exports.set(name, [moduleRequest.value, importName.name]);
  }
  return { exports, starExports };
}
