// Finds the words that an element spells out, and writes others so that they stay text.
import { decodeHTMLStrict } from "entities";
import { attributeOf, literalIn } from "../script.js";

/** @typedef {import("../script.js").Node} Node */
/** @typedef {{ value: string, start: number, end: number, write: (text: string) => string }} Words */

const isBlank = (/** @type {Node} */ child) =>
  (child.type === "JSXText" && !child.raw.trim()) ||
  child.expression?.type === "JSXEmptyExpression" ||
  literalIn(child)?.value.trim() === "";

/** @type {(element: Node) => Node[]} */
export const childrenOf = (element) =>
  element.children.filter((/** @type {Node} */ one) => !isBlank(one));

/**
 * Returns the element that holds the text. A button that lends its look to a link has it there.
 * @type {(element: Node) => Node}
 */
export function holderOf(element) {
  const [only, ...others] = childrenOf(element);
  const lends = attributeOf(element, "asChild") && only?.type === "JSXElement" && !others.length;
  return lends ? holderOf(only) : element;
}

/**
 * @param {Node} element
 * @returns {Words[]}
 */
export function wordsOf(element) {
  const own = childrenOf(holderOf(element)).flatMap((child) => {
    if (child.type === "JSXText") return plainWords(child);
    const literal = literalIn(child);
    return literal
      ? { value: literal.value, start: child.start, end: child.end, write: asChild }
      : [];
  });
  return own.length ? own : wordsOfAttribute(element, "placeholder");
}

/**
 * @param {Node} element
 * @param {string} name
 * @returns {Words[]}
 */
export function wordsOfAttribute(element, name) {
  const { value: node } = attributeOf(element, name) ?? {};
  const literal = literalIn(node);
  if (!literal) return [];
  const value = literal === node ? decodeHTMLStrict(node.raw.slice(1, -1)) : literal.value;
  return [{ value, start: node.start, end: node.end, write: asAttribute }];
}

/** Returns the expressions among an element's children that may be text. */
export const expressionsOf = (/** @type {Node} */ element) =>
  childrenOf(holderOf(element))
    .filter((child) => child.type === "JSXExpressionContainer" && !literalIn(child))
    .map(({ expression }) => expression);

/** @type {(node: Node) => Words} */
function plainWords({ raw, start, end }) {
  const [, before, text, after] = raw.match(/^([ \t\r\n]*)(.*?)([ \t\r\n]*)$/s);
  const value = decodeHTMLStrict(text.replace(/[ \t]*\r?\n[ \t\r\n]*/g, " "));
  return { value, start: start + before.length, end: end - after.length, write: asChild };
}

const inBraces = (/** @type {string} */ text) => `{${JSON.stringify(text)}}`;

/** @param {string} text */
const asChild = (text) =>
  /[{}<>\p{Cc}\p{Zl}\p{Zp}]|&[#\w]+;|^\s|\s$|^\/[/*]/u.test(text) ? inBraces(text) : text;

/** @param {string} text */
export const asAttribute = (text) =>
  /["\p{Cc}]|&[#\w]+;/u.test(text) ? inBraces(text) : `"${text}"`;
