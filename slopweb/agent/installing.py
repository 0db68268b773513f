"""The slow half of `add_dependency`. package.json changes last, once all is known to work."""

from slopweb.agent.journal import Journal
from slopweb.agent.outcomes import Files, Outcome, PackageOrder, written
from slopweb.agent.tools import AddDependency
from slopweb.errors import SlopwebError
from slopweb.preview import dependencies
from slopweb.preview.bundler import Bundler
from slopweb.preview.dependencies import MANIFEST, PackageError
from slopweb.trajectory.events import ToolStarted

_IN_STEP = ("react", "react-dom")
_EMPTY_APP = {"index.html": b""}


async def install(journal: Journal, bundler: Bundler, order: PackageOrder, files: Files) -> Outcome:
    async def report(doing: str) -> None:
        await journal.record(ToolStarted(name=AddDependency.name, doing=doing))

    name, installer = order.name, bundler.installer
    try:
        present = dependencies.read(files)
        if name in present and order.version in ("", present[name]):
            return Outcome(f"{name} {present[name]} is already installed.")
        if name in present and name in _IN_STEP:
            raise PackageError(f"{' and '.join(_IN_STEP)} must match. Keep to {present[name]}.")
        await report(f"Looking up {name}")
        version = await installer.resolve(present, name, order.version)
        await report(f"Installing {name} {version}")
        await installer.folder({**present, name: version})
        await report(f"Preparing {name} {version}")
        manifest = dependencies.with_dependency(files, name, version)
        built = await bundler.build({**_EMPTY_APP, MANIFEST: manifest}, also=[name])
        if isinstance(built, list):
            raise PackageError(f"It does not work in a browser: {built[0].message}")
        return written(files, MANIFEST, manifest, f"Added {name} {version} to {MANIFEST}.")
    except SlopwebError as error:
        return Outcome(f"Error: {name} was not added. {error}", ok=False)
