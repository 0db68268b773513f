// The real client against the gate. test_client.py runs this, on the schema of client.sql.
import { afterEach, beforeAll, describe, expect, test } from "bun:test";
import { createClient } from "@supabase/supabase-js";

const { ORIGIN, OTHER_PROCESS, KEY, SECRET_KEY } = process.env;
const PASSWORD = "a good password";
const clients = [];

function client(origin = ORIGIN, key = KEY, options = {}) {
  clients.push(createClient(origin, key, { auth: { persistSession: false }, ...options }));
  return clients.at(-1);
}

async function data(request) {
  const { data, error } = await request;
  expect(error).toBeNull();
  return data;
}

async function signedUp(name, origin) {
  const user = client(origin);
  const account = { email: `${name}@example.com`, password: PASSWORD, options: { data: { name } } };
  return Object.assign(user, { id: (await data(user.auth.signUp(account))).user.id });
}

const joined = (channel) =>
  new Promise((resolve, reject) => {
    channel.subscribe((status, error) =>
      status === "SUBSCRIBED" ? resolve(channel) : reject(error),
    );
  });

async function until(condition) {
  while (!(await condition())) await Bun.sleep(10);
}

async function listening(user, ...bindings) {
  const heard = [];
  const channel = user.channel(crypto.randomUUID());
  for (const binding of bindings) {
    channel.on("postgres_changes", { event: "*", schema: "public", ...binding }, (one) =>
      heard.push(one),
    );
  }
  await joined(channel);
  return heard;
}

let stranger, ann, ben;
beforeAll(async () => {
  [stranger, ann, ben] = [client(), await signedUp("ann"), await signedUp("ben", OTHER_PROCESS)];
});
afterEach(() => Promise.all(clients.map((one) => one.removeAllChannels())));

describe("queries", () => {
  test("embedded selects, inner joins, or, and counts", async () => {
    expect(
      await data(stranger.from("authors").select("name, books!inner(title)").or("id.eq.1,id.eq.2")),
    ).toEqual([{ name: "Ada", books: [{ title: "One" }, { title: "Two" }] }]);
    expect((await stranger.from("books").select("*", { count: "exact", head: true })).count).toBe(
      2,
    );
  });

  test("upserts", async () => {
    const upsert = stranger
      .from("authors")
      .upsert({ name: "Bo", born: 1990 }, { onConflict: "name" });
    expect(await data(upsert.select().single())).toEqual({ id: 2, name: "Bo", born: 1990 });
  });

  const KINDS = {
    price: 12.5,
    big: 7,
    at: "2026-12-26T06:39:03+00:00",
    local: "2026-12-26T06:39:03.5",
    day: "2026-12-26",
    clock: "06:39:00",
    prices: [1.5],
    bigs: [8],
    ats: ["2026-12-26T06:39:03+00:00"],
    tags: ["a", "b c"],
    mood: "calm",
    moods: ["glad"],
    doc: { a: [1] },
    bytes: "\\x01ff",
    span: "1 day",
    ratio: 0.5,
    embedding: "[1,2]",
  };

  test("values arrive as PostgREST sends them, also from functions", async () => {
    expect(await data(stranger.from("kinds").select())).toEqual([KINDS]);
    expect(await data(stranger.rpc("kind_rows"))).toEqual([KINDS]);
    expect(await data(stranger.rpc("total"))).toBe(12.5);
    expect(await data(stranger.rpc("moment"))).toBe(KINDS.at);
  });

  test("values are stored as they were sent", async () => {
    expect(await data(stranger.from("kinds").insert(KINDS).select())).toEqual([KINDS]);
  });

  test("rpc takes arguments and defaults, and runs as its caller", async () => {
    expect(await data(stranger.rpc("add", { a: 2 }))).toBe(3);
    expect(await data(stranger.rpc("whoami"))).toBe("anon ");
    expect(await data(ann.rpc("whoami"))).toBe("authenticated ann@example.com");
  });

  test("a migration's REVOKE holds, and the system's tables are out of reach", async () => {
    expect((await ann.from("revoked").select()).error.code).toBe("42501");
    for (const [schema, table] of [
      ["auth", "users"],
      ["slopweb", "outbox"],
    ]) {
      expect((await ann.schema(schema).from(table).select()).error.code).toBe("PGRST106");
    }
  });

  test("policies hold under many requests at once", async () => {
    await Promise.all([ann, ben].map((user) => data(user.from("diary").insert({ body: "Mine" }))));
    const users = Array.from({ length: 60 }, (_, n) => (n % 2 ? ann : ben));
    const seen = await Promise.all(users.map((user) => data(user.from("diary").select("user_id"))));
    expect(seen).toEqual(users.map(({ id }) => [{ user_id: id }]));
  });

  test("a request needs the app's key, and the secret key passes policies", async () => {
    expect((await fetch(`${ORIGIN}/rest/v1/books`)).status).toBe(401);
    expect(await data(client(ORIGIN, SECRET_KEY).from("diary").select("hidden"))).toHaveLength(2);
  });
});

describe("sign-in", () => {
  test("a trigger on sign-up reads the user's metadata", async () => {
    expect(await data(stranger.from("profiles").select("name").eq("id", ann.id))).toEqual([
      { name: "ann" },
    ]);
  });

  test("sign-in, refresh and sign-out", async () => {
    const { auth } = client();
    const wrong = await auth.signInWithPassword({ email: "ann@example.com", password: "another" });
    expect(wrong.error.message).toBe("Invalid login credentials");
    const first = await data(
      auth.signInWithPassword({ email: "ann@example.com", password: PASSWORD }),
    );
    const { session } = await data(auth.refreshSession());
    expect(session.refresh_token).not.toBe(first.session.refresh_token);
    expect((await data(auth.getUser())).user.user_metadata.name).toBe("ann");
    await auth.signOut({ scope: "local" });
    expect((await auth.refreshSession(session)).error).not.toBeNull();
  });

  test("a password is reset through the mail's link", async () => {
    const { auth } = await signedUp("cy");
    await data(
      auth.resetPasswordForEmail("cy@example.com", { redirectTo: `${ORIGIN}/new-password` }),
    );
    const [{ body }] = await data(client(ORIGIN, SECRET_KEY).rpc("mail"));
    const reply = await fetch(ORIGIN + /\/auth\/v1\S+/.exec(body)[0], { redirect: "manual" });
    const [page, fragment] = reply.headers.get("location").split("#");
    expect(page).toBe(`${ORIGIN}/new-password`);
    await data(auth.setSession(Object.fromEntries(new URLSearchParams(fragment))));
    await data(auth.updateUser({ password: "a new password" }));
    await data(auth.signInWithPassword({ email: "cy@example.com", password: "a new password" }));
  });

  test("guessing stops after ten attempts, in every process", async () => {
    const guess = (origin) =>
      client(origin).auth.signInWithPassword({ email: "dee@example.com", password: "guess" });
    for (let n = 0; n < 10; n++) expect((await guess(ORIGIN)).error.status).toBe(400);
    const { error } = await guess(OTHER_PROCESS);
    expect([error.status, error.message]).toEqual([
      429,
      "Too many attempts. Try again in 5 minutes.",
    ]);
  });
});

describe("storage", () => {
  const file = (text, type = "text/plain") => new Blob([text], { type });

  test("a private file is its owner's, and a signed URL lends it", async () => {
    const [hers, path] = [ann.storage.from("own"), `${ann.id}/a.txt`];
    await data(hers.upload(path, file("Hers")));
    expect(await (await data(hers.download(path))).text()).toBe("Hers");
    expect(
      (await data(hers.list(ann.id))).map(({ name, metadata }) => [name, metadata.size]),
    ).toEqual([["a.txt", 4]]);
    expect((await ben.storage.from("own").download(path)).error).not.toBeNull();
    expect(
      (await ben.storage.from("own").upload(`${ann.id}/b.txt`, file("His"))).error,
    ).not.toBeNull();
    const { signedUrl } = await data(hers.createSignedUrl(path, 60));
    expect(await (await fetch(signedUrl)).text()).toBe("Hers");
    expect((await fetch(`${signedUrl}x`)).ok).toBe(false);
    const [one] = await data(hers.createSignedUrls([path], 60));
    expect(await (await fetch(one.signedUrl)).text()).toBe("Hers");
    const lent = await data(ann.storage.from("open").createSignedUploadUrl(path));
    expect(lent.signedUrl).toStartWith(`${ORIGIN}/storage/v1/object/upload/sign/`);
    await data(stranger.storage.from("open").uploadToSignedUrl(path, lent.token, file("Lent")));
  });

  test("a file is replaced, moved, copied and removed", async () => {
    const [hers, at] = [ann.storage.from("own"), (name) => `${ann.id}/${name}`];
    await data(hers.upload(at("a.txt"), file("New"), { upsert: true }));
    await data(hers.move(at("a.txt"), at("b.txt")));
    await data(hers.copy(at("b.txt"), at("c.txt")));
    await data(hers.remove([at("b.txt")]));
    expect((await data(hers.list(ann.id))).map(({ name }) => name)).toEqual(["c.txt"]);
    expect(await (await data(hers.download(at("c.txt")))).text()).toBe("New");
  });

  test("a listing has one folder's files and folders, by name and in pages", async () => {
    const hers = ann.storage.from("own");
    for (const name of ["tree/b", "tree/a", "tree/sub/c", "tree/sub/d", "treetop"]) {
      await data(hers.upload(`${ann.id}/${name}`, file("x")));
    }
    const list = async (options) =>
      (await data(hers.list(`${ann.id}/tree`, options))).map(
        ({ name, id }) => name + "/".repeat(!id),
      );
    expect(await list()).toEqual(["sub/", "a", "b"]);
    expect(await list({ limit: 1, offset: 1 })).toEqual(["a"]);
    expect(await list({ search: "B" })).toEqual(["b"]);
    expect(await data(ben.storage.from("own").list(ann.id))).toEqual([]);
  });

  test("a public page is served by any process and in ranges, but cannot run", async () => {
    const path = `${ann.id}/page.html`;
    await data(ann.storage.from("open").upload(path, file("<script>1</script>", "text/html")));
    const { publicUrl } = ben.storage.from("open").getPublicUrl(path).data;
    const reply = await fetch(publicUrl, { headers: { Range: "bytes=1-6" } });
    expect([reply.status, await reply.text()]).toEqual([206, "script"]);
    expect(reply.headers.get("content-security-policy")).toBe("sandbox");
  });

  test("a bucket's size limit and the server's are kept", async () => {
    const upload = (bucket, size) =>
      ann.storage.from(bucket).upload(`${ann.id}/big`, file("x".repeat(size)));
    expect((await upload("open", 1001)).error.message).toMatch(/size/);
    expect((await upload("own", 20_100_000)).error.message).toBe(
      "A request or a file can have at most 20 MB.",
    );
  });

  test("of uploads to one new name, the one that is acknowledged is the one that is kept", async () => {
    const [hers, path] = [ann.storage.from("own"), `${ann.id}/race`];
    const tries = await Promise.all(
      ["0", "1", "2", "3"].map((text) => hers.upload(path, file(text))),
    );
    const winners = tries.flatMap(({ error }, n) => (error ? [] : `${n}`));
    expect(winners).toContain(await (await data(hers.download(path))).text());
  });

  test("uploads at once do not block each other", async () => {
    const upload = (_, n) =>
      data(ann.storage.from("own").upload(`${ann.id}/many/${n}`, file("x"), { upsert: true }));
    expect(await Promise.all(Array.from({ length: 12 }, upload))).toHaveLength(12);
  });
});

describe("realtime", () => {
  test("a change reaches only those who may read its row, and only its readable columns", async () => {
    const both = [{ table: "diary" }, { table: "wall" }];
    const [hers, his, anyones] = await Promise.all(
      [ann, ben, stranger].map((user) => listening(user, ...both)),
    );
    const { id } = await data(
      ann.from("diary").insert({ body: "A", hidden: "H" }).select("id").single(),
    );
    await data(
      ann
        .from("diary")
        .update({ body: "B".repeat(20_000) })
        .eq("id", id),
    );
    await data(ann.from("diary").delete().eq("id", id));
    await data(ann.from("wall").insert({ body: "The end" }));
    await until(() => [hers, his, anyones].every((heard) => heard.at(-1)?.table === "wall"));
    expect(hers.slice(0, 3).map((one) => [one.eventType, one.new, one.old])).toEqual([
      ["INSERT", { id, user_id: ann.id, room: null, body: "A" }, {}],
      ["UPDATE", { id, user_id: ann.id, room: null, body: "B".repeat(20_000) }, { id }],
      ["DELETE", {}, { id }],
    ]);
    expect([his.length, anyones.length]).toEqual([1, 1]);
  });

  test("filters apply, and cannot probe a hidden column", async () => {
    const filters = ["room=in.(2,3),body=not.like.No%", "hidden=eq.H", "room=eq.not a number"];
    const heard = await listening(ann, ...filters.map((filter) => ({ table: "diary", filter })));
    const rows = [
      [1, "Yes"],
      [2, "No"],
      [3, "Yes"],
    ].map(([room, body]) => ({ room, body, hidden: "H" }));
    await data(ann.from("diary").insert(rows));
    await until(() => heard.length);
    expect(heard.map((one) => one.new.room)).toEqual([3]);
  });

  test("with a full replica identity the old row comes whole, also in the older protocol", async () => {
    const old = client(ORIGIN, KEY, { realtime: { vsn: "1.0.0" } });
    const heard = await listening(old, { table: "wall", event: "UPDATE" });
    await data(stranger.from("wall").update({ body: "Again" }).eq("id", 1));
    await until(() => heard.length);
    expect(heard[0].old).toEqual({ id: 1, body: "The end" });
  });

  test("a broadcast reaches the others, in any process, as JSON, as bytes and over HTTP", async () => {
    const heard = [[], [], []];
    const [sender] = await Promise.all(
      [ann, stranger, ben].map((user, n) =>
        joined(
          user
            .channel("room")
            .on("broadcast", { event: "move" }, ({ payload }) => heard[n].push(payload)),
        ),
      ),
    );
    await sender.send({ type: "broadcast", event: "move", payload: { x: 1 } });
    await sender.send({ type: "broadcast", event: "move", payload: Uint8Array.of(7).buffer });
    await until(() => heard[1].length === 2);
    await sender.httpSend("move", { x: 2 });
    await until(() => heard[0].length === 1 && heard[1].length === 3 && heard[2].length === 3);
    const all = [{ x: 1 }, Uint8Array.of(7).buffer, { x: 2 }];
    expect(heard).toEqual([[{ x: 2 }], all, all]);
  });

  test("presence shows who has come and gone, across processes", async () => {
    const room = (user, key) =>
      joined(
        user
          .channel("hall", { config: { presence: { key } } })
          .on("presence", { event: "sync" }, () => {}),
      );
    const hers = await room(ann, "ann");
    await hers.track({ mood: "calm" });
    const his = await room(ben, "ben");
    await his.track({ mood: "glad" });
    await until(() => his.presenceState().ann && hers.presenceState().ben);
    expect(his.presenceState().ann).toMatchObject([{ mood: "calm" }]);
    await ann.removeAllChannels();
    await until(() => !his.presenceState().ann);
    expect(Object.keys(his.presenceState())).toEqual(["ben"]);
  });

  test("a private channel and a forged token are refused", async () => {
    await expect(joined(ann.channel("p", { config: { private: true } }))).rejects.toThrow(
      "not supported",
    );
    const token = (await data(ann.auth.getSession())).session.access_token.replace(
      /\.[^.]+$/,
      ".AAAA",
    );
    const forger = client(ORIGIN, KEY, { accessToken: async () => token });
    await forger.realtime.setAuth(token);
    await expect(joined(forger.channel("f"))).rejects.toThrow("signature");
  });
});
