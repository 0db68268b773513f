import json

from tests.projects.git.conftest import APP, REACT
from tests.support.commands import command
from tests.support.git import Colleague, HttpRemote
from tests.support.provider import call, say
from tests.support.server import environment


def test_a_repository_is_imported_synced_and_settled(tmp_path, settings, provider):
    def run(*arguments, input=None):
        return command(*arguments, env=environment(settings.home, provider), input=input)

    (ada := Colleague(tmp_path)).push("Begin", APP | REACT)
    with HttpRemote(tmp_path) as http:
        wrong = run("git", "import", http.url, "--json", input="wrong\n")
        assert (wrong.returncode, json.loads(wrong.stdout)["cause"]) == (1, "credentials")
        project = run("git", "import", http.url, input=f"{http.token}\n").stdout.strip()

        provider.reply(call("edit_file", path="notes.md", old_text="one", new_text="ours"))
        provider.reply(say("Done."))
        run("build", "Change the notes", "--project", project)
        assert json.loads(run("git", "status", project, "--json").stdout)["state"] == "ahead"
        ada.push("Theirs", {"notes.md": APP["notes.md"].replace(b"one", b"theirs")})
        conflict = run("git", "sync", project)
        assert conflict.returncode == 1
        assert {"+ours", "+theirs"} < set(conflict.stdout.split())
        assert "has no conflict" in run("git", "sync", project, "--ours", "other.md").stderr

        provider.reply(call("read_file", path="notes.md"))
        provider.reply(call("write_file", path="notes.md", content="both"))
        provider.reply(say("Settled."))
        assert run("git", "sync", project, "--ask-model").returncode == 0
    assert ada.read("notes.md") == "both"

    assert "Disconnect that one first" in run("git", "connect", project, ada.bare).stderr
    run("git", "disconnect", project)
    assert "not connected" in run("git", "sync", project).stderr
    again = json.loads(run("git", "connect", project, ada.bare, "--json").stdout)
    assert (again["state"], again["pulled"], again["pushed"]) == ("synced", 0, 0)
