import { useEffect, useState } from "react";

const SETTLED_MS = 500;

/**
 * Follows a value once it has stopped changing, so that what depends on it waits for the preview.
 * @param {string} value
 */
export function useSettled(value) {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(setSettled, SETTLED_MS, value);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}
