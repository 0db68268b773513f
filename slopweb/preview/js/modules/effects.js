// Tells whether running a module a second time would leave the page unlike one that ran it once.

const CALLS =
  /^(set(Interval|Timeout)|requestAnimationFrame|addEventListener|createRoot|createClient|subscribe|observe|WebSocket|EventSource|Worker)$/;

/**
 * A module may declare things, and set members of what it declares, such as a `displayName`.
 * @param {import("oxc-parser").Program} program
 */
export function hasEffects({ body }) {
  const statements = body.map((one) => ("declaration" in one && one.declaration) || one);
  const declared = new Set(statements.flatMap(namesOf));
  return statements.some((/** @type {any} */ statement) => {
    const { type, expression, directive, declarations } = statement;
    if (type === "VariableDeclaration") return declarations.some(startsSomething);
    if (type !== "ExpressionStatement") return /(?<!Empty)Statement$/.test(type);
    const target = expression.left?.object ?? expression.callee?.object;
    const isOwn = expression.type === "AssignmentExpression" && declared.has(target?.name);
    return !(directive || isOwn || target?.name === "console");
  });
}

/** @param {any} statement */
const namesOf = (statement) =>
  (statement.declarations ?? [statement]).flatMap((/** @type {any} */ { id }) => id?.name ?? []);

/** @param {any} declarator */
const startsSomething = ({ init }) =>
  CALLS.test(init?.callee?.name ?? init?.callee?.property?.name ?? "");
