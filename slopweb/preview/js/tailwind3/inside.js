// Runs in the sandbox. It loads a Tailwind config, and calls each function in it, to leave only data.
import colors from "tailwindcss/colors";
import defaultTheme from "tailwindcss/defaultTheme";
import flattenColorPalette from "tailwindcss/lib/util/flattenColorPalette";
import { toPath } from "tailwindcss/lib/util/toPath";
import plugin from "tailwindcss/plugin";
import resolveConfig from "tailwindcss/resolveConfig";
import { notAvailable } from "../plugins.js";

const LIBRARY = {
  tailwindcss: {},
  "tailwindcss/colors": colors,
  "tailwindcss/defaultTheme": defaultTheme,
  "tailwindcss/plugin": plugin,
  "tailwindcss/lib/util/flattenColorPalette": { __esModule: true, default: flattenColorPalette },
};
/** What a function that makes CSS from a value is called with, for the real value to replace. */
const BLANK = "__value__";

export function run({ entry, modules, plugins }) {
  const loaded = {};
  function load(path) {
    if (loaded[path]) return loaded[path].exports;
    const { code, imports } = modules[path];
    const module = (loaded[path] = { exports: {} });
    const require = (specifier) => {
      const name = specifier.replace(/\.js$/, "");
      if (imports[specifier]) return load(imports[specifier]);
      if (plugins.includes(name)) return standIn(name);
      if (Object.hasOwn(LIBRARY, name)) return LIBRARY[name];
      throw new Error(notAvailable(specifier));
    };
    new Function("module", "exports", "require", code)(module, module.exports, require);
    return module.exports;
  }
  const exported = load(entry);
  const config = exported.default ?? exported;
  return JSON.stringify(asData(config, resolveConfig(config)));
}

/** For a plugin of the bundler's own, which the config may call with options. */
const standIn = (name) =>
  Object.assign((options) => ({ known: { name, options } }), { known: { name } });

function asData(config, whole) {
  const { content, theme = {}, plugins = [], presets, safelist = [], ...rest } = config;
  const { extend = {}, ...own } = theme;
  const api = { theme: lookUp(whole.theme), config: lookUp(whole), colors, breakpoints };
  const settled = (section) =>
    mapValues(section, (value) =>
      plain(typeof value === "function" ? value(Object.assign(api.theme, api)) : value),
    );
  return {
    ...rest,
    theme: { ...settled(own), extend: settled(extend) },
    presets: presets?.map((preset) =>
      asData(typeof preset === "function" ? preset() : preset, whole),
    ),
    plugins: plugins.filter(Boolean).map((one) => one.known ?? recorded(one, api, whole)),
    safelist: safelist.map((item) =>
      item.pattern ? { ...item, pattern: item.pattern.source } : item,
    ),
  };
}

/** Runs a plugin that the config itself defines, and notes what it asks for. */
function recorded(defined, api, whole) {
  const { handler = defined, config } = defined.__isOptionsFunction ? defined() : defined;
  const calls = [];
  const adder =
    (method) =>
    (...args) =>
      calls.push({ method, args });
  const matcher = (method) => (utilities, options) =>
    calls.push({
      method,
      args: [mapValues(utilities, (make) => tabulated(make, plain(options))), plain(options)],
      blank: BLANK,
    });
  handler({
    ...api,
    e: (name) => name.replace(/[^\w-]/g, "\\$&"),
    addBase: adder("addBase"),
    addComponents: adder("addComponents"),
    addUtilities: adder("addUtilities"),
    addVariant: (name, format) =>
      adder("addVariant")(name, typeof format === "function" ? format({}) : format),
    matchComponents: matcher("matchComponents"),
    matchUtilities: matcher("matchUtilities"),
  });
  return { calls, config: config && asData(config, whole) };
}

/** A utility's CSS for each value that it lists, and a template for any other. */
function tabulated(make, { values } = {}) {
  const known = Object.values(values ?? {}).map((value) => [value, make(value, {})]);
  return { known: Object.fromEntries(known), template: make(BLANK, {}) };
}

const breakpoints = (screens) =>
  Object.fromEntries(
    Object.entries(screens)
      .filter(([, width]) => typeof width === "string")
      .map(([name, width]) => [`screen-${name}`, width]),
  );

const lookUp = (tree) => (path, fallback) =>
  toPath(path ?? []).reduce((at, key) => at?.[key], tree) ?? fallback;

/** A function deep in a theme is a colour that takes its opacity. */
function plain(value) {
  if (typeof value === "function") return value({ opacityValue: "<alpha-value>" });
  if (Array.isArray(value)) return value.map(plain);
  return value && typeof value === "object" ? mapValues(value, plain) : value;
}

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));
