// Drafts, as state. drafts.js keeps them.
import { useEffect, useSyncExternalStore } from "react";
import { adoptDrafts, draftNames, draftOf, keepDraft, watchDrafts } from "./drafts.js";

export const storedText = draftOf;

export const storeText = keepDraft;

export function useStored(key) {
  const read = () => storedText(key);
  useEffect(() => void adoptDrafts((name) => name === key), [key]);
  return [useSyncExternalStore(watchDrafts, read, read), (next) => storeText(key, next)];
}

/** The same for any value. `null` removes it. */
export function useStoredValue(key) {
  const [text, store] = useStored(key);
  return [
    JSON.parse(text || "null"),
    (value) => store(value === null ? "" : JSON.stringify(value)),
  ];
}

/** What follows `prefix` in the keys that begin with it. */
export function useStoredKeys(prefix) {
  const matches = (key) => key.startsWith(prefix);
  const read = () => JSON.stringify(draftNames().filter(matches).sort());
  useEffect(() => void adoptDrafts(matches), [prefix]);
  const keys = JSON.parse(useSyncExternalStore(watchDrafts, read, read));
  return keys.map((key) => key.slice(prefix.length));
}
