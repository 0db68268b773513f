// How the sidecar talks to slopweb. A frame is two lengths, a header of JSON, and a body of bytes.

/**
 * @param {object} header
 * @param {Uint8Array | string} [body]
 */
export function send(header, body = "") {
  const [head, bytes] = [Buffer.from(JSON.stringify(header)), Buffer.from(body)];
  const lengths = Buffer.alloc(8);
  lengths.writeUInt32BE(head.length, 0);
  lengths.writeUInt32BE(bytes.length, 4);
  process.stdout.write(Buffer.concat([lengths, head, bytes]));
}

/**
 * Yields each frame, until slopweb closes the pipe.
 * @returns {AsyncGenerator<[any, Buffer]>}
 */
export async function* frames() {
  /** @type {Buffer[]} */
  let chunks = [];
  let [size, needed] = [0, 8];
  for await (const chunk of process.stdin) {
    chunks.push(chunk);
    size += chunk.length;
    while (size >= needed) {
      const bytes = chunks.length === 1 ? chunks[0] : Buffer.concat(chunks);
      const bodyAt = 8 + bytes.readUInt32BE(0);
      needed = bodyAt + bytes.readUInt32BE(4);
      chunks = [bytes];
      if (size < needed) break;
      yield [JSON.parse(bytes.toString("utf8", 8, bodyAt)), bytes.subarray(bodyAt, needed)];
      [chunks, size, needed] = [[bytes.subarray(needed)], size - needed, 8];
    }
  }
}
