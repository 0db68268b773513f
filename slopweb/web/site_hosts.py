"""Routes a request to a published app: by its name, by a former one, or by its own domain."""

from dataclasses import dataclass
from functools import partial

from starlette.requests import HTTPConnection, Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp

from slopweb.addresses import Address, Host
from slopweb.backend.functions import calling
from slopweb.backend.names import AppDatabase
from slopweb.backend.visits import Visit, is_backend_path
from slopweb.projects.sites.live import ASSETS, LiveSite
from slopweb.store.apps import sites
from slopweb.studio import Studio
from slopweb.supabase_layout import PLACEHOLDER
from slopweb.web import notices, site_guard, site_reports
from slopweb.web.app_backends import AppBackends
from slopweb.web.origins import comes_from, target_of
from slopweb.web.site_guard import SiteGuard
from slopweb.web.sites import OWN_PATH, Sites

CERTIFICATE_PATH = "/_certificate"
"""The proxy asks here, with `?domain=`, whether to get a certificate."""


@dataclass(frozen=True)
class _Asked:
    request: HTTPConnection
    name: str
    """The label or the domain that the request came to."""
    address: Address

    @property
    def origin(self) -> str:
        return self.address.site_origin(self.name)

    @property
    def path(self) -> str:
        return str(self.request.scope["path"])


class SiteHosts:
    def __init__(self, studio: Studio, backends: AppBackends) -> None:
        self._studio = studio
        self._live = studio.live_sites
        self._backends = backends
        self._guard = SiteGuard(studio.db)
        self._files = Sites(studio.db)
        self._public = Address.public(studio.settings)

    async def respond(self, request: HTTPConnection, name: str, address: Address) -> ASGIApp:
        asked = _Asked(request, name, address)
        site = await self._live.at(name)
        if site and self._may_be_stale(asked, site):
            site = await self._live.at(name, afresh=True)
        if site is None:
            return notices.no_app()
        reply = await self._route(asked, site)
        is_private = site.row.audience != "public" and request.scope["type"] == "http"
        return site_guard.privately(reply) if is_private else reply

    async def respond_on_domain(self, request: HTTPConnection, host: Host) -> ASGIApp | None:
        """Answers on an app's own domain, or the proxy's question about one. Otherwise, None."""
        if self._public is None:
            return None
        if await self._is_proved(host.name):
            return await self.respond(request, host.name, self._public)
        if request.scope["path"] == CERTIFICATE_PATH:
            domain = Host.parse(request.query_params.get("domain", "")).name
            return Response(status_code=200 if await self._is_proved(domain) else 404)
        return None

    async def _is_proved(self, domain: str) -> bool:
        if "." not in domain or domain[-1].isdigit():
            return False
        return bool(await self._live.at(domain) or await self._studio.db.read(sites.named, domain))

    def _may_be_stale(self, asked: _Asked, site: LiveSite) -> bool:
        """Returns whether the visitor seems to have heard from a process with later news."""
        if asked.path.startswith(ASSETS) and asked.path not in site.files:
            return True
        has_pass = site.row.audience != "public" and site_guard.COOKIE in asked.request.cookies
        return asked.path == site_guard.ENTER_PATH or (has_pass and not self._admits(asked, site))

    def _admits(self, asked: _Asked, site: LiveSite) -> bool:
        """Other apps are the same site to a browser, so it sends the pass with their requests."""
        return site.row.audience == "public" or (
            _is_own(asked) and self._guard.admits(asked.request, site, asked.origin)
        )

    async def _route(self, asked: _Asked, site: LiveSite) -> ASGIApp:
        request, origin = asked.request, asked.origin
        is_admitted = self._admits(asked, site)
        # Under a former name too: webhooks follow no redirect, and open tabs have that origin.
        is_for_backend = site.has_backend and is_backend_path(asked.path)
        if is_for_backend and (is_admitted or _is_webhook(request, site)):
            visit = await self._visit(asked, site)
            return partial(self._backends.serve, visit, partial(self._still_admits, asked, site))
        if asked.name not in (site.row.label, site.row.domain):
            moved = f"{asked.address.app_origin(site.row.label)}/{target_of(request.scope)[1:]}"
            # Not kept, as the site can go back to this name.
            return RedirectResponse(moved, 308, {"Cache-Control": "no-store"})
        if not isinstance(request, Request):
            return notices.no_app()
        if asked.path == site_guard.ENTER_PATH and _is_own(asked):
            return await self._guard.enter(request, site, origin)
        if not is_admitted:
            return self._guard.challenge(request, site, origin, asked.address.ui_origin)
        return await self._page_or_report(request, asked, site)

    async def _page_or_report(self, request: Request, asked: _Asked, site: LiveSite) -> Response:
        async def fill(content: bytes) -> bytes:
            needs_values = site.has_backend and PLACEHOLDER.encode() in content
            return (
                (await self._visit(asked, site)).with_values(content) if needs_values else content
            )

        tally, project_id = self._studio.site_tally, site.row.project_id
        if asked.path in site_reports.PATHS and request.method == "POST":
            if not _is_own(asked):
                return notices.foreign_origin()
            return await site_reports.take(tally, project_id, request)
        reply = await self._files.file(request, site, asked.origin, fill)
        is_served = reply.status_code < 400 and not asked.path.startswith(OWN_PATH)
        if is_served and site_reports.is_visit(request):
            tally.count_visit(project_id, target_of(request.scope))
        return reply

    async def _visit(self, asked: _Asked, site: LiveSite) -> Visit:
        database = AppDatabase(site.row.project_id, "published")
        return await self._studio.backends.visit(database, asked.origin)

    async def _still_admits(self, asked: _Asked, was: LiveSite) -> bool:
        site = await self._live.at(asked.name)
        if site is None or site.row.project_id != was.row.project_id:
            return False
        return site.has_backend and self._admits(asked, site)


def _is_own(asked: _Asked) -> bool:
    return comes_from(asked.request, asked.origin)


def _is_webhook(request: HTTPConnection, site: LiveSite) -> bool:
    name = calling.function_at(target_of(request.scope))
    return request.scope["type"] == "http" and name in site.row.webhooks
