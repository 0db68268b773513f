// Reads the `filter` of a subscription, such as `room=eq.7,kind=not.in.(a,"b,c")`.

/** @typedef {{ name: string, negated: boolean, operator: string, operands: string[] }} Condition */

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"`;
const OPERATORS = "eq|neq|lte?|gte?|in|is|i?like|i?match|isdistinct";
const CONDITION = new RegExp(
  String.raw`([^=,]+)=(not\.)?(${OPERATORS})\.(${QUOTED}|\((?:${QUOTED}|[^")])*\)|[^,]*)(?:,|$)`,
  "gy",
);
const ITEM = new RegExp(`${QUOTED}|[^,]+`, "g");
const LONGEST = 4000;

/**
 * @param {string} filter
 * @returns {Condition[]}
 */
export function readFilter(filter) {
  const found = filter.length > LONGEST ? [] : [...filter.matchAll(CONDITION)];
  if (found.map(([whole]) => whole).join("") !== filter) {
    throw new Error("The filter cannot be read. It is like column=eq.value.");
  }
  return found.map(([, name, not, operator, value]) => ({
    name: name.trim(),
    negated: Boolean(not),
    operator,
    operands: (operator === "in" ? (value.slice(1, -1).match(ITEM) ?? []) : [value]).map(unquoted),
  }));
}

/** @param {string} text */
const unquoted = (text) =>
  text.startsWith('"') ? text.slice(1, -1).replace(/\\(.)/g, "$1") : text.trim();
