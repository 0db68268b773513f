// Takes code out of a module, with all that only it used. Every line keeps its place.
import { Script, spliced } from "../script.js";

/** @typedef {import("../script.js").Node} Node */
/** @typedef {import("../script.js").Splice} Splice */

/** @type {(script: Script, node: Node, put?: string) => Splice} */
export const blank = (script, node, put = "") => [
  node.start,
  node.end,
  put +
    script
      .sourceOf(node)
      .replace(/[^\n]/g, " ")
      .replace(new RegExp(`^ {0,${put.length}}`), ""),
];

/**
 * Makes the changes, and then takes out each import and declaration that only the old text used.
 * @param {Script} original
 * @param {Splice[]} all
 */
export function withoutOrphans(original, all) {
  const splices = all.filter(
    ([start, end]) => !all.some(([from, to]) => from < start && end <= to),
  );
  if (!splices.length) return original.text;
  const before = reachable(original);
  const script = new Script(original.path, spliced(original.text, splices));
  const after = reachable(script);
  const isOrphan = (/** @type {string} */ name) => before.has(name) && !after.has(name);
  const orphans = script.nodes[0].body.filter((/** @type {Node} */ statement) => {
    const names = declaredBy(statement);
    return names.some(isOrphan) && !names.some((name) => after.has(name));
  });
  return spliced(
    script.text,
    orphans.map((/** @type {Node} */ statement) => blank(script, statement)),
  );
}

/** @type {(pattern: Node) => string[]} */
function boundBy(pattern) {
  if (!pattern || pattern.type === "Identifier") return pattern ? [pattern.name] : [];
  const { properties, elements, value, left, argument } = pattern;
  return (properties ?? elements ?? [left ?? argument ?? value]).flatMap(boundBy);
}

/** @type {(statement: Node) => string[]} The names that it declares, unless it exports them. */
function declaredBy(statement) {
  if (!statement?.type.endsWith("Declaration") || statement.type.startsWith("Export")) return [];
  const parts = statement.specifiers ?? statement.declarations ?? [statement];
  return parts.flatMap((/** @type {Node} */ one) => boundBy(one.local ?? one.id));
}

/** Whether a function or a block around an identifier has a name of its own that reads the same. */
function isShadowed(/** @type {Node} */ { name, parent }) {
  for (let scope = parent; scope.type !== "Program"; scope = scope.parent) {
    const statements = scope.type === "BlockStatement" ? scope.body : [];
    const own = [...(scope.params?.flatMap?.(boundBy) ?? []), ...statements.flatMap(declaredBy)];
    if (own.includes(name)) return true;
  }
  return false;
}

/** The names that a module's exports and effects use, by way of any of its declarations. */
function reachable(/** @type {Script} */ script) {
  const { body } = script.nodes[0];
  const isUse = (/** @type {Node} */ node) =>
    /^(JSX)?Identifier$/.test(node.type) &&
    node.parent.type !== "JSXAttribute" &&
    !isShadowed(node) &&
    (node.parent.computed ||
      node.parent.shorthand ||
      (node.parent.key !== node && node.parent.property !== node));
  const uses = Map.groupBy(script.nodes.filter(isUse), (node) =>
    body.find((/** @type {Node} */ one) => one.end >= node.end),
  );
  const namesIn = (/** @type {Node} */ statement) =>
    statement.type === "ImportDeclaration"
      ? []
      : (uses.get(statement) ?? []).map(({ name }) => name);
  const names = new Set(
    body.filter((/** @type {Node} */ one) => !declaredBy(one).length).flatMap(namesIn),
  );
  for (const name of names) {
    for (const other of body
      .filter((/** @type {Node} */ one) => declaredBy(one).includes(name))
      .flatMap(namesIn))
      names.add(other);
  }
  return names;
}
