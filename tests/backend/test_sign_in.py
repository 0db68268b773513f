"""Sign-in with the real @supabase/supabase-js, against two processes that serve one home."""

import asyncio
import os
import shutil
import subprocess
from pathlib import Path

import httpx
import pytest

from slopweb.backend import sidecar
from slopweb.backend.oauth_providers import Providers
from slopweb.studio import Studio
from slopweb.web import app_oauth
from tests.support.backends import NOTES, App, gate
from tests.support.identity_provider import CLIENT_ID, CLIENT_SECRET, identity_provider

HERE = Path(__file__).parent
CLIENT = {"CLIENT_ID": CLIENT_ID, "CLIENT_SECRET": CLIENT_SECRET}


async def set_up(app, name, side="preview", **values):
    for key, value in (CLIENT | values).items():
        await app.studio.backends.secrets.set(app.id, f"AUTH_{name}_{key}", value, [side])


async def test_the_real_client_signs_in_every_way(app, studio, tmp_path):
    shutil.copy(HERE / "sign_in.test.js", tmp_path)
    (tmp_path / "node_modules").symlink_to(sidecar.folder(studio.toolchain) / "node_modules")
    await app.create((HERE / "sign_in.sql").read_text())
    with identity_provider() as host:
        issuers = {"GOOGLE": "post", "GITHUB": "github", "MY_ID": "basic", "ALIAS": "alias"}
        for name, path in issuers.items():
            await set_up(app, name, ISSUER=f"http://{host}/{path}")
        await set_up(app, "STALE", ISSUER=f"http://{host}/post", CLIENT_SECRET="an-old-secret")
        await set_up(app, "LIVE", "published", ISSUER=f"http://{host}/post")
        allowing = studio.settings.model_copy(update={"allow_hosts": host})
        async with Studio(allowing).open(stays=False) as other, gate(other) as port:
            keys = await app.keys()
            env = {
                "PATH": os.environ["PATH"],
                "ORIGIN": await App(other, port, app.id).origin(),
                # This one may not reach the provider.
                "OTHER_PROCESS": await app.origin(),
                "KEY": keys.publishable,
                "SECRET_KEY": keys.secret,
            }
            command = [studio.toolchain.bun(), "--no-install", "test", "--timeout=30000"]
            done = await asyncio.to_thread(
                subprocess.run, command, cwd=tmp_path, env=env, capture_output=True, text=True
            )
    assert done.returncode == 0, done.stderr
    assert " 0 fail" in done.stderr


async def test_a_sign_in_that_took_too_long_is_refused(app, monkeypatch):
    await app.create(NOTES)
    monkeypatch.setattr(app_oauth, "SECONDS", 0)
    with identity_provider() as host:
        await set_up(app, "GITHUB", ISSUER=f"http://{host}/github")
        begun = await app.request("/auth/v1/authorize?provider=github")
        state = httpx.URL(begun.headers["location"]).params["state"]
        cookie = {"cookie": begun.headers["set-cookie"].partition(";")[0]}
        late = await app.request(f"/auth/v1/callback?code=1&state={state}", headers=cookie)
    assert "It took too long" in late.text


@pytest.mark.parametrize(
    ("name", "asked", "page"),
    [
        (
            "google",
            ["https://accounts.google.com/.well-known/openid-configuration"],
            "google.com/a",
        ),
        ("github", [], "https://github.com/login/oauth/authorize"),
    ],
)
async def test_google_and_github_need_no_issuer(name, asked, page):
    seen = []

    def answer(request):
        seen.append(str(request.url))
        site = "https://accounts.google.com"
        found = {"issuer": site, "authorization_endpoint": f"{site}/a", "token_endpoint": site}
        return httpx.Response(200, stream=httpx.Response(200, json=found).stream)

    secrets = {f"AUTH_{name.upper()}_{key}": value for key, value in CLIENT.items()}
    async with httpx.AsyncClient(transport=httpx.MockTransport(answer)) as client:
        provider = await Providers(client).find(name, secrets)
    assert seen == asked
    assert provider.endpoints.authorization_endpoint.endswith(page)
