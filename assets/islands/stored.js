import { useState } from "react";

/** A text that outlives the page, as far as the browser has room. */
export function useStored(key) {
  const [text, setText] = useState(() => localStorage.getItem(key) ?? "");
  function store(next) {
    setText(next);
    localStorage.removeItem(key);
    try {
      if (next) localStorage.setItem(key, next);
    } catch (error) {
      console.warn("A draft is too large to outlive this page.", error);
    }
  }
  return [text, store];
}

/** The same for any value. `null` removes it. */
export function useStoredValue(key) {
  const [text, store] = useStored(key);
  return [
    JSON.parse(text || "null"),
    (value) => store(value === null ? "" : JSON.stringify(value)),
  ];
}
