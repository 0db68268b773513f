// Who is present on one topic. Each process says what its own clients track, again and again.

/** @typedef {{ key: string, meta: { phx_ref: string } }} Entry */
/** @typedef {Record<string, { metas: object[] }>} State */

/** A process that has said nothing for this long is taken for dead. */
const SILENCE_MS = 35_000;

export class Presence {
  /** @type {Map<string, { entries: Entry[], at: number }>} */
  #byProcess = new Map();

  get state() {
    return grouped(this.#entries());
  }

  /**
   * Replaces what one process tracks, and returns the difference that this makes, if any.
   * @param {string} processId
   * @param {Entry[]} entries
   */
  update(processId, entries) {
    const before = this.#entries();
    this.#byProcess.set(processId, { entries, at: Date.now() });
    for (const [id, { at }] of this.#byProcess) {
      if (Date.now() - at > SILENCE_MS) this.#byProcess.delete(id);
    }
    const [joins, leaves] = [without(this.#entries(), before), without(before, this.#entries())];
    return joins.length + leaves.length ? { joins: grouped(joins), leaves: grouped(leaves) } : null;
  }

  #entries() {
    return [...this.#byProcess.values()].flatMap(({ entries }) => entries);
  }
}

/**
 * @param {Entry[]} entries
 * @param {Entry[]} others
 */
function without(entries, others) {
  const refs = new Set(others.map(({ meta }) => meta.phx_ref));
  return entries.filter(({ meta }) => !refs.has(meta.phx_ref));
}

/**
 * @param {Entry[]} entries
 * @returns {State}
 */
function grouped(entries) {
  const groups = [...Map.groupBy(entries, ({ key }) => key)];
  return Object.fromEntries(
    groups.map(([key, alike]) => [key, { metas: alike.map(({ meta }) => meta) }]),
  );
}
