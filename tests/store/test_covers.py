import io

from PIL import Image as Pillow

from slopweb.images import of_screenshot, thumbnail_of
from slopweb.store.apps import covers, projects
from slopweb.store.chat import turns
from slopweb.store.people.accounts import OWNER
from slopweb.trajectory import events as e
from tests.support.provider import picture


def check_of(name):
    captions = {"/ at 360 px": "phone", "/ at 1280 px": name, "/about at 1280 px": "about"}
    return e.CheckFinished(screenshots=[e.Image(path=at, hash=h) for at, h in captions.items()])


def add_turn(session, project_id, content, *checks):
    lease = turns.begin(session, project_id, e.TurnStarted(prompt="Go"))
    turns.record(session, lease, checks, changes={"a.txt": content})
    turns.end(session, lease, e.TurnEnded(status="completed"))


async def test_a_cover_is_the_last_screenshot_on_the_way_to_the_present_files(studio):
    db, editor, seen = studio.db, studio.editor, []
    it = (await db.write(projects.create, OWNER, "App", {})).id
    for change in (
        lambda: db.write(add_turn, it, b"0"),
        lambda: db.write(add_turn, it, b"1", check_of("one")),
        lambda: db.write(add_turn, it, b"2", check_of("broken"), check_of("two")),
        lambda: editor.undo(OWNER, it, 3),
        lambda: editor.save_file(OWNER, it, "by-hand.txt", "", None),
        lambda: db.write(add_turn, it, b"3", e.CheckFinished(not_checked="No browser.")),
        lambda: editor.restore(OWNER, it, 3),
        lambda: editor.undo(OWNER, it, 7),
        lambda: editor.restore(OWNER, it, 0),
    ):
        await change()
        seen.append(await db.read(covers.of, it))
    assert seen == [None, "one", "two", "one", "one", "one", "two", "one", None]


def test_a_thumbnail_is_small():
    screenshot = of_screenshot(picture((1280, 800), "JPEG"))
    assert Pillow.open(io.BytesIO(thumbnail_of(screenshot.view))).size == (320, 200)
