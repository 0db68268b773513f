// The apps that are open in this process. Each has its connections, its limits and its listeners.
import pLimit from "p-limit";
import { countAttempt } from "./attempts.js";
import { Lite } from "./lite.js";
import { Hub } from "./realtime/hub.js";

/**
 * @typedef {object} Limits As in limits.py.
 * @property {number} bytes
 * @property {number} uploadBytes
 * @property {number} rows
 * @property {number} statementSeconds
 * @property {number} requests
 * @property {number} sockets
 * @property {number} attemptsOfEmail
 * @property {number} attemptsOfSource
 * @property {number} attemptMinutes
 *
 * @typedef {object} Config
 * @property {string} name The database's name.
 * @property {string} url
 * @property {Record<string, string>} session The settings that each connection begins with.
 * @property {string} signingSecret
 * @property {string} publishableKey
 * @property {string} secretKey
 * @property {Limits} limits
 */

const AT_ONCE = 4;
/** These serve limits, files and realtime. A request's transaction has one of its own. */
const CONNECTIONS = 3;
const IDLE_CONNECTION_SECONDS = 20;
const IDLE_APP_MS = 300_000;
const ADDS_NOTHING = /^\/(auth\/v1\/(token|logout)|storage\/v1\/object\/(list|sign)\/)/;

/** @type {Map<string, OpenApp>} */
const apps = new Map();

/** @param {Config} config */
export function open(config) {
  const known = apps.get(config.name);
  if (known && JSON.stringify(known.config) === JSON.stringify(config)) return known;
  known?.close();
  const app = new OpenApp(config);
  apps.set(config.name, app);
  return app;
}

/** @param {string} name */
export async function forget(name) {
  const app = apps.get(name);
  apps.delete(name);
  await app?.close();
}

setInterval(() => {
  for (const [name, app] of apps) if (app.isIdle) forget(name);
}, IDLE_APP_MS / 10);

/** The database did not answer, and nothing was done. slopweb mends that, and asks again. */
class Unreachable extends Error {
  name = "Unreachable";
}

export class OpenApp {
  #turns = pLimit(AT_ONCE);
  #schemaStamp = "";
  #usedAt = Date.now();
  #lite;

  /** @param {Config} config */
  constructor(config) {
    this.config = config;
    this.#lite = new Lite(config, {
      max: CONNECTIONS,
      idle_timeout: IDLE_CONNECTION_SECONDS,
      backoff: () => 0.02,
      connection: { ...config.session, statement_timeout: config.limits.statementSeconds * 1000 },
    });
    this.sql = this.#lite.sql;
    this.hub = new Hub(this.sql);
  }

  get isIdle() {
    return this.hub.sockets.size === 0 && Date.now() - this.#usedAt > IDLE_APP_MS;
  }

  /**
   * @param {Request} request
   * @param {string} source The visitor's address.
   * @returns {Promise<Response>}
   */
  async respond(request, source) {
    this.#usedAt = Date.now();
    if (this.#turns.pendingCount >= this.config.limits.requests) {
      return refusal(429, "over_request_rate_limit", "The app is too busy. Try again in a moment.");
    }
    return this.#turns(() => this.#respond(request, source));
  }

  /** @param {boolean} wantsSize */
  async state(wantsSize) {
    try {
      const [state] = await this.sql`
        SELECT schema_stamp, confirms_email, CASE WHEN ${wantsSize} THEN slopweb.size() END AS size
        FROM slopweb.state`;
      return state;
    } catch (error) {
      // A connection that was ended in the middle of a write never connects again.
      if (Object(error).code === "CONNECT_TIMEOUT") forget(this.config.name);
      throw new Unreachable();
    }
  }

  close() {
    this.hub.close();
    return this.#lite.close();
  }

  /**
   * @param {Request} request
   * @param {string} source
   */
  async #respond(request, source) {
    const { limits } = this.config;
    const { pathname } = new URL(request.url);
    const adds = ["POST", "PUT", "PATCH"].includes(request.method) && !ADDS_NOTHING.test(pathname);
    const state = await this.state(adds);
    if (state.size > limits.bytes) {
      const message = `The app's database is full: it can hold ${limits.bytes / 1e6} MB.`;
      return refusal(507, "database_full", message);
    }
    if (state.schema_stamp !== this.#schemaStamp) {
      await this.#lite.forgetSchema();
      this.#schemaStamp = state.schema_stamp;
    }
    if (pathname.startsWith("/realtime/")) return this.hub.respond(request, this.config);

    const { isAllowed, forgive } = await countAttempt(this.sql, limits, request, source);
    if (!isAllowed) {
      const message = `Too many attempts. Try again in ${limits.attemptMinutes} minutes.`;
      return refusal(429, "over_request_rate_limit", message);
    }
    const response = await this.#lite.respond(request, state.confirms_email);
    if (response.ok) await forgive?.();
    return response;
  }
}

/**
 * An error in the form that each of Supabase's clients reads.
 * @param {number} status
 * @param {string} code
 * @param {string} message
 */
const refusal = (status, code, message) =>
  Response.json({ code, error_code: code, message }, { status });
