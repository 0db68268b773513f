// Reads a theme's colours, and writes a new one in the notation that the old one has.
import { converter, formatHex, formatRgb, parse, toGamut } from "culori";

/** shadcn's themes for Tailwind 3 hold the arguments of `hsl()`, and others those of `rgb()`. */
const BARE_HSL = /^[\d.]+(deg)?\s+[\d.]+%\s+[\d.]+%$/;
const BARE_RGB = /^\d{1,3} \d{1,3} \d{1,3}$/;

const intoRgb = toGamut("rgb", "oklch");
const round = (/** @type {number | undefined} */ value, /** @type {number} */ digits) =>
  Number((value ?? 0).toFixed(digits));

/** @param {string} value */
function colorOf(value) {
  if (BARE_HSL.test(value)) return parse(`hsl(${value})`);
  if (BARE_RGB.test(value)) return parse(`rgb(${value})`);
  return /^[\da-f]+$/i.test(value) ? undefined : parse(value);
}

/** Returns a value as `#rrggbb`, if it is a colour. */
export function hexOf(/** @type {string} */ value) {
  const color = colorOf(value);
  return color && formatHex(intoRgb(color));
}

/**
 * @param {string} hex
 * @param {string} old
 */
export function writtenLike(hex, old) {
  const alpha = colorOf(old)?.alpha ?? 1;
  const opacity = alpha < 1 ? ` / ${round(alpha * 100, 1)}%` : "";
  const { h, s = 0, l = 0 } = converter("hsl")(hex) ?? {};
  const hsl = `${round(h, 1)} ${round(s * 100, 1)}% ${round(l * 100, 1)}%`;
  const rgb = formatRgb(hex)?.match(/\d+/g)?.join(" ");
  const lch = converter("oklch")(hex);
  if (BARE_HSL.test(old)) return hsl;
  if (BARE_RGB.test(old)) return `${rgb}`;
  if (old.startsWith("hsl")) return `hsl(${hsl}${opacity})`;
  if (old.startsWith("oklch")) {
    return `oklch(${round(lch?.l, 4)} ${round(lch?.c, 4)} ${round(lch?.h, 2)}${opacity})`;
  }
  return old.startsWith("rgb") || opacity ? `rgb(${rgb}${opacity})` : hex;
}
