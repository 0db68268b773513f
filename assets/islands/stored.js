import { useState } from "react";

/** A text that outlives the page. */
export function useStored(key) {
  const [text, setText] = useState(() => localStorage.getItem(key) ?? "");
  function store(next) {
    setText(next);
    if (next) localStorage.setItem(key, next);
    else localStorage.removeItem(key);
  }
  return [text, store];
}
