// The routes that make a link: magic links, invitations, and `auth.admin.generateLink`.
import {
  emailExists,
  emailOf,
  invalid,
  metadataOf,
  noSuchUser,
  passwordHashOf,
  Refusal,
} from "./input.js";
import { issueLink } from "./links.js";
import { addWithEmail, change, find, now, shown } from "./users.js";

/**
 * @typedef {import("./routes.js").Call} Call
 * @typedef {import("./database.js").Query} Query
 * @typedef {(call: Call, query: Query) => ReturnType<typeof issueLink>} Issue
 */

/** @param {Call} call */
export async function sendMagicLink(call) {
  if (call.body.phone) {
    throw new Refusal(400, "phone_provider_disabled", "Sign-in by phone is not supported.");
  }
  const { user, link, code } = await call.transact(async (query) => {
    if (call.body.create_user === false && !(await named(call, query))) {
      throw new Refusal(422, "otp_disabled", "Signups not allowed for otp");
    }
    return issueLink(call, query, await namedOrNew(call, query), "magiclink", "recovery_token");
  });
  const text = `Your sign-in code is ${code}\n\nOr follow this link: ${link}\n\n${ONCE}`;
  await call.send({ to: user.email, subject: "Your sign-in link", text });
  return Response.json({});
}

/** @param {Call} call */
export async function invite(call) {
  const { user, link } = await call.transact((query) => ISSUES.invite(call, query));
  const text = `You have been invited. Follow this link to accept: ${link}\n\n${ONCE}`;
  await call.send({ to: user.email, subject: "You have been invited", text });
  return Response.json(shown(user));
}

/** @param {Call} call */
export async function generateLink(call) {
  const { type } = call.body;
  if (!Object.hasOwn(ISSUES, type)) {
    throw invalid(`The type must be one of ${Object.keys(ISSUES).join(", ")}.`);
  }
  const { user, link, code, token, page } = await call.transact((query) =>
    ISSUES[type](call, query),
  );
  return Response.json({
    ...shown(user),
    action_link: link,
    email_otp: code,
    hashed_token: token,
    redirect_to: page,
    verification_type: type,
  });
}

const ONCE = "It works once, within an hour. If you did not expect this mail, ignore it.";

/** @type {Record<string, Issue>} */
const ISSUES = {
  async signup(call, query) {
    const password = await passwordHashOf(call.body.password);
    const user = await unconfirmed(call, query, { encrypted_password: password });
    return issueLink(call, query, user, "signup", "confirmation_token");
  },

  async invite(call, query) {
    // A stranger may have signed up under the address, and must not keep a password to it.
    const user = await unconfirmed(call, query, { encrypted_password: null, invited_at: now() });
    return issueLink(call, query, user, "invite", "confirmation_token");
  },

  async magiclink(call, query) {
    const user = await namedOrNew(call, query);
    // Apps also use this link without mailing it, so it must not cost a user their password.
    const column = user.email_confirmed_at ? "confirmation_token" : "recovery_token";
    return issueLink(call, query, user, "magiclink", column);
  },

  async recovery(call, query) {
    const user = await named(call, query);
    if (!user) throw noSuchUser();
    return issueLink(call, query, user, "recovery", "recovery_token");
  },

  async email_change_new(call, query) {
    const [user, email] = [await named(call, query), emailOf(call.body.new_email)];
    if (!user) throw noSuchUser();
    if (await find(query, "email", email)) throw emailExists();
    const moving = await change(query, user, { email_change: email });
    return issueLink(call, query, moving, "email_change", "email_change_token_new");
  },
};

/**
 * @param {Call} call
 * @param {Query} query
 */
const named = ({ body }, query) => find(query, "email", emailOf(body.email));

/**
 * @param {Call} call
 * @param {Query} query
 */
const namedOrNew = async (call, query) => (await named(call, query)) ?? addNamed(call, query, {});

/**
 * @param {Call} call
 * @param {Query} query
 * @param {Record<string, unknown>} columns
 */
function addNamed({ body }, query, columns) {
  const given = { email: emailOf(body.email), raw_user_meta_data: metadataOf(body.data) };
  return addWithEmail(query, { ...given, ...columns });
}

/**
 * Returns the request's user with these columns set. It is refused if the address is confirmed.
 * @param {Call} call
 * @param {Query} query
 * @param {Record<string, unknown>} columns
 */
async function unconfirmed(call, query, columns) {
  const user = await named(call, query);
  if (!user) return addNamed(call, query, columns);
  if (user.email_confirmed_at) throw emailExists();
  const metadata = metadataOf(call.body.data, user.raw_user_meta_data);
  return change(query, user, { ...columns, raw_user_meta_data: metadata });
}
