"""What a tool declares and is given. The tools are in `tools/`, a file for each family."""

import asyncio
import enum
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, ClassVar

from pydantic import BaseModel

from slopweb.agent.journal import Journal
from slopweb.agent.outcomes import Files, Outcome, ToolError, Wait, as_tool_error
from slopweb.agent.turn_models import TurnModels
from slopweb.backend.backends import Backends
from slopweb.fetching.fetcher import Fetcher
from slopweb.inspection.inspector import Inspector
from slopweb.preview.bundler import Bundler
from slopweb.providers.image_model import ImageModel
from slopweb.supabase_layout import has_backend, migrations_in
from slopweb.trajectory.events import Display, Mode, ToolStarted, ToolTraits


class Effect(enum.Flag):
    READS = 0
    """The tool changes nothing. Only such a tool runs in Plan mode."""
    CHANGES_PROJECT = enum.auto()
    """The tool's calls count as activity. Only such a tool may write files."""
    ACTS_OUTSIDE = enum.auto()
    """The tool does something that our transaction cannot take back, such as paying."""


@dataclass(frozen=True)
class ToolContext:
    files: Files
    journal: Journal
    bundler: Bundler
    image_model: ImageModel | None
    inspector: Inspector | None = None
    backends: Backends | None = None
    mode: Mode = "build"
    fetcher: Fetcher | None = None

    def require_backends(self) -> Backends:
        if self.backends is None:
            raise ToolError("This server gives apps no backend.")
        return self.backends


class Tool(BaseModel):
    """The fields are a tool's arguments, and the model reads its docstring.

    Each declaration defaults to what allows least.
    """

    name: ClassVar[str]
    effect: ClassVar[Effect] = Effect.CHANGES_PROJECT | Effect.ACTS_OUTSIDE
    may_run_again: ClassVar[bool] = False
    """Whether a call that a crash interrupted is simply made again."""
    display: ClassVar[Display] = Display()

    @classmethod
    def is_offered(cls, models: TurnModels) -> bool:
        return True

    @classmethod
    def parameters(cls) -> dict[str, Any]:
        """Returns the JSON schema of the arguments."""
        return cls.model_json_schema()

    @classmethod
    def traits(cls) -> ToolTraits:
        return ToolTraits(**dict(cls.display), is_activity=Effect.CHANGES_PROJECT in cls.effect)

    def effect_of_call(self) -> Effect:
        """A tool whose arguments can make it do more than `effect` says so here."""
        return self.effect

    def asks_first(self) -> Wait | None:
        """Returns the approval that this call must wait for, if it needs one."""
        return None

    async def perform(self, context: ToolContext) -> Outcome | Wait:
        """Carries the call out. A `ToolError` becomes an error result for the model."""
        raise NotImplementedError

    async def report(self, context: ToolContext, doing: str = "", *, path: str = "") -> None:
        """Shows a slow call's progress on the work card."""
        started = ToolStarted(name=self.name, path=path, doing=doing, traits=self.traits())
        await context.journal.record(started)


class FileTool(Tool):
    """A tool that is a pure function of the app's files."""

    may_run_again = True

    def run(self, files: Files) -> Outcome:
        raise NotImplementedError

    async def perform(self, context: ToolContext) -> Outcome:
        outcome = await asyncio.to_thread(self.run, context.files)
        if context.backends and has_backend(context.files):
            await _keep_migrations(context, context.backends, outcome.writes)
        return outcome


async def _keep_migrations(
    context: ToolContext, backends: Backends, paths: Collection[str]
) -> None:
    if migrations_in(dict.fromkeys([*context.files, *paths])).keys() - context.files.keys():
        raise ToolError("Add a migration with add_migration, which also applies it.")
    with as_tool_error():
        await backends.require_unapplied(context.journal.lease.project_id, paths)
