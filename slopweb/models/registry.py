"""Saves and tests models, and provides them to turns."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Self

import httpx

from slopweb.agent import tool_calls
from slopweb.agent.tools.reading import ListFiles
from slopweb.agent.turn_models import TurnModels
from slopweb.errors import SlopwebError
from slopweb.images import MAX_GENERATED_BYTES, ImageError, read_picture
from slopweb.models.form import ModelForm
from slopweb.providers import saved
from slopweb.providers.catalog import Catalog
from slopweb.providers.endpoint import Endpoint, Prices
from slopweb.providers.http import Connection
from slopweb.providers.image_model import ImageModel
from slopweb.providers.items import Delta, Request
from slopweb.providers.listing import list_models
from slopweb.providers.model import Model, Traffic
from slopweb.providers.saved import Saved, SavedModel
from slopweb.providers.user_input import tidy_key
from slopweb.settings import Settings
from slopweb.store.engine.vault import MODELS, Vault
from slopweb.store.people.accounts import require_owner
from slopweb.trajectory.redaction import Redactor
from slopweb.trajectory.transcript import Entry

PROBE_TIMEOUT = 90
LIST_TIMEOUT = 20


class _HeardError(Exception):
    """The model has begun to reply, which is all that a test needs to know."""


class Models:
    def __init__(self, settings: Settings, vault: Vault) -> None:
        self._settings = settings
        self._vault = vault
        client = httpx.AsyncClient(limits=httpx.Limits(max_connections=None))
        self._connection = Connection(client, settings.timeout)
        self._secrets = Catalog(settings, Saved()).secrets
        self.redactor = Redactor(self._secrets)
        """Redacts every key that the catalog has held."""
        self.saves = 0

    async def close(self) -> None:
        await self._connection.client.aclose()

    async def catalog(self) -> Catalog:
        """Reads the catalog afresh, as another process may have saved a change."""
        content = await asyncio.to_thread(self._vault.read, MODELS)
        catalog = Catalog(self._settings, saved.parse(content, self._vault.where(MODELS)))
        if new := set(catalog.secrets).difference(self._secrets):
            self._secrets = (*self._secrets, *new)
            self.redactor = Redactor(self._secrets)
        return catalog

    async def current_redactor(self) -> Redactor:
        """Returns a redactor that also knows the keys that another process has just saved."""
        with suppress(SlopwebError):
            await self.catalog()
        return self.redactor

    def managed_by(self, account_id: str) -> Self:
        """Returns these models to whoever may see their addresses and change them."""
        require_owner(account_id)
        return self

    def for_turn(self, catalog: Catalog, model_id: str) -> TurnModels:
        images = catalog.image_endpoint()
        image_model = ImageModel(images, self._connection) if images else None
        return TurnModels(Model(catalog.endpoint(model_id), self._connection), image_model)

    def at(self, endpoint: Endpoint) -> Model:
        return Model(endpoint, self._connection)

    async def save(self, form: ModelForm) -> None:
        """Saves a model. A new one becomes the default, and an image model replaces the last."""
        model, catalog = await self._completed(form)
        _require_name_and_key(catalog.endpoint_of(model))

        def change(file: Saved) -> None:
            twins = [m for m in file.models if m.id == model.id or _is_twin(m, model)]
            old = file.find(form.id)
            if old and len(twins) > 1:
                raise SlopwebError(
                    f"{model.model or 'An image model'} is already set up with these settings. "
                    "Edit that entry, or remove it first."
                )
            place = file.models.index(old) if old else 0
            file.models = [
                # A key that is replaced is replaced wherever it was used.
                m.model_copy(update={"key": model.key}) if old and _same_key(m, old, model) else m
                for m in file.models
                if m not in twins
            ]
            kept_id = form.id or (twins[0].id if twins else model.id)
            file.models.insert(place, model.model_copy(update={"id": kept_id}))

        await self._update(change)

    async def remove(self, model_id: str) -> None:
        def change(file: Saved) -> None:
            file.models = [model for model in file.models if model.id != model_id]

        await self._update(change)

    async def make_default(self, model_id: str) -> None:
        await self._update(lambda file: file.models.sort(key=lambda model: model.id != model_id))

    async def set_prices(self, price_key: str, prices: Prices | None) -> None:
        def change(file: Saved) -> None:
            file.prices.pop(price_key, None)
            file.prices |= {price_key: prices} if prices else {}

        await self._update(change)

    async def names(self, form: ModelForm) -> dict[str, int]:
        """Returns the models at the form's address, with any context sizes that it reports."""
        async with self._trying(form.key, LIST_TIMEOUT):
            found = await list_models(await self._endpoint(form), self._connection)
        redactor = self._redactor_with(form.key)
        return {redactor.text(name): size for name, size in found.items()}

    async def test(self, form: ModelForm) -> str:
        endpoint = await self._endpoint(form)
        _require_name_and_key(endpoint)
        return await self.probe(endpoint)

    async def probe(self, endpoint: Endpoint) -> str:
        """Makes one real, small call, and returns what came of it."""

        async def listen(heard: Delta | Traffic) -> None:
            if isinstance(heard, Delta):
                raise _HeardError

        async with self._trying(endpoint.key, PROBE_TIMEOUT):
            if endpoint.protocol == "images":
                content, _ = await ImageModel(endpoint, self._connection).generate(
                    "A red apple", "", listen
                )
                await asyncio.to_thread(read_picture, content, MAX_GENERATED_BYTES)
            else:
                offered, prompt = [tool_calls.spec(ListFiles)], Entry(type="prompt", text="Ready?")
                request = Request("Reply with one word.", offered, [prompt])
                with suppress(_HeardError):
                    reply = await Model(endpoint, self._connection).call(request, listen)
                    if not (reply.text or reply.tools or reply.has_reasoning):
                        raise SlopwebError("The server answers, but the model's reply is empty.")
        return f"{endpoint.model or 'The model'} answers at {endpoint.address}."

    @asynccontextmanager
    async def _trying(self, key: str, seconds: int) -> AsyncIterator[None]:
        """Limits a trial call's time, and redacts its errors, which can quote an unsaved key."""
        try:
            async with asyncio.timeout(seconds):
                yield
        except TimeoutError:
            raise SlopwebError(f"No reply within {seconds} seconds.\n\nCheck the server.") from None
        except ImageError as error:
            raise SlopwebError(f"What the image endpoint sent {error}") from None
        except SlopwebError as error:
            raise SlopwebError(self._redactor_with(key).text(str(error))) from None

    def _redactor_with(self, typed_key: str) -> Redactor:
        return Redactor([*self._secrets, tidy_key(typed_key)])

    async def _completed(self, form: ModelForm) -> tuple[SavedModel, Catalog]:
        model, catalog = form.checked(), await self.catalog()
        old = catalog.saved.find(form.id)
        own = old.key if old and old.base_url == model.base_url else ""
        key = model.key or own or catalog.saved.key_at(model.base_url)
        if old and old.key and not key:
            raise SlopwebError(
                "A key is only sent to the address that it was saved for. Paste it again."
            )
        return model.model_copy(update={"key": key}), catalog

    async def _endpoint(self, form: ModelForm) -> Endpoint:
        model, catalog = await self._completed(form)
        return catalog.endpoint_of(model)

    async def _update(self, change: Callable[[Saved], None]) -> None:
        def update(content: bytes | None) -> bytes:
            change(file := saved.parse(content, self._vault.where(MODELS)))
            return file.model_dump_json(indent=2).encode()

        await asyncio.to_thread(self._vault.update, MODELS, update)
        self.saves += 1


def _require_name_and_key(endpoint: Endpoint) -> None:
    if endpoint.preset.key_variable and not endpoint.key:
        raise SlopwebError(f"Paste your {endpoint.preset.title} key.")
    if not endpoint.model and endpoint.protocol != "images":
        raise SlopwebError("Name a model, or choose one from the server's list.")


def _same_key(other: SavedModel, old: SavedModel, new: SavedModel) -> bool:
    return other.key == old.key and other.base_url == old.base_url == new.base_url


def _is_twin(one: SavedModel, other: SavedModel) -> bool:
    same = ("base_url", "protocol", "model", "effort")
    return one.protocol == other.protocol == "images" or all(
        getattr(one, name) == getattr(other, name) for name in same
    )
