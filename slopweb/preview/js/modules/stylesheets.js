// Joins the stylesheets that an app imports into one, and gives scripts the names of local classes.
import { LRUCache } from "lru-cache";
import { digest } from "../digest.js";
import { stylesKey, withUrls } from "../sheets.js";
import { isLocalSheet } from "../sources.js";
import { loadStylesheet, USES_TAILWIND } from "../styles.js";
import { compile } from "./compile.js";
import { PreviewFiles } from "./files.js";
import { entryOf } from "./graph.js";

const CLASSES = "classes:";
const IMPORT = /@import\s*(?:"[^"]*"|'[^']*'|url\([^)]*\))[^;\n]*;/g;
const PLACE = /slopweb-sheet-(\d+) \{[^}]*\}/g;

/** @type {LRUCache<string, Awaited<ReturnType<typeof join>>>} */
const joined = new LRUCache({ maxSize: 16e6, sizeCalculation: ({ css }) => css.length + 5000 });

/**
 * Tailwind's output changes with most edits. So esbuild joins the sheets once, with a placeholder
 * for each such output, which then takes its place.
 * @param {import("./files.js").App} sources
 * @param {string[]} sheets The paths of the stylesheets, in their order.
 * @param {string[]} ofPackages The addresses of those that packages' scripts import.
 */
export async function buildStyles(sources, sheets, ofPackages) {
  const served = new PreviewFiles(sources);
  const placeholders = /** @type {Record<string, string>} */ ({});
  const outputs = /** @type {string[]} */ ([]);
  for (const path of sheets) {
    if (isLocalSheet(path) || !USES_TAILWIND.test(sources.read(path))) continue;
    const { contents, errors } = await loadStylesheet(path, sources);
    if (errors) throw { errors };
    const place = `slopweb-sheet-${outputs.length} { order: ${outputs.length} }`;
    placeholders[path] = [...(contents.match(IMPORT) ?? []), place].join("\n");
    const address = (/** @type {string} */ url) =>
      served.resolve({ path: url, importer: path, kind: "url-token" }, null).path;
    outputs.push(withUrls(contents.replace(IMPORT, ""), address));
  }

  const key = digest(stylesKey(sources), sheets, placeholders);
  const whole = joined.get(key) ?? (await join(sources, sheets, placeholders));
  if (!whole.ranTailwind) joined.set(key, whole);
  const imports = ofPackages.map((url) => `@import "${url}";\n`).join("");
  return {
    css: imports + whole.css.replace(PLACE, (_, index) => outputs[index]),
    appFiles: { ...served.appFiles, ...whole.appFiles },
    packageFiles: { ...served.packageFiles, ...whole.packageFiles },
    modules: whole.modules,
  };
}

/**
 * @param {import("./files.js").App} sources
 * @param {string[]} sheets
 * @param {Record<string, string>} placeholders
 */
async function join(sources, sheets, placeholders) {
  const build = new PreviewFiles(sources);
  const load = build.load.bind(build);
  let ranTailwind = false;
  build.load = async (module) => {
    const { path, namespace } = module;
    if (path in placeholders) return { contents: placeholders[path], loader: "css" };
    if (namespace !== "page") {
      ranTailwind ||= USES_TAILWIND.test(sources.read(path));
      return load(module);
    }
    const lines = sheets.map((sheet) => {
      const name = JSON.stringify(sheet);
      return isLocalSheet(sheet) ? `export * as ${name} from ${name};` : `import ${name};`;
    });
    return { contents: lines.join("") };
  };
  const output = await build.run("development", {});
  const modules = await classModules(sheets.filter(isLocalSheet), output(".js"));
  const { appFiles, packageFiles } = build;
  return { css: output(".css"), modules, appFiles, packageFiles, ranTailwind };
}

/**
 * Returns a module for each local sheet, and one with the class names of them all.
 * @param {string[]} paths
 * @param {string} script
 */
async function classModules(paths, script) {
  if (!paths.length) return [];
  const all = { ...(await compile("/classes.js", "", script, "js")), map: "" };
  const own = paths.map((path) => {
    const code = `Object.assign(__vite_ssr_exports__, (await __vite_ssr_import__("all"))[${JSON.stringify(path)}]);`;
    return entryOf(path, { ...all, code }, new Map([["all", CLASSES]]));
  });
  return [entryOf(CLASSES, all, new Map()), ...own];
}
