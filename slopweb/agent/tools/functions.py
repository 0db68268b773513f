"""The tools that try a server function, and ask the user for one of its secrets."""

import json

from pydantic import Field, field_validator

from slopweb.agent.outcomes import Outcome, ToolError, Wait, as_tool_error
from slopweb.agent.tool import Effect, Tool, ToolContext
from slopweb.backend import app_secrets
from slopweb.backend.calls import Call
from slopweb.backend.functions.calling import PATH, Caller
from slopweb.backend.functions.log import Line
from slopweb.backend.names import AppDatabase
from slopweb.preview.functions import Scripts
from slopweb.supabase_layout import FUNCTIONS, has_backend
from slopweb.trajectory.events import Display, Problem

LONGEST = 6000


class CallFunction(Tool):
    """POST to one of the app's functions, on the preview's data, with its secrets and the network.

    Returns the status, the body and its log. To call it as a signed-in user, use use_app.
    """

    name = "call_function"
    effect = Effect.ACTS_OUTSIDE
    may_run_again = False
    display = Display(
        doing="Calling",
        done="Called the function",
        failed="Could not call the function",
        icon="zap",
        subject=("name",),
    )

    function: str = Field(alias="name", max_length=200)
    body: str = Field("", description="JSON, as text.")
    headers: list[str] = Field([], description="Lines such as X-Signature: abc.")
    as_schedule: bool = Field(False, description="Send the service key, as a schedule does.")

    @field_validator("body", mode="before")
    @classmethod
    def _as_text(cls, body: object) -> object:
        return body if isinstance(body, str) else "" if body is None else json.dumps(body)

    async def perform(self, context: ToolContext) -> Outcome:
        backends, project_id = context.require_backends(), context.journal.lease.project_id
        slow = "Installing Deno, which happens once" * backends.functions.pool.needs_install
        await self.report(context, slow)
        scripts = await self._scripts(context)
        with as_tool_error():
            await backends.catch_up(project_id)
            visit = await backends.visit_by_no_one(AppDatabase(project_id, "preview"))
            keys = await backends.server.keys(visit.database)
            call = self._call(keys.secret if self.as_schedule else keys.publishable)
            async with backends.functions.trying(scripts) as trial:
                reply = await (await backends.functions.respond(Caller(visit, trial), call)).whole()
        told = _described(reply.status, reply.body.decode(errors="replace"), trial.lines)
        return Outcome(context.journal.redactor.text(told), ok=reply.status < 500)

    async def _scripts(self, context: ToolContext) -> Scripts:
        if not has_backend(context.files):
            raise ToolError("Functions need the app's backend. add_migration turns it on.")
        with as_tool_error():
            built = await context.bundler.build(context.files)
        if isinstance(built, list):
            errors = (str(Problem(**vars(error))) for error in built)
            raise ToolError("\n".join(["The app does not build:", *errors]))
        if self.function.partition("/")[0].partition("?")[0] not in built.functions:
            raise ToolError(
                f"There is no {FUNCTIONS}{self.function}/index.ts, or it is turned off."
            )
        return built.functions

    def _call(self, key: str) -> Call:
        usual = {
            "content-type": "application/json",
            "authorization": f"Bearer {key}",
            "apikey": key,
        }
        lines = (line.partition(":") for line in self.headers)
        headers = usual | {name.strip().lower(): value.strip() for name, _, value in lines}
        return Call(
            "POST", PATH + self.function, headers, (self.body or "{}").encode(errors="replace")
        )


class RequestSecret(Tool):
    """Ask the user for a key that a function needs, and wait. You never see its value."""

    name = "request_secret"
    effect = Effect.CHANGES_PROJECT
    may_run_again = True
    display = Display(
        doing="Asking for",
        done="Asked for the secret",
        failed="Did not get the secret",
        icon="key_round",
        subject=("name",),
    )

    secret: str = Field(alias="name", description="Such as STRIPE_SECRET_KEY.")
    reason: str = Field(max_length=500, description="What it is for, and where to find it.")

    async def perform(self, context: ToolContext) -> Outcome | Wait:
        with as_tool_error():
            app_secrets.require_name(self.secret)
        return Wait(f"The secret {self.secret}. {self.reason}", self.secret)


def _described(status: int, body: str, lines: list[Line]) -> str:
    log = "\n".join(f"{line.level}: {line.text}" for line in lines if line.level != "call")
    cut = "\n[Cut.]" if len(body) > LONGEST else ""
    return f"Status {status}\n{body[:LONGEST]}{cut}\n\nLog:\n{log[-LONGEST:] or '(empty)'}"
