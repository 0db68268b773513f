// A picked element. The app itself describes it, so each field is brought into shape here.
import { placeOf, text } from "../frames.jsx";

/** @typedef {ReturnType<typeof pickOf>} Pick */

const whole = (/** @type {unknown} */ value) => (Number.isSafeInteger(value) ? Number(value) : 0);
/** @type {(value: unknown, most: number) => any[]} */
const list = (value, most) => (Array.isArray(value) ? value.slice(0, most) : []);

/** @param {any} told */
export const pickOf = (told) => ({
  tag: text(told.tag, 40),
  text: text(told.text, 80),
  look: text(told.look, 400),
  copies: whole(told.copies),
  width: whole(told.width),
  isOnRight: Boolean(told.isOnRight),
  path: list(told.path, 500).map(whole),
  places: list(told.places, 8).map((place) => ({
    ...placeOf(place),
    column: whole(place?.column),
    blob: text(place?.blob, 64),
  })),
});

/** What the composer keeps of it, for the model. */
export function pointerOf(/** @type {Pick} */ { tag, text, places }) {
  const { file = "", line = 0, blob = "" } = places[0] ?? {};
  return { tag, text, file, line, blob };
}
