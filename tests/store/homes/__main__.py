import asyncio
import json
import tempfile
from pathlib import Path

from slopweb.accounts.admission import Vouched
from slopweb.models.form import ModelForm
from slopweb.runs.attachments import upload
from slopweb.settings import Settings
from slopweb.store.apps import files, projects
from slopweb.store.engine import backups, schema
from slopweb.store.people import accounts
from slopweb.store.people.access import Role
from slopweb.store.people.accounts import OWNER
from slopweb.studio import Studio
from tests.store.homes import FOLDER, PASSWORD, contents
from tests.support.attachments import attach
from tests.support.provider import Pause, Provider, call, picture, say, sealed_thought, thought
from tests.support.turns import Project, opened

APP = {
    "index.html": b'<body><script type="module" src="/src/main.ts"></script></body>',
    "src/main.ts": b"document.body.append('Hello')",
}


async def converse(studio, provider):
    project = Project(studio, (await studio.db.write(projects.create, OWNER, "Grüße", APP)).id)
    await studio.editor.set_instructions(OWNER, project.id, "Be brief.")
    edit = call("edit_file", path="src/main.ts", old_text="Hello", new_text="Grüße")
    provider.reply(thought("Edit first."), edit, call("read_file", path="missing"))
    provider.reply(sealed_thought(), say("Done."))
    sketch = await upload(studio.db, OWNER, "sketch.png", picture())
    await project.send("Greet", uploads=[sketch, await attach(studio)])
    await studio.publishing.publish(OWNER, project.id, 1)
    base = files.blob_hash((await project.files())["src/main.ts"])
    await studio.editor.save_file(OWNER, project.id, "src/main.ts", "// By hand\r\n", base)

    provider.refuse(402, "No credit")
    failed = await project.send("Plan more", mode="plan")
    provider.reply(thought("Odd text: \0 \U0001f600"), say("A plan."))
    await studio.prompts.resend(OWNER, project.id, failed.id, "Plan less")
    await project.ended()
    provider.reply(thought("Midway.", Pause()))
    await project.begin("Build it")
    await project.until(lambda turn: turn.thoughts and turn.thoughts[0].content)
    return project


async def gather_people(studio, project):
    await studio.team.reset_password(OWNER, PASSWORD)
    await studio.team.invite(OWNER, "Unused")
    member = await studio.team.join(await studio.team.invite(OWNER, ""), "Member", PASSWORD)
    await studio.team.cap(OWNER, member.id, 5_000_000_000)
    await studio.db.write(accounts.sign_in, member, "a cookie's hash")
    await studio.admission.connect(Vouched("https://login.test", "member"), "a cookie's hash")
    await studio.sharing.give_role(OWNER, project.id, member.id, Role.EDITOR)
    await studio.sharing.create_link(OWNER, project.id, includes_chat=True)
    form = ModelForm("", "custom", "http://model.test/v1", "chat", "a-saved-key", "saved")
    await studio.models.save(form)
    await studio.library.delete(
        OWNER, (await studio.db.write(projects.create, OWNER, "Gone", {})).id
    )


async def make(home, provider):
    settings = Settings(home=home, base_url=provider.url, model="test-model")
    async with Studio(settings).open() as studio:
        project = await converse(studio, provider)
    provider.reply(say("Half", Pause()))
    async with opened(settings, project) as project:
        await project.until(lambda turn: turn.answer)
        await project.add("Left waiting")
        await project.stop()
        await gather_people(project.studio, project)
        backups.save(project.studio.db, FOLDER / f"{schema.CURRENT}.zip")
        return await contents(project.studio)


with (
    tempfile.TemporaryDirectory() as folder,
    (FOLDER / f"{schema.CURRENT}.json").open("x") as expected,
):
    json.dump(asyncio.run(make(Path(folder), Provider())), expected, indent=1)
