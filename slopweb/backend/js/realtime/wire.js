// The messages of Phoenix channels, as @supabase/realtime-js writes and reads them.

/** @typedef {{ join_ref?: string, ref?: string, topic: string, event: string, payload: any }} Message */
/** @typedef {{ event: string, payload?: unknown, base64?: string }} Broadcast */

const BROADCAST_IN = 3;
const BROADCAST_OUT = 4;
const AS_BYTES = 0;

/**
 * Reads a message of protocol 1.0.0 (an object) or 2.0.0 (an array, or a broadcast in bytes).
 * @param {string | Buffer} data
 * @returns {Message}
 */
export function decode(data) {
  if (typeof data === "string") {
    const parsed = JSON.parse(data);
    if (!Array.isArray(parsed)) return parsed;
    const [join_ref, ref, topic, event, payload] = parsed;
    return { join_ref, ref, topic, event, payload };
  }
  if (data[0] !== BROADCAST_IN) throw new Error("Unknown kind of message.");
  let at = 7;
  const [join_ref, ref, topic, event] = [...data.subarray(1, 6)].map((length) => {
    at += length;
    return data.toString("utf8", at - length, at);
  });
  const rest = data.subarray(at);
  const content =
    data[6] === AS_BYTES ? { base64: rest.toString("base64") } : { payload: JSON.parse(`${rest}`) };
  return { join_ref, ref, topic, event: "broadcast", payload: { event, ...content } };
}

/**
 * @param {Message} message
 * @param {boolean} asArray
 * @returns {string | Buffer}
 */
export function encode({ join_ref, ref, topic, event, payload }, asArray) {
  if (event === "broadcast" && typeof payload.base64 === "string") {
    const names = [Buffer.from(topic), Buffer.from(String(payload.event))];
    const head = Buffer.of(BROADCAST_OUT, ...names.map(({ length }) => length), 0, AS_BYTES);
    return Buffer.concat([head, ...names, Buffer.from(payload.base64, "base64")]);
  }
  const message = { join_ref: join_ref ?? null, ref: ref ?? null, topic, event, payload };
  return JSON.stringify(asArray ? Object.values(message) : message);
}
