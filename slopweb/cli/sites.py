"""`slopweb site`."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from slopweb.addresses import Address
from slopweb.cli import terminal, turns
from slopweb.cli.apps import opened_studio
from slopweb.images import MAX_UPLOAD_BYTES
from slopweb.projects.sites.settings import Change as Change
from slopweb.projects.sites.settings import ImageKind
from slopweb.store.people.accounts import OWNER
from slopweb.studio import Studio
from slopweb.trajectory.wording import count


async def show(project_id: str, *, as_json: bool) -> None:
    async with opened_studio() as studio:
        await _show(studio, project_id, as_json=as_json)


async def change(project_id: str, wanted: Change, *, as_json: bool) -> None:
    async with opened_studio() as studio:
        await studio.site_settings.change(OWNER, project_id, wanted)
        await _show(studio, project_id, as_json=as_json)


async def set_image(project_id: str, kind: ImageKind, path: Path | None) -> None:
    content = _start_of(path) if path else None
    async with opened_studio() as studio:
        await studio.site_settings.set_image(OWNER, project_id, kind, content)
    terminal.say(f"The {kind} is {'set' if path else 'removed'}.")


async def set_domain(project_id: str, domain: str, *, removes: bool, as_json: bool) -> None:
    async with opened_studio() as studio:
        settings = studio.site_settings
        await (settings.remove_domain if removes else settings.want_domain)(
            OWNER, project_id, domain
        )
        try:
            if not removes:
                await settings.prove_domain(OWNER, project_id)
        finally:
            await _show(studio, project_id, as_json=as_json)


async def unpublish(project_id: str) -> None:
    async with opened_studio() as studio:
        await studio.publishing.unpublish(OWNER, project_id)
    terminal.say("The app is not published.")


async def visits(project_id: str, days: int, *, as_json: bool) -> None:
    async with opened_studio() as studio:
        found = await studio.site_reports.visits(OWNER, project_id, days)
    lines = [f"{count(found.total, 'visit')} in {count(days, 'day')}"]
    for counts in (found.days, found.pages | {"Other pages": found.other_pages}):
        listed = [f"{number:>9,}  {what}" for what, number in counts.items() if number]
        lines += ["", *listed] if listed else []
    _print(asdict(found), lines, as_json=as_json)


async def errors(project_id: str, *, as_json: bool) -> None:
    async with opened_studio() as studio:
        groups = await studio.site_reports.errors(OWNER, project_id)
    lines = [
        "{id}  {count:,}x on {path}".format_map(group)
        + (", at {file}:{line} of version {version}".format_map(group) if group["file"] else "")
        + f"\n  {group['message']}"
        for group in groups
    ]
    _print({"errors": groups}, lines or ["No visitor has run into an error."], as_json=as_json)


async def fix(project_id: str, error_id: str, *, as_json: bool) -> bool:
    async with opened_studio() as studio:
        message = await studio.site_reports.request_to_fix(OWNER, project_id, error_id)
        lease = await studio.prompts.send(OWNER, message, project_id)
        turn = await turns.follow(studio, project_id, lease.turn_id)
    turns.report(project_id, turn, as_json=as_json)
    return turn.status == "completed"


async def dismiss(project_id: str, error_id: str) -> None:
    async with opened_studio() as studio:
        await studio.site_reports.dismiss(OWNER, project_id, error_id)


async def _show(studio: Studio, project_id: str, *, as_json: bool) -> None:
    site, address = await studio.site_settings.of(OWNER, project_id), Address.usual(studio.settings)
    shown = {
        "Address": site.url(address),
        "Published": "No" if site.live is None else f"Version {site.live}",
        "Name": site.name,
        "Former names": ", ".join(site.former_names),
        "Audience": site.audience,
        "Webhooks": ", ".join(site.webhooks),
        "Title": site.title,
        "Description": site.description,
        "Images": ", ".join(site.images),
    }
    lines = [f"{what:<14}{value}" for what, value in shown.items() if value]
    if site.proof:
        lines += [
            f"\n{site.wanted_domain} needs these DNS records:",
            f"{site.proof.name}  TXT  {site.proof.value}",
            f"{site.wanted_domain}  CNAME  {site.name}.{address.apps.name}",
        ]
    _print({"url": site.url(address), **asdict(site)}, lines, as_json=as_json)


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(MAX_UPLOAD_BYTES + 1)


def _print(document: object, lines: Iterable[str], *, as_json: bool) -> None:
    print(json.dumps(document, indent=2) if as_json else terminal.inert("\n".join(lines)))
