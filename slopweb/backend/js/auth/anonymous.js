// Users without an address, and how they get one.
import { emailExists, emailOf, invalid, metadataOf, Refusal } from "./input.js";
import { askLite, passOn, userWith } from "./lite_routes.js";
import { startSession } from "./sessions.js";
import { add, change, NO_LINKS, now, setEmailIdentity, shown } from "./users.js";

/** @typedef {import("./routes.js").Call} Call */

/**
 * An anonymous user has the role `authenticated`. That opens nothing while anyone can sign up under
 * any address. An app that asks for confirmation may rely on it, and has to show that it expects
 * anonymous users.
 * @param {Call} call
 */
export async function signInAnonymously(call) {
  const metadata = { raw_app_meta_data: {}, raw_user_meta_data: metadataOf(call.body.data) };
  const session = await call.transact(async (query) => {
    if (call.confirmsEmail && !(await query(POLICY_ON_ANONYMOUS)).length) {
      const message =
        "Anonymous sign-in is off, as this app confirms addresses and no policy reads is_anonymous.";
      throw new Refusal(422, "anonymous_provider_disabled", message);
    }
    return startSession(call, query, await add(query, { ...metadata, is_anonymous: true }));
  });
  return Response.json(session);
}

const POLICY_ON_ANONYMOUS = `
  SELECT 1 FROM pg_policies WHERE strpos(concat(qual, with_check), 'is_anonymous') > 0 LIMIT 1`;

/**
 * Answers an anonymous user's `updateUser` where that needs no mail, and otherwise returns nothing.
 * @param {Call} call
 */
export async function updateAnonymous(call) {
  const { email: wanted, ...rest } = call.body;
  if (!wanted && !rest.password) return undefined;
  const known = await askLite(call, "GET");
  const user = known.ok ? await userWith(call, "id", (await known.json()).id) : undefined;
  if (!user?.is_anonymous) return undefined;
  if (!wanted) throw invalid("An anonymous user needs an email address to have a password.");
  if (call.confirmsEmail) return undefined;

  const email = emailOf(wanted);
  if (await userWith(call, "email", email)) throw emailExists();
  const response = await passOn({ ...call, body: rest });
  if (!response.ok) return response;
  const columns = { ...NO_LINKS, email, email_confirmed_at: now(), is_anonymous: false };
  const upgraded = await call.transact(async (query) =>
    setEmailIdentity(query, await change(query, user, columns), false),
  );
  return Response.json(shown(upgraded));
}
