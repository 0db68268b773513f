"""The models that can be used: those of the environment, and those that were saved."""

from dataclasses import dataclass, replace

from pydantic import SecretStr

from slopweb.errors import SlopwebError
from slopweb.providers.endpoint import Endpoint, Places
from slopweb.providers.presets import PRESETS, Preset
from slopweb.providers.saved import Saved, SavedModel
from slopweb.providers.user_input import checked_key, hosts, locate, tidy_key
from slopweb.settings import Settings

ENVIRONMENT = "environment"
"""The id of the model that the SLOPWEB_ variables describe."""

_VARIABLES = Places(
    "SLOPWEB_BASE_URL", "SLOPWEB_API_KEY", "SLOPWEB_MODEL", "SLOPWEB_EFFORT", "SLOPWEB_PROTOCOL"
)
_IMAGE_VARIABLES = Places("SLOPWEB_IMAGE_BASE_URL", "SLOPWEB_IMAGE_API_KEY", "SLOPWEB_IMAGE_MODEL")


class NoProviderError(SlopwebError):
    def __init__(self) -> None:
        super().__init__(
            "No model is set up. Add one on the settings page. Or set a provider's key, such as "
            "OPENAI_API_KEY, or SLOPWEB_BASE_URL and SLOPWEB_MODEL, and start slopweb again."
        )


@dataclass(frozen=True)
class Catalog:
    settings: Settings
    saved: Saved

    @property
    def secrets(self) -> tuple[str, ...]:
        """Every configured key, whether in use or not."""
        return tuple(
            map(tidy_key, [*self.settings.secrets, *(model.key for model in self.saved.models)])
        )

    def endpoints(self) -> dict[str, Endpoint]:
        """Returns the chat models by id, the default first."""
        chats = (model for model in self.saved.models if model.protocol != "images")
        others = {model.id: self.endpoint_of(model) for model in chats}
        for preset in PRESETS.values():
            if self._key_in_environment(preset):
                places = _VARIABLES._replace(url="Settings")
                hosted = Endpoint(preset, preset.base_url, preset.model, "", preset.protocols[0])
                hosted = replace(hosted, context_tokens=preset.context_tokens, places=places)
                others[preset.name] = self._with_key(hosted)
        chosen = self._environment(list(others.values()))
        found = {ENVIRONMENT: chosen, **others} if chosen else others
        return {model_id: self._with_prices(endpoint) for model_id, endpoint in found.items()}

    def available(self, last_used: str | None = None) -> str:
        """Returns the id of the model to go on with, or of the default.

        One that was removed is not replaced unasked: the default may be paid for, or remote.
        """
        endpoints = self.endpoints()
        if not endpoints:
            raise NoProviderError
        if last_used in endpoints or last_used not in (None, ENVIRONMENT, *PRESETS):
            return str(last_used)
        return next(iter(endpoints))

    def endpoint(self, model_id: str | None = None) -> Endpoint:
        """Returns the model with this id, or the default."""
        endpoint = self.endpoints().get(model_id or self.available())
        if endpoint is None:
            raise SlopwebError("That model has been removed from the settings. Choose another.")
        return endpoint

    def named(self, name: str) -> str:
        """Returns the id of the first model of that name."""
        names = {model_id: endpoint.model for model_id, endpoint in self.endpoints().items()}
        if name not in names.values():
            raise SlopwebError(
                f"No model {name!r} is set up. There are: {', '.join(names.values())}."
            )
        return next(model_id for model_id, model in names.items() if model == name)

    def addresses_with_keys(self) -> list[str]:
        hosted = [preset for preset in PRESETS.values() if self._key_in_environment(preset)]
        return [
            *(model.base_url for model in self.saved.models if model.key),
            *(preset.base_url for preset in hosted),
        ]

    def image_endpoint(self) -> Endpoint | None:
        settings, places = self.settings, _IMAGE_VARIABLES
        if settings.image_base_url:
            preset, url, api = locate(settings.image_base_url, places.url, api="images")
            endpoint = self._with_key(
                Endpoint(preset, url, preset.image_model, "", api, places=places)
            )
        elif model := next((m for m in self.saved.models if m.protocol == "images"), None):
            endpoint = self.endpoint_of(model)
        else:
            return None
        endpoint = _overridden(endpoint, settings.image_model, settings.image_api_key, places)
        return self._with_prices(endpoint)

    def endpoint_of(self, model: SavedModel) -> Endpoint:
        where = "The base_url in models.json"
        preset, url, api = locate(model.base_url, where, PRESETS[model.preset], model.protocol)
        context = model.context_tokens or preset.context_tokens
        endpoint = Endpoint(preset, url, model.model, model.key, api, model.effort, context)
        return self._with_key(replace(endpoint, max_output_tokens=model.max_output_tokens))

    def _environment(self, others: list[Endpoint]) -> Endpoint | None:
        """Returns the model of the SLOPWEB_ variables.

        Each that is set overrides part of the default.
        """
        s = self.settings
        if s.base_url:
            preset, url, api = locate(s.base_url, _VARIABLES.url, api=s.protocol)
            endpoint = Endpoint(preset, url, preset.model, "", api, "", preset.context_tokens)
            endpoint = self._with_key(replace(endpoint, places=_VARIABLES))
        elif others and any(
            (s.model, s.api_key, s.protocol, s.effort, s.context_tokens, s.max_output_tokens)
        ):
            able = [e for e in others if s.protocol in (None, *e.preset.protocols)]
            if not able:
                raise SlopwebError(f"SLOPWEB_PROTOCOL is {s.protocol}, which no model here speaks.")
            _, url, api = locate(
                able[0].base_url, "", able[0].preset, s.protocol or able[0].protocol
            )
            endpoint = replace(able[0], base_url=url, protocol=api)
        else:
            return None

        endpoint = _overridden(endpoint, s.model, s.api_key, _VARIABLES)
        if not endpoint.model:
            raise SlopwebError(
                "SLOPWEB_BASE_URL is set. Set SLOPWEB_MODEL to the model's name too."
            )
        if endpoint.protocol == "images":
            raise SlopwebError("SLOPWEB_BASE_URL is for chat. Images have SLOPWEB_IMAGE_BASE_URL.")
        return replace(
            endpoint,
            effort=(s.effort or endpoint.effort).strip(),
            context_tokens=s.context_tokens or endpoint.context_tokens,
            max_output_tokens=s.max_output_tokens or endpoint.max_output_tokens,
        )

    def _with_prices(self, endpoint: Endpoint) -> Endpoint:
        return replace(endpoint, prices=self.saved.prices.get(endpoint.price_key))

    def _with_key(self, endpoint: Endpoint) -> Endpoint:
        """Adds the endpoint's key.

        A key goes only to the address it was saved for, or to its provider.
        """
        preset, key = endpoint.preset, endpoint.key or self.saved.key_at(endpoint.base_url)
        place = "Settings" if key else endpoint.places.key
        if not key and hosts(preset, endpoint.base_url) and self._key_in_environment(preset):
            key, place = self._key_in_environment(preset), preset.key_variable
        places = endpoint.places._replace(key=place)
        return replace(endpoint, key=checked_key(key, place), places=places)

    def _key_in_environment(self, preset: Preset) -> str:
        key: SecretStr | None = getattr(self.settings, preset.key_variable.lower(), None)
        return tidy_key(key.get_secret_value()) if key else ""


def _overridden(
    endpoint: Endpoint, model: str | None, key: SecretStr | None, variables: Places
) -> Endpoint:
    if model and model.strip():
        places = endpoint.places._replace(model=variables.model)
        endpoint = replace(endpoint, model=model.strip(), places=places)
    if key:
        places = endpoint.places._replace(key=variables.key)
        clean = checked_key(key.get_secret_value(), variables.key)
        endpoint = replace(endpoint, key=clean, places=places)
    return endpoint
