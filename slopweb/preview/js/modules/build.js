// The build that the workspace shows: the app's modules one by one, beside prebundled packages.
import * as esbuild from "esbuild";
import { envOf } from "../app.js";
import { digest } from "../digest.js";
import { PAGE, readPage } from "../page.js";
import { nameOf } from "../runtime/assets.js";
import { sparePage } from "../spare.js";
import { missingExports } from "./exports.js";
import { isPackage, isStylesheet, walk } from "./graph.js";
import { buildStyles } from "./stylesheets.js";

const SCRIPT = "/_slopweb/app.js";
const STYLES = "/_slopweb/app.css";
const BRIDGE = "/_slopweb/bridge.js";
const SPARE = "/_slopweb/spare.html";
const TAGS =
  `<script src="${BRIDGE}"></script><link rel="stylesheet" href="${STYLES}">` +
  `<script type="module" src="${SCRIPT}"></script>`;

const { outputFiles } = await esbuild.build({
  entryPoints: [`${import.meta.dirname}/../bridge/index.js`],
  define: { "process.env.NODE_ENV": '"development"' },
  bundle: true,
  minify: true,
  write: false,
});
const bridge = outputFiles[0].text;

/** The modules that an earlier reply has carried. */
const sent = /** @type {WeakSet<object>} */ (new WeakSet());

/**
 * The reply names every module, and carries only those that are new or `wanted`.
 * @param {import("./files.js").App} sources
 * @param {string[]} wanted
 */
export async function buildPreview(sources, wanted) {
  const page = readPage(sources);
  const { modules, reached } = await walk(sources, page.entries);
  const specifiers = reached.filter(isPackage).map((id) => id.slice("package:".length));
  const prebundle = await prebundleWith(sources, specifiers);
  const errors = missingExports(sources, modules, prebundle.entries);
  if (errors.length) throw { errors };

  const packages = specifiers.map((specifier) => prebundle.entries.get(specifier));
  const ofPackages = packages.flatMap(({ styleUrl }) => styleUrl ?? []);
  const styles = await buildStyles(sources, reached.filter(isStylesheet), ofPackages);
  const served = [...[...modules.values()].map((one) => one.served), styles];
  const appFiles = Object.assign({}, ...served.map((one) => one.appFiles));
  const html = page.withTags(TAGS);
  const env = envOf(sources, "development");

  const all = [...modules.values(), ...styles.modules];
  const lacking = new Set(wanted);
  const carried = all.filter((one) => (!sent.has(one) && sent.add(one)) || lacking.has(one.hash));
  return {
    errors: [],
    generated: {
      ...Object.assign({}, ...[...modules.values()].map((one) => one.served.generated)),
      [PAGE]: html,
      [STYLES]: styles.css,
      [BRIDGE]: bridge,
      [SPARE]: sparePage(packages, prebundle.entries),
    },
    appFiles,
    packageFiles: Object.assign({}, prebundle.files, ...served.map((one) => one.packageFiles)),
    /** @type {import("../runtime/modules.js").About} */
    about: {
      page: digest(html, env, page.entries, Object.keys(prebundle.files), bridge),
      styles: digest(styles.css),
      assets: assetsOf(sources, appFiles),
      entries: page.entries,
      packages: packages.map(({ specifier, url, commonJs }) => ({ specifier, url, commonJs })),
      env,
    },
    hashes: all.map(({ hash }) => hash),
    modules: carried.map(({ hash, id, text, map }) => ({ hash, id, text, map })),
  };
}

/**
 * Returns the usual prebundle, unless the app imports something that it lacks.
 * @param {import("./files.js").App} sources
 * @param {string[]} specifiers
 */
async function prebundleWith({ packages, prebundled }, specifiers) {
  const usual = await packages.prebundle(prebundled);
  const lacking = specifiers.filter((specifier) => !usual.entries.has(specifier));
  return lacking.length ? packages.prebundle([...prebundled, ...lacking]) : usual;
}

/**
 * @param {import("./files.js").App} sources
 * @param {Record<string, string>} appFiles
 */
function assetsOf({ files, blobs }, appFiles) {
  const inPublic = [...files.keys()].filter((path) => path.startsWith("public/"));
  const pairs = inPublic.map((path) => [path.slice("public".length), path]);
  return Object.fromEntries(
    [...pairs, ...Object.entries(appFiles)].map(([url, path]) => [
      nameOf(url),
      blobs[path].slice(0, 12),
    ]),
  );
}
