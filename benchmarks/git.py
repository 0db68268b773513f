"""Syncs a long project that has nothing new, beside a short one."""

import time
from collections.abc import Iterator
from statistics import median

from dulwich.repo import Repo
from sqlmodel import Session

from benchmarks import timing
from benchmarks.rig import Result, Rig
from slopweb.preview import starter
from slopweb.projects.git.connecting import Target
from slopweb.settings import Settings
from slopweb.store.apps import files, projects, versions
from slopweb.store.people.accounts import OWNER
from slopweb.studio import Studio
from tests.support.git import HttpRemote

LENGTHS = (1000, 10)


def git_sync(rig: Rig) -> Iterator[Result]:
    """Each project is first pushed whole, to a bare repository of its own."""

    async def measure(name: str, place: str, token: str = "") -> Result:
        async with Studio(Settings(home=rig.folder / "home")).open(stays=False) as studio:
            ids = [await studio.db.write(_project, length) for length in LENGTHS]
            for project_id, length in zip(ids, LENGTHS, strict=True):
                Repo.init_bare(rig.folder / project_id, mkdir=True).close()
                target = Target(url=f"{place}/{project_id}", token=token)
                assert (await studio.git.connect(OWNER, project_id, target)).pushed == length

            async def timed(project_id: str) -> float:
                began = time.perf_counter()
                assert (await studio.git_sync.sync(OWNER, project_id)).state == "synced"
                return (time.perf_counter() - began) * 10**6

            table = [[await timed(one) for one in ids] for _ in range(40)]
        long, short = map(median, zip(*table, strict=True))
        title = f"A sync with nothing new, at 1,000 versions beside 10: {name}"
        return Result(title, long, short, "µs", 2)

    yield timing.run(measure("a folder", str(rig.folder)))
    with HttpRemote(rig.folder) as remote:
        yield timing.run(measure("HTTP", remote.origin, remote.token))


def _project(session: Session, length: int) -> str:
    project_id = projects.create(session, OWNER, "Measured", starter.files()).id
    for number in range(1, length):
        files.change(session, project_id, {"src/count.ts": f"export default {number};".encode()})
        versions.save(session, project_id, "edit", f"Counted to {number}")
    return project_id
