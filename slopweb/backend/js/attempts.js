// Limits attempts to sign in, sign up and ask for mail. They are counted in the app's database, so
// the limit holds across processes.
import { createHash } from "node:crypto";

const COUNTED = /^\/auth\/v1\/(signup|token|recover|otp|magiclink|resend|verify|callback|user)\/?$/;

/**
 * Counts a request, and returns whether it may go on, and how to take it back if it succeeds.
 * @param {import("postgres").Sql<any>} sql
 * @param {import("./apps.js").Limits} limits
 * @param {Request} request
 * @param {string} source The visitor's address.
 */
export async function countAttempt(sql, limits, request, source) {
  const { pathname, searchParams } = new URL(request.url);
  const kind = COUNTED.exec(decodeURI(pathname))?.[1];
  const refreshes = kind === "token" && searchParams.get("grant_type") === "refresh_token";
  if (!kind || refreshes) return { isAllowed: true };

  const { email } = Object(
    await request
      .clone()
      .json()
      .catch(() => null),
  );
  if (kind === "user" && !email) return { isAllowed: true };
  const most = new Map([[hashed(`from ${source}`), limits.attemptsOfSource]]);
  if (email) most.set(hashed(`${kind} ${String(email).toLowerCase()}`), limits.attemptsOfEmail);
  const subjects = [...most.keys()];

  await sql`DELETE FROM slopweb.attempts WHERE at < now() - ${limits.attemptMinutes} * interval '1 minute'`;
  const made =
    await sql`INSERT INTO slopweb.attempts (subject) SELECT unnest(${subjects}::text[]) RETURNING id`;
  const forgive = () =>
    sql`DELETE FROM slopweb.attempts WHERE id = ANY (${made.map(({ id }) => id)})`;
  const counts =
    await sql`SELECT subject, count(*) FROM slopweb.attempts WHERE subject = ANY (${subjects}) GROUP BY 1`;
  const isAllowed = counts.every(({ subject, count }) => count <= Number(most.get(subject)));
  if (!isAllowed) await forgive();
  return { isAllowed, forgive: kind === "token" || kind === "verify" ? forgive : undefined };
}

/** @param {string} text */
const hashed = (text) => createHash("sha256").update(text).digest("base64");
