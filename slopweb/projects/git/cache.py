"""The local copy of each remote. Any process can make it again from the remote and the database."""

import shutil
from collections.abc import Collection
from pathlib import Path

from dulwich.errors import NotGitRepository
from dulwich.repo import Repo

_MOST_PACKS = 50


class Cache:
    def __init__(self, home: Path) -> None:
        self._root = home / "git-cache"

    def open(self, project_id: str) -> Repo:
        folder = self._root / project_id
        try:
            repo = Repo(folder)
        except (NotGitRepository, OSError, ValueError):
            self.drop(project_id)
            self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
            return Repo.init_bare(folder, mkdir=True)
        if len(repo.object_store.packs) > _MOST_PACKS:
            repo.object_store.repack()
        return repo

    def drop(self, project_id: str) -> None:
        shutil.rmtree(self._root / project_id, ignore_errors=True)

    def projects(self) -> Collection[str]:
        return [folder.name for folder in self._root.glob("*")]
