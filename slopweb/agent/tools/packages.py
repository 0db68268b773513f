"""The tool that adds an npm package. package.json changes last, once all is known to work."""

from dataclasses import replace

from pydantic import Field

from slopweb.agent.outcomes import Outcome, ToolError, written
from slopweb.agent.tool import Effect, Tool, ToolContext
from slopweb.errors import SlopwebError
from slopweb.preview import dependencies, locks
from slopweb.preview.dependencies import MANIFEST, PackageError
from slopweb.trajectory.events import Display

_IN_STEP = ("react", "react-dom")
_EMPTY_APP = {"index.html": b""}


class AddDependency(Tool):
    """Install a package that runs in a browser from npm, and pin it in package.json."""

    name = "add_dependency"
    effect = Effect.CHANGES_PROJECT
    may_run_again = True
    display = Display(
        doing="Adding a package",
        done="Added",
        failed="Could not add",
        icon="package",
        subject=("name",),
        guests_see="everything",
    )

    spec: str = Field(alias="name", description="Such as date-fns, or date-fns@4.")

    async def perform(self, context: ToolContext) -> Outcome:
        try:
            name, version = dependencies.parse_spec(self.spec)
        except PackageError as error:
            raise ToolError(str(error)) from None
        try:
            return await self._install(context, name, version)
        except SlopwebError as error:
            return Outcome(f"Error: {name} was not added. {error}", ok=False)

    async def _install(self, context: ToolContext, name: str, wanted: str) -> Outcome:
        files, installer = context.files, context.bundler.installer
        before = dependencies.Manifest(files)
        present = before.dependencies
        if name in present and wanted in ("", present[name]):
            return Outcome(f"{name} {present[name]} is already installed.", label="Already has")
        if name in present and name in _IN_STEP:
            raise PackageError(f"{' and '.join(_IN_STEP)} must match. Keep to {present[name]}.")
        await self.report(context, f"Looking up {name}")
        version = await installer.resolve(present, name, wanted)
        await self.report(context, f"Installing {name} {version}")
        manifest = before.with_dependency(name, version)
        its_locks = {path: files[path] for path in (locks.NPM, locks.BUN) if path in files}
        app = {**_EMPTY_APP, **its_locks, MANIFEST: manifest}
        needs = dependencies.Manifest(app).needs(app)
        await installer.folder(needs.wanted, needs.lock)
        await self.report(context, f"Preparing {name} {version}")
        built = await context.bundler.build(app, also=[name])
        if isinstance(built, list):
            raise PackageError(f"It does not work in a browser: {built[0].message}")
        added = written(files, MANIFEST, manifest, f"Added {name} {version} to {MANIFEST}.")
        return replace(added, label="")
