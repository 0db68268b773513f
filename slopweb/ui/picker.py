"""What the composer's model picker offers."""

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from slopweb.errors import SlopwebError
from slopweb.providers.catalog import Catalog
from slopweb.providers.endpoint import Endpoint
from slopweb.runs.studio import Studio
from slopweb.store.access import Role, Standing

REFRESH = 3
"""Seconds until a model that was added in another tab shows."""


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
    """The options of an open workspace, kept fresh."""

    def __init__(self, studio: Studio) -> None:
        self._studio = studio
        self._options: list[ModelOption] = []
        self._as_of: object = None

    async def options(self, standing: Standing) -> list[ModelOption]:
        project = standing.project
        if standing.role < Role.EDITOR:
            return []
        if (now := (project.model_id, time.monotonic() // REFRESH)) != self._as_of:
            self._as_of, self._options = now, []
            # With none to pick, sending says what is wrong with the settings.
            with suppress(SlopwebError):
                catalog = await self._studio.models.catalog()
                self._options = options(catalog)
                if (wanted := catalog.available(project.model_id)) not in catalog.endpoints():
                    self._options.insert(0, ModelOption(wanted, "Choose a model"))
        return self._options
