// Tells the workspace of uncaught errors, rejected promises and a blank page.
import { refreshes } from "../runtime/refresh.js";
import { describe } from "./console.js";
import { isBlank } from "./screen.js";
import { innermostPlace, placesOfStack } from "./sources.js";
import { tell } from "./workspace.js";

const MOST = 20;
const BLANK_FOR = 3;

export function reportProblems(log) {
  const seen = new Set();

  async function report(kind, thrown, where = "") {
    const message = describe(thrown);
    if (seen.has(message) || seen.size >= MOST) return;
    seen.add(message);
    log.add("error", message);
    // An error that React throws itself has none of the app in its stack, but React knows whose it is.
    const stack = [thrown?.stack, where, globalThis.__slopweb?.ownerStack?.()].join("\n");
    tell({ type: "problem", kind, message, places: await placesOfStack(stack) });
  }

  addEventListener("error", ({ error, message, filename, lineno, colno }) => {
    if (!message.startsWith("ResizeObserver loop") && !refreshes.fail) {
      report("error", error ?? message, `${filename}:${lineno}:${colno}`);
    }
  });
  addEventListener("unhandledrejection", ({ reason }) => report("rejection", reason));

  let blankSeconds = 0;
  setInterval(() => {
    if (!document.body || !innerWidth) return;
    const wasReported = blankSeconds >= BLANK_FOR;
    blankSeconds = isBlank() ? blankSeconds + 1 : 0;
    if (wasReported && !blankSeconds) tell({ type: "filled" });
    if (blankSeconds !== BLANK_FOR || seen.size) return;
    const message = log.lastComplaint ?? "Nothing is rendered.";
    tell({ type: "problem", kind: "blank", message, places: [innermostPlace()].filter(Boolean) });
  }, 1000);

  return { report, forget: () => seen.clear() };
}
