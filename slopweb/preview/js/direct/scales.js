// The values that an element can be given: the theme's own, and Tailwind's scales.
import { twMerge } from "tailwind-merge";

/**
 * @typedef {{ name: string, label: string }} Choice
 * @typedef {{ label: string, choices: Choice[], sets: Test, follows: Test }} Property `follows` finds a
 *   class for more sides, such as `p-6`, which counts where none sets this one.
 * @typedef {(name: string) => boolean} Test
 */

const STEPS = "0 1 2 3 4 5 6 8 10 12 16 20 24";

/**
 * @param {import("./theme.js").Names} own The names that the app's theme adds to each scale.
 * @returns {Record<string, Property>}
 */
export function propertiesOf({ colors, sizes, radii, spaces }) {
  const scale = (/** @type {string} */ usual, /** @type {string[]} */ more = []) => [
    ...new Set([...usual.split(" "), ...more]),
  ];
  const isSize = (/** @type {string} */ name) => sizes.some((size) => name === `text-${size}`);
  const color = property("Text colour", "text", [...colors, "white", "black"], "text-black");
  const size = property("Size", "text", scale("xs sm base lg xl 2xl 3xl 4xl 5xl 6xl 7xl", sizes));
  return {
    color: { ...color, sets: (name) => color.sets(name) && !isSize(name) },
    background: property(
      "Background",
      "bg",
      [...colors, "white", "black", "transparent"],
      "bg-black",
    ),
    size,
    weight: property("Weight", "font", scale("light normal medium semibold bold extrabold")),
    align: property("Alignment", "text", scale("left center right justify")),
    radius: property("Corners", "rounded", scale("none sm md lg xl 2xl 3xl full", radii)),
    paddingX: property("Side padding", "px", scale(STEPS, spaces)),
    paddingY: property("Vertical padding", "py", scale(STEPS, spaces)),
    marginTop: property("Space above", "mt", scale(STEPS, spaces)),
    marginBottom: property("Space below", "mb", scale(STEPS, spaces)),
  };
}

/**
 * @param {string} label
 * @param {string} prefix
 * @param {string[]} values
 * @param {string} sample A class that sets this property and no other.
 * @returns {Property}
 */
function property(label, prefix, values, sample = `${prefix}-${values[0]}`) {
  const choices = [...new Set(values)].map((value) => ({
    name: `${prefix}-${value}`,
    label: value,
  }));
  const sets = (/** @type {string} */ name) =>
    name.split("-")[0] === prefix &&
    (choices.some((choice) => choice.name === name) || twMerge(name, sample) === sample);
  const wider = /** @type {Record<string, RegExp>} */ ({
    px: /^p-/,
    py: /^p-/,
    mt: /^my?-/,
    mb: /^my?-/,
  })[prefix];
  return { label, choices, sets, follows: (name) => Boolean(wider?.test(name)) };
}
