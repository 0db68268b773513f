// Builds one app's own code with esbuild. Every import goes through `Sources` or `Packages`.
import { posix } from "node:path";
import * as esbuild from "esbuild";
import { digest } from "./digest.js";
import { refuseGlobs } from "./globs.js";
import { SHARED_OPTIONS, packageName } from "./packages.js";
import { PAGE } from "./page.js";
import { inPackages, isLocal, isRemote, isSheet } from "./sources.js";
import { loadStylesheet } from "./styles.js";
import { withGlobsExpanded } from "./vite/globImports.js";
import { standInFor, workerModule } from "./vite/standIns.js";

const LOADERS = {
  ".tsx": "tsx",
  ".ts": "ts",
  ".jsx": "jsx",
  ".js": "jsx",
  ".mjs": "js",
  ".mts": "ts",
  ".json": "json",
};
const UNREAD = [".less", ".styl", ".vue", ".svelte", ".mdx"];
const ASSET_URL =
  /(\bnew (?:Shared)?Worker\(\s*)?\bnew URL\(\s*["']([^"'\n]+)["'],\s*import\.meta\.url,?\s*\)/g;
const QUERIES = ["worker-url", "worker", "sharedworker", "raw", "inline", "url"];

/** A subclass says where packages' scripts come from, and at which address a file is served. */
export class Build {
  appFiles = {};
  packageFiles = {};
  /** What has been built apart, such as a worker, by its address. */
  generated = {};
  /** The files whose builds apart are waiting for this one. */
  outer = [];

  constructor(sources, entries) {
    Object.assign(this, { sources, entries });
  }

  /** Resolves to a function that gives the output with a certain extension. */
  async run(mode, { plugins = [], define = {}, ...options }) {
    const setup = (build) => {
      build.onResolve({ filter: /.*/ }, (request) => this.resolve(request, build));
      build.onLoad({ filter: /.*/ }, (module) => this.load(module));
    };
    const env = envOf(this.sources, mode);
    const { outputFiles } = await esbuild.build({
      ...SHARED_OPTIONS,
      define: {
        "process.env": "{}",
        "process.env.NODE_ENV": JSON.stringify(mode),
        "import.meta.env.DEV": `${env.DEV}`,
        "import.meta.env.PROD": `${env.PROD}`,
        "import.meta.env": JSON.stringify(env),
        ...define,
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
    if (isRemote(request) && !this.sources.findAliased(request)) {
      return { path: request, external: true };
    }
    if (standInFor(request)) return { path: `/${request}`, namespace: "given" };

    const [, specifier, query] = request.match(/^(#?[^?#]*)\??([^#]*)/);
    const flags = query.replace(/^(shared)?worker&url/, "worker-url").split("&");
    const namespace = QUERIES.find((flag) => flags.includes(flag)) ?? "app";
    const fromCss = kind === "url-token" || kind === "import-rule";
    const local = isLocal(specifier) || fromCss;
    const path =
      this.sources.findAliased(specifier) ||
      (local && this.sources.find(specifier, posix.dirname(importer))) ||
      (specifier.startsWith("/") && this.sources.find(`/public${specifier}`, "/"));

    if (kind === "url-token") {
      // As in Vite, a URL that names no file is left for the browser to try.
      return { path: path ? this.urlOf(path) : request, external: true };
    }
    if (path) return { path, namespace };
    if (isLocal(specifier)) return refusal(`There is no file "${specifier}" in the app.`);

    const name = packageName(specifier);
    if (!this.sources.packages.names.includes(name)) {
      return refusal(`The package "${name}" is not installed. Add it with add_dependency.`);
    }
    const script = namespace === "app" && this.resolveScript(specifier, kind, build);
    if (script) return script;
    const file = this.sources.findInPackages(specifier);
    return file ? { path: file, namespace } : refusal(`${name} has no "${specifier}".`);
  }

  async load({ path, namespace }) {
    if (namespace === "file") return refusal("An app can import only its own files and packages.");
    if (namespace === "page") {
      return { contents: this.entries.map((entry) => `import ${JSON.stringify(entry)};`).join("") };
    }
    if (namespace === "raw") return { contents: this.sources.text(path), loader: "text" };
    if (namespace === "given") return { contents: standInFor(path.slice(1)), loader: "js" };
    if (namespace !== "app") return this.#loadByQuery(path, namespace);

    if (isSheet(path)) return loadStylesheet(path, this.sources);
    const why = whyUnread({ path, namespace });
    if (why) return refusal(why);
    const loader = LOADERS[posix.extname(path)];
    if (!loader) return { contents: this.urlOf(path), loader: "text" };
    let contents = this.sources.read(path);
    try {
      if (loader !== "json") contents = await this.#rewritten(path, contents);
    } catch (error) {
      return { errors: error.errors ?? [{ text: error.message }] };
    }
    return (await refuseGlobs(path, contents, loader)) ?? { contents, loader };
  }

  async #rewritten(path, text) {
    let contents = withGlobsExpanded(path, this.sources.rewrite(path, text), this.sources);
    for (const [expression, worker = "", specifier] of [...contents.matchAll(ASSET_URL)]) {
      const asset =
        this.sources.find(specifier, posix.dirname(path)) ?? this.sources.findInPackages(specifier);
      if (!asset) continue;
      const url = JSON.stringify(worker ? await this.#serveApart(asset) : this.urlOf(asset));
      const lines = expression.slice(worker.length).replace(/[^\n]/g, "");
      contents = contents.replace(expression, () => `${worker}new URL(${url}, location.href${lines})`);
    }
    return contents;
  }

  async #loadByQuery(path, query) {
    const text = (contents) => ({ contents, loader: "text" });
    try {
      if (query === "inline" && isSheet(path)) return text(await this.#buildApart(path));
      if (!query.includes("worker") && !isSheet(path)) return text(this.urlOf(path));
      const url = await this.#serveApart(path);
      return query.endsWith("url") ? text(url) : { contents: workerModule(url, query), loader: "js" };
    } catch (error) {
      return { errors: error.errors ?? [{ text: error.message }] };
    }
  }

  async #buildApart(path) {
    if (this.outer.includes(path)) throw new Error(`${path.slice(1)} starts itself as a worker.`);
    const { buildApart } = await import("./production.js");
    const { text, build } = await buildApart(this.sources, path, [...this.outer, path]);
    for (const files of ["appFiles", "packageFiles", "generated"]) Object.assign(this[files], build[files]);
    this.hasBuiltApart = true;
    return text;
  }

  async #serveApart(path) {
    const text = await this.#buildApart(path);
    const url = `/_assets/${digest(text)}${isSheet(path) ? ".css" : ".js"}`;
    this.generated[url] = text;
    return url;
  }

  /** Serve the file at `path`, and return its address. */
  urlOf(path) {
    const url = path.startsWith("/public/") ? path.slice("/public".length) : this.placeOf(path);
    if (!inPackages(path)) this.appFiles[url] = path.slice(1);
    else {
      for (const file of this.sources.packages.withPicturesBeside(this.sources.onDisk(path))) {
        this.packageFiles[posix.join(url, "..", posix.basename(file))] = file;
      }
    }
    return url.split("/").map(encodeURIComponent).join("/");
  }

  /** The bundler's reply. */
  reply(generated) {
    const { appFiles, packageFiles } = this;
    return { errors: [], generated: { ...this.generated, ...generated }, appFiles, packageFiles };
  }
}

export function envOf(sources, mode) {
  const PROD = mode === "production";
  return { ...sources.env, MODE: mode, DEV: !PROD, PROD, SSR: false, BASE_URL: "/" };
}

export function whyUnread({ path, namespace }) {
  const extension = namespace === "app" && posix.extname(path);
  return UNREAD.includes(extension) ? `${extension} files are not supported.` : "";
}

const refusal = (text) => ({ errors: [{ text }] });
