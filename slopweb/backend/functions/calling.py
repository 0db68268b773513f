"""Takes a call to its function, with the secrets and the reach that go with its caller."""

import re
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace

import httpx

from slopweb.backend import limits, visits
from slopweb.backend.app_secrets import AppSecrets, Mask
from slopweb.backend.calls import Answer, Call
from slopweb.backend.functions import fetching, tokens
from slopweb.backend.functions.fetching import Fetcher, Service
from slopweb.backend.functions.instance import Instance
from slopweb.backend.functions.log import FunctionLog, Line
from slopweb.backend.functions.pool import Key, Pool
from slopweb.backend.functions.scripts import ScriptFinder
from slopweb.backend.names import Keys
from slopweb.backend.server import Server
from slopweb.backend.visits import Visit
from slopweb.preview.functions import Script, Scripts

PATH = "/functions/v1/"

_NAMED = re.compile(rf"{PATH}([\w-]*)")
_NOT_PASSED_ON = {"host", "connection", "cookie", "referer", "transfer-encoding"}
_NOT_PASSED_BACK = {"set-cookie", "content-length", "transfer-encoding", "connection"}


def function_at(target: str) -> str | None:
    """Returns the name of the function that a path calls, if it calls one."""
    return named[1] if (named := _NAMED.match(target)) else None


@dataclass(frozen=True, eq=False)
class Trial:
    """Functions that are being tried, in processes of their own, and what they have logged."""

    scripts: Scripts
    lines: list[Line] = field(default_factory=list)


@dataclass(frozen=True)
class Caller:
    visit: Visit
    trial: Trial | None = None
    reaches: frozenset[str] = frozenset({"outside", "mail", "ai"})


@dataclass(frozen=True)
class Functions:
    server: Server
    finder: ScriptFinder
    pool: Pool
    log: FunctionLog
    secrets: AppSecrets
    outside: httpx.AsyncClient
    services: Mapping[str, Service]

    async def respond(self, caller: Caller, call: Call) -> Answer:
        """Answers a request to any of the backend's paths. Its URL is only a path and a query."""
        if (name := function_at(call.url)) is not None:
            return await self._call(caller, name, call)
        visit = caller.visit
        reply = await visit.request(call.method, call.url, call.headers, call.body, call.source)
        return Answer(reply.status, reply.headers, reply.body)

    @asynccontextmanager
    async def trying(self, scripts: Scripts) -> AsyncIterator[Trial]:
        if scripts:
            await self.pool.installed()  # A scenario's step would not wait for a download.
        trial = Trial(scripts)
        try:
            yield trial
        finally:
            await self.pool.stop(lambda key: key.trial is trial)

    async def close(self) -> None:
        await self.pool.close()
        await self.log.close()

    async def _call(self, caller: Caller, name: str, call: Call) -> Answer:
        visit, trial, began = caller.visit, caller.trial, time.monotonic()
        script = trial.scripts.get(name) if trial else await self.finder.find(visit.database, name)
        if script is None:
            return Answer.refusal(404, "The app has no function of that name.")
        keys = await self.server.keys(visit.database)
        is_guarded = script.verifies_jwt and call.method != "OPTIONS"
        if is_guarded and not tokens.is_let_in(call.headers, keys):
            return Answer.refusal(401, "The function needs a user's token, or the app's key.")
        if len(call.body) > limits.UPLOAD_BYTES:
            return Answer.refusal(413, f"A request can have {limits.UPLOAD_BYTES // 10**6} MB.")
        if (instance := await self._instance(caller, name, script, keys)) is None:
            return Answer.refusal(429, "Too many functions are running. Try again in a moment.")

        headers = {n: value for n, value in call.headers.items() if n not in _NOT_PASSED_ON}
        headers["x-forwarded-for"] = call.source
        url = f"{visit.stored_origin}/{call.url.removeprefix(PATH)}"
        answer = await instance.call(Call(call.method, url, headers, call.body, call.source))
        took = f"{call.method} {answer.status} in {(time.monotonic() - began) * 1000:.0f} ms"
        self._note(caller, Line.now(name, "call", took))
        if trial:
            # The model sees this reply, or the page that shows it.
            mask = self._mask(keys, await self.secrets.values(visit.database))
            text = (await answer.whole()).body.decode(errors="surrogateescape")
            answer = replace(answer, body=mask(text).encode(errors="surrogateescape"))
        return await _for_visitor(visit, answer)

    def _mask(self, keys: Keys, secrets: Mapping[str, str]) -> Mask:
        return Mask([*secrets.values(), keys.secret, *map(keys.service, self.services)])

    async def _instance(
        self, caller: Caller, name: str, script: Script, keys: Keys
    ) -> Instance | None:
        database, origin = caller.visit.database, caller.visit.stored_origin
        secrets = await self.secrets.values(database)
        given = name, script.code, origin, caller.reaches, keys.server_key, *secrets.items()
        if known := self.pool.find(key := Key(database, caller.trial, given)):
            return known
        mask = self._mask(keys, secrets)

        def log(level: str, text: str) -> None:
            self._note(caller, Line.now(name, level, mask(text)))

        instance = Instance(self._fetcher(caller, keys), log)
        env = fetching.environment(origin, keys, secrets)
        return instance if self.pool.start(key, instance, script.code, env) else None

    def _fetcher(self, caller: Caller, keys: Keys) -> Fetcher:
        # What a function reads has its URLs as they are stored, not with some visitor's origin.
        origin = caller.visit.stored_origin
        inner = replace(caller, visit=replace(caller.visit, origin=origin))

        async def own(call: Call) -> Answer:
            target = call.url.removeprefix(origin)
            if not visits.is_backend_path(target):
                return Answer.refusal(404, "A function reaches only the backend of its app.")
            return await self.respond(inner, replace(call, url=target, source="a function"))

        return Fetcher(keys, origin, own, self.services, self.outside, caller.reaches)

    def _note(self, caller: Caller, line: Line) -> None:
        if caller.trial and len(caller.trial.lines) < limits.LOG_LINES:
            caller.trial.lines.append(line)
        if not caller.visit.database.copy:
            self.log.add(caller.visit.database, line)


async def _for_visitor(visit: Visit, answer: Answer) -> Answer:
    headers = [
        (name, visit.outward(value.encode()).decode())
        for name, value in answer.headers
        if name not in _NOT_PASSED_BACK
    ]
    is_json = dict(headers).get("content-type", "").startswith("application/json")
    if is_json and visit.database.side == "preview":
        return Answer(answer.status, headers, visit.outward((await answer.whole()).body))
    return Answer(answer.status, headers, answer.body)
