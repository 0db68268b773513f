import functools
import gc
import os
import shutil
import ssl
import sys
from contextlib import closing

import pytest
from hypothesis import settings as hypothesis_settings
from xdist.scheduler import LoadFileScheduling

from slopweb.accounts import passwords
from slopweb.agent import retries
from slopweb.demo import scripted
from slopweb.inspection.on_demand import OnDemand
from slopweb.preview.bundler import Bundler
from slopweb.settings import Settings
from slopweb.store.engine import schema
from slopweb.store.engine.sqlite import Sqlite
from slopweb.studio import Studio
from tests.support import databases, machine, services
from tests.support.attachments import readers_in_process  # noqa: F401
from tests.support.bundler import SharedBundler, SharedTypeChecker, with_type_checker
from tests.support.forks import Fork
from tests.support.hashes import QUICK_HASHES
from tests.support.provider import Provider
from tests.support.registry import Registry
from tests.support.server import KEY, Server, Worker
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
sys.dont_write_bytecode = False
machine.keep_temporary_files_in_memory()
machine.switch_threads_less_often()
Server.forks = Worker.forks = True
databases.share_statements()
schema.upgrade = databases.quick_upgrade

SLOW = ("inspection", "backend", "ui", "web", "test_", "cli", "agent", "preview", "store", "runs")
SLOW_TO_START = {
    "type checker": ("tests/inspection/", "tests/cli/test_apps.py", "tests/ui/test_checks.py"),
    "apps' database": ("tests/backend/",),
}
TLS_CONTEXTS = functools.cache(ssl.create_default_context)


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="Put every studio on PostgreSQL.")


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more worker than cores keeps them busy while a test waits for a process or a lease."""
    return (yield) + 1


class Scheduling(LoadFileScheduling):
    """Gives one worker all the files that need the same thing, if that is slow to start."""

    def _split_scope(self, nodeid):
        needs = (need for need, files in SLOW_TO_START.items() if nodeid.startswith(files))
        return next(needs, super()._split_scope(nodeid))


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    return Scheduling(config, log) if config.getoption("dist") == "loadfile" else None


def pytest_collection_finish():
    """What importing has made stays for good, and need not be searched for garbage each time."""
    gc.freeze()
    gc.set_threshold(20_000, 20, 50)


def pytest_collection_modifyitems(items):
    """The slow files go first, so that the workers end together."""
    items.sort(key=lambda item: [not item.nodeid.startswith(f"tests/{start}") for start in SLOW])


@pytest.fixture(scope="session")
def shared_bundler():
    with closing(SharedBundler()) as bundler:
        Fork.bundler = bundler.socket
        yield bundler


@pytest.fixture(scope="session")
def shared_type_checker():
    with closing(SharedTypeChecker()) as checker:
        Fork.type_checker = checker.socket
        yield checker


@pytest.fixture(scope="session", autouse=True)
def quick_hashes():
    """Yields the hasher that slopweb really uses."""
    with pytest.MonkeyPatch.context() as patch:
        real = passwords._ARGON2
        patch.setattr(passwords, "_ARGON2", QUICK_HASHES)
        yield real


@pytest.fixture(autouse=True)
def quick_studios(request, monkeypatch, shared_bundler, shared_type_checker):
    """Spares each test its own child processes, loading of certificates, and seconds of sleep."""
    monkeypatch.setattr(OnDemand, "ask", with_type_checker(shared_type_checker.ask))
    if not request.node.get_closest_marker("own_bundler"):
        monkeypatch.setattr(Bundler, "_ask", staticmethod(shared_bundler.ask))
    monkeypatch.setattr(ssl, "create_default_context", TLS_CONTEXTS)
    monkeypatch.setattr(retries, "BACK_OFF", [wait / 50 for wait in retries.BACK_OFF])
    monkeypatch.setattr(scripted, "_PACE", 0)


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture
def provider():
    provider = Provider()
    yield provider
    provider.close()


@pytest.fixture
def registry(tmp_path, monkeypatch):
    with Registry(tmp_path) as registry:
        for name, value in registry.environment.items():
            monkeypatch.setenv(name, value)
        yield registry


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
