from dataclasses import fields

from slopweb.trajectory.parts import ToolPart
from slopweb.ui.screen import Frame
from slopweb.ui.state.workspace import WorkspaceState
from slopweb.ui.texts import Texts
from slopweb.ui.views import row_view


def test_every_field_of_a_frame_has_a_var():
    assert {field.name for field in fields(Frame)} <= set(WorkspaceState.base_vars)


def test_a_text_is_sent_whole_then_by_what_was_appended_and_never_twice():
    texts = Texts()
    for text in ("One", "One two", "One two", "Other"):
        texts.set("a", text)
    assert texts.take() == [("a", False, "One"), ("a", True, " two"), ("a", False, "Other")]
    assert texts.take() == []


def test_an_edit_shows_as_a_diff():
    arguments = {"path": "a", "old_text": "a\nb\na", "new_text": "a\nc\nd\na"}
    texts = Texts()
    row_view(ToolPart(id="", name="edit_file", arguments=arguments, ok=True, result=""), texts)
    assert texts.take()[0].text == " a\n-b\n+c\n+d\n a"
