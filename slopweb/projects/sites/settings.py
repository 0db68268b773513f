"""What the owner decides about a site: its names, its link preview, and who gets in."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel
from sqlmodel import Session

from slopweb.accounts import passwords
from slopweb.addresses import Address
from slopweb.errors import SlopwebError
from slopweb.images import VIEW_EDGE, ImageError, scaled_copy
from slopweb.preview import functions
from slopweb.projects.sites import names
from slopweb.projects.sites.live import LiveSites
from slopweb.projects.sites.names import Proof
from slopweb.settings import Settings
from slopweb.store.apps import files, sites
from slopweb.store.apps.titles import previewed_title, slug
from slopweb.store.engine.database import Database
from slopweb.store.people import access, sign_in_attempts
from slopweb.store.people.access import Role
from slopweb.store.tables import Site, SiteImage

Audience = Literal["public", "members", "password"]
ImageKind = Literal["icon", "picture"]

LONGEST_TITLE, LONGEST_DESCRIPTION = 120, 300
_EDGES = {"icon": 192, "picture": VIEW_EDGE}
_FUNCTION = re.compile(r"[\w-]{1,64}", re.ASCII)
_NO_TEXT = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


class Change(BaseModel, hide_input_in_errors=True, extra="forbid"):
    """New settings. What is None stays as it is."""

    name: str | None = None
    title: str | None = None
    description: str | None = None
    audience: Audience | None = None
    password: str | None = None
    webhooks: list[str] | None = None


@dataclass(frozen=True)
class Overview:
    """A site's settings, as its owner sees them."""

    name: str
    """Empty until the first change or the first publishing."""
    former_names: list[str]
    domain: str | None
    wanted_domain: str | None
    proof: Proof | None
    """The record that the wanted domain waits for."""
    live: int | None
    title: str
    description: str
    images: dict[str, str]
    audience: str
    webhooks: list[str]
    open_functions: list[str]
    """The live functions that ask for no token, as a webhook must."""

    def url(self, address: Address) -> str | None:
        """Returns the site's address, which is its own domain if it has one."""
        return address.site_origin(self.domain or self.name) if self.name else None


class SiteSettings:
    def __init__(self, settings: Settings, db: Database, live: LiveSites) -> None:
        self._settings = settings
        self._db = db
        self._live = live

    async def of(self, account_id: str, project_id: str) -> Overview:
        await self._require_owner(account_id, project_id)
        return await self._db.read(_overview, project_id)

    async def change(self, account_id: str, project_id: str, change: Change) -> None:
        """Makes all of a change, or none of it. A new password ends every visitor's access."""
        await self._require_owner(account_id, project_id)
        address = Address.usual(self._settings)
        name = None if change.name is None else names.read_name(change.name, address)
        hashed = None if change.password is None else await passwords.new_hash(change.password)

        def apply(session: Session, site: Site) -> None:
            if name:
                sites.rename(session, site, name)
            if change.title is not None:
                site.title = _one_line("title", change.title, LONGEST_TITLE)
            if change.description is not None:
                site.description = _one_line("description", change.description, LONGEST_DESCRIPTION)
            if change.webhooks is not None:
                site.webhooks = _function_names(change.webhooks)
            _set_audience(session, site, change.audience, hashed)

        await self._write(account_id, project_id, apply)

    async def image(self, account_id: str, project_id: str, kind: ImageKind) -> SiteImage | None:
        await self._require_owner(account_id, project_id)
        return await self._db.read(sites.image, project_id, kind)

    async def set_image(
        self, account_id: str, project_id: str, kind: ImageKind, content: bytes | None
    ) -> None:
        """Keeps a small copy of an image, without its metadata. None removes the image."""
        await self._require_owner(account_id, project_id)
        new = None
        if content is not None:
            new = await asyncio.to_thread(_small_copy, project_id, kind, content)

        def replace(session: Session, _: Site) -> None:
            if new:
                session.merge(new)
            elif old := sites.image(session, project_id, kind):
                session.delete(old)

        await self._write(account_id, project_id, replace)

    async def want_domain(self, account_id: str, project_id: str, typed: str) -> None:
        """Notes the domain that is to be proved. Until then, the site keeps the one that it has."""
        await self._require_owner(account_id, project_id)
        domain = names.read_domain(typed, self._settings)

        def want(_: Session, site: Site) -> None:
            site.wanted_domain = None if domain == site.domain else domain

        await self._write(account_id, project_id, want)

    async def prove_domain(self, account_id: str, project_id: str) -> None:
        """Gives the site its wanted domain, or raises what DNS lacks."""
        domain = (await self.of(account_id, project_id)).wanted_domain
        if domain is None:
            return
        await Proof.of(project_id, domain).require(self._settings.dns_server)

        def give(session: Session, site: Site) -> None:
            if site.wanted_domain == domain:
                sites.give_domain(session, site, domain)

        await self._write(account_id, project_id, give)

    async def remove_domain(self, account_id: str, project_id: str, typed: str) -> None:
        """Removes the site's domain, or the one that it waits for."""

        def remove(_: Session, site: Site) -> None:
            if domain == site.wanted_domain:
                site.wanted_domain = None
            elif domain == site.domain:
                site.domain = None
            else:
                raise SlopwebError("The site has no such domain.")

        await self._require_owner(account_id, project_id)
        domain = names.read_domain(typed, self._settings)
        await self._write(account_id, project_id, remove)

    async def _require_owner(self, account_id: str, project_id: str) -> None:
        await self._db.read(access.require, account_id, project_id, Role.OWNER)

    async def _write(
        self, account_id: str, project_id: str, change: Callable[[Session, Site], None]
    ) -> None:
        """Changes a site, which is made if need be: it can have a password before it has a page.

        Names and domains are unique on the server, so this takes turns with all of its sites.
        """

        def write(session: Session) -> None:
            access.require(session, account_id, project_id, Role.OWNER)
            site = session.get(Site, project_id)
            if site is None:
                site = sites.create(session, project_id, slug(previewed_title(session, project_id)))
            change(session, site)

        await self._db.write(write)
        self._live.forget()


def login_of(project_id: str) -> str:
    """Returns the name that a site's wrong passwords count under. No account's has a capital."""
    return f"Site {project_id}"


def _overview(session: Session, project_id: str) -> Overview:
    site = session.get(Site, project_id) or Site(project_id=project_id, label="")
    release = sites.live_release(session, site)
    live_functions = functions.among(release.manifest if release else {})
    return Overview(
        name=site.label,
        former_names=sites.former_names(session, project_id),
        domain=site.domain,
        wanted_domain=site.wanted_domain,
        proof=Proof.of(project_id, site.wanted_domain) if site.wanted_domain else None,
        live=site.live,
        title=site.title,
        description=site.description,
        images=sites.images(session, project_id),
        audience=site.audience,
        webhooks=site.webhooks,
        open_functions=sorted(
            name
            for name, (_, verifies_jwt) in live_functions.items()
            if not verifies_jwt and name != functions.OF_START
        ),
    )


def _set_audience(
    session: Session, site: Site, audience: Audience | None, password_hash: str | None
) -> None:
    if password_hash and audience not in (None, "password"):
        raise SlopwebError(f"A site with the audience “{audience}” has no password.")
    if password_hash:
        site.audience, site.password_hash = "password", password_hash
        sign_in_attempts.forgive(session, login_of(site.project_id))
    elif audience == "password" and not site.password_hash:
        raise SlopwebError("Choose the password that visitors will need.")
    elif audience and audience != "password":
        site.audience, site.password_hash = audience, None


def _one_line(what: str, typed: str, longest: int) -> str:
    text = " ".join(typed.split())
    if len(text) > longest or _NO_TEXT.search(text):
        raise SlopwebError(f"A {what} can have {longest} characters, and no control characters.")
    return text


def _function_names(typed: list[str]) -> list[str]:
    if len(typed) > functions.MOST or not all(map(_FUNCTION.fullmatch, typed)):
        raise SlopwebError("A webhook is named as its function's folder is, like stripe-webhook.")
    return sorted(set(typed))


def _small_copy(project_id: str, kind: ImageKind, content: bytes) -> SiteImage:
    try:
        copy, media_type = scaled_copy(content, _EDGES[kind])
    except ImageError as error:
        raise SlopwebError(f"The {kind} {error}") from None
    name = f"{kind}-{files.blob_hash(copy)[:16]}.{media_type.removeprefix('image/')}"
    return SiteImage(project_id=project_id, kind=kind, name=name, content=copy)
