// Builds one app's own code with esbuild. Every import goes through `Sources` or `Packages`.
import { posix } from "node:path";
import * as esbuild from "esbuild";
import { refuseGlobs } from "./globs.js";
import { SHARED_OPTIONS, packageName } from "./packages.js";
import { PAGE } from "./page.js";
import { inPackages, isLocal, isRemote } from "./sources.js";
import { loadStylesheet } from "./styles.js";

const LOADERS = {
  ".tsx": "tsx",
  ".ts": "ts",
  ".jsx": "jsx",
  ".js": "jsx",
  ".mjs": "js",
  ".mts": "ts",
  ".json": "json",
};
const UNREAD = [".scss", ".sass", ".less", ".styl", ".vue", ".svelte", ".mdx"];
const ASSET_URL = /\bnew URL\(\s*["']([^"'\n]+)["'],\s*import\.meta\.url\s*\)/g;

/** A subclass says where packages' scripts come from, and at which address a file is served. */
export class Build {
  appFiles = {};
  packageFiles = {};

  /** `sheets` are compiled stylesheets, which another build of the same sources can hand on. */
  constructor(sources, entries, sheets = new Map()) {
    Object.assign(this, { sources, entries, sheets });
  }

  /** Resolves to a function that gives the output with a certain extension. */
  async run(mode, { plugins = [], ...options }) {
    const setup = (build) => {
      build.onResolve({ filter: /.*/ }, (request) => this.resolve(request, build));
      build.onLoad({ filter: /.*/ }, (module) => this.load(module));
    };
    const PROD = mode === "production";
    const env = { ...this.sources.env, MODE: mode, DEV: !PROD, PROD, SSR: false, BASE_URL: "/" };
    const { outputFiles } = await esbuild.build({
      ...SHARED_OPTIONS,
      define: {
        "process.env": "{}",
        "process.env.NODE_ENV": JSON.stringify(mode),
        "import.meta.env.DEV": `${env.DEV}`,
        "import.meta.env.PROD": `${env.PROD}`,
        "import.meta.env": JSON.stringify(env),
      },
      entryPoints: [PAGE],
      outfile: "app.js",
      write: false,
      jsx: "automatic",
      logOverride: { "import-is-undefined": "error" },
      plugins: [...plugins, { name: "slopweb", setup }],
      ...options,
    });
    return (extension) => outputFiles.find(({ path }) => path.endsWith(extension))?.text ?? "";
  }

  resolve({ path: request, importer, kind }, build) {
    if (kind === "entry-point") return { path: request, namespace: "page" };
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

    const name = packageName(specifier);
    if (!this.sources.packages.names.includes(name)) {
      return refusal(`The package "${name}" is not installed. Add it with add_dependency.`);
    }
    const script = this.resolveScript(specifier, kind, build);
    if (script) return script;
    const file = this.sources.findInPackages(specifier);
    return file ? { path: file, namespace: "app" } : refusal(`${name} has no "${specifier}".`);
  }

  async load({ path, namespace }) {
    if (namespace === "file") return refusal("An app can import only its own files and packages.");
    if (namespace === "page") {
      return { contents: this.entries.map((entry) => `import ${JSON.stringify(entry)};`).join("") };
    }
    if (namespace === "raw") return { contents: this.sources.read(path), loader: "text" };

    const extension = namespace === "url" ? "" : posix.extname(path);
    if (extension === ".css") {
      if (!this.sheets.has(path)) this.sheets.set(path, loadStylesheet(path, this.sources));
      return this.sheets.get(path);
    }
    if (UNREAD.includes(extension)) return refusal(`${extension} files are not supported.`);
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
    const url = path.startsWith("/public/") ? path.slice("/public".length) : this.placeOf(path);
    if (inPackages(path)) this.packageFiles[url] = this.sources.onDisk(path);
    else this.appFiles[url] = path.slice(1);
    return url.split("/").map(encodeURIComponent).join("/");
  }

  /** The bundler's reply. */
  reply(generated) {
    return { errors: [], generated, appFiles: this.appFiles, packageFiles: this.packageFiles };
  }
}

const refusal = (text) => ({ errors: [{ text }] });
