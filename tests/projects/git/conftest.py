import pytest

from slopweb.projects.git.connecting import Target
from slopweb.store.apps import files, projects
from slopweb.store.people.accounts import OWNER
from slopweb.studio import Studio
from tests.support.git import Colleague, HttpRemote
from tests.support.turns import Project

NOTES = b"one\ntwo\nthree\nfour\nfive\n"
APP = {
    "index.html": b'<body><script type="module" src="/src/main.ts"></script></body>',
    "src/main.ts": b"document.body.append('Hello')",
    "notes.md": NOTES,
}
REACT = {"package.json": b'{"dependencies": {"react": "^19.0.0"}}'}


class GitProject(Project):
    async def create(self, app=APP):
        self.id = (await self.studio.db.write(projects.create, self.account_id, "App", app)).id
        return self

    async def connect(self, url, **fields):
        target = Target(url=str(url), **fields)
        return await self.studio.git.connect(self.account_id, self.id, target)

    async def sync(self, choices=None, **options):
        return await self.studio.git_sync.sync(self.account_id, self.id, choices, **options)

    async def save(self, path, content):
        base = (await self.studio.db.read(files.listing, self.id)).get(path)
        editor, title = self.studio.editor, f"Edited {path}"
        if content is None:
            return await editor.delete_file(self.account_id, self.id, path, title)
        return await editor.save_files(
            self.account_id, self.id, {path: content}, {path: base}, title
        )

    async def titles(self):
        return [version.title for version in await self.versions()]


@pytest.fixture
async def studio(settings):
    """It syncs only when it is asked to."""
    async with Studio(settings).open(stays=False) as studio:
        yield studio


@pytest.fixture
def ada(tmp_path):
    return Colleague(tmp_path)


@pytest.fixture
def http(tmp_path, ada):
    with HttpRemote(tmp_path) as remote:
        yield remote


@pytest.fixture
async def project(studio):
    return await GitProject(studio, account_id=OWNER).create()


@pytest.fixture
async def connected(project, ada):
    await project.connect(ada.bare)
    return project
