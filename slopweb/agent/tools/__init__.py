"""The model's tools. Each file here is discovered automatically: see docs/development.md."""

import importlib
import pkgutil

from slopweb.agent import tool
from slopweb.agent.turn_models import TurnModels


def every() -> list[type[tool.Tool]]:
    """Returns the tools in an order that depends only on the source, as prompt caches need."""
    names = sorted(found.name for found in pkgutil.iter_modules(__path__))
    modules = [importlib.import_module(f"{__name__}.{name}") for name in names]
    return [
        value
        for module in modules
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, tool.Tool)
        if value.__module__ == module.__name__ and hasattr(value, "name")
    ]


def offered(models: TurnModels) -> list[type[tool.Tool]]:
    return [one for one in every() if one.is_offered(models)]
