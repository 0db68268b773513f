// One client's connection, which slopweb relays, and the channels that it has joined.
import { randomUUID } from "node:crypto";
import { jwtVerify } from "jose";
import { send } from "../frames.js";
import { readFilter } from "./filters.js";
import { decode, encode } from "./wire.js";

/** @typedef {import("./wire.js").Message} Message */
/** @typedef {{ role: string, exp?: number }} Claims */
/**
 * @typedef {object} Subscription
 * @property {number} id
 * @property {string} event
 * @property {string} schema
 * @property {string} table
 * @property {string[]} [select]
 * @property {import("./filters.js").Condition[]} conditions
 *
 * @typedef {object} Channel
 * @property {Socket} socket
 * @property {string} topic
 * @property {any} config
 * @property {Claims} claims
 * @property {Subscription[]} subscriptions
 * @property {import("./presence.js").Entry} [tracked]
 */

const MOST_CHANNELS = 100;
const MOST_SUBSCRIPTIONS = 100;
const MOST_A_SECOND = 200;
const ROLES = ["anon", "authenticated", "service_role"];

export class Socket {
  /** @type {Map<string, Channel>} */
  #channels = new Map();
  /** @type {Promise<unknown>} Messages are handled in order, though some wait for the database. */
  #handled = Promise.resolve();
  #rate = { second: 0, count: 0 };
  #app;

  /**
   * @param {number} id
   * @param {import("../apps.js").OpenApp} app
   * @param {URL} url
   */
  static async accept(id, app, { searchParams }) {
    const { publishableKey, secretKey, limits } = app.config;
    const hasKey = [publishableKey, secretKey].includes(searchParams.get("apikey") ?? "");
    await app.state(false);
    if (!hasKey || app.hub.sockets.size >= limits.sockets) return undefined;
    const socket = new Socket(id, app, searchParams.get("vsn") === "2.0.0");
    app.hub.sockets.add(socket);
    return socket;
  }

  /**
   * @param {number} id
   * @param {import("../apps.js").OpenApp} app
   * @param {boolean} usesArrays
   */
  constructor(id, app, usesArrays) {
    this.id = id;
    this.usesArrays = usesArrays;
    this.#app = app;
  }

  /** @param {string | Buffer} data */
  receive(data) {
    const second = Math.floor(Date.now() / 1000);
    this.#rate = { second, count: second === this.#rate.second ? this.#rate.count + 1 : 1 };
    const hangUp = () => send({ close: [this.id] });
    if (this.#rate.count > MOST_A_SECOND) hangUp();
    else this.#handled = this.#handled.then(() => this.#handle(decode(data))).catch(hangUp);
  }

  leaveAll() {
    this.#handled.then(() => {
      for (const topic of this.#channels.keys()) this.#leave(topic);
      this.#app.hub.sockets.delete(this);
    });
  }

  /** @param {Message} message */
  async #handle(message) {
    const { topic, event, payload } = message;
    const channel = this.#channels.get(topic);
    try {
      if (event === "phx_join") return await this.#join(message);
      if (event === "phx_leave") this.#leave(topic);
      else if (channel && event === "access_token") channel.claims = await this.#claims(payload);
      else if (channel && event === "presence") this.#track(channel, payload);
      else if (channel && event === "broadcast") {
        this.#app.hub.broadcast(
          topic,
          payload,
          channel.config.broadcast?.self ? undefined : channel,
        );
        if (!channel.config.broadcast?.ack) return;
      } else if (event !== "heartbeat") throw new Error("unmatched topic");
      this.#reply(message, "ok", {});
    } catch (error) {
      this.#reply(message, "error", { reason: error instanceof Error ? error.message : "" });
    }
  }

  /** @param {Message} message */
  async #join(message) {
    const { topic, payload, join_ref } = message;
    const { config = {} } = payload;
    /** @type {any[]} */
    const wanted = (config.postgres_changes ?? []).slice(0, MOST_SUBSCRIPTIONS);
    if (config.private)
      throw new Error("Private channels are not supported. Use postgres_changes.");
    if (this.#channels.size >= MOST_CHANNELS) {
      throw new Error(`A connection can have ${MOST_CHANNELS} channels.`);
    }
    const bindings = wanted.map((binding, index) => ({ ...binding, id: index + 1 }));
    const subscriptions = bindings.map(subscriptionOf);
    const claims = await this.#claims(payload);
    await this.#app.hub.listen();

    this.#leave(topic);
    const channel = { socket: this, topic: String(topic), config, claims, subscriptions };
    this.#channels.set(topic, channel);
    const present = this.#app.hub.join(channel);
    this.#reply(message, "ok", { postgres_changes: bindings });
    this.#send({ join_ref, topic, event: "presence_state", payload: present });
    if (bindings.length) {
      const ready = {
        extension: "postgres_changes",
        status: "ok",
        message: "Subscribed to PostgreSQL",
      };
      this.#send({ join_ref, topic, event: "system", payload: ready });
    }
  }

  /** @param {string} topic */
  #leave(topic) {
    const channel = this.#channels.get(topic);
    if (channel) this.#app.hub.leave(channel);
    this.#channels.delete(topic);
  }

  /**
   * @param {Channel} channel
   * @param {{ event: string, payload?: object }} change
   */
  #track(channel, { event, payload }) {
    const key = String(channel.config.presence?.key || channel.tracked?.key || randomUUID());
    const meta = { ...payload, phx_ref: randomUUID() };
    channel.tracked = event === "track" ? { key, meta } : undefined;
    this.#app.hub.sharePresence(channel.topic);
  }

  /**
   * @param {{ access_token?: string }} payload
   * @returns {Promise<Claims>}
   */
  async #claims({ access_token: token }) {
    const { signingSecret, secretKey } = this.#app.config;
    if (token === secretKey) return { role: "service_role" };
    if (!token || token.startsWith("sb_publishable_")) return { role: "anon" };
    const { payload } = await jwtVerify(token, Buffer.from(signingSecret), {
      algorithms: ["HS256"],
    });
    if (!ROLES.includes(String(payload.role))) throw new Error("The token has an unknown role.");
    return /** @type {Claims} */ (payload);
  }

  /**
   * @param {Message} request
   * @param {"ok" | "error"} status
   * @param {object} response
   */
  #reply({ join_ref, ref, topic }, status, response) {
    this.#send({ join_ref, ref, topic, event: "phx_reply", payload: { status, response } });
  }

  /** @param {Message} message */
  #send(message) {
    send({ sockets: [this.id], isText: true }, encode(message, this.usesArrays));
  }
}

/**
 * @param {any} binding What the client sent, which can be anything.
 * @returns {Subscription}
 */
const subscriptionOf = ({ id, event, schema, table, select, filter }) => ({
  id,
  event: String(event || "*").toUpperCase(),
  schema: String(schema || "public"),
  table: String(table || "*"),
  select: Array.isArray(select) ? select.map(String) : undefined,
  conditions: readFilter(String(filter ?? "")),
});
