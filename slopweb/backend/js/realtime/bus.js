// Carries one app's messages between processes, through its database. See sql/realtime.sql.

const HEARTBEAT_MS = 10_000;
const REMEMBERED_MS = 90_000;
const BATCH = 200;
/** Past this many waiting messages, as in a bulk update, the rest are dropped. */
const MOST_WAITING = 20_000;

/**
 * @typedef {object} Receiver
 * @property {(body: any, id: string) => unknown} receive
 * @property {() => void} beat
 * @property {() => void} lost Called when messages may have been missed.
 */

export class Bus {
  /** @type {string[]} */
  #waiting = [];
  /** @type {Map<string, number>} When each message was heard of. */
  #heard = new Map();
  #isDraining = false;
  /** @type {string | undefined} The database's time when listening began. */
  #since;
  #sql;
  #receiver;
  #timer;
  #listening;

  /**
   * @param {import("postgres").Sql<any>} sql
   * @param {Receiver} receiver
   */
  constructor(sql, receiver) {
    this.#sql = sql;
    this.#receiver = receiver;
    this.#listening = sql.listen(
      "slopweb",
      (id) => this.#hear(id),
      () => this.#since && this.#catchUp().catch(receiver.lost),
    );
    this.ready = this.#listening.then(async () => {
      this.#since = await this.#beat();
    });
    this.#timer = setInterval(() => this.#beat().then(receiver.beat, receiver.lost), HEARTBEAT_MS);
  }

  close() {
    clearInterval(this.#timer);
    this.#listening.then(({ unlisten }) => unlisten());
  }

  async #beat() {
    for (const [id, at] of this.#heard) if (Date.now() - at > REMEMBERED_MS) this.#heard.delete(id);
    const [{ now }] = await this.#sql`
      WITH old AS (DELETE FROM slopweb.messages WHERE at < now() - interval '5 minutes')
      UPDATE slopweb.state SET listened_until = now() + interval '1 minute' RETURNING now()`;
    return now;
  }

  /** Reads what was announced while the connection was down, as it is while a copy is made. */
  async #catchUp() {
    await this.#beat();
    const recent = await this.#sql`
      SELECT id FROM slopweb.messages
      WHERE at > greatest(${String(this.#since)}::timestamptz, now() - interval '1 minute') ORDER BY at`;
    for (const { id } of recent) this.#hear(id);
  }

  /** @param {string} id */
  #hear(id) {
    if (this.#heard.has(id) || this.#waiting.length >= MOST_WAITING) return;
    this.#heard.set(id, Date.now());
    this.#waiting.push(id);
    if (!this.#isDraining) this.#drain().catch(this.#receiver.lost);
  }

  async #drain() {
    this.#isDraining = true;
    try {
      while (this.#waiting.length) {
        const ids = this.#waiting.splice(0, BATCH);
        const messages = await this.#sql`
          SELECT id, body FROM unnest(${ids}::uuid[]) WITH ORDINALITY AS _ (id, place)
          JOIN slopweb.messages USING (id) ORDER BY place`;
        for (const { id, body } of messages) await this.#receiver.receive(body, id);
      }
    } finally {
      this.#isDraining = false;
    }
  }
}
