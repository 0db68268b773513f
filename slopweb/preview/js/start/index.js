// Runs a TanStack Start app as one that renders in the browser, with its server functions apart.
import { readdirSync, readFileSync } from "node:fs";
import { builtinModules } from "node:module";
import { LRUCache } from "lru-cache";
import { digest } from "../digest.js";
import { ProductionBuild } from "../production.js";
import { Script } from "../script.js";
import { isSheet, Sources } from "../sources.js";
import { routeTree } from "./routes.js";
import { forBrowser, forServer, HAS_SERVER_FUNCTION, hasServerRoute } from "./sides.js";

/** @typedef {import("../modules/files.js").App} App */

const OURS = "/.slopweb";
const PAGE = `<!doctype html><html><head><meta charset="utf-8"></head>
<body><div id="root"></div><script type="module" src="${OURS}/main.jsx"></script></body></html>`;
/** The root's stylesheet is imported too, so that it is there at once and changes in place. */
const SHEET_URL = /^import (\w+) from (["'])([^"'\n]+\.s?css)\?url\2;?/gm;
const IS_SERVERS = /^\/src\/.*\.server\.[jt]sx?$/;
const NODE = `import process from "node:process";
const require = (name) => process.getBuiltinModule(name);
const __env = Deno.env.toObject();`;

const given = readdirSync(`${import.meta.dirname}/given`).map((name) => [
  `${OURS}/${name}`,
  readFileSync(`${import.meta.dirname}/given/${name}`, "utf8"),
]);

/** @type {LRUCache<string, { code: string, read: string[], key: string }>} */
const servers = new LRUCache({ max: 20 });

/**
 * @param {App} sources
 * @param {(sources: App) => Promise<object>} build Builds what the browser gets.
 * @param {boolean} hasBackend
 */
export async function buildStart(sources, build, hasBackend) {
  const scripts = [...sources.files].filter(
    ([path, text]) => text && /^src\/.*\.[jt]sx?$/.test(path),
  );
  const pathsWith = (/** @type {RegExp} */ sign) =>
    scripts.filter(([, text]) => sign.test(text ?? "")).map(([path]) => path);
  const withFunctions = pathsWith(HAS_SERVER_FUNCTION);
  const starts = sources.find("/src/start", "/") ? 'import "/src/start";' : "";

  const forPage = withFiles(sources, [
    ["/index.html", PAGE],
    ["/src/routeTree.gen.ts", routeTree(sources.files)],
    [`${OURS}/main.jsx`, `${starts}${main(sources, hasBackend)}`],
  ]);
  forPage.rewrite = (path, text) => {
    if (IS_SERVERS.test(path))
      throw new Error(`${path.slice(1)} is for the server, and a page imports it.`);
    const linked = path.includes("/__root.")
      ? text.replace(SHEET_URL, 'import "$3"; const $1 = "data:text/css,";')
      : text;
    return forBrowser(path, linked);
  };
  const reply = await build(forPage);
  const server =
    hasBackend && withFunctions.length && (await buildServer(sources, withFunctions, starts));

  const withRoutes = pathsWith(/\bhandlers\b/).filter((path) =>
    hasServerRoute(new Script(path, sources.text(`/${path}`))),
  );
  const remarks = [
    "Its pages are rendered in the browser here, not on a server.",
    withFunctions.length &&
      !hasBackend &&
      "Its server functions run only once its backend has moved in.",
    withRoutes.length && `Its server routes are not served: ${withRoutes.join(", ")}.`,
  ];
  return { ...reply, server, remarks: remarks.filter(Boolean) };
}

/** @type {(sources: App, hasBackend: boolean) => string} */
function main(sources, hasBackend) {
  const root = sources.files.get(sources.find("/src/routes/__root", "/")?.slice(1) ?? "") ?? "";
  return `import { RouterProvider, redirect } from "@tanstack/react-router";
import "react";
import { createRoot } from "react-dom/client";
import { getRouter } from "/src/router";
import { sendCalls } from "./browser.js";
const router = await getRouter();
sendCalls({ redirect, router, hasBackend: ${hasBackend} });
createRoot(${root.includes("<html") ? "document" : 'document.getElementById("root")'}).render(<RouterProvider router={router} />);`;
}

/**
 * Returns the app with files that take the place of Start's own.
 * @param {App} sources
 * @param {string[][]} more
 * @returns {App}
 */
function withFiles(sources, more) {
  const added = [...given, ...more].map(([path, text]) => [path.slice(1), text]);
  const blobs = {
    ...sources.blobs,
    ...Object.fromEntries(added.map(([path, text]) => [path, digest(text)])),
  };
  const files = new Map([...sources.files, .../** @type {[string, string][]} */ (added)]);
  const app = new Sources(files, sources.packages, /** @type {any} */ ({ ...sources, blobs }));
  app.aliases.unshift(
    { pattern: "@tanstack/react-start", targets: [`${OURS}/calls.js`] },
    { pattern: "@tanstack/react-start/server", targets: [`${OURS}/server.js`] },
  );
  return /** @type {App} */ (app);
}

/**
 * Bundles the modules that have server functions. It is done again only if a file in it changes.
 * @param {App} sources
 * @param {string[]} paths
 * @param {string} starts
 */
async function buildServer(sources, paths, starts) {
  const imports = paths.map((path) => `import ${JSON.stringify(`/${path}`)};`).join("");
  const entry = `${starts}${imports}import { answer } from "./server.js"; Deno.serve(answer);`;
  const app = withFiles(sources, [[`${OURS}/function.js`, entry]]);
  app.rewrite = forServer;

  const name = digest(
    entry,
    sources.packages.folder,
    sources.env,
    sources.aliases,
    [...sources.files.keys()],
    paths.map((path) => sources.blobs[path]),
  );
  const keyOf = (/** @type {string[]} */ read) =>
    digest(read.map((path) => app.blobs[path.slice(1)]));
  const known = servers.get(name);
  if (known && known.key === keyOf(known.read)) return known.code;

  const build = new ServerBuild(app, [`${OURS}/function.js`]);
  const output = await build.run(
    "production",
    /** @type {any} */ ({
      platform: "neutral",
      conditions: ["deno", "worker", "browser"],
      mainFields: ["browser", "module", "main"],
      minifyWhitespace: true,
      sourcemap: "inline",
      sourcesContent: false,
      absWorkingDir: sources.packages.folder,
      banner: { js: NODE },
      define: { "process.env": "__env", "import.meta.env.SSR": "true" },
      plugins: [sources.packages.confinement()],
    }),
  );
  servers.set(name, { code: output(".js"), read: build.read, key: keyOf(build.read) });
  return output(".js");
}

class ServerBuild extends ProductionBuild {
  /** @type {string[]} */
  read = [];

  /** @type {ProductionBuild["resolve"]} */
  resolve(request, build) {
    const isNodes = request.path.startsWith("node:") || builtinModules.includes(request.path);
    const isInstalled = /** @type {any} */ (this).sources.packages.names.includes(request.path);
    if (isNodes && !isInstalled)
      return { path: request.path.replace(/^(node:)?/, "node:"), external: true };
    return super.resolve(request, build);
  }

  /** @type {ProductionBuild["load"]} */
  load(module) {
    if (module.namespace !== "file") this.read.push(module.path);
    return isSheet(module.path)
      ? Promise.resolve({ contents: "", loader: "text" })
      : super.load(module);
  }
}
