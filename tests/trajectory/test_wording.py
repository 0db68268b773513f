import pytest

from slopweb.trajectory import wording
from slopweb.trajectory.events import FileChange
from slopweb.trajectory.parts import ToolPart
from slopweb.trajectory.turn import Turn


@pytest.mark.parametrize(
    ("changes", "title"),
    [
        ([], "No files changed"),
        ([("src/a.ts", "edited", 1), ("src/a.ts", "edited", 1)], "Edited a.ts"),
        ([("src/a.ts", "deleted", 1), ("src/b.ts", "deleted", 9)], "Deleted b.ts and a.ts"),
        ([("a", "created", 1), ("b", "edited", 5), ("c", "edited", 2)], "Built b and 2 more"),
        ([("src/pages/Menu.tsx", "created", 9), ("a", "edited", 99)], "Built the Menu page"),
        ([("src/pages/A.tsx", "edited", 9), ("src/pages/A.css", "created", 1)], "Built the A page"),
        ([("src/pages/A.tsx", "edited", 2), ("B.tsx", "created", 9)], "Built B.tsx and A.tsx"),
        (
            [("supabase/migrations/20260103120000_add_notes.sql", "created", 1)],
            "Built the add notes migration",
        ),
        ([("supabase/functions/send-mail/index.ts", "edited", 1)], "Edited the send-mail function"),
        ([("supabase/functions/_shared/index.ts", "edited", 1)], "Edited index.ts"),
    ],
)
def test_a_card_is_titled_by_what_changed(changes, title):
    made = (FileChange(path=path, action=action, added=added) for path, action, added in changes)
    parts = (ToolPart(id="", name="", arguments={}, ok=True, result="", change=c) for c in made)
    assert wording.outcome(Turn(id="t", parts=tuple(parts))) == title


@pytest.mark.parametrize(
    ("ms", "text"), [(0, "1s"), (4680, "5s"), (59_600, "1m 0s"), (125_000, "2m 5s")]
)
def test_durations(ms, text):
    assert wording.duration(ms) == text


@pytest.mark.parametrize(
    ("text", "short"),
    [
        ("\n One  line\r\nTwo", "One line"),
        ("Some words, and more", "Some words…"),
        ("字" * 20, "字" * 13 + "…"),
    ],
)
def test_a_gist_is_the_first_line_cut_at_a_word(text, short):
    assert wording.gist(text, 14) == short
