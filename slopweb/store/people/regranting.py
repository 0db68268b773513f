"""Keeps a restore from letting people back in who were shut out after the backup was made."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlmodel import Session, SQLModel, col, select

from slopweb.store import tables as t
from slopweb.store.apps import sites
from slopweb.store.people import access, accounts, identities, invites, members, revocations
from slopweb.trajectory.wording import count

_ROWS: dict[str, type[SQLModel]] = {"link": t.Share, "invite": t.Invite, "sign-in": t.SignIn}
_GUARD = {"audience", "password_hash", "webhooks"}


class Grant(NamedTuple):
    """One grant of access: a revocation's kind and key, or a password or a published site."""

    kind: str
    key: str


@dataclass(frozen=True)
class Access:
    """The grants that are live in one database, and those that it knows to be revoked."""

    live: dict[Grant, str] = field(default_factory=dict)
    """The live grants, each with its description."""
    revoked: frozenset[Grant] = frozenset()
    original_projects: frozenset[str] = frozenset()
    """The projects that never came from a backup, so that any grant that they lack was revoked."""
    guarded_sites: Sequence[t.Site] = ()
    site_names: dict[str, str] = field(default_factory=dict)
    """The project's id for each present or former name of a site."""


@dataclass(frozen=True)
class Report:
    kept_revoked: list[str]
    live_again: list[str]


def read(session: Session) -> Access:
    removed = select(t.Account.id).where(col(t.Account.removed_at_ms).is_not(None))
    revoked = {Grant(row.kind, row.key) for row in session.exec(select(t.Revocation))}
    revoked |= {Grant("account", account_id) for account_id in session.exec(removed)}
    present = col(t.Project.deleted_at_ms).is_(None)
    open_projects = {"", *session.exec(select(t.Project.id).where(present))}
    originals = select(t.Project.id).where(present, col(t.Project.restored_at_ms).is_(None))
    granted = list(_grants(session))
    live = {grant: text for grant, text, project_id in granted if project_id in open_projects}
    revoked -= {grant for grant, _, _ in granted}
    guarded = session.exec(select(t.Site).where(t.Site.audience != "public")).all()
    original_ids = frozenset(session.exec(originals))
    return Access(live, frozenset(revoked), original_ids, guarded, sites.names(session))


def reconcile(backup: Session, replaced: Access) -> Report:
    """Revokes in the backup's copy what the data that it replaces knows to be revoked."""
    granted = list(_grants(backup))
    ancestors = replaced.original_projects & read(backup).original_projects
    # Before schema 0006 nothing recorded a revocation, but the row that it deleted is missing.
    revoked = replaced.revoked | {
        grant
        for grant, _, project_id in granted
        if grant.kind in ("link", "member", "editor")
        and project_id in ancestors
        and grant not in replaced.live
    }
    for grant, _, _ in granted:
        if grant in revoked:
            _revoke(backup, grant)
    for kind, key in revoked:
        backup.merge(t.Revocation(kind=kind, key=key))
    _keep_sites(backup, replaced)

    for row in backup.exec(select(t.Revocation)).all():
        if Grant(row.kind, row.key) in replaced.live:
            backup.delete(row)  # It was granted again later.

    again = {grant: text for grant, text in read(backup).live.items() if grant not in replaced.live}
    # A new role or account is named once, and not again for its parts.
    wholes = {"editor": "member", "password": "account"}

    def described(grants: dict[Grant, str]) -> list[str]:
        browsers = sum(grant.kind == "sign-in" for grant in grants)
        named = [
            description
            for (kind, key), description in grants.items()
            if kind != "sign-in"
            and Grant(wholes.get(kind, ""), key.partition("$")[0]) not in grants
        ]
        return named + [count(browsers, "signed-in browser")] * bool(browsers)

    return Report(
        described({grant: text for grant, text, _ in granted if grant in revoked}), described(again)
    )


def _keep_sites(backup: Session, replaced: Access) -> None:
    """Keeps private sites private, and names that were given out since from going to others."""
    for guarded in replaced.guarded_sites:
        if site := backup.get(t.Site, guarded.project_id):
            site.sqlmodel_update(guarded.model_dump(include=_GUARD))
    for name in replaced.site_names.keys() - sites.names(backup).keys():
        if site := backup.get(t.Site, replaced.site_names[name]):
            backup.add(t.FormerName(label=name, project_id=site.project_id))


def _grants(session: Session) -> Iterator[tuple[Grant, str, str]]:
    """Yields each grant, its description, and its project's id if it is for one project only."""
    names = accounts.names(session)
    for account in accounts.everyone(session):
        if account.id != accounts.OWNER:
            yield Grant("account", account.id), f"the account of {account.name}", ""
        if account.password_hash:
            key = account.id + account.password_hash
            yield Grant("password", key), f"the password that {account.name} had then", ""
    for identity in session.exec(select(t.Identity)).all():
        description = f"{identity.label} as a way to sign in as {names[identity.account_id]}"
        yield Grant("identity", identities.grant_key(identity)), description, ""
    for invite in invites.unused(session):
        yield Grant("invite", invite.id), f"the invitation {invite.note}".strip(), ""
    for token_hash in session.exec(select(t.SignIn.token_hash)):
        yield Grant("sign-in", token_hash), "", ""

    titles = dict(session.exec(select(t.Project.id, t.Project.title)).all())
    for member in session.exec(select(t.Member)).all():
        key = revocations.membership(member.project_id, member.account_id)
        who, where = names[member.account_id], f"“{titles[member.project_id]}”"
        yield Grant("member", key), f"{who} as a member of {where}", member.project_id
        if member.can_edit:
            yield Grant("editor", key), f"{who} as an editor of {where}", member.project_id
    for share in session.exec(select(t.Share)).all():
        if not access.has_expired(share):
            description = f"the link …{share.token_end} to “{titles[share.project_id]}”"
            yield Grant("link", share.id), description, share.project_id
    for site in session.exec(select(t.Site).where(col(t.Site.live).is_not(None))).all():
        yield Grant("site", site.project_id), f"the published app {site.label}", site.project_id


def _revoke(session: Session, grant: Grant) -> None:
    """Revokes a grant.

    Its row may be gone already, as removing an account removes roles and links.
    """
    project_id, _, account_id = grant.key.partition(" ")
    if grant.kind == "account":
        accounts.remove(session, grant.key)
    elif grant.kind == "identity":
        identities.disconnect(session, account_id)
    elif grant.kind == "member":
        members.dismiss(session, session.get_one(t.Project, project_id), account_id)
    elif grant.kind == "editor":
        if session.get(t.Member, (project_id, account_id)):
            members.admit(
                session, session.get_one(t.Project, project_id), account_id, can_edit=False
            )
    elif row := session.get(_ROWS[grant.kind], grant.key):
        session.delete(row)
    session.flush()
