"""Checks a model as it was typed into the settings page."""

import re
import secrets
from contextlib import suppress
from dataclasses import dataclass, field

from slopweb.amounts import read_tokens
from slopweb.errors import SlopwebError
from slopweb.providers.endpoint import APIS
from slopweb.providers.presets import PRESETS
from slopweb.providers.saved import SavedModel
from slopweb.providers.user_input import checked_key, locate
from slopweb.settings import SMALLEST_CONTEXT

_LONGEST_FIELD = 2000
_CREDENTIAL_IN_URL = re.compile(r"://[^/]*@|[?&][^=&]*(key|token|secret|password)[^=&]*=", re.I)


@dataclass(frozen=True)
class ModelForm:
    """A model as it was typed in. Without a key, it keeps its own, or takes that of its address."""

    id: str = ""
    preset: str = ""
    base_url: str = ""
    protocol: str = ""
    key: str = field(default="", repr=False)
    model: str = ""
    effort: str = ""
    context_tokens: str = ""
    max_output_tokens: str = ""

    def checked(self) -> SavedModel:
        if any(len(text) > _LONGEST_FIELD for text in vars(self).values()):
            raise SlopwebError(f"No field can be longer than {_LONGEST_FIELD:,} characters.")
        if self.preset not in PRESETS or self.protocol not in APIS:
            raise SlopwebError("Choose a provider and a protocol.")
        if not (self.model.strip() + self.effort).isprintable():
            raise SlopwebError("The model's name holds a character that no name has.")
        if _CREDENTIAL_IN_URL.search(self.base_url):
            raise SlopwebError("The address holds a key or a password. Put that in the key field.")
        size = _tokens(self.context_tokens, "The context size")
        if size is not None and size < SMALLEST_CONTEXT:
            raise SlopwebError(
                f"{size:,} tokens is too small a context: slopweb needs {SMALLEST_CONTEXT:,}."
                "\n\nLoad the model with a larger one."
            )
        place = locate(self.base_url, "The base URL", PRESETS[self.preset], self.protocol)
        # A protocol's path in the pasted URL wins over the form's unchanged default.
        pasted = self.base_url.strip().rstrip("/")
        protocol = next((n for n, api in APIS.items() if pasted.endswith(api.path)), place.protocol)
        return SavedModel(
            id=self.id if self.id.isalnum() else secrets.token_hex(4),
            preset=place.preset.name,
            base_url=place.base_url,
            protocol=place.protocol if "images" in (protocol, place.protocol) else protocol,
            model=self.model.strip(),
            key=checked_key(self.key, "The key"),
            effort=self.effort,
            context_tokens=size,
            max_output_tokens=_tokens(self.max_output_tokens, "The output limit"),
        )


def _tokens(typed: str, name: str) -> int | None:
    with suppress(ValueError):
        if (tokens := read_tokens(typed)) is None or 0 < tokens < 10**9:
            return tokens
    raise SlopwebError(f"{name} is a number of tokens, such as 32,000 or 32k.")
