"""Any JSON schema that a server declares becomes one that providers take."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slopweb.agent.schemas import portable

TEXT = {"type": "string"}
KEYS = ("$ref", "type", "anyOf", "allOf", "items", "properties", "required", "const", "maxLength")


@pytest.mark.parametrize(
    ("declared", "sent"),
    [
        ({"type": ["string", "null"]}, TEXT),
        ({"type": ["string", "number"]}, {"anyOf": [TEXT, {"type": "number"}]}),
        ({"type": "array"}, {"type": "array", "items": {}}),
        (True, {}),
        ({"$ref": "#/definitions/text", "description": "A"}, TEXT | {"description": "A"}),
        ({"allOf": [{"$ref": "#/definitions/text"}]}, TEXT),
        ({"$ref": "#/properties/a"}, {"type": "object"}),
        ({"$ref": "file:///etc/schema.json"}, {}),
        ({"properties": {}, "required": ["absent"]}, {"properties": {}}),
    ],
)
def test_an_argument_is_rewritten(declared, sent):
    schema = {"properties": {"a": declared}, "definitions": {"text": TEXT}}
    assert portable(schema)["properties"]["a"] == sent


def test_the_whole_is_a_plain_object_even_if_it_was_a_choice():
    choice = {"oneOf": [{"properties": {name: TEXT}, "required": [name]} for name in "ab"]}
    sent = {"type": "object", "required": [], "properties": {"a": TEXT, "b": TEXT}}
    assert portable(choice) == sent


def test_references_that_double_at_each_level_stay_bounded():
    def level(n):
        return {"properties": {side: {"$ref": f"#/$defs/{n + 1}"} for side in "lr"}}

    schema = level(0) | {"$defs": {str(n): level(n) for n in range(1, 60)}}
    assert len(json.dumps(portable(schema))) < 30_000


def test_a_long_text_that_many_arguments_refer_to_stays_bounded():
    arguments = {str(n): {"$ref": "#/$defs/long"} for n in range(400)}
    schema = {"properties": arguments, "$defs": {"long": {"description": "x" * 20_000}}}
    assert len(json.dumps(portable(schema))) < 150_000


LEAVES = st.none() | st.booleans() | st.sampled_from([1, "#", "#/items", "array", "null", "type"])
ANY_JSON = st.recursive(
    LEAVES,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner),
)


@settings(max_examples=60)
@given(st.dictionaries(st.sampled_from(KEYS), ANY_JSON))
def test_no_schema_raises(schema):
    assert portable(schema)["type"] == "object"
