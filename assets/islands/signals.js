// What the server hands over outside Reflex's vars. See `signal` in slopweb/ui/islands.py.
import { useEffect, useEffectEvent, useSyncExternalStore } from "react";

export const emit = (name, detail) => dispatchEvent(new CustomEvent(`slopweb:${name}`, { detail }));

export function useSignal(name, handle) {
  const onSignal = useEffectEvent((event) => handle(event.detail));
  useEffect(() => {
    addEventListener(`slopweb:${name}`, onSignal);
    return () => removeEventListener(`slopweb:${name}`, onSignal);
  }, [name]);
}

const texts = new Map();
const readers = new Set();

globalThis.addEventListener?.("slopweb:texts", ({ detail: updates }) => {
  for (const [name, appends, text] of updates) {
    texts.set(name, appends ? (texts.get(name) ?? "") + text : text);
  }
  for (const reader of readers) reader();
});

function subscribe(reader) {
  readers.add(reader);
  return () => readers.delete(reader);
}

export const textOf = (name) => texts.get(name) ?? "";

export function useText(name) {
  const read = () => textOf(name);
  return useSyncExternalStore(subscribe, read, read);
}
