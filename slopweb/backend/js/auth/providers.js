// Signs in the person whom a provider has named. The gate has talked to it (web/app_oauth.py).
import { emailExists, emailOf, Refusal } from "./input.js";
import { refusedAt, signedInAt } from "./redirects.js";
import { add, change, claim, find, now, setIdentity } from "./users.js";

/**
 * @typedef {import("./routes.js").Call} Call
 * @typedef {import("./database.js").Query} Query
 */

/**
 * Answers with the `location` to send the browser to, also if the person is refused.
 * @param {Call} call Its body has the `provider`, the person's `claims`, and the provider's `tokens`.
 */
export async function signInWithProfile(call) {
  const { provider, claims, tokens } = call.body;
  const location = await call
    .transact(async (query) => {
      const user = (await returning(call, query)) ?? (await firstTime(call, query));
      const metadata = { raw_user_meta_data: { ...user.raw_user_meta_data, ...claims } };
      const known = await setIdentity(query, await change(query, user, metadata), provider, claims);
      return signedInAt(call, query, known, tokens);
    })
    .catch((error) => refusedAt(call, Refusal.from(error)));
  return Response.json({ location });
}

/**
 * @param {Call} call
 * @param {Query} query
 */
async function returning({ body }, query) {
  const [identity] = await query(
    "SELECT user_id FROM auth.identities WHERE provider = $1 AND provider_id = $2",
    ...[body.provider, body.claims.sub],
  );
  return identity && find(query, "id", identity.user_id);
}

/**
 * Returns the user who has the address, if the provider has verified it, or else a new one.
 * @param {Call} call
 * @param {Query} query
 */
async function firstTime({ body: { provider, claims }, confirmsEmail }, query) {
  const email = claims.email ? emailOf(claims.email) : null;
  const isVerified = email !== null && claims.email_verified === true;
  if (confirmsEmail && !isVerified) {
    const message = `This app needs an email address that ${provider} has verified.`;
    throw new Refusal(422, "provider_email_needs_verification", message);
  }
  const user = email && (await find(query, "email", email));
  if (user && !isVerified) throw emailExists();
  if (user) return claim(query, user);
  return add(query, {
    email,
    email_confirmed_at: email && now(),
    raw_app_meta_data: { provider, providers: [provider] },
    raw_user_meta_data: claims,
  });
}
