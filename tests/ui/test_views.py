from dataclasses import fields

from slopweb.trajectory.events import FileChange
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


def test_an_edit_shows_its_diff_or_at_least_what_was_written():
    def body(diff):
        texts, change = Texts(), FileChange(path="a", action="edited", diff=diff)
        step = {
            "name": "edit_file",
            "arguments": {"new_text": "c"},
            "ok": True,
            "result": "Edited.",
        }
        row = row_view(ToolPart(id="1", change=change, **step), texts)
        return row.form, texts.take()[0].text

    assert [body("-b\n+c"), body("")] == [("diff", "-b\n+c"), ("plain", "c")]
