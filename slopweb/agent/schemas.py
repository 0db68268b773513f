"""Rewrites a tool's JSON schema in what every provider takes.

The result has no references, constants, null types or lists of types. A schema can be an MCP
server's, so nothing is assumed of it: what cannot be rewritten is left open.
"""

from typing import Any

from slopweb.providers.payloads import Json

_KEPT = {
    *("type", "description", "enum", "default", "format", "pattern"),
    *("minimum", "maximum", "minItems", "maxItems", "minLength", "maxLength"),
}
_LONGEST_BOUND = 1000
"""Longer `maxLength`s are checked and not sent: llama.cpp's grammar would refuse them."""
_MOST_NODES = 1000
_MOST_CHARACTERS = 100_000
"""Each use of a reference copies what it names, so a small schema can grow a thousandfold."""
_DEEPEST = 30


def portable(schema: Json) -> Json:
    """Returns the schema of a tool's arguments. Providers take only a plain object there."""
    whole = _Rewriter(schema).rewrite(schema, ())
    variants = [whole, *whole.get("anyOf", [])]
    properties = {name: one for v in variants for name, one in v.get("properties", {}).items()}
    return {"required": whole.get("required", []), "type": "object", "properties": properties}


class _Rewriter:
    def __init__(self, root: Json) -> None:
        self._root = root
        self._nodes_left = _MOST_NODES
        self._characters_left = _MOST_CHARACTERS

    def rewrite(self, given: Any, inside: tuple[str, ...]) -> Json:
        """`inside` has an entry for each level above, which names the reference that it was."""
        self._nodes_left -= 1
        is_spent = min(self._nodes_left, self._characters_left) < 0
        if not (schema := _object(given)) or is_spent or len(inside) > _DEEPEST:
            return {}
        if isinstance(reference := schema.get("$ref"), str):
            if reference in inside:
                return {"type": "object"}
            beside = {key: value for key, value in schema.items() if key != "$ref"}
            return self.rewrite(self._at(reference) | beside, (*inside, reference))

        inside = (*inside, "")
        result = self._choices(schema, inside)
        for part in _array(schema.get("allOf")):
            result = _merged(result, self.rewrite(part, inside))
        own = {key: value for key, value in schema.items() if key in _KEPT and value is not None}
        if isinstance(own.get("type"), list):
            del own["type"]
        if isinstance(longest := own.get("maxLength"), int) and longest > _LONGEST_BOUND:
            del own["maxLength"]
        if "const" in schema:
            own["enum"] = [schema["const"]]
        self._characters_left -= len(str(own)) + sum(map(len, _object(schema.get("properties"))))
        result = _merged(result, own | self._members(schema, inside))
        return {"items": {}} | result if result.get("type") == "array" else result

    def _choices(self, schema: Json, inside: tuple[str, ...]) -> Json:
        types = [{"type": name} for name in _array(schema.get("type"))]
        given = _array(schema.get("anyOf") or schema.get("oneOf")) or types
        choices = [self.rewrite(one, inside) for one in given if _object(one).get("type") != "null"]
        return choices[0] if len(choices) == 1 else {"anyOf": choices} if choices else {}

    def _members(self, schema: Json, inside: tuple[str, ...]) -> Json:
        members: Json = {
            key: self.rewrite(schema[key], inside)
            for key in ("items", "additionalProperties")
            if isinstance(schema.get(key), dict)
        }
        if "properties" in schema:
            properties = _object(schema["properties"])
            members["properties"] = {k: self.rewrite(v, inside) for k, v in properties.items()}
            named = set(map(str, _array(schema.get("required"))))
            if required := [name for name in properties if name in named]:
                members["required"] = required
        return members

    def _at(self, reference: str) -> Json:
        """Returns the part of the schema that a reference names. No other file is read."""
        place, *steps = reference.split("/")
        found = self._root if place == "#" else {}
        for step in steps:
            found = _object(found.get(step.replace("~1", "/").replace("~0", "~")))
        return found


def _merged(one: Json, other: Json) -> Json:
    merged = one | other
    if "properties" in one and "properties" in other:
        merged["properties"] = one["properties"] | other["properties"]
        merged["required"] = [*dict.fromkeys(one.get("required", []) + other.get("required", []))]
    return merged


def _object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def _array(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
