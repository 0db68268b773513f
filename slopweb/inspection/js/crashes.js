// Which of TypeScript's errors would crash the app. In doubt, an error is not reported.
import ts from "typescript5";

const UNKNOWN_NAME = [2304, 2552, 2662, 2663, 18004];
const TYPE_AS_VALUE = [1361, 1362, 2693];
const USED_BEFORE_DECLARED = [2448, 2449];
const UNKNOWN_MEMBER = [2339, 2551];

/**
 * @param {ts.Diagnostic} diagnostic
 * @param {ts.SourceFile} source
 * @param {ts.TypeChecker} checker
 * @param {Record<string, string>} files
 */
export function wouldCrash({ code, start = 0 }, source, checker, files) {
  const codes = [...UNKNOWN_NAME, ...TYPE_AS_VALUE, ...USED_BEFORE_DECLARED, ...UNKNOWN_MEMBER];
  const name = codes.includes(code) && nodeAt(source, start);
  if (!name || !ts.isIdentifier(name) || isErased(name)) return false;
  if (UNKNOWN_MEMBER.includes(code)) return isMissingFunction(name, source, checker);
  return !UNKNOWN_NAME.includes(code) || !mayBeGlobal(name.text, files);
}

/**
 * @param {ts.Node} node
 * @param {number} position
 * @returns {ts.Node}
 */
function nodeAt(node, position) {
  const inner = node.forEachChild((child) =>
    child.getStart() <= position && position < child.end ? child : undefined,
  );
  return inner ? nodeAt(inner, position) : node;
}

/**
 * Whether the name is only in a type, which is gone when the code runs.
 * @param {ts.Node} name
 */
function isErased(name) {
  const isType = (/** @type {ts.Node} */ node) =>
    ts.isPartOfTypeNode(node) || ts.isInterfaceDeclaration(node) || ts.isExportSpecifier(node);
  return Boolean(ts.findAncestor(name, isType));
}

/**
 * Whether the page may define the name, or the code allows for its absence.
 * @param {string} name
 * @param {Record<string, string>} files
 */
function mayBeGlobal(name, files) {
  const word = name.replaceAll("$", "\\$");
  const scripts = files["index.html"]?.match(/<script(?![^>]*type=.?module).*?<\/script>/gis) ?? [];
  const named = new RegExp(`(?:typeof |\\b(?:window|globalThis)(?: as any\\))?\\.)${word}\\b`);
  const inScript = new RegExp(`(?<!\\w)${word}${name.length > 1 ? "(?!\\w)" : ""}`, "i");
  const isDefinedByVite = /^__\w+__$/.test(name);
  return (
    isDefinedByVite ||
    scripts.some((script) => inScript.test(script)) ||
    Object.values(files).some((text) => named.test(text))
  );
}

/**
 * Whether the code calls a member of a value whose members are all known.
 * @param {ts.Identifier} name
 * @param {ts.SourceFile} source
 * @param {ts.TypeChecker} checker
 */
function isMissingFunction(name, source, checker) {
  const { parent } = name;
  const uses = (/** @type {string} */ text) => source.text.split(text).length - 1;
  if (ts.isBindingElement(parent)) {
    const local = parent.name.getText();
    const isOnlyCalled = uses(`${local}(`) > 0 && !uses(`${local} &&`) && !uses(`(${local})`);
    return !parent.initializer && isOnlyCalled && isClosed(parent.parent, checker);
  }
  if (!ts.isPropertyAccessExpression(parent)) return false;
  const isOnlyCalled = uses(parent.getText()) === uses(`${parent.getText()}(`);
  return isOnlyCalled && isClosed(parent.expression, checker);
}

/**
 * Whether a value has only the members of its type. One of a declared type can have more.
 * @param {ts.Node} node
 * @param {ts.TypeChecker} checker
 */
function isClosed(node, checker) {
  const type = checker.getTypeAtLocation(node);
  const isLiteral = (type.getSymbol()?.flags ?? 0) & ts.SymbolFlags.ObjectLiteral;
  return Boolean(isLiteral && type.getProperties().length) || checker.isArrayType(type);
}
