// Reads and changes an element's Tailwind classes, one property at a time.
import { attributeOf, literalIn, Refusal } from "../script.js";

/** @typedef {import("../script.js").Node} Node */
/** @typedef {import("./scales.js").Property} Property */

/** @type {Record<string, number>} */
export const BREAKPOINTS = {
  "2xl:": 1536,
  "xl:": 1280,
  "lg:": 1024,
  "md:": 768,
  "sm:": 640,
  "": 0,
};
const JOINERS = /^(cn|clsx|cx|classNames|classnames|twMerge|twJoin)$/;

/**
 * Returns where the classes that always apply are written, or null if they are all computed.
 * @param {import("../script.js").Script} script
 * @param {Node} element
 */
export function classesOf(script, element) {
  const attribute = attributeOf(element, "className");
  const span = (/** @type {number} */ start, /** @type {number} */ end, wrap = ["", ""]) => ({
    start,
    end,
    wrap,
    text: script.text.slice(start, end),
  });
  if (!attribute) {
    const { name, typeArguments } = element.openingElement;
    const { end } = typeArguments ?? name;
    return span(end, end, [' className="', '"']);
  }
  const { expression } = attribute.value ?? {};
  const parts = JOINERS.test(expression?.callee?.name) ? expression.arguments : null;
  const literal = (parts ?? [attribute.value]).map(literalIn).find(Boolean);
  if (literal) return span(literal.start + 1, literal.end - 1);
  if (parts?.length) return span(parts[0].start, parts[0].start, ['"', '", ']);
  if (expression?.type !== "TemplateLiteral") return null;
  // A class that runs into an expression, as in `bg-${tone}`, is left out.
  const { raw } = expression.quasis[0].value;
  const whole = expression.expressions.length ? raw.replace(/\S*$/, "").trimEnd() : raw;
  const start = expression.start + 1;
  return span(start, start + whole.length, ["", whole || raw.startsWith(" ") ? "" : " "]);
}

/**
 * Returns the classes that set a property in a window of this width, and their breakpoint.
 * @param {string} classes
 * @param {Property} property
 * @param {number} width
 */
export function inEffect(classes, { sets }, width) {
  for (const [variant, least] of Object.entries(BREAKPOINTS)) {
    const names = classes
      .split(/\s+/)
      .filter((name) => width >= least && name.startsWith(variant))
      .map((name) => name.slice(variant.length))
      .filter((name) => !/^[^[]*:/.test(name) && sets(name));
    if (names.length) return { variant, names };
  }
  return { variant: "", names: [] };
}

/**
 * Puts `name` in the place of what sets the property now. With no name, that is only removed.
 * @param {import("../script.js").Script} script
 * @param {Node} element
 * @param {Property} property
 * @param {string} name
 * @param {number} width
 * @returns {import("../script.js").Splice}
 */
export function restyled(script, element, property, name, width) {
  const classes = classesOf(script, element);
  if (!classes) throw new Refusal("Its classes are computed, so they cannot be changed here.");
  const { start, end, text, wrap } = classes;
  const { variant, names } = inEffect(text, property, width);
  let due = name && variant + name;
  let changed = text.replace(/(\s*)(\S+)/g, (whole, space, old) => {
    if (!names.some((one) => variant + one === old)) return whole;
    const put = due && space + due;
    due = "";
    return put;
  });
  changed = due ? `${changed} ${due}` : changed;
  if (!/^\s/.test(text)) changed = changed.trimStart();
  if (changed) return [start, end, wrap[0] + changed + wrap[1]];
  const attribute = attributeOf(element, "className");
  const isWhole = attribute?.value.start === start - 1;
  const from = script.text.slice(0, attribute?.start).trimEnd().length;
  return isWhole ? [from, attribute.end, ""] : [start, end, ""];
}
