// Reads an app's colours, radius and fonts from its stylesheets, and changes one in place.
import postcss from "postcss";
import { Refusal } from "../script.js";
import { configOf } from "../tailwind3/config.js";
import { hexOf, writtenLike } from "./colors.js";

/**
 * @typedef {{ colors: string[], sizes: string[], radii: string[], spaces: string[] }} Names
 * @typedef {import("postcss").Declaration} Declaration
 */

const FALLBACKS = { "system-ui": "sans-serif", Georgia: "serif", "ui-monospace": "monospace" };
const FONT_SOURCE = /@fontsource(-variable)?\/([a-z\d-]+)/g;
const GOOGLE_FONTS = /fonts\.googleapis\.com\/css2?\?[^"')\s]+/g;
const TEXT_FONTS = ["--font-body", "--font-sans"];
const SELECTORS = { Text: "body", Headings: "h1, h2, h3" };

export class Theme {
  /** @param {import("../modules/files.js").App & { usesTailwind3: boolean }} sources */
  constructor(sources) {
    this.sources = sources;
    const paths = [...sources.files.keys()].filter((path) =>
      /^(?!public\/).*(?<!\.module)\.css$/.test(path),
    );
    this.sheets = paths.flatMap((path) => {
      try {
        return [{ path, root: postcss.parse(sources.text(`/${path}`), { map: false }) }];
      } catch {
        return []; // Its fault shows as a build error, if the app uses it.
      }
    });
    /** Each variable's last declaration, by its scheme and its name. */
    this.variables = /** @type {Map<string, Declaration>} */ (new Map());
    for (const { root } of this.sheets) {
      root.walkDecls(/^--/, (one) => {
        const scheme = schemeOf(one);
        if (scheme) this.variables.set(`${scheme} ${one.prop}`, one);
      });
    }
  }

  /** @returns {Promise<Names | null>} Null for an app without Tailwind. */
  async names() {
    const usesTailwind = this.sheets.some(({ root }) =>
      /@(tailwind|import\s+["']tailwindcss)/.test(`${root}`),
    );
    if (!usesTailwind) return null;
    const { theme = {} } = /** @type {any} */ (
      this.sources.usesTailwind3 ? await configOf(this.sources) : {}
    );
    const inTheme = [...this.variables.values()].filter(({ parent }) => parent?.type === "atrule");
    const scale = (/** @type {string} */ prefix, /** @type {string} */ key) =>
      [
        ...inTheme.flatMap(({ prop }) =>
          prop.startsWith(prefix) ? prop.slice(prefix.length) : [],
        ),
        ...namesIn({ ...theme[key], ...theme.extend?.[key] }),
      ].filter((name) => /^[a-z\d]+(-[a-z\d]+)*$/i.test(name));
    return {
      colors: scale("--color-", "colors"),
      sizes: scale("--text-", "fontSize"),
      radii: scale("--radius-", "borderRadius"),
      spaces: scale("--spacing-", "spacing"),
    };
  }

  describe() {
    const colors = [...this.variables].flatMap(([key, { prop, value }]) => {
      const hex = hexOf(value);
      return hex
        ? { key, scheme: key.split(" ")[0], name: prop.replace(/^--(color-)?/, ""), hex }
        : [];
    });
    const hasUse = [...this.sources.files.values()].some((text) => text?.includes("var(--radius)"));
    return {
      colors,
      radius: (hasUse && this.variables.get("light --radius")?.value) || null,
      fonts: this.#fonts().map(({ key, current }) => ({
        key,
        value: familyOf(current?.value ?? ""),
      })),
      families: this.#families(),
    };
  }

  /** @param {{ kind: string, key: string, value: string }} change */
  change({ kind, key, value }) {
    const declaration = kind === "font" ? this.#font(key, value) : this.variables.get(key);
    const isValid = { color: /^#[\da-f]{6}$/i, radius: /^\d(\.\d{1,3})?rem$/, font: /./ }[kind];
    if (!declaration || !isValid?.test(value)) throw new Refusal("The theme has no such value.");
    if (kind === "color") declaration.value = writtenLike(value, declaration.value);
    if (kind === "radius") declaration.value = value;
    const root = declaration.root();
    return { path: this.sheets.find((sheet) => sheet.root === root)?.path, text: `${root}` };
  }

  /** @param {string[]} names */
  #variable(names) {
    return names.map((name) => this.variables.get(`light ${name}`)).find(Boolean);
  }

  /** The declarations of the text's font and of the headings', where there are any. */
  #fonts() {
    return Object.entries(SELECTORS).map(([key, selector]) => {
      /** @type {Declaration | undefined} */
      let current = key === "Text" ? this.#variable(TEXT_FONTS) : undefined;
      for (const { root } of this.sheets) {
        root.walkDecls("font-family", (one) => {
          const { selectors = [] } = /** @type {import("postcss").Rule} */ (one.parent);
          if (selectors.includes(selector.split(",")[0])) current = one;
        });
      }
      const [, name] = current?.value.match(/^var\((--[\w-]+)/) ?? [];
      return { key, selector, current: this.#variable([name]) ?? current };
    });
  }

  /**
   * @param {string} key
   * @param {string} family
   */
  #font(key, family) {
    const font = this.#fonts().find((one) => one.key === key);
    if (!font || !this.#families().includes(family)) return undefined;
    const generic = /** @type {Record<string, string>} */ (FALLBACKS)[family];
    const value = generic ? `${family}, ${generic}` : `"${family}", system-ui, sans-serif`;
    if (font.current) return Object.assign(font.current, { value });
    const [first] = this.variables.values();
    const root = first?.root() ?? this.sheets[0]?.root;
    const rule = postcss.rule({
      selector: font.selector,
      raws: { before: "\n\n", between: " ", semicolon: true },
    });
    root?.append(rule.append({ prop: "font-family", value }));
    return root && /** @type {Declaration} */ (rule.first);
  }

  /** The fonts that the app loads, and those that every system has. */
  #families() {
    const text = [...this.sources.files.values()].join("\n");
    const packaged = [...text.matchAll(FONT_SOURCE)].flatMap(([name]) => {
      const path = this.sources.findInPackages(`${name}/index.css`);
      return path ? familyOf(this.sources.read(path).match(/font-family:(.*)/)?.[1] ?? "") : [];
    });
    const remote = [...text.matchAll(GOOGLE_FONTS)].flatMap(([url]) =>
      [...url.matchAll(/(?:family=|\|)([\w+]+)/g)].map(([, name]) => name.replaceAll("+", " ")),
    );
    const own = [...text.matchAll(/@font-face\s*\{[^}]*?font-family:([^;}]*)/g)].map(([, name]) =>
      familyOf(name),
    );
    const all = [...packaged, ...remote, ...own, ...Object.keys(FALLBACKS)];
    return [...new Set(all)].filter((name) => /^[\w -]+$/.test(name));
  }
}

/** @param {Declaration} declaration */
function schemeOf({ parent }) {
  const { name, selector = "", parent: outer } = /** @type {any} */ (parent);
  if (name === "theme") return "light";
  if (/^(:root|html)?(\.dark|\[data-theme=.?dark.?\])$/.test(selector)) return "dark";
  if (!/^(:root|html)\s*(,|$)/.test(selector)) return undefined;
  if (outer.name !== "media") return "light";
  return /scheme:\s*dark/.test(outer.params) ? "dark" : undefined;
}

/** @type {(scale: object, prefix?: string) => string[]} */
const namesIn = (scale, prefix = "") =>
  Object.entries(scale).flatMap(([key, value]) => {
    const name = key === "DEFAULT" ? prefix.slice(0, -1) : prefix + key;
    return value?.constructor === Object ? namesIn(value, `${name}-`) : name;
  });

const familyOf = (/** @type {string} */ value) =>
  value.split(/[,;]/)[0].replace(/["']/g, "").trim();
