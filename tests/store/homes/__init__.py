"""A small home for each schema since 0005, which every later slopweb must open whole.

After adding a migration, `python -m tests.store.homes` makes the next. Never change an old one.
"""

import json
from pathlib import Path

from pydantic_core import to_jsonable_python

from slopweb.cli.turns import as_document
from slopweb.store.apps import files, images, projects, sites, versions
from slopweb.store.chat import attachments, comms, log, pending
from slopweb.store.people.accounts import OWNER

FOLDER = Path(__file__).parent
PASSWORD = "a password for tests"


async def contents(studio):
    """All that a user can get at, by the ways that the product reads it."""
    people = (await studio.team.roster(OWNER)).others
    found = {
        "people": [(one.account.name, one.account.daily_tokens) for one in people],
        "models": [(m.model, m.key) for m in (await studio.models.catalog()).saved.models],
        "deleted": [project.title for project in await studio.db.read(projects.deleted, OWNER)],
        "projects": [
            await _project(studio, one.project) for one in await studio.library.recent(OWNER, 9)
        ],
    }
    return json.loads(json.dumps(found, default=to_jsonable_python))


async def _project(studio, project):
    def stored(session):
        def digests(manifest):
            return {p: files.blob_hash(c) for p, c in files.contents(session, manifest).items()}

        calls = comms.page(session, OWNER, project.id).comms
        return {
            "transcript": log.transcript(session, project.id),
            "files": digests(files.listing(session, project.id)),
            "versions": [
                (v.title, digests(v.manifest)) for v in versions.every(session, project.id)
            ],
            "images": [
                len(images.view(session, OWNER, digest)[0])
                for digest in sorted(images.shown_in(session, project.id))
            ],
            "attachments": {
                path: len(files.blob(session, one.hash))
                for path, one in attachments.in_conversation(session, project.id).items()
            },
            "comms": [
                (len(comms.request(session, one).get("input", [])), one.ending) for one in calls
            ],
            "pending": [row.shown["prompt"] for row in pending.of(session, project.id)],
            "releases": [tuple(one) for one in sites.releases(session, project.id)],
        }

    snapshot = await studio.feed.snapshot(OWNER, project.id)
    audience = await studio.sharing.audience(OWNER, project.id)
    return {
        **json.loads(as_document(project.id, snapshot.turns)),
        **await studio.db.read(stored),
        "title": project.title,
        "instructions": project.instructions,
        "forks": snapshot.extras.forks,
        "links": [(link.token_hash, link.includes_chat) for link in audience.links],
        "members": [(account.name, role.name) for account, role in audience.members],
    }


def without_additions(found, expected):
    """A later version may know more fields."""
    if isinstance(found, dict) and isinstance(expected, dict):
        return {k: without_additions(v, expected[k]) for k, v in found.items() if k in expected}
    if isinstance(found, list) and isinstance(expected, list) and len(found) == len(expected):
        return list(map(without_additions, found, expected))
    return found
