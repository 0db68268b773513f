// The JSON between a page and its server functions, which also carries dates, maps and sets.

/** @type {Record<string, [(value: any) => boolean, (value: any) => unknown, (data: any) => unknown]>} */
const KINDS = {
  Date: [(value) => value instanceof Date, (date) => date.getTime(), (time) => new Date(time)],
  Map: [(value) => value instanceof Map, (map) => [...map], (pairs) => new Map(pairs)],
  Set: [(value) => value instanceof Set, (set) => [...set], (items) => new Set(items)],
  BigInt: [(value) => typeof value === "bigint", String, BigInt],
  Error: [
    (value) => value instanceof Error,
    ({ message }) => message,
    (message) => new Error(message),
  ],
};

export const encode = (/** @type {unknown} */ whole) =>
  JSON.stringify(whole, function (key, value) {
    const found = Object.entries(KINDS).find(([, [isOne]]) => isOne(this[key]));
    return found ? { $kind: found[0], data: found[1][1](this[key]) } : value;
  });

export const decode = (/** @type {string} */ text) =>
  JSON.parse(text, (_, value) =>
    Object.hasOwn(KINDS, value?.$kind) ? KINDS[value.$kind][2](value.data) : value,
  );
