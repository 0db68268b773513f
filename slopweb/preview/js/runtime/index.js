// Starts the app. It runs wherever the preview does: in the workspace, in a tab and in a check.
import { modulesOf, Program } from "./modules.js";
import { ownerStack, places } from "./react.js";

export const runtime = {
  places,
  ownerStack,
  hasStarted: false,

  /**
   * @param {import("./modules.js").About} about
   * @param {import("./modules.js").Exports[]} packages
   * @param {import("./modules.js").Entry[]} entries
   */
  async start(about, packages, entries) {
    Program.current = new Program(about, modulesOf(entries));
    await Program.current.start(packages);
    runtime.hasStarted = true;
  },
};

Object.assign(globalThis, { __slopweb: runtime });
