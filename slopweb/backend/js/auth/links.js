// The one-time codes and links of sign-in mails.
//
// As in @supabase/lite, a user's row keeps the hash of the address and the code. Anyone can list the
// million hashes of an address, and trying them as links would get round that address's limit on
// attempts. So a link's token is the hash and a signature.
import { createHash, createHmac, randomInt, timingSafeEqual } from "node:crypto";
import { destinationOf } from "./redirects.js";
import { change, now } from "./users.js";

/** @typedef {{ to: string, subject: string, text?: string, html?: string }} Mail */

/** The columns that keep a hash, each with the one that says when it was made. */
export const SENT_AT = {
  confirmation_token: "confirmation_sent_at",
  recovery_token: "recovery_sent_at",
  email_change_token_new: "email_change_sent_at",
};

const CODE_DIGITS = 6;
const HASH_LENGTH = 64;
const TOKEN = /^[0-9a-f]{96}$/;

/**
 * @param {string} email
 * @param {string} code
 */
export const hashOfCode = (email, code) =>
  createHash("sha256")
    .update(email + code)
    .digest("hex");

/**
 * Returns the hash in a link's token, unless the token is not ours.
 * @param {unknown} token
 * @param {string} secret
 */
export function hashOfToken(token, secret) {
  if (typeof token !== "string" || !TOKEN.test(token)) return undefined;
  const hash = token.slice(0, HASH_LENGTH);
  return timingSafeEqual(Buffer.from(token), Buffer.from(tokenOf(hash, secret))) ? hash : undefined;
}

/**
 * Makes a code and its link, in place of the last in that column.
 * @param {import("./routes.js").Call} call
 * @param {import("./database.js").Query} query
 * @param {import("./users.js").User} user
 * @param {string} type
 * @param {keyof typeof SENT_AT} column
 */
export async function issueLink(call, query, user, type, column) {
  const code = String(randomInt(10 ** CODE_DIGITS)).padStart(CODE_DIGITS, "0");
  const hash = hashOfCode(type === "email_change" ? user.email_change : user.email, code);
  const token = tokenOf(hash, call.config.signingSecret);
  const page = destinationOf(call).href;
  const parameters = new URLSearchParams({ token, type, redirect_to: page });
  return {
    user: await change(query, user, { [column]: hash, [SENT_AT[column]]: now() }),
    link: `${call.url.origin}/auth/v1/verify?${parameters}`,
    code,
    token,
    page,
  };
}

/**
 * Signs the link in a mail that @supabase/lite has written.
 * @param {Mail} mail
 * @param {string} secret
 * @returns {Mail}
 */
export function withSignedLink(mail, secret) {
  const hash = /[?&]token=([0-9a-f]{64})\b/.exec(mail.text ?? "")?.[1];
  if (!hash) return mail;
  const token = tokenOf(hash, secret);
  return {
    ...mail,
    text: mail.text?.replace(hash, token),
    html: mail.html?.replaceAll(hash, token),
  };
}

/**
 * @param {string} hash
 * @param {string} secret
 */
const tokenOf = (hash, secret) =>
  hash + createHmac("sha256", secret).update(`link ${hash}`).digest("hex").slice(0, 32);
