// Finds what an app relies on that the preview allows and Vite does not.
import { Script } from "../script.js";

/** @param {import("../modules/files.js").App} sources */
export function habitsOf({ files, aliases }) {
  const hasJsx = (/** @type {string} */ path, /** @type {string} */ text) =>
    new Script(path, text).nodes.some(
      ({ type }) => type === "JSXElement" || type === "JSXFragment",
    );
  const scripts = [...files].filter(
    ([path, text]) => /^(?!public\/).*\.js$/.test(path) && text?.includes("<"),
  );
  const texts = [...files.values()].join("\n");
  const all = [{ pattern: "@/*", targets: ["/src/*"] }, ...aliases.toReversed()];
  const used = all.filter(({ pattern }) =>
    new RegExp(`(from|import)\\W+(?<=["'])${RegExp.escape(pattern.split("*")[0])}`).test(texts),
  );
  return {
    jsx_in_js: scripts.filter(([path, text]) => hasJsx(path, text ?? "")).map(([path]) => path),
    aliases: Object.fromEntries(used.map(({ pattern, targets }) => [pattern, targets[0]])),
  };
}
