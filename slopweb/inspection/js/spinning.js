// Finds the line at which a page spins.
import { Tab } from "./tab.js";

export const SPINS = "The page stops responding, as in an endless loop.";
const HEAD_START_MS = 3000;

/**
 * Opens the page again under the debugger, which cannot attach to one that already spins.
 * @param {import("playwright-core").Browser} browser
 * @param {import("./tab.js").Site} site
 * @param {string} path
 */
export async function placeOfSpin(browser, site, path) {
  const tab = await Tab.open(browser, site, 1280);
  try {
    await tab.page.goto("/_slopweb/bridge.js");
    const session = await tab.page.context().newCDPSession(tab.page);
    const urls = new Map();
    session.on("Debugger.scriptParsed", ({ scriptId, url }) => urls.set(scriptId, url));
    /** @type {Promise<string[]>} */
    const stack = new Promise((resolve) =>
      session.on("Debugger.paused", ({ callFrames }) =>
        resolve(
          callFrames.map(
            ({ location: at }) =>
              `${urls.get(at.scriptId)}:${at.lineNumber + 1}:${(at.columnNumber ?? 0) + 1}`,
          ),
        ),
      ),
    );
    await session.send("Debugger.enable");
    await tab.page.goto(path, { waitUntil: "commit" });
    await new Promise((resolve) => setTimeout(resolve, HEAD_START_MS));
    const [frames] = await tab.within(Promise.all([stack, session.send("Debugger.pause")]));
    return tab.placeOf(frames.join("\n"));
  } catch {
    return undefined; // The problem is reported without a place.
  } finally {
    await tab.close();
  }
}
