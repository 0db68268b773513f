// Answers the workspace's pings, by which it notices an endless loop.
import { listen, tell } from "./workspace.js";

export function answerPings() {
  listen("ping", () => tell({ type: "pong" }));

  // While one of these is open the page answers nothing, and is not at fault.
  for (const name of /** @type {const} */ (["alert", "confirm", "prompt", "print"])) {
    const open = /** @type {Function} */ (window[name]).bind(window);
    Object.assign(window, {
      [name](/** @type {unknown[]} */ ...given) {
        tell({ type: "paused" });
        return open(...given);
      },
    });
  }
}
