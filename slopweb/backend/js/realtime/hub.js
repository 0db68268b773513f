// One app's channels in this process, and all that is sent to them.
import { randomUUID } from "node:crypto";
import { send } from "../frames.js";
import { Bus } from "./bus.js";
import { deliveries } from "./changes.js";
import { Presence } from "./presence.js";
import { encode } from "./wire.js";

/** @typedef {import("./socket.js").Channel} Channel */
/** @typedef {import("./wire.js").Broadcast} Broadcast */

const PROCESS = randomUUID();
const BROADCAST_PATH = /^\/realtime\/v1\/api\/broadcast(?:\/([^/]+)\/events\/([^/]+))?$/;

export class Hub {
  /** @type {Set<import("./socket.js").Socket>} */
  sockets = new Set();
  /** @type {Map<string, { channels: Set<Channel>, presence: Presence }>} */
  #topics = new Map();
  /** @type {Bus | undefined} */
  #bus;
  /** @type {Promise<unknown>} The latest announcement, which the next one waits for. */
  #announced = Promise.resolve();
  #sql;

  /** @param {import("postgres").Sql<any>} sql */
  constructor(sql) {
    this.#sql = sql;
  }

  /** Resolves once no change can be missed. */
  async listen() {
    this.#bus ??= new Bus(this.#sql, {
      receive: (body, id) => this.#receive(body, id),
      beat: () => this.#beat(),
      lost: () => this.close(),
    });
    await this.#bus.ready.catch((error) => {
      this.close();
      throw error;
    });
  }

  /**
   * Adds a channel, and returns who is present on its topic.
   * @param {Channel} channel
   */
  join(channel) {
    const known = this.#topics.get(channel.topic);
    const topic = known ?? { channels: new Set(), presence: new Presence() };
    this.#topics.set(channel.topic, topic);
    topic.channels.add(channel);
    if (!known) this.#announce({ kind: "roll call", topic: channel.topic });
    return topic.presence.state;
  }

  /** @param {Channel} channel */
  leave(channel) {
    const channels = this.#topics.get(channel.topic)?.channels;
    channels?.delete(channel);
    if (channel.tracked) this.sharePresence(channel.topic);
    if (channels?.size === 0) this.#topics.delete(channel.topic);
  }

  /**
   * @param {string} topic
   * @param {Broadcast} broadcast
   * @param {Channel} [except]
   */
  broadcast(topic, broadcast, except) {
    this.#deliverBroadcast(topic, broadcast, except);
    return this.#announce({ kind: "broadcast", topic, json: JSON.stringify(broadcast) });
  }

  /** @param {string} topic */
  sharePresence(topic) {
    const entries = this.#channelsOf(topic).flatMap(({ tracked }) => tracked ?? []);
    this.#updatePresence(topic, PROCESS, entries);
    this.#announce({ kind: "presence", topic, json: JSON.stringify(entries) });
  }

  /**
   * Takes a broadcast that comes over HTTP.
   * @param {Request} request
   * @param {import("../apps.js").Config} config
   */
  async respond(request, { publishableKey, secretKey }) {
    const { pathname, searchParams } = new URL(request.url);
    const path = request.method === "POST" && BROADCAST_PATH.exec(pathname);
    if (!path) return Response.json({ message: "There is nothing here." }, { status: 404 });
    if (![publishableKey, secretKey].includes(request.headers.get("apikey") ?? "")) {
      return Response.json({ message: "Invalid API key" }, { status: 401 });
    }
    const body = await request.json().catch(() => null);
    const [topic, event] = path.slice(1).map((part) => part && decodeURIComponent(part));
    const messages = topic ? [{ topic, event, payload: body }] : body?.messages;
    const isPrivate = (/** @type {any} */ one) => one?.private || searchParams.has("private");
    if (body === null || !Array.isArray(messages) || messages.some(isPrivate)) {
      return Response.json({ message: "Send JSON, to a public channel." }, { status: 400 });
    }
    for (const { topic, event, payload } of messages) {
      await this.broadcast(`realtime:${topic}`, { event, payload });
    }
    return new Response(null, { status: 202 });
  }

  /** Closes every socket. Their clients connect again by themselves. */
  close() {
    if (this.sockets.size) send({ close: [...this.sockets].map(({ id }) => id) });
    this.sockets.clear();
    this.#topics.clear();
    this.#bus?.close();
    this.#bus = undefined;
  }

  #beat() {
    if (this.sockets.size === 0) this.close();
    for (const topic of this.#topics.keys()) this.#repeatPresence(topic);
  }

  /** @param {string} topic */
  #repeatPresence(topic) {
    if (this.#channelsOf(topic).some(({ tracked }) => tracked)) this.sharePresence(topic);
    else this.#updatePresence(topic, PROCESS, []);
  }

  /** @param {object} body */
  #announce(body) {
    const json = JSON.stringify({ ...body, from: PROCESS });
    const announce = () => this.#sql`SELECT slopweb.announce(${json}::text::jsonb)`;
    this.#announced = this.#announced.then(announce).catch(() => {});
    return this.#announced;
  }

  /**
   * @param {any} body
   * @param {string} id
   */
  async #receive(body, id) {
    const { kind, topic, from, json } = body;
    if (from === PROCESS) return;
    if (kind === "broadcast") this.#deliverBroadcast(topic, JSON.parse(json));
    if (kind === "presence") this.#updatePresence(topic, from, JSON.parse(json));
    if (kind === "roll call") this.#repeatPresence(topic);
    if (kind === "change") {
      const all = [...this.#topics.values()].flatMap(({ channels }) => [...channels]);
      for (const [channels, payload] of await deliveries(this.#sql, id, body, all)) {
        push(channels, "postgres_changes", payload);
      }
    }
  }

  /**
   * @param {string} topic
   * @param {Broadcast} broadcast
   * @param {Channel} [except]
   */
  #deliverBroadcast(topic, broadcast, except) {
    const others = this.#channelsOf(topic).filter((channel) => channel !== except);
    push(others, "broadcast", { ...broadcast, type: "broadcast" });
  }

  /**
   * @param {string} topic
   * @param {string} processId
   * @param {import("./presence.js").Entry[]} entries
   */
  #updatePresence(topic, processId, entries) {
    const difference = this.#topics.get(topic)?.presence.update(processId, entries);
    if (difference) push(this.#channelsOf(topic), "presence_diff", difference);
  }

  /** @param {string} topic */
  #channelsOf(topic) {
    return [...(this.#topics.get(topic)?.channels ?? [])];
  }
}

/**
 * Sends an event to channels, with one frame for all that get the same bytes.
 * @param {Channel[]} channels
 * @param {string} event
 * @param {object} payload
 */
function push(channels, event, payload) {
  const groups = Map.groupBy(channels, ({ topic, socket }) => `${socket.usesArrays} ${topic}`);
  for (const alike of groups.values()) {
    const [{ topic, socket }] = alike;
    const data = encode({ topic, event, payload }, socket.usesArrays);
    send({ sockets: alike.map((one) => one.socket.id), isText: typeof data === "string" }, data);
  }
}
