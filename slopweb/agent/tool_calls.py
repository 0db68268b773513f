"""Describes a tool to the model, and reads the model's call of one."""

import functools
import inspect
from collections.abc import Sequence
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json

from slopweb.agent.outcomes import ToolError
from slopweb.agent.tool import Effect, Tool
from slopweb.providers.items import ToolSpec
from slopweb.providers.payloads import Json
from slopweb.trajectory.events import Mode
from slopweb.trajectory.transcript import ToolCall

Tools = Sequence[type[Tool]]

_KEPT = {
    *("type", "description", "enum", "default", "required", "format", "pattern"),
    *("minimum", "maximum", "minItems", "maxItems", "minLength", "maxLength"),
}
_LONGEST_BOUND = 1000
"""Longer `maxLength`s are checked here and not sent: llama.cpp's grammar would refuse them."""


@functools.cache
def spec(tool: type[Tool]) -> ToolSpec:
    schema = tool.model_json_schema()
    parameters = _portable({"required": [], **schema}, schema.get("$defs", {}), ())
    parameters.pop("description", None)
    return ToolSpec(tool.name, inspect.cleandoc(tool.__doc__ or ""), parameters)


def _portable(schema: Json, definitions: Json, inside: tuple[str, ...]) -> Json:
    """Rewrites a schema in what every provider takes: no references, constants or null types."""
    if reference := schema.get("$ref"):
        if reference in inside:
            raise TypeError(f"A tool's arguments cannot contain themselves: {reference}")
        defined = definitions[reference.rpartition("/")[2]]
        return _portable(defined | schema | {"$ref": None}, definitions, (*inside, reference))

    def portable(part: Json) -> Json:
        return _portable(part, definitions, inside)

    choices = schema.get("anyOf") or schema.get("oneOf") or []
    choices = [portable(choice) for choice in choices if choice.get("type") != "null"]
    result: Json = choices[0] if len(choices) == 1 else {"anyOf": choices} if choices else {}
    result |= {key: value for key, value in schema.items() if key in _KEPT and value is not None}
    if result.get("maxLength", 0) > _LONGEST_BOUND:
        del result["maxLength"]
    if "const" in schema:
        result["enum"] = [schema["const"]]
    if "properties" in schema:
        result["properties"] = {name: portable(one) for name, one in schema["properties"].items()}
    nested = ("items", "additionalProperties")
    return result | {
        key: portable(schema[key]) for key in nested if isinstance(schema.get(key), dict)
    }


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
