// Collects what the app throws, whether or not React catches it.
import { ownerStack } from "./react.js";

const MOST = 20;

/** @typedef {{ message: string, stack: string, isRejection: boolean }} Thrown */

/** Returns the list that errors are added to. */
export function watchErrors() {
  /** @type {Thrown[]} */
  const thrown = [];

  /** @param {any} error */
  function note(error, where = "", isRejection = false) {
    const message = error instanceof Error ? String(error) : describe(error);
    // An error that React throws itself has none of the app in its stack, but React knows whose it is.
    const stack = [error?.stack, where, ownerStack()].join("\n");
    if (thrown.length < MOST) thrown.push({ message: message.slice(0, 500), stack, isRejection });
  }

  addEventListener("error", ({ error, message, filename, lineno, colno }) => {
    if (message.startsWith("ResizeObserver loop")) return;
    note(error ?? message, `${filename}:${lineno}:${colno}`);
  });
  addEventListener("unhandledrejection", ({ reason }) => note(reason, "", true));

  // An error boundary keeps a crash from the window. React still logs it, in these words.
  const log = console.error;
  console.error = (...values) => {
    const isCaught = values.some(
      (one) => typeof one === "string" && one.includes("error occurred in"),
    );
    const error = values.find((one) => one instanceof Error);
    if (isCaught && error) note(error);
    log(...values);
  };
  return thrown;
}

/** @param {any} value */
function describe(value) {
  try {
    return typeof value === "string" ? value : String(value?.message ?? JSON.stringify(value));
  } catch {
    return "A value that is not an Error";
  }
}
