// Starts sessions and signs their tokens. @supabase/lite refreshes and ends them.
import { SignJWT } from "jose";
import { Refusal } from "./input.js";
import { change, now, shown } from "./users.js";

/**
 * @typedef {import("./routes.js").Call} Call
 * @typedef {import("./users.js").User} User
 */

const TOKEN_SECONDS = 3600;

/** @param {User} user */
export const mayNotSignIn = (user) => user.is_banned || user.deleted_at !== null;

export const banned = () => new Refusal(400, "user_banned", "User is banned");

/**
 * @param {Call} call
 * @param {import("./database.js").Query} query
 * @param {User} user
 */
export async function startSession(call, query, user) {
  if (mayNotSignIn(user)) throw banned();
  // @supabase/lite takes only a UUID for a refresh token.
  const [id, refreshToken] = [crypto.randomUUID(), crypto.randomUUID()];
  await query("INSERT INTO auth.sessions (id, user_id, aal) VALUES ($1, $2, 'aal1')", id, user.id);
  await query(
    `INSERT INTO auth.refresh_tokens (id, token, user_id, session_id)
     VALUES (gen_random_uuid(), $1, $2, $3)`,
    ...[refreshToken, user.id, id],
  );
  return sessionOf(call, await change(query, user, { last_sign_in_at: now() }), id, refreshToken);
}

/**
 * Returns the client's `Session`. Its token has the claims that policies read from `auth.jwt()`.
 * @param {Call} call
 * @param {User} row
 * @param {string} sessionId
 * @param {string} refreshToken
 */
export async function sessionOf({ config, url }, row, sessionId, refreshToken) {
  const user = shown(row);
  const { id: sub, aud, role, email, phone, app_metadata, user_metadata, is_anonymous } = user;
  const claims = { sub, aud, role, email, phone, app_metadata, user_metadata, is_anonymous };
  const issuedAt = Math.floor(Date.now() / 1000);
  const token = new SignJWT({ ...claims, aal: "aal1", session_id: sessionId })
    .setProtectedHeader({ alg: "HS256", typ: "JWT" })
    .setIssuer(`${url.origin}/auth/v1`)
    .setIssuedAt(issuedAt)
    .setExpirationTime(issuedAt + TOKEN_SECONDS);
  return {
    access_token: await token.sign(Buffer.from(config.signingSecret)),
    token_type: "bearer",
    expires_in: TOKEN_SECONDS,
    expires_at: issuedAt + TOKEN_SECONDS,
    refresh_token: refreshToken,
    user,
  };
}
