// React Fast Refresh, with a way back: a refresh that fails leaves the earlier components in place.
import * as Refresh from "react-refresh/runtime";
import { meetReact } from "./hook.js";

meetReact();
Refresh.injectIntoGlobalHook(window);

/** Components of the modules that are being replaced. React hears of them all at once, or never. */
let held = /** @type {[unknown, string][] | null} */ (null);

/** @type {{ count: number, fail?: (error: unknown) => void }} */
export const refreshes = { count: 0 };

const components = new WeakSet();

export const isComponent = (/** @type {any} */ value) => components.has(value);

/**
 * Registers what a module of React's exports, if that is a component. A plain class is none.
 * @param {any} value
 * @param {string} id
 */
export function registerExport(value, id) {
  const isClass =
    typeof value === "function" && /^class\b/.test(Function.prototype.toString.call(value));
  if (!Refresh.isLikelyComponentType(value) || (isClass && !value.prototype.isReactComponent))
    return;
  components.add(value);
  register(value, id);
}

/**
 * @param {unknown} type
 * @param {string} id
 */
export function register(type, id) {
  if (held) held.push([type, id]);
  else Refresh.register(type, id);
}

/**
 * Runs `replace`, and renders with the components that it registers. If either throws, so does this.
 * @param {() => Promise<boolean>} replace Resolves to whether to go on.
 */
export async function refreshAfter(replace) {
  const fresh = /** @type {[any, string][]} */ ([]);
  held = fresh;
  try {
    if (!(await replace())) return false;
  } finally {
    held = null;
  }
  const ids = fresh.flatMap(([, id]) =>
    ["", "$render", "$type", "$type$render"].map((inner) => id + inner),
  );
  const families = ids.flatMap((id) => Refresh.getFamilyByID(id) ?? []);
  const before = families.map(({ current }) => current);
  for (const [type, id] of fresh) Refresh.register(type, id);

  // After an error React renders once more before it shows anything. That second try is the old code.
  const errors = /** @type {unknown[]} */ ([]);
  refreshes.count++;
  refreshes.fail = (error) => {
    errors.push(error);
    for (const [index, family] of families.entries()) family.current = before[index];
  };
  try {
    Refresh.performReactRefresh();
  } finally {
    refreshes.fail = undefined;
  }
  if (errors.length) throw errors[0];
  return true;
}
