// The real client's ways to sign in. test_sign_in.py runs this, on the schema of sign_in.sql.
import { beforeEach, describe, expect, test } from "bun:test";
import { createHash } from "node:crypto";
import { createClient } from "@supabase/supabase-js";

const { ORIGIN, OTHER_PROCESS, KEY, SECRET_KEY } = process.env;
const password = "a good password";

const client = (auth = {}, key = KEY, origin = ORIGIN) =>
  createClient(origin, key, { auth: { persistSession: false, autoRefreshToken: false, ...auth } });
const service = client({}, SECRET_KEY);
const { admin } = service.auth;

async function data(request) {
  const { data, error } = await request;
  expect(error).toBeNull();
  return data;
}
const refusal = async (request) => (await request).error?.code;
const userOf = async (request) => (await data(request)).user;
const run = (statement) => data(service.rpc("run", { statement }));
const confirmAddresses = () => run("update slopweb.state set confirms_email = true");
const signIn = (secret = password) => client().auth.signInWithPassword({ email, password: secret });
const nameOf = async ({ id }) =>
  (await data(service.from("profiles").select().eq("id", id).maybeSingle()))?.name;

async function mail(address = email) {
  const [{ body }] = await data(service.rpc("mail", { address }));
  return { link: ORIGIN + /\/auth\/v1\S+/.exec(body)[0], code: /\b\d{6}$/m.exec(body)?.[0] };
}

const get = (url, headers) => fetch(url, { redirect: "manual", headers });

/** Returns the page that a redirect leads to, and what its query and fragment say. */
function landing(response) {
  const url = new URL(response.headers.get("location"));
  const said = [...url.searchParams, ...new URLSearchParams(url.hash.slice(1))];
  return { page: url.origin + url.pathname, ...Object.fromEntries(said) };
}
const follow = async (link) => landing(await get(link));
const userAt = ({ access_token }) => userOf(client().auth.getUser(access_token ?? "none"));

let email;
let count = 0;
beforeEach(() => {
  email = `user${++count}@example.com`;
  return run("delete from slopweb.attempts; update slopweb.state set confirms_email = false");
});

describe("auth.admin", () => {
  const created = (more) =>
    userOf(admin.createUser({ email, password, email_confirm: true, ...more }));

  test("needs the secret key, outside a browser", async () => {
    const { auth } = client();
    const { session } = await data(auth.signInAnonymously());
    expect(await refusal(auth.admin.listUsers())).toBe("not_admin");
    expect(await refusal(auth.admin.inviteUserByEmail(email))).toBe("not_admin");
    expect(await refusal(auth.admin.generateLink({ type: "magiclink", email }))).toBe("not_admin");
    const status = async (headers) => (await get(`${ORIGIN}/auth/v1/admin/users`, headers)).status;
    const authorization = `Bearer ${session.access_token}`;
    expect(await status({ apikey: SECRET_KEY, authorization })).toBe(403);
    expect(await status({ apikey: SECRET_KEY, "user-agent": "Mozilla/5.0" })).toBe(401);
    const options = { method: "POST", headers: { apikey: KEY } };
    expect((await fetch(`${ORIGIN}/auth/v1/admin/sign_in_with_profile`, options)).status).toBe(403);
  });

  test("makes a user whose metadata triggers and policies see", async () => {
    const user = await created({ user_metadata: { name: "Ann" }, app_metadata: { plan: "pro" } });
    expect(await nameOf(user)).toBe("Ann");
    expect(await userOf(admin.getUserById(user.id))).toEqual(user);
    const ann = client();
    await data(ann.auth.signInWithPassword({ email, password }));
    expect(await data(ann.rpc("claims"))).toMatchObject({
      sub: user.id,
      is_anonymous: false,
      app_metadata: { plan: "pro", provider: "email" },
      user_metadata: { name: "Ann" },
    });
    expect(await refusal(admin.createUser({ email: email.toUpperCase() }))).toBe("email_exists");
  });

  test("says what is wrong", async () => {
    expect(await refusal(admin.createUser({ email, password: "1" }))).toBe("weak_password");
    for (const wrong of [{ email: "a\nb@example.com" }, { ban_duration: "1 day" }, { role: "x" }]) {
      expect(await refusal(admin.createUser({ email, ...wrong }))).toBe("validation_failed");
    }
    expect(await refusal(admin.getUserById(crypto.randomUUID()))).toBe("user_not_found");
    const { error } = await admin.createUser({ email: "ann@refused.example" });
    expect(error.message).toContain("Not that domain");
  });

  test("lists users by pages, the newest first", async () => {
    await run("delete from auth.users");
    for (const name of "abc") await data(admin.createUser({ email: `${name}@example.com` }));
    const first = await data(admin.listUsers({ page: 1, perPage: 2 }));
    expect(first).toMatchObject({ total: 3, nextPage: 2, lastPage: 2 });
    expect(await data(admin.listUsers({ page: 2, perPage: 2 }))).toMatchObject({
      users: [{ email: "a@example.com" }],
      nextPage: null,
    });
    expect((await data(admin.listUsers())).users).toHaveLength(3);
  });

  test("changes metadata, address and password, which ends the sessions", async () => {
    const { id } = await created({ user_metadata: { a: 1, b: 2 } });
    const { session } = await data(signIn());
    email = `new.${email}`;
    const changes = { email, password: "another one", user_metadata: { b: null, c: 3 } };
    const user = await userOf(admin.updateUserById(id, changes));
    expect(user.user_metadata).toEqual({ a: 1, c: 3 });
    expect(user.identities).toMatchObject([{ provider: "email", email }]);
    await data(signIn("another one"));
    expect(await refusal(client().auth.refreshSession(session))).toBe("refresh_token_not_found");
  });

  test("a ban stops sign-in and refresh until it is lifted", async () => {
    const { id } = await created();
    const { session } = await data(signIn());
    const user = await userOf(admin.updateUserById(id, { ban_duration: "1h30m" }));
    expect(Date.parse(user.banned_until)).toBeGreaterThan(Date.now() + 3600e3);
    expect(await refusal(client().auth.refreshSession(session))).toBe("refresh_token_not_found");
    expect(await refusal(signIn())).toBe("user_banned");
    await data(client().auth.signInWithOtp({ email }));
    const { link } = await mail();
    expect((await follow(link)).error_code).toBe("user_banned");
    await data(admin.updateUserById(id, { ban_duration: "none" }));
    expect((await userAt(await follow(link))).id).toBe(id);
  });

  test("a ban in SQL stops a refresh, however its path is spelt", async () => {
    const { user, session } = await data(client().auth.signInAnonymously());
    await run(`update auth.users set banned_until = 'infinity' where id = '${user.id}'`);
    const options = { method: "POST", headers: { apikey: KEY }, body: JSON.stringify(session) };
    const response = await fetch(`${ORIGIN}/auth/v1/%74oken?grant_type=refresh_token`, options);
    expect((await response.json()).code).toBe("user_banned");
  });

  test.each([false, true])("a deletion stops sign-in and refresh (soft: %p)", async (isSoft) => {
    const user = await created({ user_metadata: { name: "Bo" } });
    const { session } = await data(signIn());
    await data(admin.deleteUser(user.id, isSoft));
    expect(await refusal(signIn())).toBe("invalid_credentials");
    expect(await refusal(client().auth.refreshSession(session))).toBe("refresh_token_not_found");
    expect(await nameOf(user)).toBe(isSoft ? "Bo" : undefined);
  });

  test("signs a user out", async () => {
    const { session } = await data(client().auth.signInAnonymously());
    await data(admin.signOut(session.access_token));
    expect(await refusal(client().auth.refreshSession(session))).toBe("refresh_token_not_found");
  });

  test("an invitation is for its mail's reader alone", async () => {
    const options = { data: { name: "Cy" }, redirectTo: `${ORIGIN}/welcome` };
    expect(await nameOf(await userOf(admin.inviteUserByEmail(email, options)))).toBe("Cy");
    expect(await refusal(client().auth.signUp({ email, password }))).toBe("user_already_exists");
    const landed = await follow((await mail()).link);
    expect(landed).toMatchObject({ page: `${ORIGIN}/welcome`, type: "invite" });
    const { auth } = client();
    await data(auth.setSession(landed));
    await data(auth.updateUser({ password }));
    await data(signIn());
    expect(await refusal(admin.inviteUserByEmail(email))).toBe("email_exists");
  });

  test("generates links, and mails none", async () => {
    const generate = async (type, more) =>
      (await data(admin.generateLink({ type, email, ...more }))).properties;
    const verify = (given) => userOf(client().auth.verifyOtp(given));
    expect(await refusal(admin.generateLink({ type: "recovery", email }))).toBe("user_not_found");
    const { action_link } = await generate("signup", { password });
    expect(await refusal(signIn())).toBe("email_not_confirmed");
    await userAt(await follow(action_link));
    await verify({ type: "magiclink", token_hash: (await generate("magiclink")).hashed_token });
    await verify({ type: "recovery", email, token: (await generate("recovery")).email_otp });
    await data(signIn());
    const newEmail = `new.${email}`;
    const moving = await generate("email_change_new", { newEmail });
    expect((await userAt(await follow(moving.action_link))).email).toBe(newEmail);
    expect(await data(service.rpc("mail", { address: email }))).toEqual([]);
  });
});

describe("anonymous users", () => {
  test("are marked, also after a refresh, until they have an address", async () => {
    const guest = client();
    const user = await userOf(guest.auth.signInAnonymously({ options: { data: { name: "Di" } } }));
    expect([user.is_anonymous, await nameOf(user)]).toEqual([true, "Di"]);
    await data(guest.auth.refreshSession());
    const claims = () => data(guest.rpc("claims"));
    expect(await claims()).toMatchObject({ role: "authenticated", is_anonymous: true });
    expect((await userOf(guest.auth.getUser())).is_anonymous).toBe(true);

    expect(await refusal(guest.auth.updateUser({ password }))).toBe("validation_failed");
    await data(admin.createUser({ email: `taken.${email}` }));
    expect(await refusal(guest.auth.updateUser({ email: `taken.${email}` }))).toBe("email_exists");
    await data(guest.auth.updateUser({ email, password }));
    await data(guest.auth.refreshSession());
    expect(await claims()).toMatchObject({ email, is_anonymous: false });
    expect((await userOf(signIn())).id).toBe(user.id);
  });

  test("need a policy that expects them, and a mail, where addresses are confirmed", async () => {
    const { auth } = client();
    await confirmAddresses();
    expect(await refusal(auth.signInAnonymously())).toBe("anonymous_provider_disabled");
    await run("create policy members on profiles using (auth.jwt() -> 'is_anonymous' = 'false')");
    const { id } = await userOf(auth.signInAnonymously());
    const waiting = await userOf(auth.updateUser({ email }));
    expect(waiting).toMatchObject({ is_anonymous: true, new_email: email });
    const upgraded = await userAt(await follow((await mail()).link));
    expect(upgraded).toMatchObject({ id, email, is_anonymous: false });
  });

  test("count as attempts", async () => {
    await data(client().auth.signInAnonymously());
    await useUpAttempts();
    expect(await refusal(client().auth.signInAnonymously())).toBe("over_request_rate_limit");
  });
});

const useUpAttempts = () =>
  run(`insert into slopweb.attempts (subject)
       select subject from slopweb.attempts, generate_series(1, 60)`);

describe("magic links", () => {
  const ask = async (options, { auth } = client()) => {
    await data(auth.signInWithOtp({ email, options }));
    return mail();
  };
  const enter = (token) => client().auth.verifyOtp({ type: "email", email, token });

  test("a link signs a new user in, once", async () => {
    const { link } = await ask({ data: { name: "Eve" }, emailRedirectTo: `${ORIGIN}/in?a=1` });
    const landed = await follow(link);
    expect(landed).toMatchObject({ page: `${ORIGIN}/in`, a: "1", type: "magiclink" });
    expect(await nameOf(await userAt(landed))).toBe("Eve");
    await data(client().auth.refreshSession(landed));
    expect((await follow(link)).error_code).toBe("otp_expired");
  });

  test("a code works once, and for an hour", async () => {
    const { code } = await ask();
    expect((await userOf(enter(code))).email_confirmed_at).toBeString();
    expect(await refusal(enter(code))).toBe("otp_expired");
    const late = await ask();
    await run("update auth.users set recovery_sent_at = now() - interval '61 minutes'");
    expect(await refusal(enter(late.code))).toBe("otp_expired");
  });

  test("guessing stops after ten attempts, and a code's hash is no link", async () => {
    const { code } = await ask();
    const token_hash = createHash("sha256").update(`${email}${code}`).digest("hex");
    expect(await refusal(client().auth.verifyOtp({ type: "email", token_hash }))).toBe(
      "otp_expired",
    );
    for (let n = 0; n < 10; n++) await enter(code === "000000" ? "000001" : "000000");
    expect(await refusal(enter(code))).toBe("over_request_rate_limit");
  });

  test("no user is made if that is not wanted", async () => {
    const request = client().auth.signInWithOtp({ email, options: { shouldCreateUser: false } });
    expect(await refusal(request)).toBe("otp_disabled");
  });

  test("a link leads only to the app", async () => {
    const elsewhere = "http://127.0.0.1:9/page";
    const link = new URL((await ask({ emailRedirectTo: elsewhere })).link);
    link.searchParams.set("redirect_to", elsewhere);
    expect((await follow(link)).page).toBe(`${ORIGIN}/`);
  });

  test("a PKCE client gets a code to exchange, also for a reset", async () => {
    const user = client({ flowType: "pkce" });
    const landed = await follow((await ask({}, user)).link);
    expect(Object.keys(landed)).toEqual(["page", "code"]);
    await data(user.auth.exchangeCodeForSession(landed.code));
    await run("update auth.users set recovery_sent_at = null");
    await data(user.auth.resetPasswordForEmail(email));
    await data(user.auth.exchangeCodeForSession((await follow((await mail()).link)).code));
  });

  test("a password that was set without proof of the address stops working", async () => {
    const { user, session } = await data(client().auth.signUp({ email, password }));
    expect((await userOf(enter((await ask()).code))).id).toBe(user.id);
    expect(await refusal(signIn())).toBe("invalid_credentials");
    expect(await refusal(client().auth.refreshSession(session))).toBe("refresh_token_not_found");
  });

  test("a password stays if its sign-up was confirmed", async () => {
    await confirmAddresses();
    await data(client().auth.signUp({ email, password }));
    await userAt(await follow((await mail()).link));
    await data(enter((await ask()).code));
    await data(signIn());
  });
});

describe("providers", () => {
  const person = (more) => ({
    claims: { sub: email, email, email_verified: true, name: "Flo", ...more },
  });

  async function startUrl(provider, who, options = {}, { auth } = client()) {
    const queryParams = { ...(who && { login_hint: JSON.stringify(who) }), ...options.queryParams };
    return (await data(auth.signInWithOAuth({ provider, options: { ...options, queryParams } })))
      .url;
  }

  /** Goes to the provider as a browser would, and returns what it would then come back with. */
  async function leave(url, headers) {
    const begun = await get(url, headers);
    const callback = (await get(begun.headers.get("location"))).headers.get("location");
    return { callback, cookie: begun.headers.get("set-cookie").split(";")[0] };
  }

  async function roundTrip(...given) {
    const { callback, cookie } = await leave(await startUrl(...given));
    return get(callback, { cookie });
  }
  const through = async (...given) => landing(await roundTrip(...given));

  test("Google makes a user, and knows them again under a new address", async () => {
    const who = person({ picture: "https://example.com/flo.png" });
    const landed = await through("google", who, { redirectTo: `${ORIGIN}/in` });
    expect(landed).toMatchObject({ page: `${ORIGIN}/in`, provider_token: expect.any(String) });
    const user = await userAt(landed);
    expect(user).toMatchObject({
      email,
      app_metadata: { provider: "google", providers: ["google"] },
      user_metadata: { full_name: "Flo", avatar_url: "https://example.com/flo.png" },
    });
    expect(await nameOf(user)).toBe("Flo");
    const again = await through("google", person({ email: `new.${email}` }));
    expect((await userAt(again)).id).toBe(user.id);
  });

  test("GitHub gives its verified address, and another process can finish", async () => {
    const emails = [
      { email: "unverified@example.com", primary: true, verified: false },
      { email, primary: false, verified: true },
    ];
    const url = await startUrl("github", { user: { id: 7, login: "gil", name: null }, emails });
    const host = new URL(ORIGIN).host;
    const { callback, cookie } = await leave(url.replace(ORIGIN, OTHER_PROCESS), { host });
    const user = await userAt(landing(await get(callback, { cookie })));
    expect(user).toMatchObject({ email, user_metadata: { user_name: "gil", provider_id: "7" } });
  });

  test("any OpenID provider works, with PKCE and a profile from userinfo", async () => {
    const user = client({ flowType: "pkce" });
    const who = { claims: { sub: email }, userinfo: person().claims };
    const landed = await through("custom:my-id", who, {}, user);
    expect(Object.keys(landed)).toEqual(["page", "code"]);
    const stranger = client({ flowType: "pkce" });
    await startUrl("google", who, {}, stranger);
    const stolen = stranger.auth.exchangeCodeForSession(landed.code);
    expect(await refusal(stolen)).toBe("bad_code_verifier");
    const { session } = await data(user.auth.exchangeCodeForSession(landed.code));
    expect(session).toMatchObject({ provider_token: expect.any(String), user: { email } });
  });

  test("the app chooses scopes and hints, but not where the answer goes", async () => {
    const queryParams = { prompt: "consent", redirect_uri: "http://127.0.0.1:9/", state: "mine" };
    const options = { scopes: "calendar", queryParams, redirectTo: `${ORIGIN}.example.com/` };
    const asked = await follow(await startUrl("google", person(), options));
    expect(asked).toMatchObject({
      scope: "openid email profile calendar",
      prompt: "consent",
      redirect_uri: `${ORIGIN}/auth/v1/callback`,
    });
    expect(JSON.stringify(asked)).not.toMatch(/secret|mine/);
    expect((await through("google", person(), options)).page).toBe(`${ORIGIN}/`);
    const declined = await through("google", null, options);
    expect(declined).toMatchObject({ page: `${ORIGIN}/`, error: "access_denied" });
  });

  test("a callback works once, in the browser and on the origin that began", async () => {
    const { callback, cookie } = await leave(await startUrl("google", person()));
    const text = async (...given) => (await get(...given)).text();
    expect(await text(callback)).toContain("another browser");
    const elsewhere = callback.replace(ORIGIN, OTHER_PROCESS);
    expect(await text(elsewhere, { cookie })).toContain("another browser");
    await userAt(landing(await get(callback, { cookie })));
    expect(await text(callback, { cookie })).toContain("invalid_grant");
    await useUpAttempts();
    expect(await text(callback, { cookie })).toContain("Too many attempts");
  });

  test.each(["iss", "aud", "azp", "nonce", "exp"])("a wrong %s is refused", async (name) => {
    const response = await roundTrip("google", person({ [name]: name === "exp" ? 1 : "other" }));
    expect(await response.text()).toContain(`has a wrong ${name}`);
  });

  test("a verified address joins its user, and an unverified one does not", async () => {
    const { id } = await userOf(admin.createUser({ email, password, email_confirm: true }));
    const unverified = await through("google", person({ email_verified: false }));
    expect(unverified.error_code).toBe("email_exists");
    const user = await userAt(await through("google", person()));
    expect(user).toMatchObject({ id, app_metadata: { providers: ["email", "google"] } });
    await data(signIn());
    await data(admin.updateUserById(id, { ban_duration: "1h" }));
    expect((await through("google", person())).error_code).toBe("user_banned");
  });

  test("whoever took the address without proof loses every way in", async () => {
    const impostor = person({ email_verified: false });
    const { auth } = client();
    const { session } = await data(auth.setSession(await through("my-id", impostor)));
    await data(auth.updateUser({ password, email: `other.${email}` }));
    await userAt(await through("google", person()));
    expect(await refusal(signIn())).toBe("invalid_credentials");
    expect(await refusal(client().auth.refreshSession(session))).toBe("refresh_token_not_found");
    expect((await through("my-id", impostor)).error_code).toBe("email_exists");
    expect((await follow((await mail(`other.${email}`)).link)).error_code).toBe("otp_expired");
  });

  test("an app that confirms addresses takes only verified ones", async () => {
    await confirmAddresses();
    const landed = await through("google", person({ email_verified: false }));
    expect(landed.error_code).toBe("provider_email_needs_verification");
  });

  test("what is wrong with the setup is named, without the secret", async () => {
    const page = async (name, user) => (await get(await startUrl(name, null, {}, user))).text();
    expect(await page("live")).toContain("AUTH_LIVE_ISSUER, AUTH_LIVE_CLIENT_ID, AUTH_LIVE_CLIENT");
    expect(await page("alias")).toContain("names another issuer");
    expect(await page("google", client({}, KEY, OTHER_PROCESS))).toContain("SLOPWEB_ALLOW_HOSTS");
    const stale = await (await roundTrip("stale", person())).text();
    expect(stale).toContain("invalid_client");
    expect(stale).not.toContain("an-old-secret");
  });

  test("a frame is offered a new tab", async () => {
    const response = await get(await startUrl("google"), { "sec-fetch-dest": "iframe" });
    expect(response.headers.get("content-security-policy")).toBeNull();
    expect(await response.text()).toContain('/auth/v1/authorize?provider=google" target="_blank"');
  });
});
