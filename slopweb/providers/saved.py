"""What the settings page saves."""

import hashlib
from typing import Any

from pydantic import BaseModel, Field, ValidationError, field_validator

from slopweb.errors import SlopwebError
from slopweb.providers.endpoint import ApiName, Prices
from slopweb.providers.presets import PRESETS
from slopweb.settings import SMALLEST_CONTEXT


def _lasting_id(fields: dict[str, Any]) -> str:
    """Derives a stable id for a model that was written into the file by hand."""
    identity = [fields.get(name) for name in ("base_url", "protocol", "model", "effort")]
    return hashlib.sha256(ascii(identity).encode()).hexdigest()[:8]


class SavedModel(BaseModel, frozen=True):
    preset: str
    base_url: str
    protocol: ApiName
    model: str
    key: str = Field("", repr=False)
    effort: str = ""
    context_tokens: int | None = Field(None, ge=SMALLEST_CONTEXT)
    max_output_tokens: int | None = Field(None, ge=1)
    id: str = Field(default_factory=_lasting_id)

    @field_validator("preset")
    @classmethod
    def _known(cls, name: str) -> str:
        if name not in PRESETS:
            raise ValueError(f"must be one of {', '.join(PRESETS)}")
        return name


class Saved(BaseModel):
    models: list[SavedModel] = []
    """The saved models, the default first. One of them may be the image model."""
    prices: dict[str, Prices] = {}
    """Typed prices by `Endpoint.price_key`, as the environment's models can have them too."""

    def find(self, model_id: str) -> SavedModel | None:
        return next((model for model in self.models if model.id == model_id), None)

    def key_at(self, base_url: str) -> str:
        return next((m.key for m in self.models if m.base_url == base_url and m.key), "")


def parse(content: bytes | None, where: str) -> Saved:
    try:
        return (
            Saved() if content is None else Saved.model_validate_json(content.decode("utf-8-sig"))
        )
    except ValidationError as error:
        problem = error.errors()[0]
        cause = ": ".join(filter(None, [".".join(map(str, problem["loc"])), problem["msg"]]))
    except UnicodeDecodeError:
        cause = "It is not UTF-8 text"
    raise SlopwebError(f"Cannot read {where}: {cause}.\n\nMend it, or delete it.")
