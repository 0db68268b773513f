"""The routes for a site's settings, visits and errors, and the one that vouches for a member."""

from dataclasses import asdict, dataclass

from pydantic import BaseModel, TypeAdapter
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from slopweb.addresses import Address, Host
from slopweb.images import MAX_UPLOAD_BYTES
from slopweb.preview.bundle import media_type
from slopweb.projects.sites.settings import Change, ImageKind
from slopweb.studio import Studio
from slopweb.web.bodies import read_body, read_json
from slopweb.web.json_routes import json_route, who_and_where
from slopweb.web.sign_in import VOUCH_PATH
from slopweb.web.site_guard import SiteGuard

_MOST_BYTES = 20_000
_IMAGE_KIND = TypeAdapter[ImageKind](ImageKind)


class _Domain(BaseModel):
    domain: str


class _Period(BaseModel):
    days: int = 30


def routes(studio: Studio, api_path: str) -> list[Route]:
    ours, path = _Routes(studio, SiteGuard(studio.db)), f"{api_path}projects/{{project}}/site"
    return [
        Route(VOUCH_PATH, ours.vouch),
        json_route("GET", path, ours.show),
        json_route("PATCH", path, ours.change),
        Route(f"{path}/images/{{kind}}", ours.show_image),
        json_route("PUT", f"{path}/images/{{kind}}", ours.set_image),
        json_route("DELETE", f"{path}/images/{{kind}}", ours.set_image),
        json_route("PUT", f"{path}/domain", ours.want_domain),
        json_route("POST", f"{path}/domain", ours.prove_domain),
        json_route("DELETE", f"{path}/domain", ours.remove_domain),
        json_route("GET", f"{path}/visits", ours.visits),
        json_route("GET", f"{path}/errors", ours.errors),
        json_route("DELETE", f"{path}/errors/{{error}}", ours.dismiss),
        json_route("POST", f"{path}/errors/{{error}}/fix", ours.fix),
    ]


@dataclass(frozen=True)
class _Routes:
    studio: Studio
    guard: SiteGuard

    async def vouch(self, request: Request) -> Response:
        return await self.guard.vouch(request, self._address(request).ui_origin)

    async def show(self, request: Request) -> object:
        site = await self.studio.site_settings.of(*who_and_where(request))
        public = Address.public(self.studio.settings)
        address = public or self._address(request)
        return asdict(site) | {
            "url": site.url(address),
            "apps_host": str(address.apps),
            "may_have_domain": public is not None,
        }

    async def change(self, request: Request) -> None:
        change = await read_json(request, Change, _MOST_BYTES)
        await self.studio.site_settings.change(*who_and_where(request), change)

    async def show_image(self, request: Request) -> Response:
        image = await self.studio.site_settings.image(*who_and_where(request), _kind(request))
        if image is None:
            return Response(status_code=404)
        return Response(image.content, media_type=media_type(image.name))

    async def set_image(self, request: Request) -> None:
        content = await read_body(request, MAX_UPLOAD_BYTES) if request.method == "PUT" else None
        await self.studio.site_settings.set_image(*who_and_where(request), _kind(request), content)

    async def want_domain(self, request: Request) -> None:
        asked = await read_json(request, _Domain, _MOST_BYTES)
        await self.studio.site_settings.want_domain(*who_and_where(request), asked.domain)

    async def prove_domain(self, request: Request) -> None:
        await self.studio.site_settings.prove_domain(*who_and_where(request))

    async def remove_domain(self, request: Request) -> None:
        asked = await read_json(request, _Domain, _MOST_BYTES)
        await self.studio.site_settings.remove_domain(*who_and_where(request), asked.domain)

    async def visits(self, request: Request) -> object:
        days = _Period.model_validate(dict(request.query_params)).days
        return asdict(await self.studio.site_reports.visits(*who_and_where(request), days))

    async def errors(self, request: Request) -> object:
        return {"errors": await self.studio.site_reports.errors(*who_and_where(request))}

    async def dismiss(self, request: Request) -> None:
        error_id = request.path_params["error"]
        await self.studio.site_reports.dismiss(*who_and_where(request), error_id)

    async def fix(self, request: Request) -> None:
        (account_id, project_id), error_id = who_and_where(request), request.path_params["error"]
        message = await self.studio.site_reports.request_to_fix(account_id, project_id, error_id)
        await self.studio.prompts.send_or_queue(account_id, message, project_id)

    def _address(self, request: Request) -> Address:
        return Address.of(Host.parse(request.headers["host"]), self.studio.settings)


def _kind(request: Request) -> ImageKind:
    return _IMAGE_KIND.validate_python(request.path_params["kind"])
