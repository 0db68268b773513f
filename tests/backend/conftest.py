"""One studio, with the PostgreSQL that it starts itself, serves all of these tests."""

import pytest

from slopweb.settings import Settings
from slopweb.studio import Studio
from tests.support import services
from tests.support.backends import App, gate
from tests.support.provider import Provider
from tests.support.server import KEY
from tests.support.site import site


@pytest.fixture(scope="package")
def shared_provider():
    provider = Provider()
    yield provider
    provider.close()


@pytest.fixture
def provider(shared_provider):
    shared_provider.reset()
    return shared_provider


@pytest.fixture(scope="package")
async def studio(tmp_path_factory, shared_provider, allowed_site):
    home = tmp_path_factory.mktemp("backend") / "home"
    settings = Settings(home=home, base_url=shared_provider.url, model="test-model", api_key=KEY)
    settings = settings.model_copy(update={"allow_hosts": allowed_site.place})
    async with Studio(settings).open() as studio:
        async with studio.backends.server.admin() as admin:
            for name in services.NEEDLESS:
                await admin.execute(f"ALTER SYSTEM SET {name} = off")
            await admin.execute("SELECT pg_reload_conf()")
        yield studio


@pytest.fixture(scope="package")
async def port(studio):
    async with gate(studio) as port:
        yield port


@pytest.fixture
def app(studio, port):
    return App(studio, port)


@pytest.fixture(scope="package")
def apps_postgres():
    """A team's server. Its user makes databases and roles, but is no superuser."""
    with services.Postgres() as server:
        server.execute("ALTER ROLE slopweb CREATEDB CREATEROLE")
        server.execute("GRANT pg_signal_backend, pg_read_all_stats TO slopweb")
        yield server


@pytest.fixture(scope="package")
def apps_url(apps_postgres):
    return apps_postgres.new_database(migrated=False)


@pytest.fixture(scope="package")
def allowed_site():
    with site() as server:
        yield server
