// An app's Tailwind config is code. It runs in the sandbox, and only data comes back out.
import { posix } from "node:path";
import * as esbuild from "esbuild";
import { PLUGINS, loadPlugin } from "../plugins.js";
import { Problem } from "../problems.js";
import { isLocal } from "../sources.js";
import { evaluate } from "./sandbox.js";

const REQUIRE = /\brequire\("([^"]+)"\)/g;
const SETTINGS = [
  "theme",
  "darkMode",
  "prefix",
  "important",
  "separator",
  "corePlugins",
  "blocklist",
  "future",
];
const ADDERS = ["addBase", "addComponents", "addUtilities", "addVariant"];
const MATCHERS = ["matchComponents", "matchUtilities"];
const POLLUTING = ["__proto__", "constructor", "prototype"];
const KEPT = 50;

const evaluated = new Map();

export async function configOf(sources, named) {
  const entry =
    named ?? sources.find("/tailwind.config", "/") ?? sources.find("/tailwind.config.cjs", "/");
  if (!entry) return {};
  const program = JSON.stringify({
    entry,
    plugins: PLUGINS,
    modules: await modulesFrom(entry, sources),
  });
  try {
    if (!evaluated.has(program)) evaluated.set(program, evaluate(program));
    const json = await evaluated.get(program);
    if (evaluated.size > KEPT) evaluated.delete(evaluated.keys().next().value);
    const data = JSON.parse(json, (key, value) => (POLLUTING.includes(key) ? undefined : value));
    return { ...(await revived(data)), key: program };
  } catch (error) {
    throw new Problem(error.message, entry.slice(1), 1);
  }
}

/** The file at `path` and the app's files that it imports, as CommonJS. */
async function modulesFrom(path, sources, modules = {}) {
  const loader = path.endsWith(".json") ? "json" : "ts";
  const options = { loader, format: "cjs", target: "es2020", sourcefile: path.slice(1) };
  const { code } = await esbuild.transform(sources.read(path), options);
  const { imports } = (modules[path] = { code, imports: {} });
  for (const [, specifier] of code.matchAll(REQUIRE)) {
    const found = isLocal(specifier) && sources.find(specifier, posix.dirname(path));
    if (found) imports[specifier] = found;
    if (found && !modules[found]) await modulesFrom(found, sources, modules);
  }
  return modules;
}

async function revived({ presets, plugins = [], safelist = [], ...rest }) {
  return {
    ...Object.fromEntries(
      SETTINGS.filter((name) => name in rest).map((name) => [name, rest[name]]),
    ),
    ...(presets && { presets: await Promise.all(presets.map(revived)) }),
    plugins: await Promise.all(plugins.map(revivedPlugin)),
    safelist: safelist.map((item) =>
      item.pattern ? { ...item, pattern: new RegExp(item.pattern) } : item,
    ),
  };
}

async function revivedPlugin({ name, options, calls, config }) {
  if (name) {
    const plugin = await loadPlugin(name);
    return options && typeof plugin === "function" ? plugin(options) : plugin;
  }
  const handler = (api) => calls.forEach((call) => replay(api, call));
  return { handler, config: config && (await revived(config)) };
}

/** One thing that the config's own plugin did in the sandbox. */
function replay(api, { method, args, blank }) {
  if (ADDERS.includes(method)) api[method](...args);
  if (!MATCHERS.includes(method)) return;
  const [templates, options] = args;
  const filled =
    ({ known, template }) =>
    (value) => {
      if (Object.hasOwn(known, `${value}`)) return known[value];
      const text = JSON.stringify(String(value)).slice(1, -1);
      return JSON.parse(JSON.stringify(template).replaceAll(blank, () => text));
    };
  const utilities = Object.entries(templates).map(([name, made]) => [name, filled(made)]);
  api[method](Object.fromEntries(utilities), options);
}
