"""What a model adds to the booking page: a confirmation, a reminder, and a payment's webhook."""

import hmac
import json

from tests.support.provider import call

SECRET = "whsec_of_the_payment_service"
MIGRATION = """
alter table bookings add paid boolean not null default false, add reminded_at timestamptz;
revoke insert on bookings from anon, authenticated;
grant insert (class_id) on bookings to authenticated;
select cron.schedule('remind', '2 seconds', $$select net.http_post('/functions/v1/remind')$$);
"""
SHARED = """import { createClient } from "npm:@supabase/supabase-js@2.120.1";
export const env = Deno.env.toObject();
export const admin = createClient(env.SUPABASE_URL, env.SUPABASE_SERVICE_ROLE_KEY);
export const mail = (to: string, subject: string) => fetch(env.MAIL_URL, {
  method: "POST",
  headers: { Authorization: `Bearer ${env.MAIL_API_KEY}` },
  body: JSON.stringify({ to, subject, html: "<p>See you on the mat.</p>" }),
});
"""
FUNCTIONS = {
    "confirm": """
  const { data } = await admin.auth.getUser(req.headers.get("authorization")!.slice(7));
  if (!data.user) return new Response("", { status: 401 });
  return mail(data.user.email!, "You are booked");""",
    "remind": """
  const due = admin.from("bookings").update({ reminded_at: new Date() }).is("reminded_at", null);
  for (const { email } of (await due.select()).data!) await mail(email, "A reminder");
  return new Response();""",
    "paid": """
  const body = await req.text();
  const expected = createHmac("sha256", env.WEBHOOK_SECRET).update(body).digest("hex");
  if (req.headers.get("x-signature") !== expected) return new Response("", { status: 400 });
  await admin.from("bookings").update({ paid: true }).eq("email", JSON.parse(body).email);
  console.log("Paid:", body);
  return new Response();""",
}
IMPORTS = """import { createHmac } from "node:crypto";
import { admin, env, mail } from "../_shared/app.ts";
"""


def calls():
    files = {
        "config.toml": "[functions.paid]\nverify_jwt = false\n",
        "functions/_shared/app.ts": SHARED,
    }
    for name, body in FUNCTIONS.items():
        files[f"functions/{name}/index.ts"] = f"{IMPORTS}Deno.serve(async (req) => {{{body}\n}});\n"
    booked = "    if (error?.code === FULL)"
    confirming = f'    if (!error) supabase.functions.invoke("confirm");\n{booked}'
    return [
        call("add_migration", name="payments", sql=MIGRATION),
        *(
            call("write_file", path=f"supabase/{path}", content=text)
            for path, text in files.items()
        ),
        call("edit_file", path="src/hooks/useTimetable.ts", old_text=booked, new_text=confirming),
        call(
            "request_secret", name="WEBHOOK_SECRET", reason="It signs the payment service's calls."
        ),
    ]


def tell_of_payment(server, url, email, secret=SECRET):
    body = json.dumps({"email": email}, indent=1).encode()
    signature = hmac.new(secret.encode(), body, "sha256").hexdigest()
    return server.request(f"{url}/functions/v1/paid", "POST", body, x_signature=signature)
