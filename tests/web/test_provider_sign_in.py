"""Signing in through a real OpenID Connect provider. A new gate answers each request."""

import asyncio
import re

import httpx
import pytest
from joserfc.jwk import KeySet, RSAKey
from pydantic import SecretStr
from starlette.responses import PlainTextResponse

from slopweb.errors import SlopwebError
from slopweb.settings import load_settings
from slopweb.store.engine import backups
from slopweb.store.people import accounts
from slopweb.store.people.accounts import OWNER
from slopweb.web.gate import Gate
from slopweb.web.sign_in import SignIn
from tests.support import openid_provider
from tests.support.openid_provider import SECRET

ORIGIN = "https://build.example.test"
PASSWORD = "a long password"


@pytest.fixture(scope="module")
def issuer():
    with openid_provider.running(ORIGIN) as issuer:
        yield issuer


@pytest.fixture
def changes():
    return {}


@pytest.fixture
def settings(settings, issuer, changes):
    ours = {"oidc_issuer": issuer, "oidc_client_id": "slopweb", "oidc_domains": "example.com"}
    more = {"oidc_client_secret": SecretStr(SECRET), "public_url": ORIGIN, "oidc_name": "Acme"}
    return settings.model_copy(update=ours | more | changes)


class Browser(httpx.AsyncClient):
    def __init__(self, studio):
        async def page(scope, receive, send):
            await PlainTextResponse(scope["user"])(scope, receive, send)

        async def any_process(*request):
            await Gate(page, studio, SignIn(studio.db))(*request)

        mounts = {ORIGIN: httpx.ASGITransport(any_process)}
        super().__init__(base_url=ORIGIN, mounts=mounts, trust_env=False, verify=False)

    async def callback(self, who, path="/sign-in/provider", altered=None, **form):
        """Signs in at the provider, and returns the address that it sends the browser back to."""
        url = (await self.post(path, data=form)).next_request.url
        reply = await self.get(url.copy_merge_params({"prompt": "login", **(altered or {})}))
        while not str(reply.headers.get("location")).startswith(ORIGIN):
            if reply.next_request:
                reply = await self.send(reply.next_request)
            else:
                prompt = re.search(r'name="prompt" value="(\w+)"', reply.text)[1]
                reply = await self.post(reply.url, data={"prompt": prompt, "login": who})
        return reply.next_request.url

    async def sign_in(self, who, *arguments, **options):
        return await self.get(
            await self.callback(who, *arguments, **options), follow_redirects=True
        )

    async def account(self):
        reply = await self.get("/")
        return reply.text if reply.is_success else None


@pytest.fixture
async def browser(studio):
    await studio.team.reset_password(OWNER, PASSWORD)
    opened = []

    def open_one():
        opened.append(Browser(studio))
        return opened[-1]

    yield open_one
    await asyncio.gather(*(one.aclose() for one in opened))


async def names(studio):
    return [account.name for account in await studio.db.read(accounts.everyone)]


async def test_an_account_belongs_to_a_subject_and_not_to_an_address(studio, browser):
    first = await browser().sign_in("ada", then="/projects/abc?turn=1")
    assert first.url == f"{ORIGIN}/projects/abc?turn=1"
    again = await browser().sign_in("ada", then="//elsewhere.test")
    assert (again.url, again.text) == (f"{ORIGIN}/", first.text)
    await browser().sign_in("other-ada")
    assert await names(studio) == ["owner", "Ada", "Ada 2"]


async def test_only_a_verified_address_in_an_allowed_domain_joins_uninvited(studio, browser):
    assert "has not verified" in (await browser().sign_in("unverified")).text
    assert "has no account here" in (await browser().sign_in("outsider")).text
    assert "has no account here" in (await browser().sign_in("nameless")).text
    assert await names(studio) == ["owner"]


@pytest.mark.parametrize(
    "changes", [{"oidc_domains": "*", "oidc_client_id": "public", "oidc_client_secret": None}]
)
async def test_a_client_without_a_secret_can_let_everyone_join(studio, browser):
    await browser().sign_in("nameless")
    assert await names(studio) == ["owner", "Member"]


async def test_an_invitation_lets_one_person_join(studio, browser):
    token = await studio.team.invite(OWNER, "")
    assert f'name="invite" value="{token}"' in (await browser().get(f"/join/{token}")).text
    await browser().sign_in("outsider", invite=token)
    assert "has been used" in (await browser().sign_in("nameless", invite=token)).text
    assert await names(studio) == ["owner", "Owner 2"]


async def test_a_removed_member_stays_out_even_after_a_restore_until_invited(
    studio, browser, tmp_path
):
    await asyncio.to_thread(backups.save, studio.db, tmp_path / "before.zip")
    ada = browser()
    await ada.sign_in("ada")
    await asyncio.to_thread(backups.save, studio.db, tmp_path / "during.zip")
    await studio.team.remove(OWNER, await ada.account())
    assert await ada.account() is None
    assert "no longer has an account" in (await ada.sign_in("ada")).text
    for backup in ("during.zip", "before.zip"):
        await asyncio.to_thread(backups.restore, studio.db, tmp_path / backup, studio.settings.home)
        assert "no longer has an account" in (await ada.sign_in("ada")).text
    await ada.sign_in("ada", invite=await studio.team.invite(OWNER, ""))
    assert await ada.account()


async def test_connecting_takes_the_password_and_disconnecting_outlasts_a_restore(
    studio, browser, tmp_path
):
    owner, elsewhere = browser(), browser()
    await owner.post("/sign-in", data={"name": "owner", "password": PASSWORD})
    assert (await owner.post("/sign-in/connect", data={"password": "wrong"})).status_code == 400
    await owner.sign_in("outsider", "/sign-in/connect", password=PASSWORD)
    assert (await elsewhere.sign_in("outsider")).text == OWNER

    await asyncio.to_thread(backups.save, studio.db, tmp_path / "backup.zip")
    await studio.admission.disconnect(OWNER, "")
    await asyncio.to_thread(
        backups.restore, studio.db, tmp_path / "backup.zip", studio.settings.home
    )
    await elsewhere.sign_in("outsider")
    assert await elsewhere.account() is None


async def test_a_member_of_the_provider_cannot_be_taken_over_or_locked_out(studio, browser):
    owner, ada = browser(), (await browser().sign_in("ada")).text
    await owner.post("/sign-in", data={"name": "owner", "password": PASSWORD})
    taken = await owner.sign_in("ada", "/sign-in/connect", password=PASSWORD)
    assert "already signs in here, as Ada" in taken.text
    with pytest.raises(SlopwebError, match="only way to sign in"):
        await studio.admission.disconnect(ada, "")
    with pytest.raises(SlopwebError, match="has no password"):
        await studio.team.change_account(ada, "Ada", password=PASSWORD, current="", browser="")
    await studio.team.change_account(ada, "Ada L", password="", current="", browser="")
    assert await names(studio) == ["owner", "Ada L"]


async def test_an_answer_counts_once_and_only_in_the_browser_that_asked(browser):
    asker, other = browser(), browser()
    callback = await asker.callback("ada")
    await asker.post("/sign-in/provider")  # A second tab begins too.
    assert "began in another browser" in (await other.get(callback)).text
    other.cookies = httpx.Cookies(asker.cookies)
    assert (await asker.get(callback)).status_code == 303
    assert "has been used" in (await other.get(callback)).text


@pytest.mark.parametrize(
    ("altered", "cause"),
    [({"nonce": "another"}, "nonce"), ({"code_challenge": "a" * 43}, "has expired")],
)
async def test_an_answer_to_another_challenge_is_refused(browser, altered, cause):
    assert cause in (await browser().sign_in("ada", altered=altered)).text


async def test_a_token_signed_with_another_key_is_refused(browser, monkeypatch):
    def swapped(published):
        return KeySet([RSAKey.generate_key(2048, {"kid": published["keys"][0]["kid"]})])

    monkeypatch.setattr(KeySet, "import_key_set", swapped)
    assert "bad_signature" in (await browser().sign_in("ada")).text


@pytest.mark.parametrize("changes", [{"oidc_client_secret": SecretStr("a-wrong-secret")}])
async def test_a_wrong_secret_is_named_but_not_shown(browser, caplog):
    caplog.set_level("DEBUG")
    page = (await browser().sign_in("ada")).text
    assert "client id and secret" in page
    assert "a-wrong-secret" not in page + caplog.text


async def test_a_provider_under_another_name_is_refused(studio, issuer):
    alias = issuer.replace("127.0.0.1", "localhost")
    studio.settings = studio.settings.model_copy(update={"oidc_issuer": alias})
    async with Browser(studio) as browser:
        assert f"it calls itself {issuer}" in (await browser.post("/sign-in/provider")).text


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("ISSUER", "http://login.example.com", "Only loopback"),
        ("ISSUER", "https://login.example.com", "need each other"),
        ("DOMAINS", "*.example.com", "it is like example.com"),
    ],
)
def test_a_wrong_setting_is_explained(monkeypatch, name, value, cause):
    monkeypatch.setenv(f"SLOPWEB_OIDC_{name}", value)
    with pytest.raises(SlopwebError, match=cause):
        load_settings()
