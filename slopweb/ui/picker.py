"""What the composer's model picker offers."""

import asyncio
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from cachetools import TTLCache

from slopweb.errors import SlopwebError
from slopweb.providers.catalog import Catalog
from slopweb.providers.endpoint import Endpoint
from slopweb.shielding import shield
from slopweb.store.people.access import ProjectAccess, Role
from slopweb.studio import Studio

REFRESH = 3
"""Seconds until a model that was added in another process shows."""
_MOST_CHOICES = 256


@dataclass(frozen=True)
class ModelOption:
    id: str
    label: str


def options(catalog: Catalog) -> list[ModelOption]:
    """Labels each model by its name and effort, and by its address only if another has the same."""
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
    """Shortens a model's name to its file's, as llama.cpp names a model by the whole path."""
    return model.rpartition("/")[2] if model.endswith(".gguf") else model


def _where(endpoint: Endpoint) -> str:
    return f"{endpoint.address.split('/')[2]}, {endpoint.api.title}"


def choice(offered: Sequence[ModelOption], preferred: str | None) -> str:
    ids = [option.id for option in offered]
    return preferred if preferred in ids else next(iter(ids), "")


class Picker:
    """Caches the model options briefly, so that one read serves all open workspaces."""

    def __init__(self, studio: Studio) -> None:
        self._studio = studio
        self._options = TTLCache[Hashable, asyncio.Task[list[ModelOption]]](_MOST_CHOICES, REFRESH)

    async def options(self, project_access: ProjectAccess) -> list[ModelOption]:
        if project_access.role < Role.EDITOR:
            return []
        last_used = project_access.project.model_id
        key = (last_used, self._studio.models.saves)
        if (reading := self._options.get(key)) is None:
            reading = self._options[key] = asyncio.create_task(self._read(last_used))
        return await shield(reading)

    async def _read(self, last_used: str | None) -> list[ModelOption]:
        try:
            catalog = await self._studio.models.catalog()
            offered, wanted = options(catalog), catalog.available(last_used)
        except SlopwebError:
            return []  # With none to pick, sending says what is wrong with the settings.
        is_offered = any(option.id == wanted for option in offered)
        return offered if is_offered else [ModelOption(wanted, "Choose a model"), *offered]
