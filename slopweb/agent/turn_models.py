"""The models that work on one turn."""

from dataclasses import dataclass

from slopweb.providers.image_model import ImageModel
from slopweb.providers.model import Model


@dataclass(frozen=True)
class TurnModels:
    model: Model
    image_model: ImageModel | None = None
