// Says what can be changed of a picked element, and makes such a change to its source.

import { attributeOf, literalIn, Refusal, Script } from "../script.js";
import { BREAKPOINTS, classesOf, inEffect, restyled } from "./classes.js";
import { asAttribute, childrenOf, expressionsOf, wordsOf, wordsOfAttribute } from "./text.js";

/**
 * @typedef {import("../script.js").Node} Node
 * @typedef {{ file: string, line: number, column: number }} Place
 * @typedef {object} Pick
 * @property {Place[]} places The element's, and then those of the components that it is part of.
 * @property {string} tag
 * @property {string} text
 * @property {number} copies How many elements on the page are from the same place.
 * @property {number} width
 * @typedef {{ script: Script, node: Node }} Found
 */

const MAPPING = /^(map|flatMap|from)$/;

export class Element {
  /**
   * @param {Pick} pick
   * @param {Map<string, string>} files
   * @param {Record<string, import("./scales.js").Property> | null} properties Null without Tailwind.
   */
  constructor(pick, files, properties) {
    this.pick = pick;
    this.properties = properties;
    const found = pick.places.map((place) => {
      const script = new Script(place.file, files.get(place.file) ?? "");
      return { script, node: script.elementAt(place) };
    });
    if (!found[0]?.node) throw new Refusal("The element is not in the app's code. Pick it again.");
    /** @type {Found[]} */
    this.chain = found.filter(({ node }) => node);
    this.own = this.chain[0];
  }

  describe() {
    const { script, node } = this.own;
    const { copies, width, tag } = this.pick;
    const classes = this.properties && classesOf(script, node);
    const texts = this.#texts();
    const isListed = this.chain.some((one) => isInList(one.node));
    const fromData = this.pick.text && !texts.isWhole && expressionsOf(node).some(mayBeText);
    const notes = [
      fromData &&
        `${texts.words.length ? "Part of its" : "Its"} text comes from data, so it cannot be typed over here.`,
      isListed &&
        `It is one of ${copies > 1 ? copies : "many"} from a list. A change here changes them all.`,
      !isListed &&
        copies > 1 &&
        `The app shows it ${copies} times. A change to its look changes them all.`,
      tag === "img" &&
        !this.#picture() &&
        "Its picture comes from data, so it cannot be replaced here.",
      this.properties &&
        !classes &&
        "Its classes are computed, so its look cannot be changed here.",
    ];
    return {
      notes: notes.filter(Boolean),
      texts: texts.words.map(({ value }) => value),
      styles: Object.entries((classes && this.properties) || {}).map(([key, property]) => {
        const { variant, names } = inEffect(classes?.text ?? "", property, width);
        const label = property.label + (variant && `, from ${BREAKPOINTS[variant]} px`);
        const [general = ""] = inEffect(
          classes?.text ?? "",
          { ...property, sets: property.follows },
          width,
        ).names;
        return { key, label, choices: property.choices, value: names[0] ?? "", general };
      }),
      hasPicture: Boolean(this.#picture()),
      canDelete: Boolean(this.#deletion()),
    };
  }

  /**
   * Returns the changed file.
   * @param {{ kind: string, index: number, key: string, value: string }} change
   */
  change({ kind, index, key, value }) {
    const { script, node } = this.own;
    if (kind === "text") {
      const { words, script } = this.#texts();
      const { start, end, write } = words[index] ?? refuse("That text comes from data.");
      return changed(script, [start, end, write(value)]);
    }
    if (kind === "style") {
      const property = this.properties?.[key];
      const isOffered = property?.choices.some(({ name }) => name === value) || !value;
      if (!property || !isOffered) refuse("That is not one of the theme's values.");
      return changed(script, restyled(script, node, property, value, this.pick.width));
    }
    if (kind === "picture") {
      const { start, end } = this.#picture() ?? refuse("That picture comes from data.");
      const srcSet = attributeOf(node, "srcSet");
      return changed(
        script,
        [start, end, asAttribute(value)],
        ...(srcSet ? [script.removal(srcSet)] : []),
      );
    }
    const deletion = this.#deletion() ?? refuse("It cannot be deleted by itself.");
    return changed(deletion.script, deletion.splice);
  }

  /** Its own words, or those that the component which it is part of was given. */
  #texts() {
    const { script, node } = this.own;
    const words = wordsOf(node);
    const [only, ...others] = expressionsOf(node);
    const name = only?.name ?? (only?.object?.name === "props" && only.property.name);
    const owner = this.chain[1];
    if (!words.length && !others.length && name && owner) {
      const given = name === "children" ? wordsOf(owner.node) : wordsOfAttribute(owner.node, name);
      const isShown = given.length === 1 && given[0].value.trim().startsWith(this.pick.text);
      if (isShown) return { words: given, script: owner.script, isWhole: true };
    }
    return { words, script, isWhole: false };
  }

  /** The value of its `src`, if that is an address or an imported file. */
  #picture() {
    const { script, node } = this.own;
    const { value } = (this.pick.tag === "img" && attributeOf(node, "src")) || {};
    const isImported = script.nodes.some(
      ({ type, local }) =>
        type === "ImportDefaultSpecifier" && local.name === value?.expression?.name,
    );
    return isImported || literalIn(value) ? value : undefined;
  }

  /** An element that is all of a component goes by taking out that use of the component. */
  #deletion() {
    if (this.chain.some((one) => isInList(one.node))) return undefined;
    for (const { script, node: picked } of this.chain) {
      let node = picked;
      while (wrapsOnly(node.parent)) node = node.parent;
      while (node.parent.operator === "&&" && node.parent.right === node) node = node.parent;
      if (node.parent.type === "JSXExpressionContainer") node = node.parent;
      const { type } = node.parent;
      if (type === "JSXElement" || type === "JSXFragment")
        return { script, splice: script.removal(node) };
      const isResult = type === "ReturnStatement" || type === "ArrowFunctionExpression";
      if (isResult && isWholeComponent(script, node)) continue;
      /** @type {import("../script.js").Splice} */
      const nothing = [node.start, node.end, "null"];
      return isResult || type === "ConditionalExpression" ? { script, splice: nothing } : undefined;
    }
  }
}

/** @type {(script: Script, ...splices: import("../script.js").Splice[]) => object} */
function changed(script, ...splices) {
  return { path: script.path, text: script.with(...splices) };
}

/** @returns {never} */
function refuse(/** @type {string} */ why) {
  throw new Refusal(why);
}

/** Whether a node is a link, or lends its role, around one child. Without that, it is nothing. */
function wrapsOnly(/** @type {Node} */ node) {
  if (node.type !== "JSXElement" || childrenOf(node).length > 1) return false;
  return (
    /^(a|Link|NavLink)$/.test(node.openingElement.name.name) ||
    Boolean(attributeOf(node, "asChild"))
  );
}

/**
 * Whether an element is the only thing that a component returns, and not one case or a helper's.
 * @param {Script} script
 * @param {Node} node
 */
function isWholeComponent(script, node) {
  /** @type {(node: Node) => Node} */
  const around = ({ parent }) =>
    !parent || /Function/.test(parent.type) ? parent : around(parent);
  const own = around(node);
  const returns = script.nodes.filter(
    (one) => one.type === "ReturnStatement" && around(one) === own,
  );
  return (
    !around(own) && returns.length <= 1 && !/^[a-z]/.test((own.id ?? own.parent.id)?.name ?? "")
  );
}

/** @param {Node} node */
function isInList(node) {
  for (let at = node; at; at = at.parent) {
    const isCallback = /Function/.test(at.type) && at.parent.type === "CallExpression";
    if (isCallback && MAPPING.test(at.parent.callee.property?.name)) return true;
  }
  return false;
}

/** @type {(expression: Node) => boolean} */
function mayBeText({ type, right, consequent, alternate, callee }) {
  if (type === "LogicalExpression") return mayBeText(right);
  if (type === "ConditionalExpression") return mayBeText(consequent) || mayBeText(alternate);
  return !type.startsWith("JSX") && !MAPPING.test(callee?.property?.name);
}

/**
 * Returns the line of an element's own text, or else that of its tag.
 * @param {Script} script
 * @param {Place} place
 */
export function mainLine(script, place) {
  const node = script.elementAt(place);
  const first = node && (wordsOf(node)[0] ?? expressionsOf(node).find(mayBeText));
  return first ? script.placeOf(first.start).line : place.line;
}

/**
 * Returns the places of the elements whose tag or own text is on one of these lines.
 * @param {Script} script
 * @param {number[]} lines
 */
export function elementsOn(script, lines) {
  const wanted = new Set(lines);
  const isOn = (/** @type {{ start: number, end: number }} */ { start, end }) => {
    const [first, last] = [start, end].map((offset) => script.placeOf(offset).line);
    return Array.from({ length: last - first + 1 }).some((_, at) => wanted.has(first + at));
  };
  const own = (/** @type {Node} */ node) => [
    node.openingElement,
    ...wordsOf(node),
    ...expressionsOf(node).filter(mayBeText),
  ];
  return script.elements
    .filter((node) => own(node).some(isOn))
    .map(({ start }) => ({ file: script.path, ...script.placeOf(start) }));
}
