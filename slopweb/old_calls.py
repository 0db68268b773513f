"""Released functions and classes that only the aliases in old_names.py still use."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, ParamSpec, cast

from markupsafe import Markup
from sqlmodel import Session
from starlette.responses import HTMLResponse

from slopweb.agent import tool_calls
from slopweb.agent.journal import Journal
from slopweb.agent.outcomes import Files, Outcome, ToolError
from slopweb.agent.tool import FileTool, ToolContext
from slopweb.agent.tools import editing, images, packages, reading
from slopweb.agent.turn_models import TurnModels
from slopweb.preview.bundler import Bundler
from slopweb.preview.dependencies import Manifest, PackageError, parse_spec
from slopweb.providers.image_model import ImageModel
from slopweb.store.apps import files as app_files
from slopweb.store.apps.paths import PathError
from slopweb.store.tables import Manifest as Hashes
from slopweb.store.tables import Tree
from slopweb.trajectory import unstamped
from slopweb.trajectory.events import Mode
from slopweb.trajectory.transcript import ToolCall
from slopweb.web.pages import render

P = ParamSpec("P")
Step = Callable[[str, str], Awaitable[object]]
ACTIVITY = frozenset(name for name, traits in unstamped.TRAITS.items() if traits.is_activity)


@dataclass(frozen=True)
class Verbs:
    doing: str
    done: str
    failed: str


@dataclass(frozen=True)
class ImageOrder:
    prompt: str
    size: str
    path: str


@dataclass(frozen=True)
class PackageOrder:
    name: str
    version: str


class AddDependency(packages.AddDependency):
    __doc__ = packages.AddDependency.__doc__

    def run(self, files: Files) -> PackageOrder:
        try:
            return PackageOrder(*parse_spec(self.spec))
        except PackageError as error:
            raise ToolError(str(error)) from None


class GenerateImage(images.GenerateImage):
    __doc__ = images.GenerateImage.__doc__

    def run(self, files: Files) -> ImageOrder:
        return ImageOrder(self.prompt, images.SIZES[self.shape], self.checked_path(files))


BASIC_TOOLS = (
    *(reading.ListFiles, reading.ReadFile, reading.SearchFiles),
    *(editing.WriteFile, editing.EditFile, editing.RenameFile, editing.DeleteFile, AddDependency),
)
ALL_TOOLS = (*BASIC_TOOLS, GenerateImage)


def tools_of(models: TurnModels) -> tool_calls.Tools:
    return ALL_TOOLS if models.image_model else BASIC_TOOLS


def run_tool(
    call: ToolCall, files: Files, offered: tool_calls.Tools = BASIC_TOOLS, mode: Mode = "build"
) -> tuple[dict[str, Any], Outcome | ImageOrder | PackageOrder]:
    arguments: dict[str, Any] = {}
    try:
        arguments = tool_calls.arguments_of(call)
        tool = tool_calls.tool_for(call.name, arguments, offered, mode)
        return arguments, cast(FileTool, tool).run(files)
    except (ToolError, PathError) as error:
        return arguments, Outcome(f"Error: {error}", ok=False)


async def install(journal: Journal, bundler: Bundler, order: PackageOrder, files: Files) -> Outcome:
    tool = AddDependency.model_validate({"name": f"{order.name}@{order.version}".rstrip("@")})
    return await tool.perform(ToolContext(files, journal, bundler, None))


async def paint(journal: Journal, painter: ImageModel, wanted: ImageOrder, files: Files) -> Outcome:
    context = ToolContext(files, journal, cast(Bundler, None), painter)
    tool = GenerateImage(prompt=wanted.prompt, path=wanted.path)
    return await tool.save(context, wanted.path, wanted.size)


def read(files: Files) -> dict[str, str]:
    return Manifest(files).dependencies


def needed(files: Files) -> dict[str, str]:
    return Manifest(files).needed(files)


def uses_tailwind_3(files: Files) -> bool:
    return Manifest(files).uses_tailwind_3


def with_dependency(files: Files, name: str, version: str) -> bytes:
    return Manifest(files).with_dependency(name, version)


def notice(status: int, title: str, text: str, more: str = "") -> HTMLResponse:
    """Renders a notice page. Each of the three texts is HTML."""
    return render(status, title=Markup(title), text=Markup(text), more=Markup(more))


def add_unused(session: Session, project_id: str, added: Hashes) -> None:
    """Adds files that nothing imports yet, and that therefore need no build."""
    app_files.change(session, project_id, app_files.contents(session, added))
    tree = session.get_one(Tree, project_id)
    tree.built, tree.previewed = tree.built | added, tree.previewed | added
