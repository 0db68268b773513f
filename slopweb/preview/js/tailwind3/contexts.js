// Keeps Tailwind 3's contexts, which are slow to make, and the rules that each has worked out.
import { LRUCache } from "lru-cache";
import { defaultExtractor } from "tailwindcss/lib/lib/defaultExtractor.js";
import { generateRules } from "tailwindcss/lib/lib/generateRules.js";
import { NOT_ON_DEMAND } from "tailwindcss/lib/lib/sharedState.js";
import { classNamesIn } from "../classNames.js";

const BREAKPOINT_UNIT = /(?<=\b(?:min|max)-\[[\d.]+)[a-z]+(?=\]:)/g;
const MOST_NAMES = 100_000;

/** @type {LRUCache<string, { context: any, always: string[] }>} */
const kept = new LRUCache({ max: 6 });

/**
 * Returns a context with the rules of this app's classes, and of none that it has seen before.
 * @param {string} name Names the config and the stylesheet.
 * @param {() => any} create
 * @param {import("../modules/files.js").App} sources
 */
export function contextFor(name, create, sources) {
  // A context remembers the units of breakpoints such as `min-[40rem]`, and refuses a mix of them.
  const key = `${name} ${classNamesIn(sources, "units", (text) => text.match(BREAKPOINT_UNIT) ?? [])}`;
  const { context, always } = kept.get(key) ?? prepared(create());
  if (context.notClassCache.size < MOST_NAMES) kept.set(key, { context, always });
  else kept.delete(key);

  const { prefix, separator } = context.tailwindConfig;
  const names = classNamesIn(sources, `3 ${prefix} ${separator}`, scannerOf(context));
  const wanted = new Set([NOT_ON_DEMAND, ...new Set([...always, ...names].sort())]);
  context.ruleCache = new Set(generateRules(wanted, context));
  context.stylesheetCache = null;
  return context;
}

/** A new context has its safelist as content to scan. */
function prepared(/** @type {any} */ context) {
  const safelist = /** @type {{ content: string }[]} */ (context.changedContent.splice(0));
  return { context, always: scannerOf(context)(safelist.map(({ content }) => content).join("\n")) };
}

/** @type {(context: any) => (content: string) => string[]} */
function scannerOf(context) {
  const extract = defaultExtractor(context);
  return (content) =>
    content
      .split("\n")
      .flatMap((line) => extract(line.trim()))
      .filter((name) => name !== "!*");
}
