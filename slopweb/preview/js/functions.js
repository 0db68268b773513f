// Bundles one of an app's server functions. Deno runs only the result, and so resolves nothing.
import { builtinModules } from "node:module";
import { posix } from "node:path";
import * as esbuild from "esbuild";
import { refuseGlobs } from "./globs.js";
import { packageWithoutInputMap, withoutInputMap } from "./inputMaps.js";
import { packageName } from "./packages.js";

/** @type {Record<string, esbuild.Loader>} */
const LOADERS = { ".ts": "ts", ".mts": "ts", ".tsx": "tsx", ".jsx": "jsx", ".json": "json" };
const FROM_NPM =
  /^(?:npm:\/?|jsr:\/?(?=@supabase\/)|https:\/\/esm\.sh\/(?:v\d+\/)?\*?)((?:@[^/@]+\/)?[^/@?]+)(?:@([^/?]+))?([^?]*)/;
const STD_SERVER = /^https:\/\/deno\.land\/std(@[^/]+)?\/http\/(server|mod)\.ts$/;
const ONLY_TYPES = /\.d\.ts$/;
const SERVE = "export const serve = (handler) => Deno.serve(handler).finished;";
// CommonJS packages ask for Node's modules by `require`.
const BANNER =
  'const require = (name) => process.getBuiltinModule(name) ?? (() => { throw Object.assign(new Error("Cannot find module " + name), { code: "MODULE_NOT_FOUND" }); })();';

/**
 * If the reply `needs` packages, they must be installed before the function can be built.
 * @param {import("./sources.js").Sources & { packages: import("./packages.js").Packages }} sources
 * @param {{ entry: string, imports: Record<string, string>, isInstalled: boolean }} order
 */
export async function buildFunction(sources, { entry, imports, isInstalled }) {
  const { packages } = sources;
  /** @type {Record<string, string>} */
  const needs = {};

  /** @type {(request: esbuild.OnResolveArgs, build: esbuild.PluginBuild) => any} */
  function resolve({ path, importer, namespace, kind, pluginData }, build) {
    if (kind === "entry-point") return { path, namespace: "app" };
    if (namespace === "file" || pluginData) {
      const isNodes = builtinModules.includes(path) || path.startsWith("node:");
      return isNodes ? { path: path.replace(/^(node:)?/, "node:"), external: true } : undefined;
    }
    const specifier = mapped(path, imports);
    if (specifier.startsWith("node:")) return { path: specifier, external: true };
    if (STD_SERVER.test(specifier)) return { path: SERVE, namespace: "given" };
    if (ONLY_TYPES.test(specifier)) return { path: " ", namespace: "given" };
    if (/^\.{0,2}\//.test(specifier)) {
      const file = sources.find(specifier, posix.dirname(importer));
      return file
        ? { path: file, namespace: "app" }
        : refusal(
            `There is no file "${specifier}". Shared code goes in supabase/functions/_shared/.`,
          );
    }
    const [, name, version = "latest", rest] = FROM_NPM.exec(specifier) ?? [];
    if (!name || rest.includes("..")) return refusal(advice(specifier));
    needs[name] ??= decodeURIComponent(version);
    if (!isInstalled) return { path: specifier, external: true };
    return build.resolve(name + rest, { kind, resolveDir: packages.folder, pluginData: true });
  }

  /** @param {esbuild.OnLoadArgs} module */
  async function load({ path }) {
    const [contents, loader] = [sources.read(path), LOADERS[posix.extname(path)] ?? "js"];
    return (await refuseGlobs(path, contents, loader)) ?? withoutInputMap({ contents, loader });
  }

  /** @param {esbuild.PluginBuild} build */
  function setup(build) {
    build.onResolve({ filter: /.*/ }, (request) => resolve(request, build));
    build.onLoad({ filter: /.*/, namespace: "app" }, load);
    build.onLoad({ filter: /.*/, namespace: "file" }, ({ path }) => packageWithoutInputMap(path));
    build.onLoad({ filter: /.*/, namespace: "given" }, ({ path }) => ({ contents: path }));
  }

  const { outputFiles } = await esbuild.build({
    entryPoints: [`/${entry}`],
    absWorkingDir: packages.folder,
    outfile: "function.js",
    bundle: true,
    write: false,
    format: "esm",
    platform: "neutral",
    conditions: ["deno", "worker", "browser"],
    mainFields: ["browser", "module", "main"],
    tsconfigRaw: {},
    logLevel: "silent",
    minifyWhitespace: true,
    sourcemap: "inline",
    sourcesContent: false,
    define: { "import.meta.main": "true" },
    banner: { js: BANNER },
    plugins: [packages.confinement(), { name: "function", setup }],
  });
  return { errors: [], needs, script: outputFiles[0].text };
}

/**
 * Applies an import map: a name as a whole, or the start of a path.
 * @param {string} specifier
 * @param {Record<string, string>} imports
 */
function mapped(specifier, imports) {
  const [prefix] = Object.keys(imports)
    .filter((key) => specifier === key || specifier.startsWith(key.replace(/\/?$/, "/")))
    .sort((one, other) => other.length - one.length);
  return prefix === undefined ? specifier : imports[prefix] + specifier.slice(prefix.length);
}

/** @param {string} specifier */
function advice(specifier) {
  if (!specifier.includes(":")) {
    return `A function names a package with its source: "npm:${packageName(specifier)}@VERSION".`;
  }
  if (specifier.includes("/x/xhr")) return "Delete the import of xhr. `fetch` works without it.";
  return (
    `"${specifier}" cannot be imported. Use a package from npm, as in "npm:zod@3", one of Node's ` +
    'modules, as in "node:crypto", or what is built in, such as fetch, crypto.subtle and Deno.serve.'
  );
}

/** @param {string} text */
const refusal = (text) => ({ errors: [{ text }] });
