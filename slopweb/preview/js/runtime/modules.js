// Runs an app's modules in the page, in the order and with the live bindings of ES modules.
import { createSignatureFunctionForTransform } from "react-refresh/runtime";
import { withLastingContexts } from "./contexts.js";
import { adapted } from "./react.js";
import { register, registerExport } from "./refresh.js";

/**
 * @typedef {object} About All of a build but its modules.
 * @property {string} page Changes with whatever only a new page can take up.
 * @property {string} styles
 * @property {Record<string, string>} assets
 * @property {string[]} entries
 * @property {{ specifier: string, url: string, commonJs: boolean }[]} packages
 * @property {Record<string, unknown>} env
 *
 * @typedef {Record<string, any>} Exports
 * @typedef {[string, { id: string, links: [string, string][], hasEffects: boolean }, Function]} Entry
 * @typedef {{ hash: string, links: Map<string, string>, hasEffects: boolean, run: Function }} Module
 * @typedef {{ exports: Exports, done?: Promise<unknown>, waitsFor?: Instance }} Instance
 */

/** @type {Map<string, Exports>} */
const packages = new Map();

/** One build of an app. The next is another `Program`, which shares the instances that it keeps. */
export class Program {
  /** @type {Program} */
  static current;

  /**
   * @param {About} about
   * @param {Map<string, Module>} modules
   * @param {Map<string, Instance>} instances The modules that have begun to run.
   */
  constructor(about, modules, instances = new Map()) {
    this.about = about;
    this.modules = modules;
    this.instances = instances;
  }

  /** @param {Exports[]} loaded The packages, which the page has imported. */
  async start(loaded) {
    this.about.packages.forEach((one, index) => void keepPackage(one, loaded[index]));
    for (const id of this.about.entries) await this.load(id);
  }

  /**
   * @param {string} id
   * @param {Instance} [importer] Given for a static import, which can be part of a cycle.
   * @returns {Promise<Exports>}
   */
  async load(id, importer) {
    const module = this.modules.get(id);
    if (!module) return this.#outside(id);
    let instance = this.instances.get(id);
    for (let other = instance; other; other = other.waitsFor) {
      if (other === importer) return /** @type {Instance} */ (instance).exports;
    }
    const isNew = !instance;
    instance ??= { exports: Object.create(null) };
    this.instances.set(id, instance);
    if (importer) importer.waitsFor = instance;
    // A turn later, or a long chain of imports would overflow the stack.
    if (isNew) instance.done = Promise.resolve(instance).then((one) => this.#run(id, module, one));
    await instance.done;
    if (importer) importer.waitsFor = undefined;
    return instance.exports;
  }

  /**
   * @param {string} id
   * @param {Module} module
   * @param {Instance} instance
   */
  async #run(id, { links, run }, instance) {
    const { exports } = instance;
    let isLoading = true;
    /** @param {string} specifier */
    const load = async (specifier) => {
      const loaded = await this.load(links.get(specifier) ?? "", instance);
      return specifier === "react" ? withLastingContexts(loaded, id, () => isLoading) : loaded;
    };
    await run.call(
      undefined,
      exports,
      load,
      (/** @type {string} */ specifier) => Program.current.load(links.get(specifier) ?? ""),
      (/** @type {Exports} */ other) => exportAll(exports, other),
      { env: this.about.env, url: new URL(id, location.origin).href },
      (/** @type {unknown} */ type, /** @type {string} */ name) => register(type, `${id} ${name}`),
      createSignatureFunctionForTransform,
    );
    isLoading = false;
    if (!links.has("react") && !links.has("react/jsx-dev-runtime")) return;
    for (const [name, value] of valuesOf(exports)) registerExport(value, `${id} export ${name}`);
  }

  /** @param {string} id A package's or a URL's. Any other is a stylesheet's, with no exports. */
  async #outside(id) {
    if (id.startsWith("url:")) return import(id.slice("url:".length));
    const specifier = id.slice("package:".length);
    const found = this.about.packages.find((one) => `package:${one.specifier}` === id);
    if (!found) return {};
    return packages.get(specifier) ?? keepPackage(found, await import(found.url));
  }
}

/** @param {Entry[]} entries */
export const modulesOf = (entries) =>
  new Map(
    entries.map(([hash, { id, links, hasEffects }, run]) => [
      id,
      { hash, links: new Map(links), hasEffects, run },
    ]),
  );

/**
 * Leaves out what a module passes on from one that is still loading.
 * @param {Exports} exports
 */
export const valuesOf = (exports) =>
  new Map(
    Object.keys(exports).flatMap((name) => {
      try {
        return [[name, exports[name]]];
      } catch {
        return [];
      }
    }),
  );

/**
 * @param {About["packages"][number]} about
 * @param {Exports} namespace
 */
function keepPackage({ specifier, commonJs }, namespace) {
  const exports = commonJs ? fromCommonJs(namespace.default) : namespace;
  packages.set(specifier, adapted(specifier, exports));
  return /** @type {Exports} */ (packages.get(specifier));
}

/** @param {any} all */
function fromCommonJs(all) {
  const exports = Object.create(Object.getPrototypeOf(all ?? {}));
  exportAll(exports, all ?? {}, Object.getOwnPropertyNames(all ?? {}));
  const value = all?.__esModule ? all.default : all;
  return Object.defineProperty(exports, "default", { value, enumerable: true });
}

/**
 * @param {Exports} exports
 * @param {Exports} other
 */
function exportAll(exports, other, names = Object.keys(other)) {
  for (const name of names) {
    if (name === "default" || Object.hasOwn(exports, name)) continue;
    Object.defineProperty(exports, name, { enumerable: true, get: () => other[name] });
  }
}
