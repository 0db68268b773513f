"""What a function costs: a warm call, a cold one, and apps that are idle."""

import asyncio
import itertools
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import psutil

from benchmarks.rig import Result, Rig
from benchmarks.timing import Side, T, alternating, client, megabytes, run
from slopweb.backend.functions import deno
from slopweb.settings import Settings
from slopweb.studio import Studio
from tests.support.backends import NOTES, App, function, until
from tests.support.server import Server

_SERVE = 'Deno.serve({{ port: Number(Deno.env.get("PORT")), hostname: "127.0.0.1" }}, {});'
_HELLO = _SERVE.format("async (req) => Response.json({ hello: (await req.json()).name })")
_READS = _SERVE.format("""async () => {
  const headers = { apikey: Deno.env.get("SUPABASE_ANON_KEY") };
  const rows = await fetch(`${Deno.env.get("SUPABASE_URL")}/rest/v1/notes`, { headers });
  return Response.json({ count: (await rows.json()).length });
}""")
_TO_LOOPBACK = """
let client;
function fetch(address, { headers }) {
  const { host, port, pathname } = new URL(address);
  client ??= Deno.createHttpClient({ allowHost: true });
  const options = { headers: { ...headers, host }, client };
  return globalThis.fetch(`http://127.0.0.1:${port}${pathname}`, options);
}
"""
"""Not every system resolves the names under `localhost`."""
_BODY = '{"name": "Ann"}'
_COLD = 24


def functions(rig: Rig) -> Iterator[Result]:
    yield from run(_measured(rig, lambda _server, app: _calls(app, rig.folder)))


def idle_functions(rig: Rig) -> Iterator[Result]:
    yield run(_measured(rig, _idle))


async def _measured(rig: Rig, measure: Callable[[Server, App], Awaitable[T]]) -> T:
    with rig.server() as server:
        settings = Settings(home=rig.folder / "home", checks=False)
        async with Studio(settings).open(stays=False) as studio:
            return await measure(server, App(studio, server.port))


async def _calls(app: App, folder: Path) -> list[Result]:
    sources = {"hello": _HELLO, "reads": _READS} | {f"cold{n}": _HELLO for n in range(_COLD)}
    files = {path: code for one in sources.items() for path, code in function(*one).items()}
    await (await app.create(NOTES, files=files)).publish()
    origin, key = await app.origin("published"), (await app.keys("published")).publishable
    env, program = (
        {"SUPABASE_URL": origin, "SUPABASE_ANON_KEY": key},
        deno.program(app.studio.toolchain),
    )

    async def ours(name: str) -> Side:
        return await client(app.port, origin, f"/functions/v1/{name}", {"apikey": key}, _BODY)

    results = []
    for name, rounds, what in (("hello", 3000, "only answers"), ("reads", 600, "reads a table")):
        async with _bare(program, folder, sources[name], env) as bare:
            times = await alternating(rounds, await ours(name), bare)
        results.append(Result(f"A warm function that {what}, beside bare Deno", *times, "µs", 1.5))

    async def own_start() -> None:
        async with _bare(program, folder, _HELLO, env) as bare:
            await bare()

    async def cold() -> None:
        await (await ours(f"cold{next(numbers)}"))()

    numbers = itertools.count()
    times = await alternating(_COLD, cold, own_start)
    return [*results, Result("A cold call, beside Deno's start and first reply", *times, "µs", 3)]


@asynccontextmanager
async def _bare(
    program: Path, folder: Path, source: str, env: Mapping[str, str]
) -> AsyncIterator[Side]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    (script := folder / "bare.js").write_text(_TO_LOOPBACK + source)
    env = {**env, "PORT": str(port), "DENO_DIR": str(folder / "deno"), "DENO_NO_UPDATE_CHECK": "1"}
    process = await asyncio.create_subprocess_exec(
        program,
        "run",
        "--allow-net",
        "--allow-env",
        script,
        env=env,
        stderr=asyncio.subprocess.PIPE,
    )
    try:
        assert process.stderr is not None
        await process.stderr.readline()  # It says that it listens.
        yield await client(port, "http://127.0.0.1", "/", {}, _BODY)
    finally:
        process.kill()
        await process.wait()


async def _idle(server: Server, like: App) -> Result:
    async def when_idle() -> float:
        async def have_exited() -> bool:
            with suppress(psutil.NoSuchProcess):
                children = psutil.Process(server.process.pid).children()
                return "deno" not in (child.name() for child in children)
            return False

        await until(have_exited)
        return megabytes(server)

    apps = [App(like.studio, like.port) for _ in range(20)]
    for app in apps:
        await (await app.create(NOTES, files=function("hello", _HELLO))).publish()
    for app in apps:
        await app.request("/rest/v1/notes", side="published")
    await asyncio.sleep(35)  # For the connections to their databases to close, on both sides.
    before = await when_idle()
    for app in apps:
        (await app.invoke("hello", "published", content=_BODY)).raise_for_status()
    measure = "Memory with 20 apps whose functions are idle, beside before any ran"
    return Result(measure, await when_idle(), before, "MB", 1.02)
