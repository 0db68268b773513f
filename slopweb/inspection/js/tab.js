// One page of an app in a fresh profile, and what goes wrong in it.
import { AnyMap, originalPositionFor } from "@jridgewell/trace-mapping";

/** @typedef {{ origin: string, proxy: string, sourceMap: string, backend?: string }} Site */
/** @typedef {{ message: string, file?: string, line?: number, request?: string }} Problem */
/** @typedef {import("./probe/index.js").Probe} Probe */

export const HEIGHT = 800;
const SPINNING_MS = 12_000;
const MOST_LINES = 30;
const FRAME = /\/_slopweb\/app\.js:(\d+):(\d+)/g;
const BACKEND = /^\/(rest|auth|storage|realtime|functions)\/v1\//;
/** A table, column, relationship or function that the database does not have, or a policy's loop. */
const MISMATCH = /^(PGRST(100|20\d)|42(P01|703|883|P17))$/;
/** How browsers and common libraries say that something did not load. */
const OFFLINE =
  /failed to (fetch|load|send)|(could not|unable to) load|network ?error|no supported source|"isTrusted"/i;

/** The page has stopped answering, and is of no more use. */
export class Spinning extends Error {}

export class Tab {
  /** A page that does not answer for this long is taken to spin. */
  patienceMs = SPINNING_MS;
  /** @type {string[]} */
  console = [];
  /** @type {Set<string>} The hosts that the app was kept from. */
  blocked = new Set();
  /** @type {Set<string>} The kinds of thing that this page was kept from, such as "script". */
  #lacks = new Set();
  /** @type {Problem[]} */
  #failedRequests = [];
  /** @type {Promise<void>[]} The backend's refusals that are still being read. */
  #refusals = [];
  /** @type {import("@jridgewell/trace-mapping").TraceMap | undefined} */
  #map;

  /**
   * @param {import("playwright-core").Browser} browser
   * @param {Site} site
   * @param {number} width
   */
  static async open(browser, site, width) {
    const profile = await browser.newContext({
      baseURL: site.origin,
      proxy: { server: site.proxy, bypass: "<-loopback>" },
      viewport: { width, height: HEIGHT },
      locale: "en-US",
      acceptDownloads: false,
      serviceWorkers: "block",
    });
    await profile.addInitScript({ path: "probe.js" });
    return new Tab(await profile.newPage(), site);
  }

  /**
   * @param {import("playwright-core").Page} page
   * @param {Site} site
   */
  constructor(page, site) {
    this.page = page;
    this.site = site;
    page.on("dialog", (dialog) => dialog.accept().catch(() => {}));
    page.on("popup", (popup) => popup.close().catch(() => {}));
    page.on("console", (line) => {
      const isOfUse =
        line.type() !== "debug" && !/React DevTools|net::ERR_|error occurred in/.test(line.text());
      if (isOfUse) this.console.push(`${line.type()}: ${line.text().slice(0, 300)}`);
      this.console.splice(0, this.console.length - MOST_LINES);
    });
    page.on("request", (request) => {
      const { origin, host } = new URL(request.url());
      const isNewPage = request.isNavigationRequest() && origin === site.origin;
      if (isNewPage) this.#lacks.clear();
      if (host && origin !== site.origin) this.#block(host, request.resourceType());
    });
    page.on("websocket", (socket) => {
      const { host } = new URL(socket.url());
      if (`http://${host}` !== site.backend) this.#block(host, "data");
    });
    page.on("response", (response) => {
      const { origin, pathname: request } = new URL(response.url());
      if (origin === site.backend && BACKEND.test(request)) {
        if (response.status() >= 400)
          this.#refusals.push(this.#noteRefusal(response).catch(() => {}));
      } else if (origin === site.origin && !response.ok() && request !== "/favicon.ico") {
        this.#failedRequests.push({ message: `The app has no file for ${request}.`, request });
      }
    });
  }

  get isInApp() {
    return this.page.url().startsWith(`${this.site.origin}/`);
  }

  /** Whether this page was kept from data or code without which it may show nothing. */
  get isCutOff() {
    return ["fetch", "xhr", "data"].some((kind) => this.#lacks.has(kind));
  }

  /**
   * @param {string} host
   * @param {string} kind
   */
  #block(host, kind) {
    this.blocked.add(host);
    this.#lacks.add(kind);
  }

  /**
   * A refusal can be right, such as of a wrong password. A query that does not fit the schema is not.
   * @param {import("playwright-core").Response} response
   */
  async #noteRefusal(response) {
    const { pathname: request } = new URL(response.url());
    const { code, message, msg } = await response.json();
    const said = `${response.request().method()} ${request}: ${message ?? msg}`.slice(0, 300);
    this.console.push(`backend: ${response.status()} for ${said}`);
    if (MISMATCH.test(code))
      this.#failedRequests.push({ message: `The backend refused ${said}`, request });
  }

  /**
   * Whether an error comes of having no network.
   * @param {string} message
   */
  #isExcused(message) {
    const lacksName = this.#lacks.has("script") && message.endsWith("is not defined");
    const isExcused = lacksName || (this.#lacks.size > 0 && OFFLINE.test(message));
    if (isExcused) this.#lacks.add("data");
    return isExcused;
  }

  /**
   * Waits for something that the page does, unless the page spins.
   * @template T
   * @param {Promise<T>} work
   */
  async within(work) {
    let timer;
    /** @type {Promise<never>} */
    const limit = new Promise((_, reject) => {
      timer = setTimeout(() => reject(new Spinning()), this.patienceMs);
    });
    try {
      return await Promise.race([work, limit]);
    } catch (error) {
      // A loop that fills the memory ends its page.
      throw /crashed/i.test(String(error)) ? new Spinning() : error;
    } finally {
      clearTimeout(timer);
    }
  }

  /**
   * Calls one of the probe's functions, again if the page loads anew meanwhile.
   * @template {keyof Probe} Name
   * @param {Name} name
   * @returns {Promise<Awaited<ReturnType<Probe[Name]>>>}
   */
  async probe(name, attempts = 5) {
    try {
      /** @type {Promise<any>} */
      const result = this.page.evaluate(`__slopwebProbe.${name}()`);
      return await this.within(result);
    } catch (error) {
      if (error instanceof Spinning || !/context was destroyed/.test(String(error))) throw error;
      if (attempts === 1) throw new Spinning();
      await this.within(this.page.waitForLoadState());
      return this.probe(name, attempts - 1);
    }
  }

  /** Waits for the page to be still, and returns what went wrong since the last call. */
  async problems() {
    await this.probe("settled");
    await this.within(Promise.all(this.#refusals.splice(0)));
    const errors = await this.probe("takeErrors");
    const thrown = errors.filter(({ message }) => !this.#isExcused(message));
    /** @type {Problem[]} */
    const crashes = thrown.map(({ message, stack, isRejection }) => ({
      message: isRejection ? `A promise was rejected: ${message}` : message,
      ...this.placeOf(stack),
    }));
    return [...crashes, ...this.#failedRequests.splice(0)];
  }

  /**
   * The first place in a stack trace that is the app's own.
   * @param {string} stack
   */
  placeOf(stack) {
    this.#map ??= new AnyMap(this.site.sourceMap);
    for (const [, row, column] of stack.matchAll(FRAME)) {
      const { source, line } = originalPositionFor(this.#map, { line: +row, column: +column - 1 });
      if (source?.startsWith("app:/")) return { file: source.slice("app:/".length), line };
    }
  }

  /** A JPEG of what the page shows, in base64. */
  async screenshot() {
    const session = await this.page.context().newCDPSession(this.page);
    const options = /** @type {const} */ ({ format: "jpeg", quality: 70, optimizeForSpeed: true });
    return (await this.within(session.send("Page.captureScreenshot", options))).data;
  }

  close() {
    return this.page.context().close();
  }
}
