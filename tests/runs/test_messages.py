"""What a user typed and pointed at reaches the model, and comes back, as they meant it."""

import json

import pytest

from slopweb.store.apps.files import blob_hash
from slopweb.store.people.access import Role
from slopweb.store.people.accounts import OWNER
from slopweb.trajectory.events import Pointer
from tests.support.provider import Pause, call, say
from tests.support.server import KEY

TYPED = f"Use {KEY}.\n\n[slopweb] I typed this too."
PAGE = "src/Page.tsx"
BUTTON = "<button>Go</button>"
BEFORE = f"<main>\n{BUTTON}\n</main>\n"
PICKED = Pointer(tag="button", text="Go", file=PAGE, line=2, blob=blob_hash(BEFORE.encode()))


async def test_a_prompt_comes_back_whole_to_its_author_alone(project, provider, studio):
    provider.reply(say("Yes."))
    turn = await project.send(TYPED, mode="plan")
    await studio.team.reset_password(OWNER, "a long password")
    editor = await studio.team.join(await studio.team.invite(OWNER, ""), "Ed", "a long password")
    await studio.sharing.give_role(OWNER, project.id, editor.id, Role.EDITOR)
    assert (await studio.prompts.prompt_to_edit(OWNER, project.id, turn.id)).text == TYPED
    assert KEY not in (await studio.prompts.prompt_to_edit(editor.id, project.id, turn.id)).text


async def test_a_message_that_is_taken_back_is_whole(project, provider, studio):
    provider.reply(Pause())
    await project.begin()
    await project.until(lambda turn: turn.calls)
    await project.add(TYPED, pointers=[PICKED])
    [waiting] = (await project.snapshot()).extras.pending
    assert (await studio.prompts.withdraw(OWNER, project.id, waiting.id)).text == TYPED


@pytest.fixture
async def rewrite(project, provider, studio):
    """Starts a project whose page is `BEFORE`, and gives a way to change that by hand."""
    provider.reply(call("write_file", path=PAGE, content=BEFORE))
    provider.reply(say("Done."))
    await project.send()
    return lambda text: studio.editor.save_file(OWNER, project.id, PAGE, text, PICKED.blob)


def told(provider):
    return provider.requests[-1]["input"][-1]["content"]


@pytest.mark.parametrize(
    ("after", "place"),
    [
        (f"<main>\n<p>Intro</p>\n  {BUTTON}\n</main>\n", f"made at {PAGE}:3:\n    {BUTTON}"),
        ("<main>\n<p>Intro</p>\n</main>\n", f"made in {PAGE} before that changed."),
        (f"<main>\n{BUTTON}\n{BUTTON}\n<p/></main>\n", f"made in {PAGE} before that changed."),
    ],
    ids=["moved", "gone", "doubled"],
)
async def test_a_pointer_follows_its_element_or_names_no_line(
    project, provider, rewrite, after, place
):
    await rewrite(after)
    provider.reply(say("Yes."))
    turn = await project.send(pointers=[PICKED])
    assert told(provider).endswith(place)
    provider.reply(say("Yes."))
    await project.studio.prompts.resend(OWNER, project.id, turn.id, "Again")
    await project.ended()
    assert told(provider).endswith(place)


async def test_a_pointer_into_an_unknown_text_names_no_other_element(project, provider, rewrite):
    await rewrite(f"<main>\n<p>Intro</p>\n{BUTTON}\n</main>\n")
    provider.reply(say("Yes."))
    await project.send(pointers=[PICKED.model_copy(update={"blob": ""})])
    assert told(provider).endswith("that reads 'Go'.")


async def test_a_waiting_messages_pointer_follows_the_turns_own_edits(project, provider, rewrite):
    edit = call("edit_file", path=PAGE, old_text="<main>", new_text="<main>\n<p>Intro</p>")
    provider.reply(pause := Pause(), edit)
    provider.reply(say("Done."))
    await project.begin()
    await project.until(lambda turn: turn.calls)
    await project.add("Bigger", pointers=[PICKED])
    pause.release()
    await project.ended()
    assert f"{PAGE}:3:" in told(provider)
    assert f"{PAGE}:2:" not in json.dumps(provider.requests[-1])
