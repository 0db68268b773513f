// Opens a page of the web in a fresh profile, and returns what it shows.
import { setTimeout as sleep } from "node:timers/promises";
import { hideConsent, shownHtml } from "./shown.js";
import { styleOf } from "./style.js";

/** @typedef {{ url: string, proxy: string, look: boolean, scriptSeconds: number }} Request */
/** @typedef {import("playwright-core").Page} Page */
/** @typedef {import("playwright-core").CDPSession} Session */

const VIEWPORT = { width: 1280, height: 800 };
const PART_HEIGHT = 1500;
const MOST_PARTS = 3;
const MOST_HTML = 5_000_000;
/** What the page's own requests may unpack to. The proxy counts them as they travel. */
const MOST_BYTES = 150_000_000;
const LIMIT_MS = 30_000;
const LOADING_MS = 15_000;
const SETTLING_MS = 4000;
const WATCHING_MS = 250;

/**
 * A page that fails is `unopened`, with words of ours that continue "The page".
 * @param {import("playwright-core").Browser} browser
 * @param {Request} request
 */
export async function openOutside(browser, request) {
  const profile = await browser.newContext({
    proxy: { server: request.proxy, bypass: "<-loopback>" },
    viewport: VIEWPORT,
    locale: "en-US",
    reducedMotion: "reduce",
    acceptDownloads: false,
    serviceWorkers: "block",
  });
  const finished = new AbortController();
  try {
    const page = await profile.newPage();
    const session = await profile.newCDPSession(page);
    page.on("popup", (popup) => popup.close().catch(() => {}));
    await session.send("Network.enable", { maxTotalBufferSize: 0, maxResourceBufferSize: 0 });
    await session.send("Performance.enable", { timeDomain: "threadTicks" });
    return await Promise.race([
      read(page, session, request).catch(() => ({ unopened: "did not load" })),
      overflow(session),
      spinning(session, request.scriptSeconds, finished.signal),
      sleep(LIMIT_MS, { unopened: "took too long" }, { signal: finished.signal }),
    ]);
  } finally {
    finished.abort();
    await profile.close();
  }
}

/** @param {Session} session */
function overflow(session) {
  let bytes = 0;
  return new Promise((resolve) => {
    session.on("Network.dataReceived", ({ dataLength }) => {
      bytes += dataLength;
      if (bytes > MOST_BYTES) resolve({ unopened: "loaded too much" });
    });
  });
}

/**
 * Resolves when the page's scripts have used so much CPU. Chromium tells even while one runs.
 * @param {Session} session
 * @param {number} seconds
 * @param {AbortSignal} signal
 */
async function spinning(session, seconds, signal) {
  for (;;) {
    await sleep(WATCHING_MS, undefined, { signal });
    const reply = await session.send("Performance.getMetrics").catch(() => undefined);
    const used = reply?.metrics.find(({ name }) => name === "ScriptDuration")?.value ?? 0;
    if (used > seconds) return { unopened: "ran its scripts for too long" };
  }
}

/**
 * @param {Page} page
 * @param {Session} session
 * @param {Request} request
 */
async function read(page, session, { url, look }) {
  const response = await page.goto(url, { waitUntil: "domcontentloaded", timeout: LOADING_MS });
  if (!response?.ok()) return { unopened: "was refused" };
  // A page that never rests, or never has any text, is read as it then is.
  const patience = { timeout: SETTLING_MS };
  await page.waitForLoadState("networkidle", patience).catch(() => {});
  await page
    .locator("body", { hasText: /\S/ })
    .waitFor(patience)
    .catch(() => {});
  const height = await inPage(session, scrollThrough, MOST_PARTS * PART_HEIGHT);
  await inPage(session, hideConsent, undefined);
  const html = await inPage(session, shownHtml, MOST_HTML);
  if (!page.url().startsWith("http")) return { unopened: "went on to one that did not load" };
  return {
    url: page.url(),
    html,
    style: look ? await inPage(session, styleOf, undefined) : [],
    screenshots: look ? await screenshots(session, height) : [],
  };
}

/**
 * Runs a function apart from the page's scripts, which so cannot change what it calls.
 * @template Argument, Result
 * @param {Session} session
 * @param {(argument: Argument) => Result} run It can use nothing from outside itself.
 * @param {Argument} argument
 * @returns {Promise<Awaited<Result>>}
 */
async function inPage(session, run, argument) {
  const { frameTree } = await session.send("Page.getFrameTree");
  const world = await session.send("Page.createIsolatedWorld", { frameId: frameTree.frame.id });
  const { result, exceptionDetails } = await session.send("Runtime.callFunctionOn", {
    functionDeclaration: String(run),
    arguments: [{ value: argument }],
    executionContextId: world.executionContextId,
    awaitPromise: true,
    returnByValue: true,
  });
  if (exceptionDetails) throw new Error(exceptionDetails.text);
  return result.value;
}

/**
 * Brings in what appears only when it is scrolled to. Returns the height that was passed.
 * @param {number} most
 */
async function scrollThrough(most) {
  const height = () => Math.min(document.documentElement.scrollHeight, most);
  for (let top = innerHeight; top < height(); top += innerHeight) {
    scrollTo({ top, behavior: "instant" });
    await new Promise((resolve) => setTimeout(resolve, 150));
  }
  scrollTo({ top: 0, behavior: "instant" });
  return Math.max(height(), innerHeight);
}

/**
 * Returns JPEGs in base64, from the top of the page down.
 * @param {Session} session
 * @param {number} height
 */
async function screenshots(session, height) {
  const count = Math.ceil(height / PART_HEIGHT);
  const each = Math.ceil(height / count);
  const parts = [];
  for (let part = 0; part < count; part++) {
    const { data } = await session.send("Page.captureScreenshot", {
      format: "jpeg",
      quality: 70,
      captureBeyondViewport: true,
      clip: { x: 0, y: part * each, width: VIEWPORT.width, height: each, scale: 1 },
    });
    parts.push(data);
  }
  return parts;
}
