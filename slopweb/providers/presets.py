"""How providers differ. The facts themselves are in presets.toml."""

import re
import tomllib
from collections.abc import Iterable
from importlib.resources import files
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from slopweb.settings import Protocol

Quirk = Literal[
    "reads_siblings",  # It takes the reasoning of the endpoint's other models.
    "reasoning_on_every_message",  # An assistant message needs `reasoning_content`, if only "".
    "signature_on_every_call",  # A message's first call needs a signature, if only a placeholder.
    "short_call_ids",  # Exactly nine letters or digits.
    "strict_roles",  # A user message can follow neither a tool's result nor another like it.
    "images_in_results",  # A tool's result can hold images.
    "text_only",
]


class _Data(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Rule(_Data):
    protocol: Protocol | None = None
    models: str = ""
    """A pattern of model names. With `protocol`, it says which requests the rule is for."""

    base_url: str | None = None
    headers: dict[str, str] = {"Authorization": "Bearer {key}"}
    options: dict[str, Any] = {}
    """More fields of the request, by dotted path."""
    tool_options: dict[str, Any] = {}
    """More fields of each tool."""
    without: frozenset[str] = frozenset()
    limit_field: str = ""
    limit: int | None = None
    """The output limit, and the field that it is sent in."""
    limit_cause: str = ""
    """The refusal that lowered the limit, if one did."""
    effort_field: str = ""
    with_effort: dict[str, Any] = {}
    without_effort: dict[str, Any] = {}
    """Options that depend on whether the user has chosen an effort."""
    quirks: frozenset[Quirk] = frozenset()
    is_for_one_call: bool = False
    """Set on a rule that was learnt from a refusal, and depends on the size of that request."""

    def then(self, later: "Rule") -> "Rule":
        """Merges a later rule into this one.

        Options and quirks add up, and otherwise the later wins.
        """
        stated = {name: getattr(later, name) for name in later.model_fields_set}
        for name in ("options", "tool_options"):
            both = getattr(self, name) | getattr(later, name)
            stated[name] = {path: one for path, one in both.items() if path not in later.without}
        return self.model_copy(update={**stated, "quirks": self.quirks | later.quirks})


class Preset(_Data):
    name: str
    title: str = ""
    base_url: str = ""
    protocols: tuple[Protocol, ...] = ("chat",)
    """The protocols that the provider speaks, the best first."""
    model: str = ""
    image_model: str = ""
    key_variable: str = ""
    """The environment variable of the provider's key. Only a hosted provider has one."""
    context_tokens: int | None = None
    """The largest context size to assume when the user has not given one."""
    efforts: tuple[str, ...] = ("low", "medium", "high")
    hint: str = ""
    rules: tuple[Rule, ...] = ()

    def dialect(self, protocol: str, model: str, learnt: Iterable[Rule] = ()) -> Rule:
        """Returns all the rules that apply, merged into one."""
        dialect = Rule()
        for rule in (*_RULES, *self.rules, *learnt):
            if rule.protocol in (None, protocol) and re.search(rule.models, model):
                dialect = dialect.then(rule)
        return dialect


_DATA = tomllib.loads(files(__package__).joinpath("presets.toml").read_text(encoding="utf-8"))
_RULES = [Rule(**rule) for rule in _DATA["rules"]]

PRESETS = {name: Preset(name=name, **fields) for name, fields in _DATA["presets"].items()}
CUSTOM = PRESETS["custom"]
