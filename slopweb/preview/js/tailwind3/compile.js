// Tailwind 3, for imported apps. Its usual entry point reads configs and content from the disk, and
// remembers class names from one app to the next, so this drives its core directly.
import { posix } from "node:path";
import postcss from "postcss";
import features from "tailwindcss/lib/processTailwindFeatures.js";
import resolveConfig from "tailwindcss/resolveConfig.js";
import { digest } from "../digest.js";
import { Problem } from "../problems.js";
import { importedSheet, stylesKey } from "../sheets.js";
import { isRemote } from "../sources.js";
import { configOf } from "./config.js";
import { contextFor } from "./contexts.js";

const processFeatures = features.default ?? features;
const IMPORT = /^(?:url\(\s*)?["']?([^"')\s]+)["']?\s*\)?\s*(?:layer(?:\(([^)]*)\))?)?(.*)/s;
// Without `map: false`, PostCSS would open whatever file a sourceMappingURL comment names.
const parse = (css, from) => postcss.parse(css, { from, map: false });

export async function compileWithTailwind3(path, sources) {
  try {
    const root = inlined({ path, content: sources.read(path) }, sources, new Set());
    const { key: configKey, ...own } = await configOf(sources, takeNamedConfig(root, sources));
    const config = () => resolveConfig({ ...own, content: ["the app's files"] });
    const key = digest(path, stylesKey(sources), configKey);
    const setUp =
      ({ createContext }) =>
      () =>
        contextFor(key, () => createContext(config(), []), sources);
    const Once = (root, { result }) => processFeatures(setUp)(root, result);
    const tailwind = postcss([{ postcssPlugin: "tailwind", Once }]);
    return (await tailwind.process(root, { from: path, map: false })).css;
  } catch (error) {
    if (error.name !== "CssSyntaxError") throw error;
    throw new Problem(error.reason, (error.file ?? path).slice(1), error.line);
  }
}

function takeNamedConfig(root, sources) {
  let found;
  root.walkAtRules("config", (rule) => {
    found = sources.find(rule.params.slice(1, -1), posix.dirname(rule.source.input.file));
    if (!found) throw rule.error(`There is no file ${rule.params} in the app.`);
    rule.remove();
  });
  return found;
}

/** As Vite does, before Tailwind sees it: a layer or an `@apply` can be in an imported sheet. */
function inlined({ path, content }, sources, seen) {
  const root = parse(content, path);
  seen.add(path);
  for (const rule of root.nodes.filter(
    ({ type, name }) => type === "atrule" && name === "import",
  )) {
    const [, specifier = "", layer, media] = rule.params.match(IMPORT) ?? [];
    if (isRemote(specifier) || specifier.startsWith("tailwindcss/")) continue;
    let sheet;
    try {
      sheet = importedSheet(specifier, posix.dirname(path), sources);
    } catch (error) {
      throw rule.error(error.message);
    }
    let nodes = seen.has(sheet.path) ? [] : inlined(sheet, sources, seen).nodes;
    for (const [name, params] of Object.entries({ layer, media: media.trim() })) {
      if (params)
        nodes = [postcss.atRule({ name, params, source: rule.source }).append([...nodes])];
    }
    rule.replaceWith(nodes);
  }
  return root;
}
