// Sends a browser back to the app with a session, a code for one, or an error.
import { invalid } from "./input.js";
import { banned, mayNotSignIn, startSession } from "./sessions.js";

/** @typedef {import("./routes.js").Call} Call */

const CHALLENGE = /^[\w.~-]{43,128}$/;
const CHALLENGE_METHOD = /^(s256|plain)$/i;

/**
 * Returns the page that a request wants to end at, or the app's first if that is on another origin.
 * A PKCE client's challenge rides in its query until `signedInAt` takes it off.
 * @param {Call} call
 */
export function destinationOf({ url, body }) {
  const wanted = URL.parse(url.searchParams.get("redirect_to") ?? body.redirect_to ?? "/", url);
  const isOurs = wanted?.origin === url.origin && wanted.protocol === url.protocol;
  const page = new URL(url.origin + (isOurs ? wanted.pathname + wanted.search : "/"));
  if (body.code_challenge) {
    page.searchParams.set("code_challenge", body.code_challenge);
    page.searchParams.set("code_challenge_method", body.code_challenge_method);
  }
  return page;
}

/**
 * Signs a user in, and returns the address that hands this to the client.
 * @param {Call} call
 * @param {import("./database.js").Query} query
 * @param {import("./users.js").User} user
 * @param {{ type?: string, provider_token?: string, provider_refresh_token?: string }} more
 */
export async function signedInAt(call, query, user, more) {
  const { page, challenge, method } = withoutChallenge(destinationOf(call));
  if (challenge === null) {
    const { user: _, ...tokens } = await startSession(call, query, user);
    const given = Object.entries({ ...tokens, ...more }).filter(([, value]) => value);
    return `${page}#${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
  }
  if (!CHALLENGE.test(challenge) || !CHALLENGE_METHOD.test(method)) {
    throw invalid("The code challenge is not valid.");
  }
  if (mayNotSignIn(user)) throw banned();
  // @supabase/lite exchanges the code, once and within five minutes.
  const code = crypto.randomUUID();
  await query("DELETE FROM auth.flow_state WHERE created_at < now() - interval '10 minutes'");
  await query(
    `INSERT INTO auth.flow_state (
       id, user_id, auth_code, code_challenge, code_challenge_method, provider_type,
       authentication_method, provider_access_token, provider_refresh_token
     ) VALUES (gen_random_uuid(), $1, $2, $3, lower($4), $5, $6, $7, $8)`,
    ...[user.id, code, challenge, method, call.body.provider ?? "email", more.type ?? "oauth"],
    ...[more.provider_token ?? null, more.provider_refresh_token ?? null],
  );
  page.searchParams.set("code", code);
  return page.href;
}

/**
 * Returns the address that tells the client why it is not signed in.
 * @param {Call} call
 * @param {import("./input.js").Refusal} refusal
 */
export function refusedAt(call, { code, message }) {
  const error = { error: "access_denied", error_code: code, error_description: message };
  return `${withoutChallenge(destinationOf(call)).page}#${new URLSearchParams(error)}`;
}

/** @param {URL} page */
function withoutChallenge(page) {
  const challenge = page.searchParams.get("code_challenge");
  const method = page.searchParams.get("code_challenge_method") ?? "";
  if (challenge !== null) {
    page.searchParams.delete("code_challenge");
    page.searchParams.delete("code_challenge_method");
  }
  return { page, challenge, method };
}
