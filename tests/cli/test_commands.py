import json
import signal
import socket
import time

import pytest

from tests.exchange.samples import chat, think
from tests.support.commands import command
from tests.support.forks import Fork
from tests.support.provider import Pause, call, picture, say, thought, write_app
from tests.support.server import COMMAND, KEY, Server, environment


@pytest.fixture
def env(tmp_path, provider):
    return environment(tmp_path / "home", provider)


def test_build_and_show_print_the_documented_json(env, provider):
    provider.reply(thought("Plan"), write_app("Hi"))
    provider.reply(say("Built."))
    first = command("build", "A page", "--json", env=env)
    project, [turn] = json.loads(first.stdout).values()
    assert first.returncode == 0
    assert "Edited src/App.tsx" in first.stderr

    expected = {"prompt": "A page", "status": "completed", "error": None, "answer": "Built."}
    assert turn.items() >= {**expected, "show_chat_thought": False}.items()
    thinking, tool, *_, text = turn["parts"]
    assert thinking.items() >= {"type": "thinking", "content": "Plan"}.items()
    assert [type(thinking[key]) for key in ("duration_ms", "started_at_ms", "thinking_event")] == [
        int,
        int,
        str,
    ]
    assert tool.items() >= {"type": "tool", "name": "write_file", "ok": True}.items()
    assert (tool["arguments"]["path"], tool["result"]) == ("src/App.tsx", "Edited src/App.tsx.")
    assert text.items() >= {"type": "text", "content": "Built."}.items()

    provider.refuse(401, f"Wrong key {KEY}")
    second = command("build", "More", "--project", project, "--json", env=env)
    [failed] = json.loads(second.stdout)["turns"]
    assert (second.returncode, failed["status"]) == (1, "failed")
    assert "Wrong key [redacted]" in failed["error"]
    assert KEY not in second.stdout + second.stderr

    shown = json.loads(command("show", project, "--json", env=env).stdout)
    assert shown == {"project": project, "turns": [turn, failed]}
    assert "> A page\n[completed]\n  Thought for " in command("show", project, env=env).stdout


def test_a_models_text_cannot_drive_the_terminal(env, provider):
    provider.reply(thought("[bold]\x1b]0;title\x07"), call("read_file", path="[/x]\x1b[2J"))
    provider.reply(say("Plain \x1b[31mtext"))
    done = command("build", "Hi", env=env)
    assert done.stdout == "Plain [31mtext\n"
    assert "[bold]" in done.stderr
    assert "\x1b" not in done.stderr


def test_ctrl_c_stops_the_turn(env, provider, tmp_path):
    provider.reply(write_app("Kept"))
    provider.reply(pause := Pause())
    build = Fork(["build", "Hi", "--json"], env, tmp_path / "errors")
    assert pause.reached.wait(120)
    build.send_signal(signal.SIGINT)
    [turn] = json.loads(build.communicate(timeout=30)[0])["turns"]
    assert (build.returncode, turn["status"]) == (1, "stopped")


@pytest.mark.timeout(120)
def test_a_killed_build_frees_its_project_and_keeps_its_work(env, provider, tmp_path):
    env |= {"SLOPWEB_LEASE": "1"}
    provider.reply(write_app("Kept"))
    provider.reply(pause := Pause())
    build = Fork(["build", "Hi"], env, errors := tmp_path / "errors")
    assert pause.reached.wait(120)
    project = errors.read_text().split()[1]
    build.send_signal(signal.SIGKILL)
    build.communicate(timeout=30)

    def latest():
        return json.loads(command("show", project, "--json", env=env).stdout)["turns"][-1]

    while (turn := latest())["status"] == "running":
        time.sleep(0.2)
    assert (turn["status"], turn["parts"][1]["ok"]) == ("failed", True)
    provider.reply(say("Going on."))
    assert command("build", "Go on", "--project", project, env=env).returncode == 0


@pytest.mark.parametrize(
    ("arguments", "changes", "told"),
    [
        (("show", "nope"), {}, "no project 'nope'"),
        (("build", "Hi", "--project", "nope"), {}, "no project 'nope'"),
        (("build", "Hi"), {"SLOPWEB_BASE_URL": ""}, "No model is set up"),
        (("show", "nope"), {"SLOPWEB_HOME": "/dev/null/home"}, "SLOPWEB_HOME"),
    ],
)
def test_a_mistake_gets_one_line(env, arguments, changes, told):
    done = command(*arguments, env=env | changes)
    [line] = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (1, "")
    assert told in line


def test_a_busy_port_gets_one_line(env):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        done = command("--port", str(busy.getsockname()[1]), env=env)
    [line] = done.stderr.splitlines()
    assert done.returncode == 1
    assert "is in use" in line


@pytest.mark.own_bundler
def test_doctor_passes_a_sound_set_up(env, provider):
    provider.reply(say("Yes"))
    done = command("doctor", env=env)
    verdicts = [line.split()[:2] for line in done.stdout.splitlines()]
    assert verdicts == [
        ["ok", "toolchain"],
        ["ok", "database"],
        ["ok", "provider"],
        ["ok", "bundler"],
    ]
    assert done.returncode == 0


@pytest.mark.own_bundler
def test_doctor_says_how_to_mend_each_fault(env, provider, registry, tmp_path):
    provider.refuse(401, f"Wrong key {KEY}")
    faults = {
        "NPM_CONFIG_REGISTRY": registry.url,
        "SLOPWEB_CACHE": str(tmp_path / "cache"),
        "SLOPWEB_HOME": "/dev/null/home",
    }
    done = command("doctor", env=env | faults)
    toolchain, database, model, bundler = done.stdout.splitlines()
    assert "the registry and proxy in your .npmrc" in toolchain
    assert "SLOPWEB_HOME" in database
    assert bundler.split()[:2] == ["FAIL", "bundler"]
    assert "Wrong key [redacted] Check the key in SLOPWEB_API_KEY" in model
    assert done.returncode == 1


def test_a_restart_compiles_nothing_and_keeps_the_link_and_the_cookie(env):
    with Server(env) as first:
        cookie = first.cookie()
    first.log.unlink()
    with Server(env, first.port, COMMAND) as second:
        assert second.link == first.link
        assert second.request(second.origin, cookie=cookie).status_code == 200
    assert "Building" not in second.log.read_text()
    assert second.process.returncode == 0


def test_build_takes_a_model_an_image_and_plan_mode(provider, tmp_path):
    env = environment(tmp_path / "home", provider)
    (tmp_path / "home").mkdir()
    saved = {"preset": "vllm", "base_url": provider.url, "protocol": "chat", "model": "mine"}
    (tmp_path / "home" / "models.json").write_text(json.dumps({"models": [saved]}))
    (image := tmp_path / "Sketch.png").write_bytes(picture())
    (notes := tmp_path / "Notes.md").write_text("# Opening hours")
    provider.reply(say("The plan."))
    options = ("--model", "mine", "--image", str(image), "--attach", str(notes), "--plan", "--json")
    [turn] = json.loads(command("build", "Hi", *options, env=env).stdout)["turns"]
    assert (turn["mode"], turn["images"][0]["path"]) == ("plan", "src/assets/sketch.png")
    assert [(one["name"], one["kind"]) for one in turn["files"]] == [("Notes.md", "text")]
    assert provider.requests[0]["model"] == "mine"

    unknown = command("build", "Hi", "--model", "other", env=env)
    assert (unknown.returncode, "test-model, mine" in unknown.stderr) == (1, True)


def test_import_and_export(env, tmp_path, monkeypatch):
    def run(*arguments):
        return command(*arguments, env=env)

    monkeypatch.chdir(tmp_path)
    (tmp_path / "CHAT.TXT").write_text(json.dumps(chat("Hello", think("Hm", 2) + "Hi")))
    first = json.loads(run("import", "CHAT.TXT", "--json").stdout)
    assert first["summary"]["imported"] == "Imported a Lovable chat: 1 turn, 1 thought."
    exported = run("export", first["project"], "--format", "toml", "--output", "out/a.toml")
    assert "not redacted" in exported.stderr

    with (tmp_path / "out" / "a.toml").open("a") as history:
        history.write('\n[[turns]]\nprompt = "More"\n')
    both = json.loads(run("import", "out/a.toml", "--project", first["project"], "--json").stdout)
    assert [turn["parts"] for turn in both["turns"]] == [first["turns"][0]["parts"], []]
    assert both["summary"]["skipped"] == ["turns that the project already has: 1"]
    missing = run("import", "nothing")
    assert (missing.returncode, missing.stdout) == (1, "")
    assert "No such file" in missing.stderr
