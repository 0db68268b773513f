"""`slopweb data`, `secret` and `ai`."""

import json

from tests.support.backends import NOTES, using
from tests.support.commands import command
from tests.support.provider import call, say
from tests.support.server import environment


def test_tables_sql_csv_snapshots_and_access(tmp_path, apps_url):
    async def create(app):
        return (await app.create(NOTES)).id

    project = using(tmp_path / "home", create, apps_database_url=apps_url)
    env = environment(tmp_path / "home") | {"SLOPWEB_APPS_DATABASE_URL": apps_url}

    def data(name, *arguments):
        done = command("data", name, project, *arguments, env=env)
        return done.stdout if done.returncode == 0 else f"Failed. {done.stderr}"

    assert data("tables") == "notes: id, user_id, body\n"
    (tmp_path / "in.csv").write_text("Body\nFirst\n")
    assert data("import", "notes", tmp_path / "in.csv") == "Added 1 row to notes.\n"
    assert data("sql", "update notes set body = E'\\x1b[2J' returning id") == "id\n1\n"
    assert "\x1b" not in data("sql", "select body from notes")
    [snapshot] = json.loads(data("snapshots", "--json"))["snapshots"]
    data("snapshots", "--restore", snapshot["name"])
    data("export", "--table", "notes", "--output", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text("utf-8-sig") == "id,user_id,body\n1,,First\n"
    assert data("access") == "The table notes: Strangers can read and add rows.\n"
    assert [data(name).split()[-1] for name in ("log", "schedules", "outbox")] == [
        "logged.",
        "schedule.",
        "empty.",
    ]
    assert "has not been published" in data("tables", "--published")


def test_secret_set_has_a_waiting_turn_go_on(tmp_path, provider):
    env = environment(tmp_path / "home", provider)
    provider.reply(call("request_secret", name="PAY_KEY", reason="To take payments."))
    waiting = command("build", f"Take payments with sk_test_{'a1' * 12}", env=env)
    project = waiting.stderr.split()[1]
    assert "seems to have a key in it" in waiting.stderr
    assert f"slopweb secret set {project} PAY_KEY" in waiting.stderr

    def secret(name, *arguments, **options):
        return command("secret", name, project, *arguments, env=env, **options)

    assert "needs a value" in secret("set", "PAY_KEY", input="\n").stderr
    assert secret("set", "PAY_KEY", "--only", "published", input="Live\n").stdout == ""
    provider.reply(say("Payments work."))
    assert (
        secret("set", "PAY_KEY", "--only", "preview", input="Test\n").stdout == "Payments work.\n"
    )
    secret("delete", "PAY_KEY", "--only", "preview")
    assert secret("list").stdout == "PAY_KEY  published\n"
    allowed = command("ai", project, "--daily-tokens", "5000", env=env)
    assert allowed.stdout == "0 of 5,000 tokens have been used today.\n"
