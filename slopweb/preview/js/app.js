// Builds one app's own code with esbuild. Every import goes through `Sources` or `Packages`.
import { readFileSync } from "node:fs";
import { posix } from "node:path";
import * as esbuild from "esbuild";
import { refuseGlobs } from "./globs.js";
import { SHARED_OPTIONS, packageName } from "./packages.js";
import { BRIDGE, SCRIPT, STYLES, bridge, readPage } from "./page.js";
import { Sources, inPackages, isLocal, isRemote } from "./sources.js";
import { loadStylesheet } from "./styles.js";

const LOADERS = {
  ".tsx": "tsx",
  ".ts": "ts",
  ".jsx": "jsx",
  ".js": "jsx",
  ".mjs": "js",
  ".json": "json",
};
const ENV = { MODE: "development", DEV: true, PROD: false, SSR: false, BASE_URL: "/" };
const ASSET_URL = /\bnew URL\(\s*["']([^"'\n]+)["'],\s*import\.meta\.url\s*\)/g;
const ENTRY = "/index.html";
const JSX = "slopweb/jsx-dev-runtime";
const jsxRuntime = readFileSync(new URL("jsx.js", import.meta.url), "utf8");

export async function buildApp(files, packages) {
  const sources = new Sources(files, packages);
  const page = readPage(sources);

  let build = new Build(sources, page.entries, await packages.prebundle([]));
  let outputs = await build.run();
  if (build.subpaths.size) {
    build = new Build(sources, page.entries, await packages.prebundle([...build.subpaths]));
    outputs = await build.run();
  }

  const output = (extension) => outputs.find(({ path }) => path.endsWith(extension))?.text ?? "";
  return {
    errors: [],
    generated: {
      [ENTRY]: page.html,
      [SCRIPT]: output(".js"),
      [`${SCRIPT}.map`]: output(".js.map"),
      [STYLES]: output(".css"),
      [BRIDGE]: bridge,
    },
    appFiles: build.appFiles,
    packageFiles: build.packageFiles,
  };
}

class Build {
  /** Package entry points that the app imports and the prebundle lacks. */
  subpaths = new Set();
  appFiles = {};

  constructor(sources, entries, prebundle) {
    this.sources = sources;
    this.entries = entries;
    this.shims = prebundle.shims;
    this.packageFiles = { ...prebundle.files };
  }

  async run() {
    const setup = (build) => {
      build.onResolve({ filter: /.*/ }, (request) => this.resolve(request));
      build.onLoad({ filter: /.*/ }, (module) => this.load(module));
    };
    const { outputFiles } = await esbuild.build({
      ...SHARED_OPTIONS,
      define: { ...SHARED_OPTIONS.define, "import.meta.env": JSON.stringify(ENV) },
      entryPoints: [ENTRY],
      outfile: "app.js",
      write: false,
      sourcemap: "linked",
      jsx: "automatic",
      jsxDev: true,
      jsxImportSource: posix.dirname(JSX),
      tsconfigRaw: {},
      logOverride: { "import-is-undefined": "error" },
      plugins: [{ name: "slopweb", setup }],
    });
    return outputFiles;
  }

  resolve({ path: request, importer, namespace, kind }) {
    if (kind === "entry-point") return { path: request, namespace: "page" };
    if (namespace === "package" && request.endsWith(".css")) {
      return { path: request, namespace: "package-style" };
    }
    if (namespace === "package-style") return { path: request, external: true };
    // With no side effects, the exports of a shim that the app does not use are dropped.
    if (namespace === "package") {
      const sideEffects = !this.shims.get(importer).includes("export");
      return { path: request, external: true, sideEffects };
    }
    if (request === JSX) return { path: request, namespace: "jsx" };
    if (isRemote(request)) return { path: request, external: true };

    const [, specifier, query] = request.match(/^([^?#]*)\??([^#]*)/);
    const fromCss = kind === "url-token" || kind === "import-rule";
    const local = isLocal(specifier) || fromCss;
    const path =
      (local && this.sources.find(specifier, posix.dirname(importer))) ||
      (specifier.startsWith("/") && this.sources.find(`/public${specifier}`, "/"));

    if (kind === "url-token") {
      // As in Vite, a URL that names no file is left for the browser to try.
      return { path: path ? this.urlOf(path) : request, external: true };
    }
    if (path) return { path, namespace: query === "raw" ? "raw" : query === "url" ? "url" : "app" };
    if (local) return refusal(`There is no file "${specifier}" in the app.`);
    return this.resolveInPackages(specifier);
  }

  resolveInPackages(specifier) {
    const { packages } = this.sources;
    const name = packageName(specifier);
    if (this.shims.has(specifier)) return { path: specifier, namespace: "package" };
    if (!packages.names.includes(name)) {
      return refusal(`The package "${name}" is not installed. Add it with add_dependency.`);
    }
    if (packages.isScript(specifier)) {
      this.subpaths.add(specifier);
      return { path: specifier, external: true };
    }
    const path = this.sources.findInPackages(specifier);
    return path ? { path, namespace: "app" } : refusal(`${name} has no "${specifier}".`);
  }

  async load({ path, namespace }) {
    if (namespace === "file") return refusal("An app can import only its own files and packages.");
    if (namespace === "page") {
      return { contents: this.entries.map((entry) => `import ${JSON.stringify(entry)};`).join("") };
    }
    if (namespace === "jsx") return { contents: jsxRuntime };
    if (namespace === "package") return { contents: this.shims.get(path) };
    if (namespace === "package-style") return { contents: `@import "${path}";`, loader: "css" };
    if (namespace === "raw") return { contents: this.sources.read(path), loader: "text" };

    const extension = namespace === "url" ? "" : posix.extname(path);
    if (extension === ".css") return loadStylesheet(path, this.sources);
    const loader = LOADERS[extension];
    if (!loader) return { contents: this.urlOf(path), loader: "text" };
    const contents = this.sources.read(path).replace(ASSET_URL, (expression, specifier) => {
      const asset = this.sources.find(specifier, posix.dirname(path));
      return asset ? `new URL(${JSON.stringify(this.urlOf(asset))}, location.href)` : expression;
    });
    return (await refuseGlobs(path, contents, loader)) ?? { contents, loader };
  }

  /** Serve the file at `path`, and return its address. */
  urlOf(path) {
    if (inPackages(path)) {
      const url = `/_slopweb/${posix.basename(this.sources.packages.folder)}${path}`;
      this.packageFiles[url] = this.sources.onDisk(path);
      return url;
    }
    const url = path.replace(/^\/public\//, "/");
    this.appFiles[url] = path.slice(1);
    return url.split("/").map(encodeURIComponent).join("/");
  }
}

const refusal = (text) => ({ errors: [{ text }] });
