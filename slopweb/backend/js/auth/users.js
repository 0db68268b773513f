// Reads and writes auth.users and auth.identities.
//
// While sign-up needs no confirmation, `email_confirmed_at` proves nothing. An address counts as
// proven only if one of the user's identities has it with `email_verified`.

/**
 * @typedef {Record<string, any>} User A row of auth.users, with its `identities`.
 * @typedef {import("./database.js").Query} Query
 */

export const SELECT_USERS = `
  SELECT *, coalesce(banned_until > now(), false) AS is_banned, (
    SELECT coalesce(jsonb_agg(one ORDER BY one.created_at), '[]')
    FROM auth.identities AS one WHERE user_id = users.id
  ) AS identities
  FROM auth.users`;

/** The columns to set so that no link or code that was mailed still works. */
export const NO_LINKS = {
  confirmation_token: null,
  recovery_token: null,
  email_change: null,
  email_change_token_new: null,
  email_change_token_current: null,
};

const SHOWN_IF_SET = [
  "email_confirmed_at",
  "phone_confirmed_at",
  "confirmed_at",
  "confirmation_sent_at",
  "recovery_sent_at",
  "email_change_sent_at",
  "invited_at",
  "last_sign_in_at",
  "banned_until",
  "deleted_at",
];

export const now = () => new Date().toISOString();

/**
 * Returns the user with a value in a column, locked until the transaction ends.
 * @param {Query} query
 * @param {string} column
 * @param {string} value
 * @returns {Promise<User | undefined>}
 */
export async function find(query, column, value) {
  return (await query(`${SELECT_USERS} WHERE ${column} = $1 FOR NO KEY UPDATE`, value))[0];
}

/**
 * Adds a user in one statement, so that the app's triggers see all of it.
 * @param {Query} query
 * @param {Record<string, unknown>} columns
 */
export async function add(query, columns) {
  const row = {
    id: crypto.randomUUID(),
    aud: "authenticated",
    role: "authenticated",
    raw_app_meta_data: { provider: "email", providers: ["email"] },
    ...columns,
  };
  const places = Object.keys(row).map((_, index) => `$${index + 1}`);
  await query(
    `INSERT INTO auth.users (${Object.keys(row)}) VALUES (${places})`,
    ...Object.values(row),
  );
  return reread(query, row);
}

/**
 * Adds a user with an address that nobody has confirmed.
 * @param {Query} query
 * @param {Record<string, unknown>} columns
 */
export const addWithEmail = async (query, columns) =>
  setEmailIdentity(query, await add(query, columns), false);

/**
 * @param {Query} query
 * @param {User} user
 * @param {Record<string, unknown>} columns
 */
export async function change(query, user, columns) {
  const row = { ...columns, updated_at: now() };
  const settings = Object.keys(row).map((name, index) => `${name} = $${index + 2}`);
  await query(`UPDATE auth.users SET ${settings} WHERE id = $1`, user.id, ...Object.values(row));
  return reread(query, user);
}

/**
 * Adds or renews one of a user's ways to sign in.
 * @param {Query} query
 * @param {User} user
 * @param {string} provider
 * @param {{ sub: string }} claims
 */
export async function setIdentity(query, user, provider, claims) {
  await query(
    `INSERT INTO auth.identities (id, user_id, provider, provider_id, identity_data, last_sign_in_at)
     VALUES (gen_random_uuid(), $1, $2, $3, $4, now())
     ON CONFLICT (provider, provider_id) DO UPDATE
     SET identity_data = excluded.identity_data, last_sign_in_at = now(), updated_at = now()`,
    ...[user.id, provider, claims.sub, claims],
  );
  const changed = await reread(query, user);
  const providers = [...new Set(changed.identities.map((/** @type {any} */ one) => one.provider))];
  if (String(providers) === String(changed.raw_app_meta_data?.providers)) return changed;
  const metadata = { ...changed.raw_app_meta_data, provider: providers[0], providers };
  return change(query, changed, { raw_app_meta_data: metadata });
}

/**
 * @param {Query} query
 * @param {User} user
 * @param {boolean} isVerified
 */
export function setEmailIdentity(query, user, isVerified) {
  const claims = { sub: user.id, email: user.email, email_verified: isVerified };
  return setIdentity(query, user, "email", claims);
}

/** @param {User} user */
export const hasProvenEmail = ({ email, identities }) =>
  identities.some(
    (/** @type {any} */ one) => one.email === email && one.identity_data.email_verified === true,
  );

/**
 * Hands an account to the person who has just proven its address. If nobody had before, a stranger
 * may have signed up under it, so every earlier way in is removed.
 * @param {Query} query
 * @param {User} user
 */
export async function claim(query, user) {
  const confirmed = { email_confirmed_at: user.email_confirmed_at ?? now() };
  if (hasProvenEmail(user)) return change(query, user, confirmed);
  await endSessions(query, user);
  await query("DELETE FROM auth.identities WHERE user_id = $1 AND provider <> 'email'", user.id);
  const claimed = await change(query, user, {
    ...confirmed,
    ...NO_LINKS,
    encrypted_password: null,
  });
  return setEmailIdentity(query, claimed, true);
}

/**
 * Signs a user out everywhere, and voids the codes that could still become sessions.
 * @param {Query} query
 * @param {User} user
 */
export async function endSessions(query, { id }) {
  await query("DELETE FROM auth.sessions WHERE user_id = $1", id);
  await query("DELETE FROM auth.flow_state WHERE user_id = $1", id);
}

/**
 * Returns a user as the client's `User`.
 * @param {User} user
 */
export const shown = (user) => ({
  id: user.id,
  aud: user.aud || "authenticated",
  role: user.role || "authenticated",
  email: user.email ?? "",
  new_email: user.email_change || undefined,
  phone: user.phone ?? "",
  app_metadata: user.raw_app_meta_data ?? {},
  user_metadata: user.raw_user_meta_data ?? {},
  identities: user.identities.map((/** @type {any} */ { id, provider_id, ...rest }) => ({
    identity_id: id,
    id: provider_id,
    ...rest,
  })),
  is_anonymous: user.is_anonymous,
  created_at: user.created_at,
  updated_at: user.updated_at,
  ...Object.fromEntries(SHOWN_IF_SET.map((name) => [name, user[name] ?? undefined])),
});

/**
 * @param {Query} query
 * @param {User} user
 */
const reread = async (query, { id }) => /** @type {User} */ (await find(query, "id", id));
