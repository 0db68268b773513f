"""Checks and `use_app`, on an app with a backend."""

from tests.support.backends import NOTES, App, serving
from tests.support.provider import call, say

LIVE = """alter publication supabase_realtime add table notes;
create function tell() returns trigger language plpgsql security definer as $$
begin perform net.http_post('/functions/v1/mark'); return null; end $$;
create trigger tell after insert on notes for each row execute function tell();
"""
MARK = """console.log("Marking");
await new Promise((done) => setTimeout(done, 4500)); // Longer than a step waits without a backend.
const headers = { apikey: env.SUPABASE_SERVICE_ROLE_KEY, "content-type": "application/json" };
const change = { method: "PATCH", headers, body: '{"body": "Marked"}' };
return fetch(`${env.SUPABASE_URL}/rest/v1/notes?body=eq.[redacted]`, change);"""
MAIN = """import { supabase } from "@/integrations/supabase/client";
const [count, button] = ["h1", "button"].map((tag) => document.createElement(tag));
document.body.append(count, button);
const load = async () => {
  const { data } = await supabase.from("notes").select("body");
  count.textContent = `Notes: ${data?.map(({ body }) => body).join()}.`;
};
button.textContent = "Add";
button.onclick = async () => {
  const { data } = await supabase.functions.invoke("word");
  await supabase.from("notes").insert({ body: data });
};
const channel = supabase.channel("all");
channel.on("postgres_changes", { event: "*", table: "notes" }, load).subscribe(load);
"""
WORD = """const { message } = await fetch("http://outside.test").catch((error) => error);
return Response.json(message.includes("A check") ? env.WORD : message);"""
STEPS = [
    {"action": "visitor", "value": "Ben"},
    {"action": "expect", "value": "Notes: ."},
    {"action": "visitor", "value": "Ana"},
    {"action": "click", "target": "Add"},
    {"action": "visitor", "value": "Ben"},
    {"action": "expect", "value": "Notes: Marked."},
]


async def test_two_visitors_use_a_copy_with_no_outside_and_a_wrong_query_fails(studio, provider):
    app = await App(studio).create(
        NOTES,
        LIVE,
        files={"src/main.tsx": MAIN.encode()} | serving("word", WORD) | serving("mark", MARK),
    )
    await app.sql("insert into notes (body) values ('Mine')")
    await studio.app_settings.set_secret(app.account_id, app.id, "WORD", "hunter2")
    provider.reply(call("use_app", steps=STEPS, keep_as="Shared"))
    provider.reply(say("Done."))
    turn = await app.send()
    assert [part.ok for part in turn.parts if part.type in ("tool", "check")] == [True, True]
    assert "function mark, log: Marking" in repr(await app.transcript())
    assert await app.bodies() == ["Mine"]
    assert "The table notes: Strangers can read and add rows." in repr(await app.transcript())

    # A check waits for a page's requests, but not for what follows a socket's answer.
    at_once = MAIN.replace(".subscribe(load);", ".subscribe(); load();")
    wrong = {"src/main.tsx": at_once.replace('select("body")', 'select("text")').encode()}
    files = {path: text for path, text in (await app.files()).items() if "scenarios" not in path}
    report = await studio.inspector.check(
        files | wrong | serving("typo", "missing()"), files, app.id
    )
    assert [one.file for one in report.findings[1:]] == ["supabase/functions/typo/index.ts"]
    assert "The backend refused GET /rest/v1/notes" in report.findings[0].message
