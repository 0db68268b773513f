// The messages between a function's process and slopweb. See backend/frames.py.

const { stdin, stdout, exit } = /** @type {any} */ (globalThis).Deno;
const [encoder, decoder] = [new TextEncoder(), new TextDecoder()];
const EMPTY = new Uint8Array();

/** @type {Uint8Array[]} */
const unsent = [];

/**
 * Sends a message, together with those that follow it at once.
 * @param {object} header
 * @param {Uint8Array} body
 */
export function send(header, body = EMPTY) {
  const head = encoder.encode(JSON.stringify(header));
  const lengths = new DataView(new ArrayBuffer(8));
  lengths.setUint32(0, head.length);
  lengths.setUint32(4, body.length);
  if (unsent.length === 0) setTimeout(flush);
  unsent.push(new Uint8Array(lengths.buffer), head, body);
}

export function flush() {
  const bytes = new Uint8Array(unsent.reduce((sum, part) => sum + part.length, 0));
  let filled = 0;
  for (const part of unsent.splice(0)) {
    bytes.set(part, filled);
    filled += part.length;
  }
  for (let at = 0; at < bytes.length; ) at += stdout.writeSync(bytes.subarray(at));
}

/** @returns {AsyncGenerator<[any, Uint8Array<ArrayBuffer>]>} */
export async function* messages() {
  let [bytes, start, end] = [new Uint8Array(2 ** 16), 0, 0];
  /** @param {number} count */
  async function read(count) {
    if (start + count > bytes.length) {
      const rest = bytes.subarray(start, end);
      [bytes, start, end] = [new Uint8Array(Math.max(count, 2 ** 16)), 0, rest.length];
      bytes.set(rest);
    }
    while (end - start < count) {
      end += (await stdin.read(bytes.subarray(end))) ?? exit();
    }
    start += count;
    return bytes.subarray(start - count, start);
  }
  while (true) {
    const { buffer, byteOffset } = await read(8);
    const lengths = new DataView(buffer, byteOffset);
    const head = await read(lengths.getUint32(0));
    yield [JSON.parse(decoder.decode(head)), await read(lengths.getUint32(4))];
  }
}
