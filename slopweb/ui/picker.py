"""What the composer's model picker offers."""

import asyncio
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from slopweb.errors import SlopwebError
from slopweb.providers.catalog import Catalog
from slopweb.providers.endpoint import Endpoint
from slopweb.runs.studio import Studio
from slopweb.store.access import Role, Standing

REFRESH = 3
"""Seconds until a model that was added in another process shows."""


@dataclass(frozen=True)
class ModelOption:
    id: str
    label: str


def options(catalog: Catalog) -> list[ModelOption]:
    """A model goes by its name and effort, and by where it is only if another has the same."""
    endpoints = catalog.endpoints()
    names = {
        key: " · ".join(filter(None, [_short(e.model), e.effort])) for key, e in endpoints.items()
    }
    uses = Counter(names.values())
    return [
        ModelOption(key, f"{name} ({_where(endpoints[key])})" if uses[name] > 1 else name)
        for key, name in names.items()
    ]


def _short(model: str) -> str:
    """llama.cpp names a model by its file's whole path."""
    return model.rpartition("/")[2] if model.endswith(".gguf") else model


def _where(endpoint: Endpoint) -> str:
    return f"{endpoint.address.split('/')[2]}, {endpoint.api.title}"


def choice(offered: Sequence[ModelOption], preferred: str | None) -> str:
    ids = [option.id for option in offered]
    return preferred if preferred in ids else next(iter(ids), "")


class Picker:
    """The options of the open workspaces, kept fresh with one reading for all."""

    def __init__(self, studio: Studio) -> None:
        self._studio = studio
        self._options: dict[str | None, asyncio.Task[list[ModelOption]]] = {}
        self._as_of: object = None

    async def options(self, standing: Standing) -> list[ModelOption]:
        if standing.role < Role.EDITOR:
            return []
        if (now := (time.monotonic() // REFRESH, self._studio.models.saves)) != self._as_of:
            self._as_of, self._options = now, {}
        if (last_used := standing.project.model_id) not in self._options:
            self._options[last_used] = asyncio.create_task(self._read(last_used))
        return await asyncio.shield(self._options[last_used])

    async def _read(self, last_used: str | None) -> list[ModelOption]:
        try:
            catalog = await self._studio.models.catalog()
            offered, wanted = options(catalog), catalog.available(last_used)
        except SlopwebError:
            return []  # With none to pick, sending says what is wrong with the settings.
        is_offered = any(option.id == wanted for option in offered)
        return offered if is_offered else [ModelOption(wanted, "Choose a model"), *offered]
