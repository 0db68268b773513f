// Runs one function, and gives it what Supabase's runtime would. See instance.py.
//
// Nothing here guards anything: the function could undo all of it. Deno's permissions do that.
// It uses nothing of Node's, such as `Buffer` or `process`, which would triple the time to start.
import { fetchThroughSlopweb, hear } from "./fetching.js";
import { flush, messages, send } from "./pipe.js";

const LONGEST_LINE = 100_000;
const { Deno } = /** @type {any} */ (globalThis);

/** @typedef {(request: Request, info: object) => Response | Promise<Response>} Handler */
/** @type {Handler | undefined} */
let handler;
/** @type {Promise<unknown> | undefined} */
let loaded;
/** @type {Map<number, AbortController>} */
const calls = new Map();

/** @type {(level: string, ...values: unknown[]) => void} */
function log(level, ...values) {
  // The lines of a stack that are in this runtime would show the server's folders.
  const words = values.map((one) => (typeof one === "string" ? one : Deno.inspect(one)));
  const text = words.join(" ").replace(/\n\s+at .*(file:\/\/|ext:).*/g, "");
  send({ kind: "log", level, text: text.replaceAll("app:/", "").slice(0, LONGEST_LINE) });
  flush();
}

/** @type {(env: Record<string, string>, script: Uint8Array<ArrayBuffer>) => Promise<void>} */
async function load(env, script) {
  for (const level of /** @type {const} */ (["log", "info", "debug", "warn", "error", "trace"])) {
    console[level] = (...values) => log(level, ...values);
  }
  console.table = console.dir = console.log;
  for (const name of /** @type {const} */ (["error", "unhandledrejection"])) {
    addEventListener(name, (/** @type {any} */ event) => {
      event.preventDefault();
      log("error", event.error ?? event.reason);
    });
  }
  Deno.env = {
    get: (/** @type {string} */ name) => (Object.hasOwn(env, name) ? env[name] : undefined),
    has: (/** @type {string} */ name) => Object.hasOwn(env, name),
    set: (/** @type {string} */ name, /** @type {string} */ value) => Reflect.set(env, name, value),
    toObject: () => ({ ...env }),
  };
  const served = Promise.withResolvers();
  Deno.serve = (/** @type {any[]} */ ...given) => {
    handler = given.find((one) => typeof one === "function") ?? given[0]?.handler;
    served.resolve(undefined);
    return { finished: new Promise(() => {}), shutdown() {}, ref() {}, unref() {} };
  };
  const waitUntil = (/** @type {unknown} */ work) => work;
  Object.assign(globalThis, { fetch: fetchThroughSlopweb, EdgeRuntime: { waitUntil } });

  // A module that is imported this way needs a permission for each file that it imports in turn.
  const url = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
  const module = await Promise.race([import(url), served.promise]);
  handler ??= module.default?.fetch?.bind(module.default);
  if (!handler) throw new Error("The function never calls Deno.serve(handler).");
}

/**
 * Ends a function that has failed to load, so that its next call tries again.
 * @param {unknown} error
 */
function giveUp(error) {
  log("error", error);
  Deno.exit(1);
}

/** @type {(call: any, body: Uint8Array<ArrayBuffer>) => Promise<void>} */
async function answer({ id, method, url, headers, source }, body) {
  const ending = new AbortController();
  calls.set(id, ending);
  try {
    await loaded;
    const content = body.length && method !== "GET" && method !== "HEAD" ? body : null;
    const request = new Request(url, { method, headers, body: content, signal: ending.signal });
    const response = await handler?.(request, { remoteAddr: { hostname: source, port: 0 } });
    if (!(response instanceof Response)) throw new TypeError("The handler returned no Response.");
    send({ kind: "head", id, status: response.status, headers: [...response.headers] });
    const reader = response.body?.getReader();
    ending.signal.onabort = () => reader?.cancel();
    for (let next = await reader?.read(); next?.value; next = await reader?.read()) {
      if (!(next.value instanceof Uint8Array)) throw new TypeError("A stream must give bytes.");
      send({ kind: "chunk", id }, next.value);
    }
    send({ kind: "end", id });
  } catch (error) {
    log("error", error);
    send({ kind: "end", id, hasFailed: true });
  }
  calls.delete(id);
  flush();
}

for await (const [header, body] of messages()) {
  if (header.kind === "call") answer(header, body);
  else if (header.kind === "cancel") calls.get(header.id)?.abort();
  else if (header.kind === "ping") send({ kind: "pong" });
  else if (header.kind === "load") loaded = load(header.env, body).catch(giveUp);
  else hear(header, body);
}
