// The sign-in routes that @supabase/lite answers. It knows no bans and no anonymous users, leaves
// metadata out of tokens, and would redirect to any loopback address.
import { decodeJwt } from "jose";
import { Refusal } from "./input.js";
import { destinationOf } from "./redirects.js";
import { banned, mayNotSignIn, sessionOf } from "./sessions.js";
import { endSessions, SELECT_USERS, shown } from "./users.js";

/** @typedef {import("./routes.js").Call} Call */

/** @param {Call} call */
export async function passOn(call) {
  const response = await askLite(call, call.request.method, call.body);
  if (!response.ok) return response;
  const answer = await response.json();
  const id = answer.user?.id ?? (call.url.pathname.endsWith("/user") && answer.id);
  if (!id) return Response.json(answer);

  const user = await userWith(call, "id", id);
  if (!user || mayNotSignIn(user)) {
    await call.transact((query) => endSessions(query, { id }));
    throw banned();
  }
  if (!answer.access_token) return Response.json(shown(user));
  const sessionId = String(decodeJwt(answer.access_token).session_id);
  const session = await sessionOf(call, user, sessionId, answer.refresh_token);
  return Response.json({ ...answer, ...session });
}

/**
 * While sign-up needs no confirmation, @supabase/lite gives an unconfirmed account, such as an invited
 * one, to whoever signs up under its address.
 * @param {Call} call
 */
export async function signUp(call) {
  const email = String(call.body.email).toLowerCase();
  if (!call.confirmsEmail && (await userWith(call, "email", email))) {
    throw new Refusal(422, "user_already_exists", "User already registered");
  }
  return passOn(call);
}

/**
 * Passes a request on with this method and body, and with a redirect that is the app's own.
 * @param {Call} call
 * @param {string} method
 * @param {object} [body]
 */
export function askLite(call, method, body) {
  const url = new URL(call.url);
  url.searchParams.set("redirect_to", destinationOf(call).href);
  const content = method === "GET" ? undefined : JSON.stringify(body);
  return call.lite(new Request(url, { method, headers: call.request.headers, body: content }));
}

/**
 * @param {Call} call
 * @param {"id" | "email"} column
 * @param {string} value
 * @returns {Promise<import("./users.js").User | undefined>}
 */
export const userWith = async (call, column, value) =>
  (await call.transact((query) => query(`${SELECT_USERS} WHERE ${column} = $1`, value)))[0];
