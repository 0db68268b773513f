// Answers `Bundler.consult`. None of them runs any of the app's code.

import { Refusal, Script } from "../script.js";
import { habitsOf } from "../vite/habits.js";
import { Element, elementsOn, mainLine } from "./element.js";
import { propertiesOf } from "./scales.js";
import { Theme } from "./theme.js";

/** @typedef {ConstructorParameters<typeof Theme>[0]} App */

/** @type {(sources: App, path: string) => Script} */
const scriptOf = (sources, path) => new Script(path, sources.files.get(path) ?? "");

/** @type {Record<string, (sources: App, order: any) => unknown>} */
const ORDERS = {
  async element(sources, { pick, change }) {
    const names = await new Theme(sources).names();
    const files = /** @type {Map<string, string>} */ (sources.files);
    const element = new Element(pick, files, names && propertiesOf(names));
    return change ? element.change(change) : element.describe();
  },
  theme: (sources, { change }) =>
    change ? new Theme(sources).change(change) : new Theme(sources).describe(),
  habits: habitsOf,
  mainLine: (sources, { place }) => mainLine(scriptOf(sources, place.file), place),
  elementsOn: (sources, { lines }) =>
    Object.entries(lines).flatMap(([path, numbers]) =>
      elementsOn(scriptOf(sources, path), numbers),
    ),
};

/**
 * @param {App} sources
 * @param {{ about: string }} order
 */
export async function answerDirectly(sources, order) {
  try {
    return { errors: [], answer: await ORDERS[order.about](sources, order) };
  } catch (error) {
    if (error instanceof Refusal) return { errors: [{ message: error.message }] };
    throw error;
  }
}
