// The aliases in an app's tsconfig. They lead only to the app's own files.
import { posix } from "node:path";

export const CONFIGS = ["tsconfig.app.json", "tsconfig.json", "jsconfig.json"];

/** @typedef {{ pattern: string, targets: string[] }} Alias */

/**
 * Returns the aliases, the most specific first.
 * @param {Map<string, string | null>} files
 * @returns {Alias[]}
 */
export function aliasesIn(files) {
  const aliases = CONFIGS.flatMap((name) => {
    try {
      const { JSONC } = /** @type {any} */ (globalThis).Bun;
      const { paths = {}, baseUrl = "." } = JSONC.parse(files.get(name)).compilerOptions;
      return Object.entries(paths).map(([pattern, targets]) => ({
        pattern,
        targets: targets.map((/** @type {string} */ to) => posix.resolve("/", baseUrl, to)),
      }));
    } catch {
      return []; // The file is missing, or has none.
    }
  });
  // One that takes every name, or leads into a package, is there for the type checker.
  return aliases
    .filter(({ pattern, targets }) => pattern !== "*" && !targets.join().includes("node_modules"))
    .sort((one, other) => other.pattern.length - one.pattern.length);
}

/**
 * Returns the paths that a specifier may stand for.
 * @param {Alias[]} aliases
 * @param {string} specifier
 */
export function targetsOf(aliases, specifier) {
  return aliases.flatMap(({ pattern, targets }) => {
    const [before, after] = pattern.split("*");
    if (after === undefined) return specifier === pattern ? targets : [];
    if (!specifier.startsWith(before) || !specifier.endsWith(after)) return [];
    const middle = specifier.slice(before.length, specifier.length - after.length);
    return targets.map((target) => posix.resolve(target.replace("*", () => middle)));
  });
}
