"""The routes for apps' secrets and allowances, and for the mail server.

What is typed into them must be in no state var, so it does not go over the socket.
"""

from dataclasses import asdict, dataclass

from pydantic import BaseModel
from starlette.requests import Request
from starlette.routing import Route

from slopweb.accounts.mail_settings import MailForm
from slopweb.backend.names import Side
from slopweb.studio import Studio
from slopweb.web.bodies import read_json
from slopweb.web.json_routes import json_route, who_and_where

_MOST_BYTES = 200_000


class _Secret(BaseModel, hide_input_in_errors=True):
    name: str
    value: str = ""
    only: Side | None = None


class _Allowance(BaseModel):
    daily_tokens: int


def routes(studio: Studio, api_path: str) -> list[Route]:
    ours, project, mail = _Routes(studio), f"{api_path}projects/{{project}}", f"{api_path}mail"
    return [
        json_route("GET", f"{project}/secrets", ours.overview),
        json_route("PUT", f"{project}/secrets", ours.set_secret),
        json_route("DELETE", f"{project}/secrets", ours.delete_secret),
        json_route("POST", f"{project}/secrets/answer", ours.go_on),
        json_route("PUT", f"{project}/allowance", ours.allow_ai),
        json_route("GET", mail, lambda request: studio.mail_settings.shown(request.user)),
        json_route("PUT", mail, ours.save_mail),
        json_route("DELETE", mail, lambda request: studio.mail_settings.remove(request.user)),
        json_route("POST", f"{mail}/test", ours.test_mail),
    ]


@dataclass(frozen=True)
class _Routes:
    studio: Studio

    async def overview(self, request: Request) -> object:
        return asdict(await self.studio.app_settings.overview(*who_and_where(request)))

    async def set_secret(self, request: Request) -> None:
        secret = await read_json(request, _Secret, _MOST_BYTES)
        who, where = who_and_where(request)
        await self.studio.app_settings.set_secret(
            who, where, secret.name.strip(), secret.value, secret.only
        )

    async def delete_secret(self, request: Request) -> None:
        secret = await read_json(request, _Secret, _MOST_BYTES)
        await self.studio.app_settings.delete_secret(
            *who_and_where(request), secret.name, secret.only
        )

    async def go_on(self, request: Request) -> None:
        secret = await read_json(request, _Secret, _MOST_BYTES)
        await self.studio.app_settings.go_on(*who_and_where(request), secret.name)

    async def allow_ai(self, request: Request) -> None:
        allowance = await read_json(request, _Allowance, _MOST_BYTES)
        await self.studio.app_settings.allow_ai(*who_and_where(request), allowance.daily_tokens)

    async def save_mail(self, request: Request) -> None:
        await self.studio.mail_settings.save(
            request.user, await read_json(request, MailForm, _MOST_BYTES)
        )

    async def test_mail(self, request: Request) -> object:
        return {"to": await self.studio.mail_settings.test(request.user)}
