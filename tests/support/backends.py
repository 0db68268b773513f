"""Apps with backends, behind a real gate in the test's own process."""

import asyncio
import socket
from contextlib import asynccontextmanager

import httpx
import uvicorn
from starlette.responses import Response

from slopweb.agent import backend_files
from slopweb.backend.names import AppDatabase
from slopweb.preview import starter
from slopweb.settings import Settings
from slopweb.store.apps import files, projects, versions
from slopweb.store.people import access
from slopweb.store.people.accounts import OWNER
from slopweb.studio import Studio
from slopweb.supabase_layout import MIGRATIONS
from slopweb.web.gate import Gate
from slopweb.web.sign_in import SignIn
from tests.support.provider import call, say
from tests.support.turns import Project

NOTES = """
create table notes (
  id serial primary key,
  user_id uuid default auth.uid() references auth.users on delete cascade,
  body text not null
);
alter table notes enable row level security;
create policy anyone_reads on notes for select using (true);
create policy anyone_adds on notes for insert with check (true);
"""
PAGE = {"index.html": b'<script type="module" src="/src/main.tsx"></script>', "src/main.tsx": b""}
"""It builds far sooner than the starter."""


def migration(sql, name="notes"):
    return call("add_migration", name=name, sql=sql)


def function(name, source):
    return {f"supabase/functions/{name}/index.ts": source.encode()}


def serving(name, body):
    """A function whose handler has `req`, and `env` for its variables."""
    source = f"const env = Deno.env.toObject();\nDeno.serve(async (req) => {{\n{body}\n}});"
    return function(name, source)


async def until(condition):
    async with asyncio.timeout(90):
        while not (result := await condition()):  # noqa: ASYNC110
            await asyncio.sleep(0.05)
    return result


def app_with(*migrations):
    numbered = {f"{MIGRATIONS}{n:03}_m.sql": sql.encode() for n, sql in enumerate(migrations)}
    return {**PAGE, **backend_files.missing(starter.files()), **numbered}


@asynccontextmanager
async def gate(studio):
    """Yields the port of a server that has the gate, but not the pages."""
    app = Gate(Response(status_code=404), studio, SignIn(studio.db))
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    config = uvicorn.Config(app, lifespan="off", log_config=None, timeout_graceful_shutdown=1)
    server = uvicorn.Server(config)
    serving = asyncio.create_task(server._serve([listener]))  # `serve` would take the signals.
    try:
        yield listener.getsockname()[1]
    finally:
        server.should_exit = True
        await serving


async def ask(port, origin, path, method="GET", headers=(), **options):
    """Asks as a browser at `origin` would, whether or not this system resolves its host."""
    host = {"host": origin.removeprefix("http://"), **dict(headers)}
    async with httpx.AsyncClient(trust_env=False, verify=False, timeout=60) as client:
        return await client.request(
            method, f"http://127.0.0.1:{port}{path}", headers=host, **options
        )


class App(Project):
    def __init__(self, studio, port=0, project_id=None, account_id=OWNER):
        super().__init__(studio, project_id, account_id)
        self.port = port

    async def create(self, *migrations, files=()):
        app = app_with(*migrations) | dict(files)
        made = await self.studio.db.write(projects.create, self.account_id, "App", app)
        self.id = made.id
        return self

    async def turn(self, provider, *calls):
        """Has the model make these calls, and returns their steps."""
        provider.reply(*calls)
        provider.reply(say("Done."))
        turn = await self.send()
        assert turn.status == "completed", turn.error
        return [part for part in turn.parts if part.type == "tool"]

    async def add_migration(self, sql, name="m"):
        """Adds the file in a version of its own, as a pull from elsewhere would."""

        def add(session):
            number = versions.latest(session, self.id).number + 100
            files.change(session, self.id, {f"{MIGRATIONS}{number}_{name}.sql": sql.encode()})
            versions.save(session, self.id, "edit", "A migration")

        await self.studio.db.write(add)

    async def data(self, side="preview"):
        return await self.studio.data.open(self.account_id, self.id, side)

    async def sql(self, statements, side="preview"):
        """Returns the last statement's rows. Unlike the SQL box, it takes no snapshot."""
        database = (await self.data(side)).database
        results = await self.studio.backends.run_sql(database, statements, 10**6, read_only=False)
        return results[-1].rows

    async def bodies(self, side="preview"):
        return [body for (body,) in await self.sql("select body from notes order by id", side)]

    async def latest(self):
        return (await self.versions())[0].number

    async def undo(self, **options):
        await self.studio.editor.undo(self.account_id, self.id, await self.latest(), **options)

    async def publish(self, **options):
        await self.studio.publishing.publish(
            self.account_id, self.id, await self.latest(), **options
        )

    async def origin(self, side="preview", reader=None):
        if side == "published":
            label = (await self.studio.publishing.of(self.account_id, self.id)).site.label
        else:
            label = (
                await self.studio.db.read(access.find, reader or self.account_id, self.id)
            ).preview_key
        return f"http://{label}.slopweb.localhost:{self.port}"

    async def keys(self, side="preview"):
        return await self.studio.backends.server.keys(AppDatabase(self.id, side))

    async def invoke(self, name, side="preview", **options):
        return await self.request(f"/functions/v1/{name}", "POST", side, **options)

    async def logged(self, side="preview"):
        lines = await (await self.data(side)).log()
        return [line.text for line in lines if line.level != "call"]

    async def request(self, path, method="GET", side="preview", origin=None, headers=(), **options):
        headers = {"apikey": (await self.keys(side)).publishable, **dict(headers)}
        return await ask(
            self.port, origin or await self.origin(side), path, method, headers, **options
        )


def using(home, work, project_id=None, **fields):
    """Opens a home for as long as `work` takes, and gives that an app."""

    async def use():
        async with Studio(Settings(home=home, **fields)).open() as studio, gate(studio) as port:
            return await work(App(studio, port, project_id))

    return asyncio.run(use())
