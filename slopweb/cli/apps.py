"""`slopweb check`, `slopweb scenarios` and `slopweb publish`."""

import json
from contextlib import AbstractAsyncContextManager
from dataclasses import asdict

from slopweb.addresses import Address
from slopweb.cli import terminal
from slopweb.errors import SlopwebError
from slopweb.projects.publishing import FailedCheckError
from slopweb.settings import load_settings
from slopweb.store.apps import versions
from slopweb.store.chat import turns
from slopweb.store.people.accounts import OWNER
from slopweb.studio import Studio
from slopweb.trajectory import wording


async def check(project_id: str, scenario: str | None = None, *, as_json: bool) -> bool:
    async with opened_studio() as studio:
        if scenario:
            result = await studio.checks.run_scenario(OWNER, project_id, scenario)
        else:
            result = await studio.checks.run(OWNER, project_id)
    if as_json:
        fields = result.model_dump(exclude={"kind", "screenshots", "warnings"})
        print(json.dumps({"ok": result.ok, **fields}, indent=2))
    else:
        print(terminal.inert(f"{wording.verdict(result)}.\n\n{wording.check_report(result)}"))
    return result.ok


async def list_scenarios(project_id: str, delete: str | None, *, as_json: bool) -> None:
    async with opened_studio() as studio:
        if delete:
            await studio.checks.delete_scenario(OWNER, project_id, delete)
        kept = await studio.checks.scenarios(OWNER, project_id)
    if as_json:
        print(json.dumps({"scenarios": list(map(asdict, kept))}, indent=2))
    else:
        listed = ("\n  ".join([scenario.name, *scenario.steps]) for scenario in kept)
        print(terminal.inert("\n".join(listed)) or "The app keeps no scenario.")


async def publish(project_id: str, *, anyway: bool, as_json: bool) -> None:
    async with opened_studio() as studio:
        await studio.publishing.of(OWNER, project_id)  # Refuses a project that is not the owner's.
        await studio.db.read(turns.require_idle, project_id)
        latest = await studio.db.read(versions.latest, project_id)
        try:
            not_checked = await studio.publishing.publish(
                OWNER, project_id, latest.number, anyway=anyway
            )
        except FailedCheckError as error:
            causes = map(str, (*error.problems, *error.openings))
            lines = [str(error), *causes, "To publish it anyway, add --yes."]
            raise SlopwebError("\n".join(lines)) from None
        site = (await studio.publishing.of(OWNER, project_id)).site
        for caution in await studio.sharing.cautions(OWNER, project_id):
            terminal.say(caution, "yellow")
    if site is None or site.live != latest.number:
        raise SlopwebError("Someone else has published or unpublished the app meanwhile.")
    if not_checked:
        terminal.say(f"It is published, but was not checked. {not_checked}", "yellow")
    url = Address.usual(studio.settings).site_origin(site.domain or site.label)
    print(json.dumps({"url": url}) if as_json else url)


def opened_studio() -> AbstractAsyncContextManager[Studio]:
    return Studio(load_settings(), terminal.progress).open(stays=False)
