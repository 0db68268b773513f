import random

import pytest
from sqlmodel import delete, select

from slopweb.errors import SlopwebError
from slopweb.preview.direct_edits import Place
from slopweb.runs.attachments import upload
from slopweb.store.apps import files, projects
from slopweb.store.people.access import Guest, NotAllowedError
from slopweb.store.people.accounts import OWNER
from slopweb.store.tables import FileOrigin, Share
from tests.support.provider import Pause, call, picture, say, sealed_thought, thought
from tests.support.turns import Project, on_both_databases

APP = {"index.html": b"<p>Hello", "a.md": b"one\ntwo\nthree\n"}


@pytest.fixture
async def project(studio):
    created = await studio.db.write(projects.create, OWNER, "Notes", APP, "Imported")
    return Project(studio, created.id)


def write(path, *lines):
    return call("write_file", path=path, content="".join(f"{line}\n" for line in lines))


async def turn(project, provider, prompt, *reply, **options):
    provider.reply(*reply)
    provider.reply(say("Done."))
    return await project.send(prompt, **options)


async def save(project, path, text):
    base = (await project.studio.db.read(files.listing, project.id)).get(path)
    await project.studio.editor.save_file(OWNER, project.id, path, text, base)


async def why(project, path, line, reader=OWNER, **options):
    return (await project.studio.why.of_line(reader, project.id, path, line, **options)).reasons


async def guest(project, *, chat=True):
    await project.studio.sharing.create_link(OWNER, project.id, includes_chat=chat)
    [*_, share] = await project.studio.db.read(_shares, project.id)
    return Guest(share.id, project.id)


def _shares(session, project_id):
    ours = select(Share).where(Share.project_id == project_id)
    return session.exec(ours.order_by(Share.created_at_ms)).all()


@on_both_databases
async def test_a_line_has_its_prompt_thought_step_and_earlier_changes(project, provider):
    first = await turn(project, provider, "Shout", thought("Caps."), write("a.md", "one", "TWO"))
    await save(project, "a.md", "zero\none\nTWO!\n")
    edit = call("edit_file", path="a.md", old_text="TWO!", new_text="TWO!!")
    provider.reply(thought("Read first."), call("read_file", path="a.md"))
    last = await turn(project, provider, "Louder", thought("One more mark."), edit)

    latest, by_hand, shouted = await why(project, "a.md", 3)
    assert (latest.source, latest.prompt, latest.thought) == ("model", "Louder", "One more mark.")
    assert (latest.turn, latest.row) == (last.id, last.steps_by_call[-1][1].id)
    assert "-TWO!\n+TWO!!" in latest.diff
    assert (by_hand.source, by_hand.prompt, by_hand.version) == ("user", None, 2)
    assert "+zero" in by_hand.diff
    assert (shouted.turn, shouted.thought) == (first.id, "Caps.")
    assert [reason.source for reason in await why(project, "a.md", 2)] == ["import"]
    shorter = await project.studio.why.of_line(OWNER, project.id, "a.md", 3, earlier=1)
    assert (len(shorter.reasons), shorter.has_more) == (2, True)


@pytest.mark.parametrize("reasoning", [(), (sealed_thought(),)], ids=["none", "sealed"])
async def test_no_other_calls_thought_stands_in(project, provider, reasoning):
    provider.reply(thought("About something else."), call("list_files"))
    await turn(project, provider, "Add", *reasoning, write("b.md", "new"))
    [reason] = await why(project, "b.md", 1)
    assert (reason.source, reason.thought) == ("model", None)
    assert "no readable thought" in reason.summary


async def test_the_starter_and_an_attachment_say_what_they_are(studio, provider):
    project, sketch = Project(studio), await upload(studio.db, OWNER, "sketch.png", picture())
    uses = write("src/b.ts", 'import "@/assets/sketch.png"')
    await turn(project, provider, "Build", uses, uploads=[sketch])
    assert [one.source for one in await why(project, "src/main.tsx", 1)] == ["starter"]
    [attached] = await why(project, "src/assets/sketch.png", 1)
    assert (attached.source, attached.prompt) == ("user", "Build")


async def test_a_running_turn_answers_and_is_stored_only_once_it_ends(project, provider):
    provider.reply(thought("Now."), write("b.md", "new"))
    provider.reply(say("Do", Pause()))
    await project.begin("Add")
    await project.until(lambda turn: turn.open_call is not None and turn.changes)
    assert [(one.thought, one.version) for one in await why(project, "b.md", 1)] == [("Now.", None)]
    await project.stop()
    assert [(one.thought, one.version) for one in await why(project, "b.md", 1)] == [("Now.", 1)]


async def test_each_part_of_a_retried_turn_keeps_its_place_around_an_edit(project, provider):
    provider.reply(thought("First."), write("b.md", "first"))
    provider.refuse(402, "No credit")
    failed = await project.send("Add")
    await save(project, "b.md", "first\nmine\n")
    provider.reply(
        thought("Last."), call("edit_file", path="b.md", old_text="mine", new_text="mine\nlast")
    )
    provider.reply(say("Done."))
    await project.retry(failed)
    await project.studio.db.write(lambda session: session.exec(delete(FileOrigin)))
    thoughts = [(await why(project, "b.md", line))[0].thought for line in (1, 2, 3)]
    assert thoughts == ["First.", None, "Last."]


async def test_a_guest_learns_only_what_the_shared_chat_shows(project, provider):
    first = await turn(project, provider, "Private", thought("Private."), write("b.md", "old"))
    provider.reply(thought("Shared."), write("c.md", "new"))
    provider.reply(say("Done."))
    await project.studio.prompts.resend(OWNER, project.id, first.id, "Shared")
    await project.ended()
    reader = await guest(project)
    assert (await why(project, "c.md", 1, reader))[0].thought == "Shared."

    await project.studio.editor.restore(OWNER, project.id, 1)
    await save(project, "b.md", "old\nprivate by hand\n")
    assert "rivate" not in repr([await why(project, "b.md", line, reader) for line in (1, 2)])
    [for_members] = await why(project, "b.md", 1)
    assert (for_members.thought, for_members.row) == ("Private.", None)
    with pytest.raises(NotAllowedError):
        await why(project, "b.md", 1, await guest(project, chat=False))


@pytest.mark.parametrize(
    ("path", "line", "cause"),
    [
        ("gone.md", 1, "no file"),
        ("a\0", 1, "no file"),
        ("a.md", 4, "It has 3"),
        ("a.md", 0, "no line"),
    ],
)
async def test_a_place_that_does_not_exist_is_refused(project, path, line, cause):
    with pytest.raises(SlopwebError, match=cause):
        await why(project, path, line)


PAGE = """export default function Home() {
  return (
    <main>
      <h1 className="p-2">
        Tea
      </h1>
      <p>Hot</p>
    </main>
  );
}"""


async def test_an_element_answers_for_its_text_and_a_thought_finds_its_elements(studio, provider):
    project, path = Project(studio), "src/pages/Home.tsx"
    first = await turn(project, provider, "Shop", thought("A page."), write(path, PAGE))
    shown = files.blob_hash((await project.files())[path])
    edit = call("edit_file", path=path, old_text="Tea", new_text="Coffee")
    last = await turn(project, provider, "Coffee", thought("A word."), edit)

    for blob, wanted in {shown: "A page.", "": "A word."}.items():
        heading = Place(file=path, line=4, column=7, blob=blob)
        answer = await studio.why.of_element(OWNER, project.id, heading)
        assert (answer.line, answer.reasons[0].thought) == (5, wanted)
    made = [await studio.why.made_by(OWNER, project.id, t.id, t.calls[0].id) for t in (first, last)]
    assert [sorted(one["line"] for one in each["elements"]) for each in made] == [[3, 4, 7], [4]]


class SlowReplay:
    """Keeps each line with its author, and a whole copy of that for every state that can return."""

    def __init__(self, rng):
        self.rng, self.count = rng, 0
        self.files = {"a.md": [(text, "import") for text in ("one", "two", "three")]}

    def rewritten(self, path, author):
        """Every line reads differently, so there is one right answer for each."""
        lines = [line for line in self.files.get(path, []) if self.rng.random() < 0.8]
        for _ in range(self.rng.randint(1, 3)):
            self.count += 1
            lines.insert(self.rng.randint(0, len(lines)), (f"line {self.count}", author))
        if self.rng.random() < 0.3:
            self.rng.shuffle(lines)
        self.files = self.files | {path: lines}
        return [" " * self.rng.randrange(3) + text for text, _ in lines]

    def step(self, author):
        path, other = self.rng.choice([*self.files]), f"{self.count}.md"
        if self.rng.random() < 0.3 and other not in self.files:
            self.files = {other if at == path else at: lines for at, lines in self.files.items()}
            return call("rename_file", path=path, new_path=other)
        path = self.rng.choice([path, path, other])
        return write(path, *self.rewritten(path, author))


@pytest.mark.parametrize("seed", range(3))
async def test_each_lines_origin_agrees_with_a_slow_replay(project, provider, seed):
    rng, studio = random.Random(seed), project.studio
    slow = SlowReplay(rng)
    by_version, before_turn, branch_ends = {0: slow.files}, {}, {}

    def script_turn(name):
        for step in range(rng.randint(1, 2)):
            provider.reply(*(call("read_file", path=path) for path in slow.files))
            provider.reply(thought(f"{name}.{step}"), slow.step(f"{name}.{step}"))
        provider.reply(say("Done."))

    for number in range(14):
        chat, latest = (await project.snapshot()).turns, max(by_version)
        deeds = ["turn", "turn", "save", "undo", "restore", "resend", "switch"]
        match rng.choice(deeds) if latest > 1 else "turn":
            case "turn":
                began_with = slow.files
                script_turn(number)
                before_turn[(await project.send()).id] = began_with
            case "save":
                path = rng.choice([*slow.files])
                await save(project, path, "\n".join(slow.rewritten(path, "user")))
            case "undo":
                await studio.editor.undo(OWNER, project.id, latest)
                slow.files = by_version[latest - 1]
            case "restore":
                await studio.editor.restore(OWNER, project.id, wanted := rng.randrange(latest))
                slow.files = by_version[wanted]
            case "resend":
                branch_ends[chat[-1].id] = slow.files
                slow.files = began_with = before_turn[chat[-1].id]
                by_version[latest + 1] = slow.files
                script_turn(number)
                await studio.prompts.resend(OWNER, project.id, chat[-1].id, "Again")
                before_turn[(await project.ended()).id] = began_with
            case "switch" if branch_ends:
                turn_id, slow.files = branch_ends.popitem()
                await studio.editor.switch_branch(OWNER, project.id, turn_id)
        by_version[(await project.versions())[0].number] = slow.files
        if number == 6:
            await expect_agreement(project, slow)
    await expect_agreement(project, slow)
    copy = await studio.library.duplicate(OWNER, project.id)
    await expect_agreement(Project(studio, getattr(copy, "id", copy)), slow)


async def expect_agreement(project, slow):
    for path, lines in slow.files.items():
        found = [await why(project, path, at + 1, earlier=0) for at in range(len(lines))]
        assert [one.thought or one.source for [one] in found] == [author for _, author in lines]
