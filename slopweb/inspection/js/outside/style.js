// Runs in a fetched page, and measures its colours and fonts.

/** Returns a line for each part of the page's style. In each, what covers most comes first. */
export function styleOf() {
  const MOST_ELEMENTS = 5000;
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  /** @type {Map<string, string>} */
  const hexes = new Map();
  /** @type {Record<string, Map<string, number>>} */
  const tallies = {
    Backgrounds: new Map(),
    "Text colours": new Map(),
    Buttons: new Map(),
    Links: new Map(),
    "Heading fonts": new Map(),
    "Text fonts": new Map(),
  };

  /**
   * Returns any CSS colour as hex, or "" for one that is mostly transparent.
   * @param {string} colour
   */
  function hex(colour) {
    if (canvas && !hexes.has(colour)) {
      canvas.clearRect(0, 0, 1, 1);
      canvas.fillStyle = colour;
      canvas.fillRect(0, 0, 1, 1);
      const [red, green, blue, alpha] = canvas.getImageData(0, 0, 1, 1).data;
      const digits = [red, green, blue].map((part) => part.toString(16).padStart(2, "0"));
      hexes.set(colour, alpha < 128 ? "" : `#${digits.join("")}`);
    }
    return hexes.get(colour) ?? "";
  }

  /**
   * @param {string} part
   * @param {string} value
   * @param {number} weight
   */
  function count(part, value, weight) {
    if (value && weight > 0) tallies[part].set(value, (tallies[part].get(value) ?? 0) + weight);
  }

  const root = document.documentElement;
  const grounds = [root, document.body ?? root].map((one) => getComputedStyle(one).backgroundColor);
  count("Backgrounds", grounds.map(hex).find(Boolean) ?? "#ffffff", Infinity);
  for (const element of [...document.querySelectorAll("body, body *")].slice(0, MOST_ELEMENTS)) {
    const { width, height } = element.getBoundingClientRect();
    if (width * height < 4 || !element.checkVisibility({ visibilityProperty: true })) continue;
    const style = getComputedStyle(element);
    const [ground, ink] = [hex(style.backgroundColor), hex(style.color)];
    const texts = [...element.childNodes].filter((node) => node instanceof Text);
    const letters = texts.reduce((sum, text) => sum + text.data.trim().length, 0);
    const family = style.fontFamily.split(",").slice(0, 2).join(",").slice(0, 80);
    const font = `${family} ${style.fontWeight} at ${Math.round(Number.parseFloat(style.fontSize))}px`;
    if (ground && element.matches("a, button, [role=button], [type=submit]"))
      count("Buttons", `${ink} on ${ground} with radius ${style.borderTopLeftRadius}`, 1);
    else count("Backgrounds", ground, width * height);
    if (!ground && element.matches("a")) count("Links", ink, 1);
    count("Text colours", ink, letters);
    count(element.closest("h1, h2, h3") ? "Heading fonts" : "Text fonts", font, letters);
  }
  return Object.entries(tallies)
    .filter(([, tally]) => tally.size > 0)
    .map(([part, tally]) => {
      const ranked = [...tally].sort(([, one], [, other]) => other - one).map(([value]) => value);
      return `${part}: ${ranked.slice(0, 5).join("; ")}`.slice(0, 600);
    });
}
