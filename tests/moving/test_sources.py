"""What moving in makes of an app's scripts, and what a preview is kept from."""

import tomllib

import pytest

from slopweb.moving import client, functions, migration_names, outside
from slopweb.moving.addresses import Addresses
from slopweb.supabase_layout import CONFIG, FUNCTIONS
from tests.moving.samples import HOST, PROJECT, URL, encoded, key

HERE = "import.meta.env.VITE_SUPABASE_URL"
KEY = "import.meta.env.VITE_SUPABASE_PUBLISHABLE_KEY"
ENV = f"""VITE_SUPABASE_PROJECT_ID="{PROJECT}"
VITE_SUPABASE_URL={URL}
VITE_API='{URL}/functions/v1'
VITE_TOKEN={key()}
VITE_TITLE=Kitchen
"""


def pointed(files):
    app = encoded({".env": ENV, **files})
    return app, client.point_here(app, Addresses(outside.hosts(app)))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f'const url = "{URL}";', f"const url = {HERE};"),
        (f"const url='{URL}/rest/v1';", f"const url=`${{{HERE}}}/rest/v1`;"),
        (f"f(`{URL}/functions/v1/${{name}}`)", f"f(`${{{HERE}}}/functions/v1/${{name}}`)"),
        (f'<img src="{URL}/a.png" />', f"<img src={{`${{{HERE}}}/a.png`}} />"),
        (f"<p>It's {{f('{URL}')}}</p>", f"<p>It's {{f({HERE})}}</p>"),
        (f"""f("url('{URL}/a') `b`")""", f"f(`url('${{{HERE}}}/a') \\`b\\``)"),
        (f"f(`${{base ?? '{URL}'}}/a`)", f"f(`${{base ?? {HERE}}}/a`)"),
        ("f(`https://${import.meta.env.VITE_SUPABASE_PROJECT_ID}.supabase.co`)", f"f({HERE})"),
        ('f("https://" + id + ".supabase.co/a")', f"f(`${{{HERE}}}/a`)"),
        (f'f("https://{PROJECT}.functions.supabase.co/a")', f"f(`${{{HERE}}}/functions/v1/a`)"),
        (f'f("wss://{HOST}")', f'f({HERE}.replace("http", "ws"))'),
        (f"f('Bearer {key()}')", f"f(`Bearer ${{{KEY}}}`)"),
        ("f('sb_publishable_made-up')", f"f({KEY})"),
        ("f(import.meta.env.VITE_API)", f"f(`${{{HERE}}}/functions/v1`)"),
        ("f(import.meta.env.VITE_TOKEN, import.meta.env.VITE_SUPABASE_KEY)", f"f({KEY}, {KEY})"),
    ],
)
def test_a_script_gets_its_backend_from_the_variables(before, after):
    app, changes = pointed({"src/a.tsx": before})
    assert changes.applied_to(app)["src/a.tsx"].decode() == after


def test_what_is_not_the_projects_stays_as_it_is():
    script = f"""// See "{URL}"
    f("https://another.supabase.co/storage/v1/a.png", "{key(project="another")}");
    f(import.meta.env.VITE_TITLE, import.meta.env.VITE_SUPABASE_ANON_KEY);"""
    _, changes = pointed({"src/a.ts": script, "seed.js": f'f("{URL}")'})
    kept = f'VITE_SUPABASE_PROJECT_ID="{PROJECT}"\nVITE_TITLE=Kitchen\n'
    assert (changes.files, changes.remarks) == ({".env": kept.encode()}, [])


def test_a_service_key_in_a_page_and_an_address_that_stays_are_told_of():
    files = {"src/a.ts": f'f("{key("service_role")}")', "index.html": f'<link href="{URL}">'}
    _, changes = pointed(files)
    assert changes.files["src/a.ts"] == f"f({KEY})".encode()
    assert [remark.split(",")[0] for remark in changes.remarks] == [
        "Its service key was in src/a.ts",
        "The old project's address is still written in index.html.",
    ]


@pytest.mark.parametrize(
    ("files", "hosts"),
    [
        ({"src/a.ts": f'f("{URL}")'}, [HOST]),
        ({".env": f"VITE_SUPABASE_PROJECT_ID={PROJECT}"}, [HOST]),
        ({".env.production": "VITE_SUPABASE_URL=https://db.example.test/"}, ["db.example.test"]),
        ({"src/a.ts": 'const supabaseUrl = env.X || "http://db.test:8000"'}, ["db.test:8000"]),
        ({"src/a.ts": "createClient<Db>('https://db.test', key) // supabase"}, ["db.test"]),
        ({"src/a.ts": f'f("{URL}/storage/v1/a.png")', "README.md": URL}, []),
    ],
)
def test_the_backend_elsewhere_is_found(files, hosts):
    assert outside.hosts(encoded(files)) == hosts


def test_a_preview_that_is_not_connected_keeps_only_its_other_addresses():
    script = (
        "wss://a.supabase.co https://${id}.supabase.co/x http://db.test:80/ http://db.test:8080"
    )
    assert outside.without_addresses(script.encode(), ["db.test:80"]).decode().split() == [
        "wss://a.not-connected.invalid",
        "https://${id}.not-connected.invalid/x",
        "http://not-connected.invalid/",
        "http://db.test:8080",
    ]


def test_a_function_takes_from_npm_what_it_can_and_calls_its_own_backend():
    before = f"""import "https://deno.land/x/xhr@0.1.0/mod.ts";
import {{ serve }} from "https://deno.land/std@0.168.0/http/server.ts";
import {{ z }} from 'https://deno.land/x/zod@v3.22.4/mod.ts';
import dayjs from "https://cdn.skypack.dev/dayjs@1.11.10?dts";
fetch("{URL}/functions/v1/other", {{ headers: {{ apikey: "{key("service_role")}" }} }});
fetch("https://unpkg.com/a/data.json", {{ "url": "https://unpkg.com/b" }});
"""
    path = "supabase/functions/a/index.ts"
    after = functions.fit(encoded({path: before}), Addresses([HOST])).files[path]
    assert after.decode().splitlines() == [
        'import { serve } from "https://deno.land/std@0.168.0/http/server.ts";',
        "import { z } from 'npm:zod@3.22.4';",
        'import dayjs from "npm:dayjs@1.11.10";',
        'fetch(`${Deno.env.get("SUPABASE_URL")}/functions/v1/other`, '
        '{ headers: { apikey: Deno.env.get("SUPABASE_SERVICE_ROLE_KEY") } });',
        'fetch("https://unpkg.com/a/data.json", { "url": "https://unpkg.com/b" });',
    ]


def test_functions_are_turned_off_in_the_config_and_only_the_rest_name_secrets():
    smtp = 'import { Client } from "https://deno.land/x/smtp/mod.ts"; Deno.env.get("SMTP_KEY")'
    reads = "SUPABASE_URL", "STRIPE_KEY", "RESEND_API_KEY", "LOVABLE_API_KEY"
    sources = {
        "_shared/mail.ts": smtp,
        "_shared/keys.ts": "".join(f"Deno.env.get('{name}');" for name in reads),
        "invite/index.ts": 'import "../_shared/mail.ts"',
        "remind/index.ts": smtp,
        "pay/index.ts": 'import "../_shared/keys.ts"',
    }
    app = encoded({FUNCTIONS + path: source for path, source in sources.items()})
    app[CONFIG] = b"[functions.invite]\nenabled = true\nverify_jwt = false\n[db]\nport = 1"
    app = functions.turn_off(app, {"invite": "", "remind": ""}).applied_to(app)
    assert tomllib.loads(app[CONFIG].decode()) == {
        "functions": {
            "invite": {"enabled": False, "verify_jwt": False},
            "remind": {"enabled": False},
        },
        "db": {"port": 1},
    }
    needs = functions.needs(app)
    assert needs.secrets == ["STRIPE_KEY"]
    assert "AI is off until the owner allows it" in needs.remarks[-1]


@pytest.mark.parametrize(
    ("ordered", "renamed"),
    [
        (
            "20250101120000-0b.sql 20250101120001_a.sql",
            "20250101120000-0b.sql 20250101120001_a.sql",
        ),
        ("001_a.sql 002_b.sql", "001_a.sql 002_b.sql"),
        ("2_a.sql 10_b.sql", "00000000000002_a.sql 00000000000010_b.sql"),
        (
            "20250101_a.sql 20250101090000_b.sql fix.sql",
            "20250101000000_a.sql 20250101090000_b.sql 20250101090001_fix.sql",
        ),
    ],
)
def test_migrations_are_renamed_only_to_keep_their_order(ordered, renamed):
    names = sorted(set(ordered.split()), key=migration_names.order)
    assert migration_names.sortable(names) == renamed.split()
