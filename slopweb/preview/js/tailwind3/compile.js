// Tailwind 3, for imported apps. Its usual entry point reads configs and content from the disk, and
// remembers class names from one app to the next, so this drives its core directly.
import { posix } from "node:path";
import postcss from "postcss";
import features from "tailwindcss/lib/processTailwindFeatures.js";
import resolveConfig from "tailwindcss/resolveConfig.js";
import { Problem } from "../problems.js";
import { importedSheet, textsWithClasses } from "../sheets.js";
import { isRemote } from "../sources.js";
import { configOf } from "./config.js";

const processFeatures = features.default ?? features;
const IMPORT = /^(?:url\(\s*)?["']?([^"')\s]+)/;
// Without `map: false`, PostCSS would open whatever file a sourceMappingURL comment names.
const parse = (css, from) => postcss.parse(css, { from, map: false });

export async function compileWithTailwind3(path, sources) {
  const config = resolveConfig({ ...(await configOf(sources)), content: ["the app's files"] });
  const setUp =
    ({ createContext }) =>
    () =>
      createContext(config, textsWithClasses(sources));
  const tailwind = {
    postcssPlugin: "tailwind",
    Once: (root, { result }) => processFeatures(setUp)(root, result),
  };
  try {
    const root = inlined({ path, content: sources.read(path) }, sources, new Set());
    return (await postcss([tailwind]).process(root, { from: path, map: false })).css;
  } catch (error) {
    if (error.name !== "CssSyntaxError") throw error;
    throw new Problem(error.reason, (error.file ?? path).slice(1), error.line);
  }
}

/** As Vite does, before Tailwind sees it: a layer or an `@apply` can be in an imported sheet. */
function inlined({ path, content }, sources, seen) {
  const root = parse(content, path);
  seen.add(path);
  root.walkAtRules("config", (rule) => void rule.remove());
  for (const rule of root.nodes.filter(
    ({ type, name }) => type === "atrule" && name === "import",
  )) {
    const specifier = rule.params.match(IMPORT)?.[1] ?? "";
    if (isRemote(specifier) || specifier.startsWith("tailwindcss/")) continue;
    let sheet;
    try {
      sheet = importedSheet(specifier, posix.dirname(path), sources);
    } catch (error) {
      throw rule.error(error.message);
    }
    rule.replaceWith(seen.has(sheet.path) ? [] : inlined(sheet, sources, seen).nodes);
  }
  return root;
}
