// Sends a page's calls of server functions.
import { start } from "./calls.js";
import { decode, encode } from "./wire.js";

const NO_BACKEND =
  "Server functions run only once the app's backend has moved in. See the Data pane.";

/**
 * @param {{ redirect: Function, router: any, hasBackend: boolean }} app
 */
export function sendCalls({ redirect, router, hasBackend }) {
  start.send = async (id, { data, sendContext: context, headers, signal }) => {
    if (!hasBackend) throw new Error(NO_BACKEND);
    const body = data instanceof FormData ? data : encode({ data, context });
    const response = await fetch(`/functions/v1/tanstack-start/${id}`, {
      method: "POST",
      body,
      headers,
      signal,
    });
    if (response.headers.has("X-Raw-Response")) return response;
    const text = await response.text();
    if (!response.headers.has("X-Server-Function"))
      throw new Error(`The server function failed (${response.status}): ${text}`);
    const reply = decode(text);
    if ("thrown" in reply) throw reply.thrown;
    if (!reply.redirect) return reply.result;
    // In a loader the router follows it anyway. In a handler nothing else would.
    if (!router.state.isLoading) return router.navigate(reply.redirect);
    throw redirect(reply.redirect);
  };
}
