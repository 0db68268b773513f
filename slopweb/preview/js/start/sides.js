// Parts a module into what the browser gets and what the server does. Every line keeps its place.
import { digest } from "../digest.js";
import { Script } from "../script.js";
import { blank, withoutOrphans } from "./orphans.js";

/** @typedef {import("../script.js").Node} Node */
/** @typedef {import("../script.js").Splice} Splice */

export const HAS_SERVER_FUNCTION = /\bcreateServerFn\b|\.handler\(/;
const HAS_SIDES =
  /\bcreate(ServerFn|Middleware|ServerOnlyFn|IsomorphicFn|FileRoute|RootRoute)|\.handler\(/;
/** For each way to begin a chain, the calls in it whose argument is the server's. */
const SERVERS = /** @type {Record<string, string[]>} */ ({
  createServerFn: ["handler", "inputValidator", "validator"],
  createMiddleware: ["server", "inputValidator", "validator"],
  createIsomorphicFn: ["server"],
  createServerOnlyFn: ["createServerOnlyFn"],
});

/**
 * @param {string} path
 * @param {string} text
 */
export function forBrowser(path, text) {
  if (!HAS_SIDES.test(text)) return text;
  const script = new Script(path, text);
  const splices = script.nodes.flatMap((node) => {
    if (isServerOption(node)) return [blank(script, node.value, "0")];
    const [first, method] = chainOf(script, node);
    const [argument] = node.arguments ?? [];
    if (!argument || !SERVERS[first]?.includes?.(method)) return [];
    return [blank(script, argument, method === "handler" ? `0, "${idOf(script, node)}"` : "0")];
  });
  return withoutOrphans(script, splices);
}

/**
 * @param {string} path
 * @param {string} text
 */
export function forServer(path, text) {
  if (!HAS_SIDES.test(text)) return text;
  const script = new Script(path, text);
  const declared = script.nodes.filter(
    ({ init }) => init && chainOf(script, init)[0] === "createServerFn",
  );
  const names = declared.map(({ id }) => id.name);
  const splices = script.nodes.flatMap((node) => {
    // The route goes, with its components. The server functions that only it uses must stay.
    if (node.id?.name === "Route" && node.init)
      return [blank(script, node.init, `() => [${names}]`)];
    const [first, method] = chainOf(script, node);
    const [argument] = node.arguments ?? [];
    if (argument && first in SERVERS && method === "client") return [blank(script, argument, "0")];
    if (!argument || first !== "createServerFn" || method !== "handler") return [];
    return [/** @type {Splice} */ ([argument.end, argument.end, `, "${idOf(script, node)}"`])];
  });
  return withoutOrphans(script, splices);
}

/** @type {(script: Script) => boolean} */
export const hasServerRoute = (script) => script.nodes.some(isServerOption);

/** @type {(node: Node) => boolean} */
const isServerOption = ({ type, key, parent }) =>
  type === "Property" &&
  key.name === "server" &&
  parent.parent.callee?.callee?.name === "createFileRoute";

/**
 * Returns the function that a chain of calls begins with, and the method that this call is of.
 * @param {Script} script
 * @param {Node} node
 */
function chainOf(script, node) {
  if (node.type !== "CallExpression") return ["", ""];
  let first = node.callee;
  while (first.callee ?? first.object) first = first.callee ?? first.object;
  const imported = script.importOf(first.name) ?? "";
  // A chain may go on from one that another statement, or another file, has begun.
  let whole = node;
  while (whole.parent.object === whole || whole.parent.callee === whole) whole = whole.parent;
  const isFunction = whole.callee?.property?.name === "handler" && whole.parent.init === whole;
  const isAtTop = /^(Program|Export)/.test(whole.parent.parent?.parent?.type);
  return [
    isFunction && isAtTop ? "createServerFn" : imported,
    node.callee.property?.name ?? imported,
  ];
}

/** @type {(script: Script, call: Node) => string} */
function idOf({ path }, call) {
  const name = call.parent.id?.name ?? `at${call.start}`;
  return `${name}-${digest(path).slice(0, 8)}`;
}
