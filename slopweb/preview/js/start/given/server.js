// Stands in for @tanstack/react-start/server, and answers the calls of server functions in Deno.
import { AsyncLocalStorage } from "node:async_hooks";
import { serverFunctions, start } from "./calls.js";
import { decode, encode } from "./wire.js";

/** @type {AsyncLocalStorage<{ request: Request, headers: Headers }>} */
const calls = new AsyncLocalStorage();

function current() {
  const call = calls.getStore();
  if (!call) throw new Error("There is a request only while a server function runs.");
  return call;
}

export const getRequest = () => current().request;
export const getWebRequest = getRequest;
export const getRequestHeaders = () => getRequest().headers;
export const getRequestHeader = (/** @type {string} */ name) =>
  getRequestHeaders().get(name) ?? undefined;
export const getRequestIP = () => getRequestHeader("x-forwarded-for");
export const getRequestUrl = () => new URL(getRequest().url);
export const getRequestHost = () => getRequestUrl().host;
export const setResponseStatus = () => {};
/** @type {(name: string, value: string) => void} */
export const setResponseHeader = (name, value) => current().headers.set(name, value);

/** @param {Request} request */
export async function answer(request) {
  const { requestMiddleware = [] } = await start.options();
  const { pathname } = new URL(request.url);

  /** @type {(index: number, context: object) => Promise<any>} */
  async function step(index, context) {
    if (index === requestMiddleware.length)
      return { request, pathname, context, response: await call(request, context) };
    const next = (/** @type {any} */ more = {}) => step(index + 1, { ...context, ...more.context });
    const { server = ({ next }) => next() } = /** @type {{ server?: (given: any) => any }} */ (
      requestMiddleware[index].options
    );
    return server({ request, pathname, context, handlerType: "serverFn", next });
  }
  const result = await step(0, {}).catch((thrown) =>
    thrown instanceof Response ? thrown : Promise.reject(thrown),
  );
  return result.response ?? result;
}

/**
 * @param {Request} request
 * @param {object} known What the request's middleware has found, which no caller can overrule.
 */
async function call(request, known) {
  const run = serverFunctions.get(new URL(request.url).pathname.split("/").at(-1) ?? "");
  if (!run || request.method !== "POST")
    return new Response("There is no such server function.", { status: 404 });
  const headers = new Headers({ "X-Server-Function": "1", "Content-Type": "application/json" });
  const reply = (/** @type {object} */ body) => new Response(encode(body), { headers });
  try {
    const isForm = request.headers.get("content-type")?.includes("form-data");
    const { data, context } = isForm
      ? { data: await request.formData() }
      : decode(await request.text());
    const result = await calls.run({ request, headers }, () => run(data, { ...context, ...known }));
    if (!(result instanceof Response)) return reply({ result });
    if ("options" in result) throw result;
    const raw = new Response(result.body, result);
    raw.headers.set("X-Raw-Response", "1");
    return raw;
  } catch (/** @type {any} */ thrown) {
    if (thrown instanceof Response) {
      return "options" in thrown
        ? reply({ redirect: thrown.options })
        : reply({ thrown: new Error(await thrown.text()) });
    }
    if (!thrown?.isNotFound) console.error(thrown);
    return reply({ thrown });
  }
}
