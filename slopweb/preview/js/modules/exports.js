// Finds each import of a name that its module lacks, which would otherwise show as a blank page.
import { faultAt, isPackage } from "./graph.js";

/**
 * @param {import("./files.js").App} sources
 * @param {Map<string, import("./graph.js").Module>} modules
 * @param {Map<string, { names: string[] | null, commonJs: boolean }>} prebundled
 */
export function missingExports(sources, modules, prebundled) {
  /** @type {(id: string | undefined, name: string, seen?: string[]) => boolean} */
  function has(id = "", name, seen = []) {
    if (isPackage(id)) {
      const { names, commonJs } = prebundled.get(id.slice("package:".length)) ?? {};
      return !names || setOf(names).has(name) || (name === "default" && Boolean(commonJs));
    }
    const module = modules.get(id);
    if (!module) return true; // What a stylesheet or a URL exports is not known here.
    const { exports, starExports } = module.compiled;
    const from = exports.get(name);
    if (from === null || seen.includes(`${id} ${name}`)) return from === null;
    const there = (/** @type {string} */ specifier, wanted = name) =>
      has(module.links.get(specifier), wanted, [...seen, `${id} ${name}`]);
    return from ? there(...from) : name !== "default" && starExports.some((one) => there(one));
  }

  const errors = [];
  for (const { id, compiled, links } of modules.values()) {
    for (const [specifier, names] of compiled.imports) {
      for (const name of names) {
        const target = links.get(specifier) ?? "";
        if (has(target, name)) continue;
        const text = `${target.replace(/^(package:|\/)/, "")} has no export "${name}"`;
        const culprits = name === "default" ? [`"${specifier}"`, `'${specifier}'`] : [name];
        errors.push(faultAt(sources, id, text, ...culprits));
      }
    }
  }
  return errors;
}

/** @type {WeakMap<string[], Set<string>>} */
const sets = new WeakMap();

/** A set of icons has thousands of exports. */
function setOf(/** @type {string[]} */ names) {
  const set = sets.get(names) ?? new Set(names);
  sets.set(names, set);
  return set;
}
