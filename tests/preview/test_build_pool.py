import asyncio
import signal

import pytest

from slopweb.fairness import working_for
from slopweb.preview import build_pool
from slopweb.preview import bundler as bundling
from slopweb.preview.bundle import BuildError, Bundle
from slopweb.preview.bundler import Bundler
from slopweb.preview.toolchain import Toolchain
from slopweb.settings import Settings
from tests.support.backends import PAGE, until


@pytest.mark.own_bundler
async def test_a_build_that_hangs_holds_up_no_other_project(monkeypatch):
    bundler = Bundler(Toolchain(Settings().cache), timeout=600)

    async def build(project, files=PAGE):
        with working_for(project):
            return await bundler.build(files)

    async def has_moved():
        return bundler.pool.child_of("calm") is not first

    try:
        await build("calm")
        first = bundler.pool.child_of("calm")
        first.process.send_signal(signal.SIGSTOP)
        monkeypatch.setattr(bundling, "SLOW", 0.1)
        heavy = asyncio.create_task(build("heavy"))
        await until(has_moved)  # Before it has asked for anything.
        assert isinstance(await build("calm"), Bundle)
        assert not heavy.done()
    finally:
        await bundler.close()
    await asyncio.wait([heavy])


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        ("tailwind.config.ts", "export default {\nsafelist: [{ pattern: /./ }] }", "`safelist`"),
        ("src/a.css", '\n@source inline("p-{1..99999}");', "`@source inline()`"),
        ("src/a.scss", "\n@while true {}", "Sass loop"),
    ],
)
def test_a_build_past_its_limit_names_the_likely_cause(path, text, cause):
    error = build_pool.with_likely_cause(BuildError("Too long."), PAGE | {path: text.encode()})
    assert (error.file, error.line) == (path, 2)
    assert cause in error.message
