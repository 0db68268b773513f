import functools
import gc
import os
import shutil
import ssl
from contextlib import closing

import pytest
from hypothesis import settings as hypothesis_settings

from slopweb.agent import retries
from slopweb.preview.bundler import Bundler
from slopweb.settings import Settings
from slopweb.store.engine.sqlite import Sqlite
from slopweb.studio import Studio
from tests.support import services
from tests.support.bundler import SharedBundler
from tests.support.provider import Provider
from tests.support.server import KEY
from tests.support.turns import Project

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")

# No test may reach the developer's own provider or projects. The toolchain cache is shared.
for name in list(os.environ):
    if name.endswith("_API_KEY") or (name.startswith("SLOPWEB_") and name != "SLOPWEB_CACHE"):
        del os.environ[name]
# A check takes seconds. The tests that are about checks turn them on.
os.environ["SLOPWEB_CHECKS"] = "off"
# Dozens of processes import the same source.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

TLS_CONTEXTS = functools.cache(ssl.create_default_context)


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="Put every studio on PostgreSQL.")


def pytest_collection_finish():
    """What importing has made stays for good, and need not be searched for garbage each time."""
    gc.freeze()
    gc.set_threshold(20_000, 20, 50)


def pytest_collection_modifyitems(items):
    """The slow files go first, so that the workers end together."""
    items.sort(
        key=lambda item: (
            not item.nodeid.startswith(("tests/ui", "tests/web", "tests/test_", "tests/inspection"))
        )
    )


@pytest.fixture(scope="session")
def shared_bundler():
    with closing(SharedBundler()) as bundler:
        yield bundler


@pytest.fixture(autouse=True)
def quick_studios(request, monkeypatch, shared_bundler):
    """Spares each test its own bundler, its own loading of certificates, and seconds of sleep."""
    if not request.node.get_closest_marker("own_bundler"):
        monkeypatch.setattr(Bundler, "_ask", staticmethod(shared_bundler.ask))
    monkeypatch.setattr(ssl, "create_default_context", TLS_CONTEXTS)
    monkeypatch.setattr(retries, "BACK_OFF", [wait / 50 for wait in retries.BACK_OFF])


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture
def provider():
    provider = Provider()
    yield provider
    provider.close()


@pytest.fixture
def protocol():
    """`on_every_protocol` and `speaking` replace this."""
    return "responses"


@pytest.fixture(scope="session")
def empty_home(tmp_path_factory):
    """Copying it is much quicker than running the migrations for each test."""
    db = Sqlite(tmp_path_factory.mktemp("empty") / "slopweb.db")
    db.migrate()
    db.close()
    return db.path.parent


@pytest.fixture(scope="session")
def postgres():
    with services.Postgres() as server:
        yield server


@pytest.fixture
def database(request):
    """`on_both_databases` replaces this."""
    return "postgres" if request.config.getoption("postgres") else "sqlite"


@pytest.fixture
def settings(request, tmp_path, provider, protocol, database, empty_home):
    fields = {"base_url": provider.url, "model": "test-model", "api_key": KEY}
    if database == "postgres":
        fields["database_url"] = request.getfixturevalue("postgres").new_database()
    else:
        shutil.copytree(empty_home, tmp_path / "home")
    return Settings(home=tmp_path / "home", protocol=protocol, **fields)


@pytest.fixture
async def studio(settings):
    async with Studio(settings).open() as studio:
        yield studio


@pytest.fixture
def project(studio):
    return Project(studio)
