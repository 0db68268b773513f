// Turns a mailed link or code into a session.
import { emailOf, invalid, Refusal } from "./input.js";
import { hashOfCode, hashOfToken, SENT_AT } from "./links.js";
import { refusedAt, signedInAt } from "./redirects.js";
import { startSession } from "./sessions.js";
import { change, claim, find, NO_LINKS, now, setEmailIdentity } from "./users.js";

/**
 * @typedef {import("./routes.js").Call} Call
 * @typedef {import("./database.js").Query} Query
 */

const VALID_MS = 3_600_000;

/** @type {Map<unknown, (keyof typeof SENT_AT)[]>} */
const COLUMNS_OF_TYPE = new Map([
  ["signup", ["confirmation_token"]],
  ["invite", ["confirmation_token"]],
  ["recovery", ["recovery_token"]],
  ["magiclink", ["recovery_token", "confirmation_token"]],
  ["email", ["recovery_token", "confirmation_token"]],
  ["email_change", ["email_change_token_new"]],
]);

/** @param {Call} call */
export async function verifyCode(call) {
  const { type, email, token, token_hash } = call.body;
  const hash = token_hash
    ? hashOfToken(token_hash, call.config.signingSecret)
    : hashOfCode(emailOf(email), codeOf(token));
  return Response.json(
    await call.transact(async (query) => startSession(call, query, await use(query, type, hash))),
  );
}

/** @param {Call} call */
export async function verifyLink(call) {
  const type = call.url.searchParams.get("type") ?? "";
  const hash = hashOfToken(call.url.searchParams.get("token"), call.config.signingSecret);
  const location = await call
    .transact(async (query) => signedInAt(call, query, await use(query, type, hash), { type }))
    .catch((error) => refusedAt(call, Refusal.from(error)));
  return new Response(null, { status: 303, headers: { location, "cache-control": "no-store" } });
}

/**
 * Only digits: otherwise the end of an address could be passed as the start of a code, and each such
 * split would have a limit on attempts of its own.
 * @param {unknown} given
 */
function codeOf(given) {
  if (!/^\d{6}$/.test(String(given))) throw expired();
  return String(given);
}

const expired = () => new Refusal(403, "otp_expired", "Email link is invalid or has expired");

/**
 * Uses up a hash, does what its mail was for, and returns the user.
 * @param {Query} query
 * @param {unknown} type
 * @param {string | undefined} hash
 */
async function use(query, type, hash) {
  const columns = COLUMNS_OF_TYPE.get(type);
  if (!columns) throw invalid(`The type must be one of ${[...COLUMNS_OF_TYPE.keys()].join(", ")}.`);
  for (const column of columns) {
    const user = hash && (await find(query, column, hash));
    if (user && Date.now() - Date.parse(user[SENT_AT[column]]) < VALID_MS) {
      return EFFECTS[column](query, await change(query, user, { [column]: null }));
    }
  }
  throw expired();
}

/** @type {Record<keyof typeof SENT_AT, typeof claim>} */
const EFFECTS = {
  recovery_token: claim,

  async confirmation_token(query, user) {
    if (user.email_confirmed_at) return user;
    const metadata = { ...user.raw_user_meta_data, email_verified: true };
    const confirmed = { email_confirmed_at: now(), raw_user_meta_data: metadata };
    return setEmailIdentity(query, await change(query, user, confirmed), true);
  },

  async email_change_token_new(query, user) {
    const moved = { email: user.email_change, email_confirmed_at: now(), is_anonymous: false };
    return setEmailIdentity(query, await change(query, user, { ...NO_LINKS, ...moved }), true);
  },
};
