// Data that a later version saved can crash an earlier one. This lets the user start afresh.
import { listen, tell } from "./workspace.js";

export function offerForgetting() {
  listen("forget", async () => {
    for (const { name } of await indexedDB.databases()) indexedDB.deleteDatabase(name);
    localStorage.clear();
    sessionStorage.clear();
    tell({ type: "forgotten" });
  });
}
