"""Real servers, killed or starved of disk. `make faults` is the long run."""

import resource
import socket
import sys

import pytest

from tests import faults
from tests.support.commands import command
from tests.support.provider import Pause, say, thought, write_app
from tests.support.server import Server, environment
from tests.support.tabs import ACTIONS, Tab


def test_kills_lose_no_prompt_and_double_no_step(tmp_path, provider):
    tally = faults.run(tmp_path / "home", provider, kills=3, seed=2)
    assert tally.harm == []
    assert tally.acknowledged
    assert tally.interruptions


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can limit another process.")
def test_a_disk_that_takes_nothing_is_named_and_the_turn_goes_on_when_it_does(tmp_path, provider):
    def limit_files_to(size):
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    env = environment(tmp_path / "home", provider)
    provider.reply(say("Hello."))
    project = command("build", "Hi", env=env).stderr.split()[1]
    provider.reply(thought("Midway", pause := Pause()), write_app("Lost"))
    provider.reply(say("Recovered."))
    with Server(env) as server, Tab(server, f"/projects/{project}", cookie=server.cookie()) as tab:
        tab.call(f"{ACTIONS}.send", message={"text": "Build it"})
        assert pause.reached.wait(60)
        limit_files_to(0)
        pause.release()
        tab.hear("not full. The turn then goes on.")
        tab.heard = ""
        tab.call(f"{ACTIONS}.send", message={"text": "And this"})
        assert "Check that it is not full" in tab.hear("slopweb:sent")

        limit_files_to(resource.RLIM_INFINITY)
        tab.hear("Recovered.")


def test_sigterm_ends_the_server_cleanly_and_leaves_its_turn_queued(tmp_path, provider):
    env = environment(tmp_path / "home", provider)
    provider.reply(say("Hello."))
    project = command("build", "Hi", env=env).stderr.split()[1]
    provider.reply(pause := Pause())
    with (
        Server(env) as server,
        Tab(server, f"/projects/{project}", cookie=server.cookie()) as tab,
    ):
        tab.call(f"{ACTIONS}.send", message={"text": "Build it"})
        assert pause.reached.wait(60)
    assert server.process.returncode == 0
    assert "[queued]" in command("show", project, env=env).stdout


def test_a_request_that_a_shutdown_cuts_off_is_not_logged_as_a_crash(tmp_path):
    with socket.socket() as upload, Server(environment(tmp_path / "home")) as server:
        upload.connect(("127.0.0.1", server.port))
        upload.sendall(
            f"POST /api/images HTTP/1.1\r\nHost: slopweb.localhost:{server.port}\r\n"
            f"Origin: {server.origin}\r\nCookie: {server.cookie()}\r\n"
            "Content-Length: 9\r\nExpect: 100-continue\r\n\r\n".encode()
        )
        assert b"100 Continue" in upload.recv(100)
    assert "Cancel 1 running task" in server.log.read_text()
    assert "Traceback" not in server.log.read_text()
