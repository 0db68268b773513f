"""Takes an app's visitor to a sign-in provider and back, for `signInWithOAuth`.

What a sign-in must remember meanwhile is sealed in a cookie. So any process can finish it, but only
for the browser, the origin and the database that began it.
"""

import json
import secrets
import time
from urllib.parse import urlencode, urljoin

from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from slopweb.backend.backends import Backends
from slopweb.backend.oauth_providers import Provider, ProviderError, Providers
from slopweb.backend.server import UnavailableError
from slopweb.backend.visits import Visit
from slopweb.store.engine import sealing
from slopweb.web.auth_routes import source_of
from slopweb.web.pages import render

AUTHORIZE, CALLBACK = "/auth/v1/authorize", "/auth/v1/callback"
SECONDS = 600
"""How long a visitor may take at the provider."""

_COOKIE = "slopweb-oauth-"
_LONGEST_PAGE = 1500
"""A cookie holds 4 kB."""
_PRIVATE = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer"}
_PASSED_ON = {
    *("access_type", "hd", "include_granted_scopes", "allow_signup", "login"),
    *("prompt", "login_hint", "ui_locales", "display", "max_age", "acr_values"),
    *("audience", "connection", "screen_hint", "organization", "domain_hint", "kc_idp_hint"),
}
"""The client's `queryParams` that reach the provider. Others could change where its answer goes."""


class _Flow(BaseModel):
    provider: str
    verifier: str
    ends_at: float
    page: str
    code_challenge: str
    """That of a PKCE client, or empty. `verifier` is between us and the provider."""
    code_challenge_method: str


def is_oauth(request: Request) -> bool:
    return request.method == "GET" and request.scope["path"] in (AUTHORIZE, CALLBACK)


class AppOAuth:
    def __init__(self, backends: Backends) -> None:
        self._backends = backends
        self._providers = Providers(backends.outgoing)

    async def respond(self, visit: Visit, request: Request) -> Response:
        step = self._begin if request.scope["path"] == AUTHORIZE else self._finish
        try:
            return await step(visit, request)
        except ProviderError as error:
            return _failure(400, str(error))

    async def _begin(self, visit: Visit, request: Request) -> Response:
        asked = request.query_params
        provider = await self._provider(visit, asked.get("provider", ""))
        page = _own_page(visit.origin, asked.get("redirect_to", ""))
        if request.headers.get("sec-fetch-dest") == "iframe":
            return _way_out_of_frame(request, provider, page)

        flow = _Flow(
            provider=provider.name,
            verifier=secrets.token_urlsafe(32),
            ends_at=time.time() + SECONDS,
            page=page,
            code_challenge=asked.get("code_challenge", "")[:200],
            code_challenge_method=asked.get("code_challenge_method", "")[:10],
        )
        state, callback = secrets.token_hex(16), visit.origin + CALLBACK
        more = {name: text for name, text in asked.items() if name in _PASSED_ON}
        scopes = asked.get("scopes", "")
        response = RedirectResponse(
            provider.authorization_url(callback, state, flow.verifier, scopes, more), 302, _PRIVATE
        )
        sealed = sealing.seal(flow.model_dump_json().encode(), *await self._lock(visit, state))
        is_secure = visit.origin.startswith("https:")
        response.set_cookie(
            _COOKIE + state, sealed.hex(), SECONDS, path=CALLBACK, secure=is_secure, httponly=True
        )
        return response

    async def _finish(self, visit: Visit, request: Request) -> Response:
        answer, source = request.query_params, source_of(request)
        state = answer.get("state", "")
        if (flow := await self._flow(visit, request, state)) is None:
            return _failure(400, "It took too long, or began in another browser. Try again.")
        counted = await visit.request("GET", CALLBACK, {}, b"", source)
        if counted.status != 204:
            return _failure(counted.status, json.loads(counted.body)["message"])

        if "code" in answer:
            location = await self._sign_in(visit, flow, answer["code"], source)
        else:
            error = answer.get("error", "server_error")
            cause = answer.get("error_description", "The provider did not sign you in.")
            told = {"error": error, "error_code": error, "error_description": cause}
            location = f"{flow.page}#{urlencode(told)}"
        response = RedirectResponse(location, 302, _PRIVATE)
        response.delete_cookie(_COOKIE + state, CALLBACK)
        return response

    async def _sign_in(self, visit: Visit, flow: _Flow, code: str, source: str) -> str:
        """Returns the app's page, with a session or with why there is none."""
        provider = await self._provider(visit, flow.provider)
        callback = visit.origin + CALLBACK
        claims, tokens = await self._providers.exchange(provider, callback, code, flow.verifier)
        profile = flow.model_dump(
            include={"provider", "code_challenge", "code_challenge_method"}
        ) | {
            "redirect_to": flow.page,
            "claims": claims,
            "tokens": {
                "provider_token": tokens.access_token,
                "provider_refresh_token": tokens.refresh_token,
            },
        }
        key = {"apikey": (await self._backends.server.keys(visit.database)).secret}
        path, body = "/auth/v1/admin/sign_in_with_profile", json.dumps(profile).encode()
        reply = await visit.request("POST", path, key, body, source)
        if reply.status == 507:
            raise ProviderError("The app's database is full.")
        if reply.status != 200:
            raise UnavailableError("The app's backend could not sign the visitor in.")
        return str(json.loads(reply.body)["location"])

    async def _flow(self, visit: Visit, request: Request, state: str) -> _Flow | None:
        try:
            sealed = bytes.fromhex(request.cookies[_COOKIE + state])
        except (KeyError, ValueError):
            return None
        opened = sealing.unseal(sealed, *await self._lock(visit, state))
        flow = _Flow.model_validate_json(opened) if opened else None
        return flow if flow and flow.ends_at > time.time() else None

    async def _lock(self, visit: Visit, state: str) -> tuple[bytes, str]:
        """Returns the key and the place that a flow is sealed with."""
        keys = await self._backends.server.keys(visit.database)
        return f"oauth {keys.signing_secret}".encode(), f"{visit.origin} {state}"

    async def _provider(self, visit: Visit, name: str) -> Provider:
        return await self._providers.find(name, await self._backends.secrets.values(visit.database))


def _own_page(origin: str, wanted: str) -> str:
    """Returns the page that is wanted, or the app's first if that is on another origin."""
    try:
        page = urljoin(f"{origin}/", wanted).partition("#")[0]
    except ValueError:
        page = ""
    is_own = page == origin or page.startswith((f"{origin}/", f"{origin}?"))
    return page if is_own and len(page.encode()) <= _LONGEST_PAGE else f"{origin}/"


def _way_out_of_frame(request: Request, provider: Provider, page: str) -> Response:
    """Providers refuse to be framed, as a preview is."""
    link = f"{AUTHORIZE}?{request.query_params}"
    response = render(200, "oauth_in_frame", provider=provider.name, link=link, page=page)
    del response.headers["Content-Security-Policy"]
    return response


def _failure(status: int, cause: str) -> Response:
    return render(status, "oauth_failed", cause=cause)
