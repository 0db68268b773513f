import pytest
from websockets.exceptions import InvalidStatus

from slopweb.web import rate_limits
from slopweb.web.rate_limits import Buckets, RateLimits
from tests.support.server import Server, environment
from tests.support.tabs import open_socket


def test_a_minutes_requests_can_come_at_once_and_then_at_their_pace():
    now = 0
    buckets = Buckets(30, lambda: now)
    assert [buckets.take("a") for _ in range(32)] == [0] * 30 + [2, 2]
    assert buckets.take("b") == 0
    now = 2
    assert [buckets.take("a") for _ in range(2)] == [0, 2]
    now = 10_000
    assert [buckets.take("a") for _ in range(31)] == [0] * 30 + [2]


def test_a_busy_source_is_remembered_while_many_others_pass_through(monkeypatch):
    monkeypatch.setattr(rate_limits, "MOST_SOURCES", 3)
    buckets = Buckets(1, lambda: 0)
    waits = [(buckets.take("busy"), buckets.take(str(other))) for other in range(10)]
    assert waits == [(0, 0)] + [(60, 0)] * 9
    assert buckets.take("0") == 0


async def test_a_guests_message_is_held_back_until_there_is_room(settings, monkeypatch):
    async def receive():
        return {"type": "websocket.receive"}

    async def app(_scope, receive, _send):
        await receive()
        left.append(len(waits))

    left, waits = [], [0, 0.001, 0.001, 0]
    monkeypatch.setattr(Buckets, "take", lambda *_: waits.pop(0))
    scope = {"type": "websocket", "path": "/share/a/_event", "client": ("192.0.2.1", 1)}
    await RateLimits(app, settings, None)(scope, receive, None)
    assert left == [0]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    limits = {"SLOPWEB_REQUESTS_A_MINUTE": "2", "SLOPWEB_SOCKETS_AN_ADDRESS": "1"}
    with Server(environment(tmp_path_factory.mktemp("rates") / "home") | limits) as server:
        yield server


def test_an_address_is_limited_on_all_hosts_together_and_told_for_how_long(server):
    def ask(url, address, **headers):
        return server.request(url, x_forwarded_for=address, **headers)

    site = f"http://some-site.slopweb.localhost:{server.port}"
    assert ask(f"{server.origin}/share/none", "2001:db8::1").status_code == 404
    assert ask(site, "2001:db8::2").status_code == 404
    refused = ask(site, "2001:db8::3", accept="text/html")
    assert refused.status_code == 429
    assert f"Try again in {refused.headers['retry-after']} second" in refused.text
    assert "Try again in" in ask(server.origin, "2001:db8::3", cookie="a=b").json()["message"]
    assert ask(server.origin, "2001:db8::3", cookie=server.cookie()).status_code == 200
    assert ask(site, "2001:db8:0:1::1").status_code == 404
    assert {server.request(site).status_code for _ in range(3)} == {404}


def test_an_address_has_only_so_many_sockets(server):
    headers = {"origin": server.origin, "x-forwarded-for": "192.0.2.1"}
    with open_socket(server, cookie=server.cookie(), **headers):
        with pytest.raises(InvalidStatus) as refused:
            open_socket(server, "/share/none", **headers)
        assert refused.value.response.headers["retry-after"] == "30"
        open_socket(server, cookie=server.cookie(), **headers).close()
    assert "ERROR" not in server.log.read_text().upper()
