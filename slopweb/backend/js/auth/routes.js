// Answers /auth/v1: some routes by itself, and the rest through @supabase/lite, with corrections.
import { createHash, timingSafeEqual } from "node:crypto";
import * as admin from "./admin.js";
import { signInAnonymously, updateAnonymous } from "./anonymous.js";
import { Refusal } from "./input.js";
import { passOn, signUp } from "./lite_routes.js";
import { generateLink, invite, sendMagicLink } from "./mail_routes.js";
import { signInWithProfile } from "./providers.js";
import { verifyCode, verifyLink } from "./verify.js";

/**
 * @typedef {object} Call One request, and what its app has to answer it with.
 * @property {Request} request
 * @property {URL} url
 * @property {Record<string, any>} body
 * @property {string} userId The id in the path, if there is one.
 * @property {import("../apps.js").Config} config
 * @property {boolean} confirmsEmail
 * @property {import("./database.js").Transact} transact
 * @property {(mail: import("./links.js").Mail) => Promise<unknown>} send
 * @property {(request: Request) => Promise<Response>} lite
 *
 * @typedef {Omit<Call, "request" | "url" | "body" | "userId">} Backend
 * @typedef {Record<string, (call: Call) => Promise<Response>>} Routes
 */

const PREFIX = "/auth/v1/";
const USER_ID = /(?<=^admin\/users\/)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

/** @type {Routes} */
const WITHOUT_KEY = {
  "GET verify": verifyLink,
  // The gate answers these two (web/app_oauth.py), and passes a callback on only to have it counted.
  "GET callback": async () => new Response(null, { status: 204 }),
  "GET authorize": async () => {
    const message = "Sign-in through a provider works only in the preview and the published app.";
    throw new Refusal(400, "provider_disabled", message);
  },
};

/** @type {Routes} */
const WITH_ANY_KEY = {
  "POST signup": (call) =>
    ["email", "phone", "password"].some((name) => name in call.body)
      ? signUp(call)
      : signInAnonymously(call),
  "POST otp": sendMagicLink,
  "POST magiclink": sendMagicLink,
  "POST verify": verifyCode,
  "POST token": passOn,
  "POST recover": passOn,
  "POST resend": passOn,
  "GET user": passOn,
  "PUT user": async (call) => (await updateAnonymous(call)) ?? passOn(call),
};

/** @type {Routes} */
const WITH_SECRET_KEY = {
  "GET admin/users": admin.listUsers,
  "POST admin/users": admin.createUser,
  "GET admin/users/ID": admin.getUser,
  "PUT admin/users/ID": admin.updateUser,
  "DELETE admin/users/ID": admin.deleteUser,
  "POST admin/generate_link": generateLink,
  "POST admin/sign_in_with_profile": signInWithProfile,
  "POST invite": invite,
};

/** All else is unknown, so that no other spelling of a path gets round a route above. */
const UNCORRECTED =
  /^(OPTIONS |POST logout$|GET (health|settings|reauthenticate|\.well-known\/.*)$)/;

/** @param {Request} request */
export const isAuthRequest = (request) => pathOf(request).startsWith(PREFIX);

/**
 * @param {Request} request
 * @param {Backend} backend
 */
export async function respondToAuth(request, backend) {
  const path = pathOf(request).slice(PREFIX.length);
  const name = `${request.method} ${path.replace(USER_ID, "ID")}`;
  if (UNCORRECTED.test(name)) return backend.lite(request);
  try {
    const route = WITHOUT_KEY[name] ?? WITH_ANY_KEY[name] ?? WITH_SECRET_KEY[name];
    if (!route) throw new Refusal(404, "not_found", `This backend does not support ${name}.`);
    if (name in WITH_ANY_KEY) requireKey(request, backend.config);
    if (name in WITH_SECRET_KEY) requireSecretKey(request, backend.config);
    const [url, userId] = [new URL(request.url), USER_ID.exec(path)?.[0] ?? ""];
    return await route({ ...backend, request, url, userId, body: await bodyOf(request) });
  } catch (error) {
    return Refusal.from(error, name in WITH_SECRET_KEY).response();
  }
}

/** @param {Request} request */
const pathOf = (request) => decodeURI(new URL(request.url).pathname);

/** @param {Request} request */
async function bodyOf(request) {
  try {
    const body = JSON.parse((await request.text()) || "{}");
    if (body && typeof body === "object") return body;
  } catch {}
  throw new Refusal(400, "bad_json", "The request's body must be a JSON object.");
}

/**
 * @param {Request} request
 * @param {import("../apps.js").Config} config
 */
function requireKey({ headers, url }, { publishableKey, secretKey }) {
  const key = headers.get("apikey") ?? new URL(url).searchParams.get("apikey") ?? "";
  if (key !== publishableKey && !isSame(key, secretKey)) {
    throw new Refusal(401, "no_authorization", "Invalid API key");
  }
}

/**
 * A client that has the secret key, but acts for a user, has only that user's rights.
 * @param {Request} request
 * @param {import("../apps.js").Config} config
 */
function requireSecretKey({ headers }, { secretKey }) {
  const shown = headers.get("authorization")?.replace(/^Bearer /i, "") ?? headers.get("apikey");
  if (!isSame(shown ?? "", secretKey)) {
    throw new Refusal(403, "not_admin", "auth.admin needs the secret key. Use it in a function.");
  }
  if (headers.get("user-agent")?.startsWith("Mozilla/")) {
    throw new Refusal(401, "not_admin", "The secret key must not be used in a browser.");
  }
}

/** @param {string} text */
const digest = (text) => createHash("sha256").update(text).digest();

/**
 * @param {string} one
 * @param {string} other
 */
const isSame = (one, other) => timingSafeEqual(digest(one), digest(other));
