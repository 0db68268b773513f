"""Describes a tool to the model, and reads the model's call of one."""

import functools
import inspect
from collections.abc import Sequence
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json

from slopweb.agent import schemas
from slopweb.agent.outcomes import ToolError
from slopweb.agent.tool import Effect, Tool
from slopweb.providers.items import ToolSpec
from slopweb.trajectory.events import Mode
from slopweb.trajectory.transcript import ToolCall

Tools = Sequence[type[Tool]]


@functools.lru_cache(maxsize=256)
def spec(tool: type[Tool]) -> ToolSpec:
    parameters = schemas.portable(tool.parameters())
    return ToolSpec(tool.name, inspect.cleandoc(tool.__doc__ or ""), parameters)


def arguments_of(call: ToolCall) -> dict[str, Any]:
    try:
        # Unlike `json`, pydantic's parser refuses lone surrogates and endless nesting.
        arguments = from_json(call.arguments.encode(errors="replace") or b"{}", allow_inf_nan=False)
    except ValueError as error:
        raise ToolError(f"The arguments are not valid JSON: {error}.") from None
    if not isinstance(arguments, dict):
        raise ToolError("The arguments must be a JSON object.")
    return arguments


def tool_for(name: str, arguments: dict[str, Any], offered: Tools, mode: Mode) -> Tool:
    """Returns the call as a tool that may run now, or raises what the model is to be told."""
    by_name = {tool.name: tool for tool in offered}
    if name not in by_name:
        raise ToolError(f"There is no tool {name!r}. There are: {', '.join(by_name)}.")
    _require_allowed(by_name[name].effect, mode)
    try:
        tool = by_name[name].model_validate(arguments)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors())
        raise ToolError(f"Bad arguments. {'; '.join(faults)}.") from None
    _require_allowed(tool.effect_of_call(), mode)
    return tool


def _require_allowed(effect: Effect, mode: Mode) -> None:
    if mode == "plan" and effect != Effect.READS:
        raise ToolError("Plan mode cannot change the app. Answer with the plan instead.")
