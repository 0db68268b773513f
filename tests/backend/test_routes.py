"""Who may use the Data pane's routes, and what a link's holder reaches."""

import httpx
import pytest

from slopweb.store.people.access import Role
from slopweb.web import app_backends
from slopweb.web.api import api
from slopweb.web.credentials import Credential
from tests.support.backends import NOTES, App, gate
from tests.web.permissions import DATA_ROUTES


@pytest.fixture(scope="module")
async def shared(studio, port):
    app = await App(studio, port).create(NOTES)
    await app.publish()
    named = {"password": "a long password", "current": "", "browser": ""}
    await studio.team.change_account(app.account_id, "Owner", **named)
    readers = {"owner": app.account_id}
    for role in (Role.EDITOR, Role.VIEWER):
        invite = await studio.team.invite(app.account_id, "")
        member = await studio.team.join(invite, role.name, "a long password")
        await studio.sharing.give_role(app.account_id, app.id, member.id, role)
        readers[role.name.lower()] = member.id
    token = await studio.sharing.create_link(app.account_id, app.id, includes_chat=True)
    return app, readers | {"guest": await studio.db.read(Credential.of_link(token).holder)}


async def ask(app, reader, method, path, **options):
    async def as_reader(scope, receive, send):
        await api(app.studio)(scope | {"user": reader}, receive, send)

    async with httpx.AsyncClient(transport=httpx.ASGITransport(as_reader)) as client:
        return await client.request(method, f"http://x/api/projects/{app.id}/data{path}", **options)


@pytest.mark.parametrize(("method", "path"), DATA_ROUTES)
async def test_editors_have_the_previews_data_and_the_owner_both(shared, method, path):
    app, readers = shared
    allowed = [
        f"{who} {side}"
        for who, reader in readers.items()
        for side in ("preview", "published")
        if (await ask(app, reader, method, path, params={"side": side})).status_code != 403
    ]
    assert allowed == ["owner preview", "owner published", "editor preview"]


async def test_mail_and_files_are_listed_and_a_new_user_can_be_made_to_confirm(app):
    async def owners(method, path, **options):
        return await ask(app, app.account_id, method, path, **options)

    async def rows(table):
        return (await owners("GET", "/rows", params={"table": table})).json()["rows"]

    bucket = "insert into storage.buckets (id, name) values ('b', 'b')"
    await app.create(bucket, "create policy anyone on storage.objects using (true)")
    await owners("PUT", "/sign-in", json={"confirms_email": True})
    account = {"email": "ann@example.com", "password": "a good password"}
    assert "access_token" not in (await app.request("/auth/v1/signup", "POST", json=account)).json()
    assert [row["cells"][2] for row in await rows("slopweb.outbox")] == ["ann@example.com"]

    await app.request("/storage/v1/object/b/page.html", "POST", content=b"<p>")
    [stored] = await rows("storage.objects")
    download = await owners("GET", "/file", params={"id": stored["key"]})
    assert (download.text, download.headers["content-type"]) == ("<p>", "application/octet-stream")
    await owners(
        "DELETE", "/rows", params={"table": "storage.objects"}, json={"key": stored["key"]}
    )
    assert await app.sql("select count(*) from slopweb.files") == [["0"]]


async def test_a_revoked_link_and_an_unpublished_site_lose_the_backend(studio, monkeypatch):
    monkeypatch.setattr(app_backends, "PATROL", 0)
    async with gate(studio) as port:
        app = await App(studio, port).create(NOTES)
        await app.publish()
        token = await studio.sharing.create_link(app.account_id, app.id)
        guest = await studio.db.read(Credential.of_link(token).holder)
        places = {"preview": await app.origin(reader=guest), "published": None}

        async def statuses():
            return [
                (await app.request("/rest/v1/notes", side=side, origin=origin)).status_code
                for side, origin in places.items()
            ]

        assert await statuses() == [200, 200]
        await studio.sharing.revoke(app.account_id, app.id, guest.share_id)
        await studio.publishing.unpublish(app.account_id, app.id)
        assert await statuses() == [404, 404]
