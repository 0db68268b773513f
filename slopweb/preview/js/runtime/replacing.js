// Runs the changed modules of a new build again, and those that import them, up to the components.
import { Program, valuesOf } from "./modules.js";
import { isComponent, refreshAfter } from "./refresh.js";

/**
 * Resolves to whether the page now runs `next`. If it throws, the page still runs what it did.
 * @param {Program["about"]} about
 * @param {Program["modules"]} modules
 */
export async function replace(about, modules) {
  const old = Program.current;
  const running = [...old.instances.keys()];
  const gone = running.filter((id) => !modules.has(id));
  if (gone.some((id) => old.modules.get(id)?.hasEffects)) return false;
  const changed = running.filter(
    (id) => modules.has(id) && modules.get(id)?.hash !== old.modules.get(id)?.hash,
  );
  const importers = importersOf(running, modules);
  const isUnsafe = (/** @type {string} */ id) =>
    about.entries.includes(id) || old.modules.get(id)?.hasEffects || modules.get(id)?.hasEffects;
  const before = (/** @type {string} */ id) => valuesOf(old.instances.get(id)?.exports ?? {});

  // Whether a module stops a change from spreading is guessed from its old exports, and known only
  // once it has run. A wrong guess makes the set larger, and it runs again.
  const spreading = /** @type {Set<string>} */ (new Set());
  for (;;) {
    const stale = new Set(changed);
    for (const id of stale) {
      if (spreading.has(id) || [...before(id).values()].some(isHeldByImporters)) {
        for (const importer of importers.get(id) ?? []) stale.add(importer);
      }
    }
    if ([...stale].some(isUnsafe)) return false;
    const kept = [...old.instances].filter(([id]) => modules.has(id) && !stale.has(id));
    const next = new Program(about, modules, new Map(kept));
    const isDone = await refreshAfter(async () => {
      const known = spreading.size;
      for (const id of stale) {
        const fits = canStandIn(valuesOf(await next.load(id)), before(id));
        if (!fits && importers.get(id)?.some((importer) => !stale.has(importer))) spreading.add(id);
      }
      if (spreading.size === known) Program.current = next;
      return spreading.size === known;
    }).catch((error) => {
      Program.current = old;
      throw error;
    });
    if (isDone) return true;
  }
}

/** React finds a component's newest code by itself. Any other object stays as it was imported. */
const isHeldByImporters = (/** @type {unknown} */ value) =>
  Object(value) === value && !isComponent(value);

/**
 * @param {Map<string, unknown>} after
 * @param {Map<string, unknown>} before
 */
const canStandIn = (after, before) =>
  after.size === before.size &&
  [...after].every(
    ([name, value]) =>
      before.has(name) &&
      (value === before.get(name) || (isComponent(value) && isComponent(before.get(name)))),
  );

/**
 * @param {string[]} running
 * @param {Program["modules"]} modules
 */
function importersOf(running, modules) {
  const importers = /** @type {Map<string, string[]>} */ (new Map());
  for (const id of running) {
    for (const target of modules.get(id)?.links.values() ?? []) {
      if (!importers.get(target)?.push(id)) importers.set(target, [id]);
    }
  }
  return importers;
}
