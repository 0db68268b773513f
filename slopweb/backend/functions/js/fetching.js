// A function's `fetch`. Deno has no permission to use the network, so slopweb makes each request.
import { flush, send } from "./pipe.js";

const NO_BODY = [204, 205, 304];

/** @type {Map<number, (header: any, body: Uint8Array) => void>} */
const open = new Map();
const ownFetch = fetch;
let latest = 0;

/** @type {(header: any, body: Uint8Array) => void} */
export const hear = (header, body) => open.get(header.id)?.(header, body);

/** @type {(input: RequestInfo | URL, options?: RequestInit) => Promise<Response>} */
export async function fetchThroughSlopweb(input, options) {
  const request = new Request(input, options);
  if (/^(data|blob):/.test(request.url)) return ownFetch(request);
  const { method, url, redirect, signal } = request;
  const content = new Uint8Array(await request.arrayBuffer());
  signal.throwIfAborted();

  const id = ++latest;
  const { promise, resolve, reject } = Promise.withResolvers();
  const cancel = () => void (open.delete(id) && send({ kind: "abort", id }));
  /** @type {ReadableStreamDefaultController} */
  let stream;
  const body = new ReadableStream({ start: (controller) => (stream = controller), cancel });
  /** @param {unknown} error */
  function fail(error) {
    cancel();
    reject(error);
    stream.error(error);
  }
  signal.addEventListener("abort", () => open.has(id) && fail(signal.reason));
  open.set(id, ({ kind, status, headers, url, error }, chunk) => {
    if (kind === "chunk") stream.enqueue(new Uint8Array(chunk));
    else if (kind === "head") {
      const response = new Response(NO_BODY.includes(status) ? null : body, { status, headers });
      resolve(Object.defineProperty(response, "url", { value: url }));
    } else if (error) fail(new TypeError(`fetch failed: ${error}`));
    else if (open.delete(id)) stream.close();
  });
  send({ kind: "fetch", id, method, url, headers: [...request.headers], redirect }, content);
  flush();
  return promise;
}
