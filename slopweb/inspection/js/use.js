// Runs a scenario's steps, until one fails or makes the app fail.
import { stripVTControlCharacters } from "node:util";
import { firstVisitor, perform } from "./export/steps.js";
import { SPINS } from "./spinning.js";
import { Spinning, Tab } from "./tab.js";

const MOST_VISITORS = 4;
/** On a busy server, a function that starts cold can take longer than a step waits. */
const TRIES_WITH_BACKEND = 3;

/**
 * @param {import("playwright-core").Browser} browser
 * @param {import("./tab.js").Site} site
 * @param {{ width: number, steps: import("./export/steps.js").Step[] }} scenario
 * @param {Record<string, string>} uploads The app's files that steps upload, in base64.
 * @param {boolean} wantsScreenshot A failed run has one in any case.
 */
export async function use(browser, site, { width, steps }, uploads, wantsScreenshot) {
  let tab = await Tab.open(browser, site, width);
  const visitors = new Map([[firstVisitor(steps), tab]]);
  const readFile = (/** @type {string} */ path) =>
    Object.hasOwn(uploads, path) ? Buffer.from(uploads[path], "base64") : undefined;
  const run = { passed: 0, miss: "", problems: /** @type {import("./tab.js").Problem[]} */ ([]) };
  const hasFailed = () => Boolean(run.miss || run.problems.length);

  /** @param {import("./export/steps.js").Step} step */
  async function take(step) {
    if (step.action === "visitor") return become(String(step.value));
    let tries = site.backend && step.action.startsWith("expect") ? TRIES_WITH_BACKEND : 1;
    do run.miss = await tab.within(perform(tab.page, step, readFile).then(() => "", explain));
    while (run.miss && --tries);
    // A missing file is in the console, and keeps nobody from using the app.
    run.problems = (await tab.problems()).filter((problem) => !problem.request);
  }

  /**
   * Goes on in a person's own browser, where they left off or else at the start.
   * @param {string} name
   * @returns {Promise<void>}
   */
  async function become(name) {
    const known = visitors.get(name);
    if (!known && visitors.size >= MOST_VISITORS) {
      run.miss = `A run can have ${MOST_VISITORS} visitors.`;
      return;
    }
    tab = known ?? (await Tab.open(browser, site, width));
    visitors.set(name, tab);
    if (!known) await take({ action: "goto" });
  }

  try {
    if (steps[0]?.action !== "goto") await take({ action: "goto" });
    for (const step of steps) {
      if (!hasFailed()) await take(step);
      if (!hasFailed()) run.passed++;
    }
    const isShown = wantsScreenshot || hasFailed();
    return {
      ...run,
      path: tab.isInApp ? tab.page.url().slice(site.origin.length) : "outside the app",
      snapshot: isShown ? await tab.within(tab.page.locator("body").ariaSnapshot()) : "",
      screenshot: isShown ? await tab.screenshot() : undefined,
      console: tab.console,
      blocked: [...tab.blocked],
    };
  } catch (error) {
    if (!(error instanceof Spinning)) throw error;
    return { ...run, problems: [{ message: SPINS }], console: tab.console };
  } finally {
    await Promise.all([...visitors.values()].map((one) => one.close()));
  }
}

/**
 * Why a step could not be taken. For a timeout, Playwright's log has the reason.
 * @param {Error} error
 */
function explain(error) {
  const [first, ...log] = stripVTControlCharacters(error.message).split("\n");
  const reason = log.findLast((line) => /is not |intercepts|did not find/.test(line));
  const words = reason?.replace(/^[\s\d×-]*/, "") ?? first.replace(/^\w+\.\w+: (Error: )?/, "");
  return words.slice(0, 300);
}
