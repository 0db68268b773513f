// Copies the app's console to the workspace, in batches that a logging loop cannot flood.
import { tell } from "./workspace.js";

const MOST_A_BATCH = 50;
const LONGEST = 2000;

export function describe(value) {
  try {
    const plain = typeof value !== "object" || value instanceof Error || value instanceof Node;
    return (plain ? String(value) : JSON.stringify(value)).slice(0, LONGEST);
  } catch {
    return Object.prototype.toString.call(value);
  }
}

function format([first, ...rest]) {
  const fill = (mark) =>
    mark === "%c" ? (rest.shift(), "") : rest.length ? describe(rest.shift()) : mark;
  const head = typeof first === "string" ? first.replace(/%[sdifoOc]/g, fill) : first;
  return [head, ...rest].map(describe).join(" ").slice(0, LONGEST);
}

export function forwardConsole() {
  let batch = [];
  const log = {
    lastComplaint: null,
    add(level, text) {
      if (level === "warn" || level === "error") log.lastComplaint = text;
      if (!batch.length) setTimeout(() => tell({ type: "console", lines: batch.splice(0) }), 100);
      if (batch.push({ level, text }) > MOST_A_BATCH) batch.shift();
    },
  };
  for (const level of ["debug", "log", "info", "warn", "error"]) {
    const original = console[level];
    console[level] = (...values) => {
      original.apply(console, values);
      const text = format(values);
      if (!text.startsWith("Download the React DevTools")) log.add(level, text);
    };
  }
  return log;
}
