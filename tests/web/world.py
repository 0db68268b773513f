"""One project with a little of everything in it, and one person of every standing towards it."""

import asyncio
import sqlite3
import time

from sqlmodel import select

from slopweb.accounts.admission import Vouched
from slopweb.models.form import ModelForm
from slopweb.runs.attachments import upload
from slopweb.settings import Settings
from slopweb.store import tables
from slopweb.store.people import access, accounts
from slopweb.store.people.access import Role
from slopweb.store.people.accounts import OWNER
from slopweb.store.people.tokens import hashed
from slopweb.studio import Studio
from slopweb.web.credentials import Credential
from tests.support.attachments import attach
from tests.support.provider import Pause, call, picture, say, sealed_thought, thought, write_app
from tests.support.server import KEY, Server, environment
from tests.support.tabs import Tab
from tests.support.turns import Project

PASSWORD = "a long password"

# "host" runs the server, and like "outsider" has no part in the project. Nor has the link of
# "other guest", which is to the outsider's project.
PROJECT_OWNER = {"owner"}
EDITORS = {"editor", *PROJECT_OWNER}
MEMBERS = {"viewer", *EDITORS}
CHAT = {"chat guest", *MEMBERS}
APP = {"app guest", *CHAT}
HOST = {"host"}
ACCOUNTS = {"outsider", *HOST, *MEMBERS}
GUESTS = {"app guest", "chat guest", "other guest"}
EVERYONE = {"stranger", *GUESTS, *ACCOUNTS}
NOBODY = set()


class World:
    def __init__(self, home, provider):
        self.home, self.provider = home, provider
        self.ids, self.tokens, self.secrets = {}, {}, {}
        asyncio.run(self._furnish())
        self.server = Server(environment(home))
        self.cookies = {who: self._sign_in(who) for who in ACCOUNTS}
        self.db = sqlite3.connect(home / "slopweb.db", timeout=30, isolation_level=None)
        self._models = (home / "models.json").read_bytes()
        self._pristine = sqlite3.connect(":memory:")
        self.db.backup(self._pristine)

    def close(self):
        self.server.stop()
        self.db.close()

    def root(self, who):
        return f"/share/{self.tokens[who]}" if who in GUESTS else ""

    def headers(self, who):
        return {"cookie": self.cookies[who]} if who in ACCOUNTS else {}

    def tab(self, who, path=None, **options):
        """Whoever they are, they claim to be on the project's own page."""
        path = path or f"/projects/{self.ids['project']}"
        return Tab(self.server, path, self.root(who), **self.headers(who), **options)

    def stored(self):
        """All that there is to change, but for files' contents and an index, which only grow."""
        names = sorted(set(tables.metadata.tables) - {"blob", "file_origin"})
        rows = [self.db.execute(f'SELECT * FROM "{name}"').fetchall() for name in names]
        return rows, [path.read_bytes() for path in sorted(self.home.glob("*.json"))]

    def reset(self):
        """Once nothing is under way that would write afterwards."""
        busy = (
            "SELECT 1 FROM turn WHERE lease_token != 'staged' "
            "UNION SELECT 1 FROM tree WHERE current != built"
        )
        while self.db.execute(busy).fetchone():
            time.sleep(0.01)
        self._pristine.backup(self.db)
        (self.home / "models.json").write_bytes(self._models)
        (self.home / "mail.json").unlink(missing_ok=True)

    def leaks(self, who, text):
        return [name for name, (word, to) in self.secrets.items() if word in text and who not in to]

    def _sign_in(self, who):
        form = f"name={who}+name&password={PASSWORD}".encode()
        reply = self.server.request(f"{self.server.origin}/sign-in", "POST", form)
        return reply.headers["set-cookie"].partition(";")[0]

    async def _furnish(self):
        async with Studio(Settings(home=self.home)).open() as studio:
            await self._set_up_server(studio)
            await self._build_project(studio)
            await self._let_people_in(studio)
            await studio.db.read(self._note_ids)

    async def _set_up_server(self, studio):
        for model in ("first-model", "second-model"):
            place = {"base_url": self.provider.url, "protocol": "responses", "key": KEY}
            await studio.models.save(ModelForm(preset="custom", model=model, **place))
        self.ids["model"] = (await studio.models.catalog()).saved.models[-1].id
        await studio.costs.set_prices(OWNER, "second-model", {"input": "0", "output": "543210"})
        team = studio.team
        await team.change_account(OWNER, "host name", password=PASSWORD, current="", browser="")
        self.ids["host"] = OWNER
        for who in sorted(ACCOUNTS - HOST):
            invite = await team.invite(OWNER, "")
            self.ids[who] = (await team.join(invite, f"{who} name", PASSWORD)).id
        await studio.db.write(accounts.sign_in, await team.find("editor name"), "phone")
        await studio.admission.connect(Vouched("https://login.test", "editor"), "phone")
        self.tokens["invite"] = await team.invite(OWNER, "secret-invite")

    async def _build_project(self, studio):
        """Two wordings of a first prompt, an edit, and a failed turn with a message waiting."""
        provider, owner = self.provider, self.ids["owner"]
        image = await upload(studio.db, owner, "sketch.png", picture())
        file = await attach(studio, "statement.txt", b"secret-attachment", owner)
        self.ids["attachment"] = file.hash
        it = Project(studio, account_id=owner)
        provider.reply(unused := call("use_attachment", name="sketch.png"))
        provider.reply(say("No."))
        self.ids["other branch"] = (await it.send("secret-title", uploads=[image, file])).id

        titled = call("edit_file", path="index.html", old_text="New app", new_text="Public name")
        notes = call("write_file", path="notes.md", content="secret-diff")
        kept = '{"name": "secret-scenario", "steps": [{"action": "goto"}]}'
        scenario = call("write_file", path="scenarios/kept.scenario.json", content=kept)
        provider.reply(
            thought("secret-thought"),
            sealed_thought(),
            write_app("Hi"),
            titled,
            notes,
            scenario,
            unused,
        )
        provider.reply(say("secret-answer"))
        await studio.prompts.resend(owner, it.id, self.ids["other branch"], "secret-prompt")
        self.ids["turn"] = (await it.ended()).id
        await studio.publishing.publish(owner, it.id, 3)
        await studio.site_settings.set_image(owner, it.id, "icon", picture())
        studio.site_tally.count_visit(it.id, "/secret-visit")
        studio.site_tally.count_error(it.id, "/secret-visit", "An error", "")
        self.ids["error"] = (await studio.site_reports.errors(owner, it.id))[0]["id"]
        await studio.editor.save_file(owner, it.id, "own.md", "secret-file", None)
        await studio.editor.set_instructions(owner, it.id, "secret-instructions")
        await studio.app_settings.set_secret(owner, it.id, "KEY", "secret-value")

        provider.reply(pause := Pause(), call("list_files"), ending="incomplete")
        await it.begin("Again", mode="plan")
        await it.until(lambda turn: turn.calls)
        await it.add("secret-pending")
        provider.refuse(400, "secret-error")
        pause.release()
        self.ids |= {"project": it.id, "failed turn": (await it.ended()).id, "image": image.hash}
        self.ids["deleted"] = (await studio.library.duplicate(owner, it.id)).id
        await studio.library.delete(owner, self.ids["deleted"])

    async def _let_people_in(self, studio):
        sharing, owner, project = studio.sharing, self.ids["owner"], self.ids["project"]
        for who in ("editor", "viewer"):
            await sharing.give_role(owner, project, self.ids[who], Role[who.upper()])
        self.provider.reply(say("Hello."))
        other = Project(studio, account_id=self.ids["outsider"])
        await other.send("Another project")
        self.ids["other project"] = other.id
        self.tokens |= {
            "app guest": await sharing.create_link(owner, project, allows_remix=True),
            "chat guest": await sharing.create_link(owner, project, includes_chat=True),
            "other guest": await sharing.create_link(
                self.ids["outsider"], other.id, includes_chat=True
            ),
        }

    def _note_ids(self, session):
        ids, project = self.ids, self.ids["project"]
        readers = {who: Credential.of_link(self.tokens[who]).holder(session) for who in GUESTS}
        readers |= {who: ids[who] for who in MEMBERS}
        ids["share"] = readers["app guest"].share_id
        ids["invite"] = session.exec(select(tables.Invite.id)).one()
        ids["pending"] = session.exec(select(tables.Pending.id)).one()
        ids["site"] = session.exec(select(tables.Site.label)).one()
        version = select(tables.Version.id).where(tables.Version.project_id == project)
        ids["version"] = session.exec(version).first()
        for who in APP:
            key = ids[f"{who}'s key"] = access.find(session, readers[who], project).preview_key
            self.secrets[f"{who}'s key"] = key, {who}
        self.secrets |= {
            "app's title": ("Public name", APP),
            **{word: (f"secret-{word}", CHAT) for word in ("title", "prompt", "answer")},
            **{word: (f"secret-{word}", CHAT) for word in ("thought", "diff", "scenario")},
            **{word: (f"secret-{word}", MEMBERS) for word in ("instructions", "pending")},
            **{word: (f"secret-{word}", MEMBERS) for word in ("file", "error")},
            "owner's name": ("owner name", ACCOUNTS - {"outsider"}),
            "version": (ids["version"], MEMBERS),
            "cost": ("$8.69", MEMBERS),
            "raw items": ("encrypted_content", EDITORS),
            "provider": (self.provider.url, EDITORS | HOST),
            "models": ("second-model", ACCOUNTS),
            "links": (ids["share"], PROJECT_OWNER),
            "site": (ids["site"], PROJECT_OWNER),
            "visit": ("secret-visit", PROJECT_OWNER),
            "invites": ("secret-invite", HOST),
            "app's secret": ("secret-value", NOBODY),
            "key": (KEY, NOBODY),
            "hashes": ("$argon2", NOBODY),
            "token": (hashed(self.tokens["chat guest"]), NOBODY),
        }
