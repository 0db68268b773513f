"""Asks Google, GitHub or an OpenID provider who a visitor is. An app's secrets configure each."""

import asyncio
import base64
import hashlib
import json
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
from cachetools import TTLCache
from pydantic import BaseModel, TypeAdapter, ValidationError

from slopweb.errors import SlopwebError
from slopweb.outgoing import RefusedHostError

GOOGLE = "https://accounts.google.com"
GITHUB, GITHUB_API = "https://github.com", "https://api.github.com"
TIMEOUT = 15.0

Claims = dict[str, Any]

_T = TypeVar("_T")
_NAME = re.compile(r"(?:custom:)?(?!email$|phone$)([a-z][a-z0-9_-]{0,39})")
_ERROR_CODE = re.compile(r"[a-z_]{1,40}")
_MOST_BYTES = 1_000_000
_DISCOVERY_SECONDS = 300
_CLOCK_SKEW_SECONDS = 60
_PROFILE = ("name", "given_name", "family_name", "preferred_username", "picture", "locale", "hd")


class ProviderError(SlopwebError):
    """The provider is not set up, or did not answer as it should. No message holds a secret."""


class Endpoints(BaseModel):
    """What is used of an OpenID discovery document."""

    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    userinfo_endpoint: str | None = None
    token_endpoint_auth_methods_supported: list[str] = []


class Tokens(BaseModel):
    access_token: str
    refresh_token: str | None = None
    id_token: str = ""


class _GitHubUser(BaseModel):
    id: int
    login: str
    name: str | None = None
    avatar_url: str | None = None


class _GitHubEmail(BaseModel):
    email: str
    primary: bool
    verified: bool


@dataclass(frozen=True)
class Provider:
    name: str
    client_id: str
    client_secret: str = field(repr=False)
    endpoints: Endpoints

    def authorization_url(
        self, callback: str, state: str, verifier: str, scopes: str, more: Mapping[str, str]
    ) -> str:
        """Returns the provider's page for signing in. `verifier` is secret until the exchange."""
        needed = "user:email" if self.name == "github" else "openid email profile"
        parameters = {
            **more,
            "response_type": "code",
            "client_id": self.client_id,
            "redirect_uri": callback,
            "scope": " ".join(dict.fromkeys(f"{needed} {scopes}".replace(",", " ").split())),
            "state": state,
            "code_challenge": _digest(verifier),
            "code_challenge_method": "S256",
        }
        if self.name != "github":
            parameters["nonce"] = _nonce(verifier)
        return str(httpx.URL(self.endpoints.authorization_endpoint).copy_merge_params(parameters))


class Providers:
    def __init__(self, outgoing: httpx.AsyncClient) -> None:
        self._outgoing = outgoing
        self._discovered = TTLCache[str, Endpoints](200, _DISCOVERY_SECONDS)

    async def find(self, asked: str, secrets: Mapping[str, str]) -> Provider:
        """Returns the provider that the client calls `asked`."""
        if not (found := _NAME.fullmatch(asked)):
            raise ProviderError("A provider's name is like google, github or keycloak.")
        name = found[1].replace("-", "_")
        prefix = f"AUTH_{name.upper()}_"
        usual = {"google": GOOGLE, "github": GITHUB}.get(name)
        needed = ["ISSUER"] * (not usual) + ["CLIENT_ID", "CLIENT_SECRET"]
        if missing := [prefix + one for one in needed if prefix + one not in secrets]:
            raise ProviderError(
                f"Sign-in through {name} is not set up. It needs the secrets {', '.join(missing)}."
            )
        issuer = secrets.get(f"{prefix}ISSUER", usual or "").rstrip("/")
        if not _is_address(issuer, "http", "https"):
            raise ProviderError(f"{prefix}ISSUER must be an address like https://id.example.com.")
        endpoints = _of_github(issuer) if name == "github" else await self._discover(issuer)
        client_id, client_secret = secrets[f"{prefix}CLIENT_ID"], secrets[f"{prefix}CLIENT_SECRET"]
        return Provider(name, client_id, client_secret, endpoints)

    async def exchange(
        self, provider: Provider, callback: str, code: str, verifier: str
    ) -> tuple[Claims, Tokens]:
        """Returns who the visitor is, under the names that Supabase has in `user_metadata`."""
        tokens = await self._tokens(provider, callback, code, verifier)
        if provider.name == "github":
            said = await self._github_claims(provider, tokens)
        else:
            said = await self._openid_claims(provider, tokens, _nonce(verifier))
        texts = {name: text for name, text in said.items() if text and isinstance(text, str)}
        claims = {name: texts.get(name) for name in ("sub", "email", *_PROFILE)} | {
            "iss": provider.endpoints.issuer,
            "provider_id": texts["sub"],
            "full_name": texts.get("name"),
            "user_name": texts.get("preferred_username"),
            "avatar_url": texts.get("picture"),
        }
        # Some providers send this as a text.
        is_verified = "email" in texts and said.get("email_verified") in (True, "true")
        known: Claims = {name: text for name, text in claims.items() if text}
        return known | {"email_verified": is_verified}, tokens

    async def _discover(self, issuer: str) -> Endpoints:
        if (found := self._discovered.get(issuer)) is None:
            url = f"{issuer}/.well-known/openid-configuration"
            found = await self._ask(Endpoints, "its discovery document", url)
            if found.issuer.rstrip("/") != issuer:
                raise ProviderError("The provider's discovery document names another issuer.")
            urls = [found.authorization_endpoint, found.token_endpoint, found.userinfo_endpoint]
            if not all(
                _is_address(one or issuer, "https", httpx.URL(issuer).scheme) for one in urls
            ):
                raise ProviderError(
                    "The provider's discovery document has an address without https."
                )
            self._discovered[issuer] = found
        return found

    async def _tokens(self, provider: Provider, callback: str, code: str, verifier: str) -> Tokens:
        form = {
            "grant_type": "authorization_code",
            "code": code,
            "redirect_uri": callback,
            "code_verifier": verifier,
        }
        headers = {}
        if "client_secret_post" in provider.endpoints.token_endpoint_auth_methods_supported:
            form |= {"client_id": provider.client_id, "client_secret": provider.client_secret}
        else:
            pair = f"{quote(provider.client_id, safe='')}:{quote(provider.client_secret, safe='')}"
            headers["authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
        return await self._ask(Tokens, "a token", provider.endpoints.token_endpoint, headers, form)

    async def _openid_claims(self, provider: Provider, tokens: Tokens, nonce: str) -> Claims:
        claims = _checked_id_token(provider, tokens.id_token, nonce)
        url = provider.endpoints.userinfo_endpoint
        if not url or claims.keys() >= {"email", "email_verified", "name"}:
            return claims
        more = await self._ask(Claims, "the profile", url, _bearer(tokens))
        if more.get("sub") != claims["sub"]:
            raise ProviderError("The provider's profile is not of the person who signed in.")
        if more.get("email", claims.get("email")) != claims.get("email"):
            claims.pop("email_verified", None)
        return claims | more

    async def _github_claims(self, provider: Provider, tokens: Tokens) -> Claims:
        url, headers = str(provider.endpoints.userinfo_endpoint), _bearer(tokens)
        user = await self._ask(_GitHubUser, "the profile", url, headers)
        emails = await self._ask(list[_GitHubEmail], "the addresses", f"{url}/emails", headers)
        best = max(emails, key=lambda one: (one.verified, one.primary), default=None)
        return {
            "sub": str(user.id),
            "email": best and best.email,
            "email_verified": best and best.verified,
            "name": user.name,
            "preferred_username": user.login,
            "picture": user.avatar_url,
        }

    async def _ask(
        self,
        kind: type[_T],
        what: str,
        url: str,
        headers: Mapping[str, str] | None = None,
        form: Mapping[str, str] | None = None,
    ) -> _T:
        ours = {"accept": "application/json", "user-agent": "slopweb", **(headers or {})}
        try:
            # Made here and not by the client, which all apps share, so that it has no cookies.
            request = httpx.Request("POST" if form else "GET", url, headers=ours, data=form)
            status, content = await self._send(request)
        except RefusedHostError as error:
            raise ProviderError(str(error)) from None
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError, TimeoutError):
            raise ProviderError(f"The provider did not answer when asked for {what}.") from None
        try:
            if status == 200:
                return TypeAdapter(kind).validate_json(content)
        except ValidationError:
            pass
        raise ProviderError(f"The provider did not give {what} ({_cause(status, content)}).")

    async def _send(self, request: httpx.Request) -> tuple[int, bytes]:
        async with asyncio.timeout(TIMEOUT):
            response, content = await self._outgoing.send(request, stream=True), b""
            try:
                async for chunk in response.aiter_raw():
                    if len(content := content + chunk) > _MOST_BYTES:
                        raise ProviderError("The provider's answer is too long.")
            finally:
                await response.aclose()
        return response.status_code, content


def _of_github(site: str) -> Endpoints:
    """GitHub has no OpenID for people. Any other `site` is a GitHub Enterprise Server."""
    return Endpoints(
        issuer=site,
        authorization_endpoint=f"{site}/login/oauth/authorize",
        token_endpoint=f"{site}/login/oauth/access_token",
        userinfo_endpoint=f"{GITHUB_API}/user" if site == GITHUB else f"{site}/api/v3/user",
        token_endpoint_auth_methods_supported=["client_secret_post"],
    )


def _checked_id_token(provider: Provider, token: str, nonce: str) -> Claims:
    """The token came straight from the provider, so TLS stands in for its signature.

    OpenID Connect Core allows that, in 3.1.3.7.
    """
    try:
        claims: Claims = {**json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))}
    except (IndexError, ValueError, TypeError):
        raise ProviderError("The provider gave no ID token.") from None
    issuer, audience, end = provider.endpoints.issuer, claims.get("aud"), claims.get("exp")
    is_right = {
        # Google can leave the scheme out.
        "iss": claims.get("iss") in (issuer, issuer.removeprefix("https://")),
        "aud": provider.client_id in (audience if isinstance(audience, list) else [audience]),
        "azp": claims.get("azp", provider.client_id) == provider.client_id,
        "exp": isinstance(end, int | float) and end > time.time() - _CLOCK_SKEW_SECONDS,
        "nonce": claims.get("nonce") == nonce,
        "sub": isinstance(claims.get("sub"), str) and claims["sub"] != "",
    }
    if wrong := [name for name, right in is_right.items() if not right]:
        raise ProviderError(f"The provider's ID token has a wrong {wrong[0]}.")
    return claims


def _cause(status: int, content: bytes) -> str:
    """Returns OAuth's code for an error. Its description could quote the secret."""
    try:
        code = json.loads(content)["error"]
    except (ValueError, TypeError, KeyError):
        code = None
    return code if isinstance(code, str) and _ERROR_CODE.fullmatch(code) else f"status {status}"


def _is_address(text: str, *schemes: str) -> bool:
    try:
        return (url := httpx.URL(text)).scheme in schemes and bool(url.host)
    except (httpx.InvalidURL, UnicodeError):
        return False


def _bearer(tokens: Tokens) -> dict[str, str]:
    return {"authorization": f"Bearer {tokens.access_token}"}


def _digest(text: str) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).decode().rstrip("=")


def _nonce(verifier: str) -> str:
    return _digest(f"nonce {verifier}")
