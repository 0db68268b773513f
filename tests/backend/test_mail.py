"""Apps' mail, to a real SMTP server or to the outbox."""

import asyncio
import base64

import pytest
from aiosmtpd.smtp import AuthResult

from slopweb.accounts.mail_settings import MailForm
from slopweb.backend import limits
from slopweb.errors import SlopwebError
from slopweb.store.people.accounts import OWNER
from tests.support.backends import NOTES, App, serving, until
from tests.support.mail import smtp_server
from tests.support.services import free_port

SENDS = """
const [url, key] = req.url.endsWith("resend")
  ? ["https://api.resend.com/emails", env.RESEND_API_KEY] : [env.MAIL_URL, env.MAIL_API_KEY];
return fetch(url, { method: "POST", headers: { Authorization: `Bearer ${key}` }, body: req.body });
"""
MAIL = {"to": "ann@example.com", "subject": "Hello", "html": "<p>Grüße</p>"}
SENDER = "Apps <apps@example.com>"


@pytest.fixture(scope="module")
async def it(studio, port):
    app = await App(studio, port).create(NOTES, files=serving("send", SENDS))
    await app.publish()
    return app


@pytest.fixture
async def inbox(studio):
    with smtp_server() as inbox:
        await studio.mail_settings.save(OWNER, MailForm(address=inbox.url, sender=SENDER))
        yield inbox
    await studio.mail_settings.remove(OWNER)


async def latest(app, side):
    return (await app.sql("select status, failure from slopweb.outbox order by id", side))[-1]


async def test_without_a_server_mail_is_kept(it):
    assert (await it.invoke("send", "published", json=MAIL)).is_success
    assert await latest(it, "published") == ["kept", ""]


async def test_the_published_app_sends_as_resend_would_and_the_preview_never(it, inbox):
    assert (await it.invoke("send", json=MAIL)).is_success
    assert (await latest(it, "preview"), inbox.mails) == (["kept", ""], [])

    file = {"filename": "class.txt", "content": base64.b64encode(b"At 7").decode()}
    more = {"from": "Yoga <a@resend.dev>", "bcc": ["Ben <ben@example.com>"], "attachments": [file]}
    assert (await it.invoke("send/resend", "published", json=MAIL | more)).json()["id"]
    [mail] = inbox.mails
    assert (mail["from"], mail["bcc"]) == ("Yoga <apps@example.com>", None)
    assert mail.recipients == ["ann@example.com", "ben@example.com"]
    assert [part.get_content() for part in mail.iter_parts()] == ["<p>Grüße</p>", "At 7"]
    assert await latest(it, "published") == ["sent", ""]


@pytest.mark.parametrize(
    "text", ["A\r\nX-Added: 1", "=?utf-8?q?A=0AX-Added:_1?=", "É\u2028X-Added: 1"]
)
async def test_a_users_text_adds_no_header(it, inbox, text):
    file = {"filename": text, "content": ""}
    fields = {"subject": text, "from": f"{text} <a@example.com>", "attachments": [file]}
    await it.invoke("send", "published", json=MAIL | fields)
    assert [part["x-added"] for part in inbox.mails[0].walk()] == [None] * 3
    refused = await it.invoke("send", "published", json=MAIL | {"to": f"a@example.com {text}"})
    assert (refused.status_code, len(inbox.mails)) == (422, 1)


async def test_a_mail_of_sign_in_is_sent_with_the_sites_address(it, inbox):
    await it.request("/auth/v1/otp", "POST", "published", json={"email": "cy@example.com"})
    [mail] = await until(lambda: asyncio.sleep(0, inbox.mails))
    assert f"{await it.origin('published')}/auth/v1/verify" in mail.get_body("plain").get_content()


async def test_a_failure_and_the_daily_limit_are_told_and_listed(it, inbox, studio, monkeypatch):
    away = MailForm(address=f"smtp://127.0.0.1:{free_port()}", sender=SENDER)
    await studio.mail_settings.save(OWNER, away)
    assert (await it.invoke("send", "published", json=MAIL)).status_code == 502
    assert await latest(it, "published") == ["failed", "The mail server does not answer."]
    monkeypatch.setattr(limits, "MAILS_A_DAY", 1)
    assert "mails a day" in (await it.invoke("send", "published", json=MAIL)).text


async def test_the_password_is_kept_for_its_server_alone_and_never_shown(studio, inbox):
    def check(_server, _session, _envelope, _mechanism, login):
        return AuthResult(
            success=(login.login, login.password) == (b"a@b", b"p/w #1"), handled=False
        )

    settings = studio.mail_settings
    with smtp_server(authenticator=check, auth_require_tls=False) as guarded:
        form = MailForm(address=guarded.url, user="a@b", sender=SENDER)
        await settings.save(OWNER, form.model_copy(update={"password": "p/w #1"}))
        await settings.save(OWNER, form)
        assert await settings.test(OWNER) == guarded.mails[0]["to"] == "apps@example.com"
        assert "%2Fw" not in str(await settings.shown(OWNER))
        with pytest.raises(SlopwebError, match="Give the user's password"):
            await settings.save(OWNER, form.model_copy(update={"address": inbox.url}))
        insecure = guarded.url.replace("smtp", "smtp+starttls")
        await settings.save(OWNER, form.model_copy(update={"address": insecure, "password": "x"}))
        with pytest.raises(SlopwebError, match="STARTTLS"):
            await settings.test(OWNER)
