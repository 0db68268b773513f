import pytest

from slopweb.inspection.inspector import Inspector
from slopweb.preview.bundler import Bundler
from slopweb.preview.toolchain import Toolchain
from slopweb.processes import Supervisor
from slopweb.settings import Settings
from slopweb.studio import Studio


@pytest.fixture(scope="package")
async def inspector():
    tools = Toolchain(Settings().cache)
    inspector = Inspector(tools, bundler := Bundler(tools), Supervisor())
    yield inspector
    await inspector.close()
    await bundler.close()


@pytest.fixture
def settings(settings):
    return settings.model_copy(update={"checks": True})


@pytest.fixture
async def studio(settings, inspector, monkeypatch):
    """It uses the shared browser, which is warm."""
    studio = Studio(settings)
    monkeypatch.setattr(studio.inspector.browser, "ask", inspector.browser.ask)
    async with studio.open():
        yield studio
