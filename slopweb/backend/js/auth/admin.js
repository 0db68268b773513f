// The users of `auth.admin`.
import { emailOf, invalid, metadataOf, noSuchUser, passwordHashOf } from "./input.js";
import * as users from "./users.js";

/**
 * @typedef {import("./routes.js").Call} Call
 * @typedef {import("./users.js").User} User
 */

const PAGE = 50;
const ROLES = ["authenticated", "anon", "service_role"];
const BCRYPT = /^\$2[aby]\$(0[4-9]|1[0-4])\$[./A-Za-z0-9]{53}$/;
const DURATION_PART = /(\d+(?:\.\d+)?)(ns|us|µs|ms|s|m|h)/g;
/** @type {Record<string, number>} */
const UNIT_MS = { ns: 1e-6, us: 1e-3, µs: 1e-3, ms: 1, s: 1e3, m: 60e3, h: 3600e3 };
const LONGEST_BAN_MS = 1000 * 365 * 24 * UNIT_MS.h;

/** @param {Call} call */
export async function listUsers({ url, config, transact }) {
  const page = countOf(url, "page") ?? 1;
  const size = Math.min(countOf(url, "per_page") ?? PAGE, config.limits.rows);
  const newestFirst = `${users.SELECT_USERS} ORDER BY created_at DESC, id LIMIT $1 OFFSET $2`;
  const [rows, [{ count }]] = await transact(async (query) => [
    await query(newestFirst, size, (page - 1) * size),
    await query("SELECT count(*) FROM auth.users"),
  ]);
  const last = Math.max(1, Math.ceil(count / size));
  const links = Object.entries(page < last ? { next: page + 1, last } : { last }).map(
    ([name, number]) => `<${url.pathname}?page=${number}&per_page=${size}>; rel="${name}"`,
  );
  const headers = { "x-total-count": String(count), link: links.join(", ") };
  return Response.json({ users: rows.map(users.shown), aud: "authenticated" }, { headers });
}

/** @param {Call} call */
export async function createUser({ body, transact }) {
  if (!body.email && !body.phone) throw invalid("A user needs an email address or a phone number.");
  const blank = { raw_app_meta_data: { provider: "email", providers: ["email"] } };
  const columns = { ...(await columnsOf(body, blank)), ...(body.id && { id: body.id }) };
  const user = await transact(async (query) => {
    const added = await users.add(query, columns);
    return added.email ? users.setEmailIdentity(query, added, body.email_confirm === true) : added;
  });
  return Response.json(users.shown(user));
}

/** @param {Call} call */
export const getUser = (call) => withUser(call, async (_, user) => user);

/** @param {Call} call */
export const updateUser = (call) =>
  withUser(call, async (query, before) => {
    const columns = await columnsOf(call.body, before);
    const isMoved = "email" in columns && columns.email !== before.email;
    const hasNewPassword = "encrypted_password" in columns;
    const voided = isMoved || hasNewPassword ? users.NO_LINKS : {};
    const user = await users.change(query, before, { ...voided, ...columns });
    if (hasNewPassword || user.is_banned) await users.endSessions(query, user);
    const isConfirmed = call.body.email_confirm === true;
    if (!user.email || !(isMoved || isConfirmed)) return user;
    return users.setEmailIdentity(query, user, isConfirmed || users.hasProvenEmail(before));
  });

/**
 * A soft deletion keeps the row for those that refer to it, but nothing that tells who it was.
 * @param {Call} call
 */
export const deleteUser = (call) =>
  withUser(call, async (query, user) => {
    await users.endSessions(query, user);
    if (!call.body.should_soft_delete) {
      await query("DELETE FROM auth.users WHERE id = $1", user.id);
      return user;
    }
    await query("DELETE FROM auth.identities WHERE user_id = $1", user.id);
    return users.change(query, user, {
      ...users.NO_LINKS,
      email: null,
      phone: null,
      encrypted_password: null,
      raw_user_meta_data: {},
      raw_app_meta_data: {},
      deleted_at: users.now(),
    });
  });

/**
 * Answers with what `work` makes of the user in the path.
 * @param {Call} call
 * @param {(query: import("./database.js").Query, user: User) => Promise<User>} work
 */
const withUser = ({ transact, userId }, work) =>
  transact(async (query) => {
    const user = await users.find(query, "id", userId);
    if (!user) throw noSuchUser();
    return Response.json(users.shown(await work(query, user)));
  });

/**
 * Returns the columns that the client's `AdminUserAttributes` change.
 * @param {Record<string, any>} given
 * @param {User} user
 */
async function columnsOf(given, user) {
  if (given.role && !ROLES.includes(given.role)) {
    throw invalid(`The role must be one of ${ROLES.join(", ")}.`);
  }
  if (given.password_hash && !BCRYPT.test(given.password_hash)) {
    throw invalid("A password's hash must be bcrypt's, with a cost of up to 14.");
  }
  /** @type {Record<string, unknown>} */
  const columns = {
    raw_user_meta_data: metadataOf(given.user_metadata, user.raw_user_meta_data),
    raw_app_meta_data: metadataOf(given.app_metadata, user.raw_app_meta_data),
  };
  if (given.email) Object.assign(columns, { email: emailOf(given.email), is_anonymous: false });
  if (given.phone) columns.phone = String(given.phone).replace(/^\+|\s/g, "");
  if (given.role) columns.role = given.role;
  if (given.password_hash) columns.encrypted_password = given.password_hash;
  if (given.password != null) columns.encrypted_password = await passwordHashOf(given.password);
  if (given.email_confirm === true)
    columns.email_confirmed_at = user.email_confirmed_at ?? users.now();
  if (given.phone_confirm === true)
    columns.phone_confirmed_at = user.phone_confirmed_at ?? users.now();
  if (given.ban_duration) columns.banned_until = endOfBan(String(given.ban_duration));
  return columns;
}

/** @param {string} duration */
function endOfBan(duration) {
  if (duration === "none" || duration === "0") return null;
  if (duration.replace(DURATION_PART, "")) {
    throw invalid('A ban_duration is like "24h" or "1h30m", or "none" to lift the ban.');
  }
  const parts = [...duration.matchAll(DURATION_PART)];
  const length = parts.reduce((sum, [, count, unit]) => sum + Number(count) * UNIT_MS[unit], 0);
  return new Date(Date.now() + Math.min(length, LONGEST_BAN_MS)).toISOString();
}

/**
 * @param {URL} url
 * @param {string} name
 */
function countOf({ searchParams }, name) {
  const given = searchParams.get(name);
  if (given && !/^\d{1,9}$/.test(given)) throw invalid(`${name} must be a whole number.`);
  return Number(given) || undefined;
}
