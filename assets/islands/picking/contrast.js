// Contrast as WCAG 2 defines it, and which colour of a theme is read on which.

/** @param {string} hex */
function luminance(hex) {
  const [red, green, blue] = [1, 3, 5]
    .map((at) => Number.parseInt(hex.slice(at, at + 2), 16) / 255)
    .map((value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4));
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

/** @type {(one: string, other: string) => number} */
export function contrast(one, other) {
  const both = [one, other].map((hex) => luminance(hex) + 0.05);
  return Math.max(...both) / Math.min(...both);
}

/**
 * In shadcn's names, `x-foreground` is read on `x`, and `foreground` on `background`.
 * @template {{ name: string }} Color
 * @param {string} name
 * @param {Color[]} colors
 */
export function groundOf(name, colors) {
  const [isText, own] = name.match(/^(?:(.+)-)?(?:foreground|text)$/) ?? [];
  const wanted = own ? [own, `${own}-background`] : ["background", "bg"];
  return isText ? colors.find((color) => wanted.includes(color.name)) : undefined;
}
