// A parsed script, whose elements can be found by their place and changed by replacing text.
import { parseSync } from "oxc-parser";

/** @typedef {any} Node An ESTree node, with its `parent`. */
/** @typedef {[start: number, end: number, text: string]} Splice */

/** An edit that cannot be made. Its message is for the user. */
export class Refusal extends Error {}

export class Script {
  /** @type {Node[]} */
  nodes = [];

  /**
   * @param {string} path
   * @param {string} text
   */
  constructor(path, text) {
    this.path = path;
    this.text = text;
    this.starts = [0, ...[...text.matchAll(/\n/g)].map(({ index }) => index + 1)];
    const lang = /\.m?ts$/.test(path) ? "ts" : path.endsWith(".tsx") ? "tsx" : "jsx";
    const { program, errors } = parseSync(path, text, { lang, preserveParens: false });
    this.isValid = errors.length === 0;
    this.nodes.push(program);
    for (const parent of this.nodes) {
      for (const child of Object.values(parent).flat()) {
        if (!(/** @type {Node} */ (child)?.type)) continue;
        this.nodes.push(
          Object.defineProperty(child, "parent", { value: parent, configurable: true }),
        );
      }
    }
  }

  get elements() {
    return this.nodes.filter(({ type }) => type === "JSXElement");
  }

  /** @param {{ line: number, column: number }} place */
  elementAt({ line, column }) {
    return this.elements.find(({ start }) => start === this.starts[line - 1] + column - 1);
  }

  /**
   * Returns the name under which a module exports what is imported here as `local`.
   * @param {string} local
   * @returns {string | undefined}
   */
  importOf(local) {
    const imports = this.nodes[0].body.filter(
      (/** @type {Node} */ { type }) => type === "ImportDeclaration",
    );
    const all = imports.flatMap((/** @type {Node} */ { specifiers }) => specifiers);
    return all.find((/** @type {Node} */ one) => one.local.name === local)?.imported?.name;
  }

  /** @param {number} offset */
  placeOf(offset) {
    const line = this.starts.findLastIndex((start) => start <= offset) + 1;
    return { line, column: offset - this.starts[line - 1] + 1 };
  }

  /** @param {Node} node */
  sourceOf(node) {
    return this.text.slice(node.start, node.end);
  }

  /**
   * Returns the script with these changes, and without the imports that only the old text used.
   * @param {Splice[]} splices
   */
  with(...splices) {
    const changed = new Script(this.path, spliced(this.text, splices));
    if (!changed.isValid) throw new Refusal("That change would break the file.");
    const [before, after] = [this, changed].map((script) => script.#usedNames());
    const isOrphan = (/** @type {Node} */ { local }) =>
      before.has(local.name) && !after.has(local.name);
    const imports = changed.nodes.filter(({ type }) => type === "ImportDeclaration");
    return spliced(
      changed.text,
      imports.flatMap((one) => changed.#without(one, isOrphan)),
    );
  }

  /**
   * Removes a node, and its lines if it has them to itself.
   * @param {{ start: number, end: number }} node
   * @returns {Splice}
   */
  removal({ start, end }) {
    const lineStart = this.starts[this.placeOf(start).line - 1];
    const rest = this.text.slice(end).match(/^[ \t]*\r?\n/);
    const isAlone = rest && !this.text.slice(lineStart, start).trim();
    return isAlone ? [lineStart, end + rest[0].length, ""] : [start, end, ""];
  }

  #usedNames() {
    const names = this.nodes.filter(
      ({ type, parent }) => /^(JSX)?Identifier$/.test(type) && !parent.type.startsWith("Import"),
    );
    return new Set(names.map(({ name }) => name));
  }

  /** @type {(declaration: Node, isOrphan: (specifier: Node) => boolean) => Splice[]} */
  #without(declaration, isOrphan) {
    const { specifiers } = declaration;
    if (!specifiers.some(isOrphan)) return [];
    if (specifiers.every(isOrphan)) return [this.removal(declaration)];
    const named = specifiers.filter((/** @type {Node} */ { type }) => type === "ImportSpecifier");
    const kept = named.filter((/** @type {Node} */ one) => !isOrphan(one));
    if (named.length < 2) return [];
    const comma = this.text.slice(named[0].end, named[1].start);
    return [[named[0].start, named.at(-1).end, kept.map(this.sourceOf, this).join(comma)]];
  }
}

/**
 * @param {string} text
 * @param {Splice[]} splices
 */
export const spliced = (text, splices) =>
  splices
    .toSorted(([one], [other]) => other - one)
    .reduce((whole, [start, end, put]) => whole.slice(0, start) + put + whole.slice(end), text);

/** @type {(element: Node, name: string) => Node | undefined} */
export const attributeOf = (element, name) =>
  element.openingElement.attributes.findLast((/** @type {Node} */ one) => one.name?.name === name);

/** Returns the string that a node is, alone or in braces. */
export function literalIn(/** @type {Node} */ node) {
  const inner = node?.type === "JSXExpressionContainer" ? node.expression : node;
  return inner?.type === "Literal" && typeof inner.value === "string" ? inner : undefined;
}
