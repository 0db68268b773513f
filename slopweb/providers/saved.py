"""What the settings page saves: one file that only its owner can read, apart from the database."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic import BaseModel, Field, ValidationError, field_validator

from slopweb.errors import SlopwebError
from slopweb.providers.endpoint import ApiName
from slopweb.providers.presets import PRESETS
from slopweb.settings import SMALLEST_CONTEXT


def _lasting_id(fields: dict[str, Any]) -> str:
    """For a model that was written into the file by hand: the same at every reading."""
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
    id: str = Field(default_factory=_lasting_id)

    @field_validator("preset")
    @classmethod
    def _known(cls, name: str) -> str:
        if name not in PRESETS:
            raise ValueError(f"must be one of {', '.join(PRESETS)}")
        return name


class Saved(BaseModel):
    models: list[SavedModel] = []
    """The default first. One of them may be the image model."""

    def find(self, model_id: str) -> SavedModel | None:
        return next((model for model in self.models if model.id == model_id), None)

    def key_at(self, base_url: str) -> str:
        return next((m.key for m in self.models if m.base_url == base_url and m.key), "")


def load(path: Path) -> Saved:
    try:
        return Saved.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        return Saved()
    except ValidationError as error:
        problem = error.errors()[0]
        cause = ": ".join(filter(None, [".".join(map(str, problem["loc"])), problem["msg"]]))
    except UnicodeDecodeError:
        cause = "It is not UTF-8 text"
    except OSError as error:
        cause = str(error.strerror)
    raise SlopwebError(f"Cannot read {path}: {cause}.\n\nMend the file, or delete it.")


def update(path: Path, change: Callable[[Saved], None]) -> None:
    """The file is replaced whole or not at all."""
    with FileLock(path.with_suffix(".lock")):
        saved = load(path)
        change(saved)
        try:
            handle, draft = tempfile.mkstemp(dir=path.parent, prefix=path.name)
            with os.fdopen(handle, "w", encoding="utf-8") as file:
                file.write(saved.model_dump_json(indent=2))
            Path(draft).replace(path)
        except OSError as error:
            raise SlopwebError(f"Cannot write {path}: {error.strerror}.") from None
