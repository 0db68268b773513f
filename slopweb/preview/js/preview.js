// The build that the workspace shows: the app's own code alone, beside prebundled packages.
import { readFileSync } from "node:fs";
import { posix } from "node:path";
import * as esbuild from "esbuild";
import { Build } from "./app.js";
import { PAGE, readPage } from "./page.js";
import { shim } from "./shims.js";
import { inPackages } from "./sources.js";
import { sparePage } from "./spare.js";

const SCRIPT = "/_slopweb/app.js";
const STYLES = "/_slopweb/app.css";
const BRIDGE = "/_slopweb/bridge.js";
const SPARE = "/_slopweb/spare.html";
const TAGS =
  `<script src="${BRIDGE}"></script><link rel="stylesheet" href="${STYLES}">` +
  `<script type="module" src="${SCRIPT}"></script>`;

const JSX = "slopweb/jsx-dev-runtime";
const OPTIONS = { sourcemap: "linked", jsxDev: true, jsxImportSource: posix.dirname(JSX) };

const jsxRuntime = readFileSync(new URL("jsx.js", import.meta.url), "utf8");
const { outputFiles: bridge } = await esbuild.build({
  entryPoints: [`${import.meta.dir}/bridge/index.js`],
  bundle: true,
  minify: true,
  write: false,
});

export async function buildPreview(sources) {
  const page = readPage(sources);
  const sheets = new Map();
  async function begin(imported) {
    const prebundle = await sources.packages.prebundle([...sources.prebundled, ...imported]);
    return new PreviewBuild(sources, page.entries, sheets, prebundle);
  }

  let build = await begin([]);
  let output = await build.run("development", OPTIONS);
  if (build.lacking.size) {
    build = await begin(build.lacking);
    output = await build.run("development", OPTIONS);
  }
  return build.reply({
    [PAGE]: page.withTags(TAGS),
    [SCRIPT]: output(".js"),
    [`${SCRIPT}.map`]: output(".js.map"),
    [STYLES]: output(".css"),
    [BRIDGE]: bridge[0].text,
    [SPARE]: sparePage(output(".js"), build.prebundled),
  });
}

class PreviewBuild extends Build {
  /** Package entry points that the app imports and the prebundle lacks. */
  lacking = new Set();

  constructor(sources, entries, sheets, prebundle) {
    super(sources, entries, sheets);
    this.prebundled = prebundle.entries;
    this.packageFiles = { ...prebundle.files };
  }

  resolve(request, build) {
    const { path, importer, namespace } = request;
    if (namespace === "package" && path.endsWith(".css"))
      return { path, namespace: "package-style" };
    if (namespace === "package-style") return { path, external: true };
    // With no side effects, the exports of a shim that the app does not use are dropped.
    if (namespace === "package") {
      return {
        path,
        external: true,
        sideEffects: this.prebundled.get(importer).names?.length === 0,
      };
    }
    return path === JSX ? { path, namespace: "jsx" } : super.resolve(request, build);
  }

  resolveScript(specifier) {
    if (this.prebundled.has(specifier)) return { path: specifier, namespace: "package" };
    if (!this.sources.packages.isScript(specifier)) return undefined;
    this.lacking.add(specifier);
    return { path: specifier, external: true };
  }

  load(module) {
    const { path, namespace } = module;
    if (namespace === "jsx") return { contents: jsxRuntime };
    if (namespace === "package") return { contents: shim(this.prebundled.get(path), this.sources) };
    if (namespace === "package-style") return { contents: `@import "${path}";`, loader: "css" };
    return super.load(module);
  }

  placeOf(path) {
    const packages = posix.basename(this.sources.packages.folder);
    return inPackages(path) ? `/_slopweb/${packages}${path}` : path;
  }
}
