import json
import re
from urllib.parse import urlencode

import pytest
from websockets.exceptions import InvalidStatus

from tests.support.commands import command
from tests.support.provider import Provider, call, picture, say, write_app
from tests.support.server import Server, environment
from tests.support.tabs import Tab, open_socket


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    provider = Provider()
    provider.reply(write_app("Private plan"), call("write_file", path="public/a.txt", content="A"))
    provider.reply(say("Done"))
    env = environment(tmp_path_factory.mktemp("gate") / "home", provider)
    project = json.loads(command("build", "Private plan", "--json", env=env).stdout)["project"]
    with Server(env) as server:
        server.project = project
        yield server
    provider.close()


@pytest.fixture(scope="module")
def cookie(server):
    return server.cookie()


@pytest.fixture(scope="module")
def preview(server, cookie):
    """The preview's origin, as the workspace learns it over the socket."""
    with Tab(server, f"/projects/{server.project}", cookie=cookie) as tab:
        return re.search(
            r"http://\w{32}\.[\w.:]+", tab.hear('"page_key_rx_state_":"' + server.project)
        )[0]


def test_the_link_sets_a_lasting_cookie_that_scripts_and_previews_cannot_touch(server):
    name, *attributes = server.request(server.link).headers["set-cookie"].split("; ")
    assert name.startswith("__Host-")
    assert {"HttpOnly", "Secure", "Path=/", "Max-Age=34560000"} <= set(attributes)


@pytest.mark.parametrize("query", ["", "?key=", "?key=wrong", "?key=%C3%A9"])
def test_a_wrong_link_signs_nobody_in(server, query):
    response = server.request(f"{server.origin}/sign-in{query}")
    assert (response.status_code, response.headers.get("set-cookie")) == (401, None)


@pytest.mark.parametrize("path", ["/", "/projects/{}", "/_event/", "/_upload", "/ping", "/_health"])
@pytest.mark.parametrize("method", ["GET", "POST"])
def test_nothing_answers_without_the_cookie(server, cookie, path, method):
    url = server.origin + path.format(server.project)
    forged = cookie.partition("=")[0] + "=forged"
    assert server.request(url, method).status_code == 401
    assert server.request(url, method, cookie=forged).status_code == 401


def test_pages_answer_with_the_cookie_and_cannot_be_framed(server, cookie):
    response = server.request(f"{server.origin}/projects/{server.project}", cookie=cookie)
    assert response.status_code == 200
    assert "frame-ancestors 'none'" in response.headers["content-security-policy"]


def test_other_origins_are_refused_even_with_the_cookie(server, cookie, preview):
    for origin in (preview, "http://evil.example", "http://slopweb.localhost:1", "null"):
        response = server.request(f"{server.origin}/ping", cookie=cookie, origin=origin)
        assert response.status_code == 403
        assert "access-control-allow-origin" not in response.headers
        with pytest.raises(InvalidStatus, match="403"):
            open_socket(server, cookie=cookie, origin=origin)
    embedded = {"sec_fetch_site": "same-site", "sec_fetch_dest": "script"}
    assert server.request(f"{server.origin}/ping", cookie=cookie, **embedded).status_code == 403


def test_the_socket_needs_both_the_cookie_and_the_origin(server, cookie):
    for headers in ({"cookie": cookie}, {"origin": server.origin}):
        with pytest.raises(InvalidStatus, match="403"):
            open_socket(server, **headers)


@pytest.mark.parametrize(
    "host", ["evil.example", "slopweb.localhost.evil.example", "a.b.slopweb.localhost", "x<script>"]
)
def test_an_unknown_host_is_refused_and_told_what_to_do(server, cookie, host):
    response = server.request(server.origin, cookie=cookie, host=host)
    assert response.status_code == 421
    assert "ssh -L" in response.text
    assert host not in response.text


def test_a_browser_that_drops_the_cookie_is_told(server):
    check = server.request(server.link).headers["location"]
    assert "did not keep" in server.request(server.origin + check).text


def test_a_preview_serves_its_app_and_nothing_of_the_workspace(server, cookie, preview):
    assert "Private plan" in server.request(f"{preview}/_slopweb/app.js").text
    assert server.request(f"{preview}/a.txt").text == "A"
    page = server.request(preview)
    assert page.headers["origin-agent-cluster"] == "?1"
    assert page.headers["content-security-policy"] == f"frame-ancestors {server.origin}"
    for path in ("/deep/link", "/ping", "/sign-in"):
        assert server.request(preview + path, cookie=cookie).text == page.text
    assert server.request(f"{preview}/%2e%2e/slopweb.db").status_code == 404
    assert server.request(preview, "POST").status_code == 405
    assert server.request(preview, origin="http://evil.example").status_code == 403


def test_a_preview_cannot_be_found_from_the_projects_id(server):
    guess = f"http://{server.project}.slopweb.localhost:{server.port}/_slopweb/app.js"
    assert server.request(guess).status_code == 404


def test_images_files_and_comms_are_for_the_signed_in_workspace_alone(server, cookie, preview):
    images = f"{server.origin}/api/images"
    ours = {"cookie": cookie, "origin": server.origin}
    digest = server.request(f"{images}?name=a.png", "POST", picture(), **ours).json()["hash"]
    comm = f"{server.origin}/api/projects/{server.project}/comms/1/request.json"
    assert "Private plan" in server.request(comm, **ours).text
    assert server.request(f"{images}/{digest}", **ours).headers["content-type"] == "image/png"

    project = f"{server.origin}/api/projects/{server.project}"
    file = f"{project}/file?path=public/a.txt"
    assert server.request(file, **ours).json()["text"] == "A"
    assert server.request(file, "PUT", b"[]", **ours).status_code == 400
    read = [f"{images}/{digest}", comm, file, f"{project}/files", f"{project}/turns/a/changes"]
    for url, method in [(images, "POST"), (file, "PUT"), *((url, "GET") for url in read)]:
        assert server.request(url, method, origin=server.origin).status_code == 401
        assert server.request(url, method, cookie=cookie, origin=preview).status_code == 403
    for missing in (
        f"{images}/{'0' * 64}",
        *(url.replace(server.project, "0" * 12) for url in read[1:]),
        comm.replace("/1/", f"/{10**30}/"),
    ):
        assert server.request(missing, **ours).status_code == 404


def test_a_proxy_that_hides_the_host_is_told_of(server):
    response = server.request(f"http://127.0.0.1:{server.port}", x_forwarded_for="192.0.2.1")
    assert (response.status_code, "SLOPWEB_PUBLIC_URL" in response.text) == (421, True)


def test_a_reset_password_signs_in_and_too_many_wrong_ones_do_not(tmp_path):
    env = environment(tmp_path / "home")

    def reset(*name, password="a+new password"):
        return command("reset-password", *name, env=env, input=f"{password}\r\n")

    def sign_in(password, then="", **headers):
        form = urlencode({"name": "owner", "password": password, "then": then}).encode()
        return server.request(f"{server.origin}/sign-in", "POST", form, **headers)

    with Server(env) as server:
        cookie = server.cookie()
        assert "accounts are: owner" in reset("Nobody").stderr
        assert reset().returncode == 0
        assert server.request(server.origin, cookie=cookie).status_code == 401
        assert sign_in("a+new password", origin="http://k.slopweb.localhost").status_code == 403
        assert sign_in("a+new password", "/settings").headers["location"].endswith("/settings")
        for elsewhere in ("//evil.example", "@evil.example", "/\\evil.example", ".evil.example"):
            assert sign_in("a+new password", elsewhere).headers["location"] == "/sign-in/check"

        assert [sign_in("wrong").status_code for _ in range(6)] == [401] * 5 + [429]
        assert int(sign_in("a+new password").headers["retry-after"]) > 800
        assert sign_in("a+new password", x_forwarded_for="192.0.2.1").status_code == 303


@pytest.mark.parametrize(
    ("link", "copied_with"),
    [
        ("/share/0a1b", "."),
        ("/share/0a1b?turn=2c&row=3d", ")."),
        ("/join/0a1b", "%E2%80%9D,"),
        ("/projects/0a1b", "%3E"),
        ("/sign-in?key=a-b_c", "!"),
    ],
)
def test_a_link_that_was_copied_with_punctuation_leads_to_the_link(server, link, copied_with):
    assert server.request(server.origin + link + copied_with).headers["location"] == link
