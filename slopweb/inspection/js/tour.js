// Opens each page that can be found, at desktop and phone width.
import { placeOfSpin, SPINS } from "./spinning.js";
import { HEIGHT, Spinning, Tab } from "./tab.js";

const DESKTOP = 1280;
const PHONE = 360;
const MOST_PAGES = 25;
const MOST_ALIKE = 2;
const MOST_SCREENSHOTS = 6;
const ENOUGH_MS = 60_000;

/** @typedef {import("./tab.js").Problem} Problem */
/** @typedef {{ path: string, width: number, text: string, problems: Problem[], needsNetwork?: boolean, screenshot?: string }} View */

/**
 * @param {import("playwright-core").Browser} browser
 * @param {import("./tab.js").Site} site
 * @param {number} [patienceMs]
 */
export async function tour(browser, site, patienceMs) {
  const tab = await Tab.open(browser, site, DESKTOP);
  if (patienceMs) tab.patienceMs = patienceMs;
  const until = Date.now() + ENOUGH_MS;
  const paths = new Set(["/"]);
  /** @type {Set<string>} The paths that only a link has led to. */
  const linked = new Set();
  /** @type {View[]} */
  const views = [];
  let path = "/";
  try {
    for (path of paths) {
      if (Date.now() > until || new Set(views.map((one) => one.path)).size >= MOST_PAGES) break;
      await tab.within(tab.page.goto(path, { timeout: 0 }).catch(unlessRedirected));
      // Each page begins at the width that the last one ended with, which saves a resize.
      const widths =
        tab.page.viewportSize()?.width === DESKTOP ? [DESKTOP, PHONE] : [PHONE, DESKTOP];
      for (const width of widths) {
        await tab.within(tab.page.setViewportSize({ width, height: HEIGHT }));
        const { view, routes, links, isOver } = await look(tab, path, width);
        const hasRoom = views.filter((one) => one.screenshot).length < MOST_SCREENSHOTS;
        if (hasRoom && (path === "/" || isNews(view, views)))
          view.screenshot = await tab.screenshot();
        views.push(view);
        for (const route of routes) paths.add(route);
        for (const link of links) {
          if (paths.has(link) || countAlike(link, linked) >= MOST_ALIKE) continue;
          paths.add(link);
          linked.add(link);
        }
        if (isOver) break;
      }
    }
  } catch (error) {
    if (!(error instanceof Spinning)) throw error;
    await tab.close();
    const problems = [{ message: SPINS, ...(await placeOfSpin(browser, site, path)) }];
    views.push({ path, width: DESKTOP, text: "", problems });
  } finally {
    await tab.close();
  }
  return { views, found: paths.size, blocked: [...tab.blocked] };
}

/**
 * @param {Tab} tab
 * @param {string} path
 * @param {number} width
 */
async function look(tab, path, width) {
  const problems = await tab.problems();
  const hasCrashed = problems.some((problem) => !problem.request);
  /** @type {View} */
  const view = { path, width, text: "", problems };
  if (!tab.isInApp) return { view, routes: [], links: [], isOver: true };
  const [page, seemsWide] = await Promise.all([tab.probe("look"), tab.probe("tooWide")]);
  if (page.isBlank && !hasCrashed) {
    if (tab.isCutOff) view.needsNetwork = true;
    else problems.push({ message: "The page is blank.", ...page.innermost });
  }
  // What shows after a crash may be the router's own error page.
  const wide = seemsWide && !hasCrashed && (await widthOnArrival(tab));
  if (wide) {
    const message = `The page scrolls sideways: a <${wide.tag}> reaches past its edge.`;
    problems.push({ message, ...wide.place });
  }
  return { ...page, view: { ...view, text: page.text }, isOver: page.isBlank || hasCrashed };
}

/**
 * Measures the page as a visitor finds it. Just after a resize, a chart may still have its old size.
 * @param {Tab} tab
 */
async function widthOnArrival(tab) {
  await tab.within(tab.page.reload({ timeout: 0 }).catch(unlessRedirected));
  await tab.problems();
  await tab.probe("animationsEnded");
  return tab.probe("tooWide");
}

/** @param {Error} error */
function unlessRedirected(error) {
  if (!/interrupted by another navigation|ERR_ABORTED/.test(error.message)) throw error;
}

/**
 * Whether a view shows a problem of a page that had none so far.
 * @param {View} view
 * @param {View[]} views
 */
const isNews = ({ path, problems }, views) =>
  problems.length > 0 && !views.some((one) => one.path === path && one.problems.length > 0);

/**
 * How many of the paths differ from a link only in its last part.
 * @param {string} link
 * @param {Set<string>} paths
 */
function countAlike(link, paths) {
  const stem = (/** @type {string} */ path) => path.replace(/\?.*|(?<=[^/#]\/)[^/]+$/, "*");
  return [...paths].filter((path) => stem(path) === stem(link)).length;
}
