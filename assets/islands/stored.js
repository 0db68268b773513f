// Drafts. Each tab has its own, and the latest is also kept for the next tab that opens.
import { useState } from "react";

const tooLarge = new Map();

export const storedText = (key) =>
  tooLarge.get(key) ?? sessionStorage.getItem(key) ?? localStorage.getItem(key) ?? "";

export const storedKeys = () => [
  ...tooLarge.keys(),
  ...Object.keys(sessionStorage),
  ...Object.keys(localStorage),
];

export function storeText(key, text) {
  if (localStorage.getItem(key) === storedText(key)) localStorage.removeItem(key);
  sessionStorage.removeItem(key);
  tooLarge.delete(key);
  if (!text) return;
  try {
    sessionStorage.setItem(key, text);
    localStorage.setItem(key, text);
  } catch {
    tooLarge.set(key, text);
  }
}

export function useStored(key) {
  const [text, setText] = useState(() => storedText(key));
  return [text, (next) => (setText(next), storeText(key, next))];
}

/** The same for any value. `null` removes it. */
export function useStoredValue(key) {
  const [text, store] = useStored(key);
  return [
    JSON.parse(text || "null"),
    (value) => store(value === null ? "" : JSON.stringify(value)),
  ];
}
