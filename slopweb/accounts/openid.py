"""The client's side of OpenID Connect: discovery, and the code flow with PKCE and a nonce."""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Annotated, Any
from urllib.parse import urlencode

import httpx
from authlib.common.urls import add_params_to_uri
from authlib.oauth2.auth import ClientAuth
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from authlib.oidc.core import CodeIDToken
from cachetools import TTLCache
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet
from joserfc.jws import JWSRegistry
from pydantic import BaseModel, Field, ValidationError

from slopweb.accounts.admission import Vouched
from slopweb.errors import SlopwebError
from slopweb.settings import PROTECTED_URL, Settings

_SECONDS = 15
_CLOCK_SKEW = 120
_SIGNATURES = JWSRegistry(
    algorithms=[
        *(f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)),
        *("EdDSA", "Ed25519"),
    ],
    strict_check_header=False,
)

logger = logging.getLogger(__name__)

_Endpoint = Annotated[str, Field(pattern=f"^{PROTECTED_URL.pattern}$")]


class _Metadata(BaseModel):
    issuer: str
    authorization_endpoint: _Endpoint
    token_endpoint: _Endpoint
    jwks_uri: _Endpoint
    userinfo_endpoint: _Endpoint | None = None
    token_endpoint_auth_methods_supported: list[str] = ["client_secret_basic"]


class _Tokens(BaseModel):
    id_token: str
    access_token: str


class _Profile(BaseModel, coerce_numbers_to_str=True):
    sub: str = Field(min_length=1)
    name: str | None = None
    preferred_username: str | None = None
    email: str | None = None
    email_verified: bool | None = None


class _UnusableError(Exception):
    """What is wrong with one of the provider's answers."""


@dataclass(frozen=True)
class Challenge:
    """The secrets that tie the provider's answer to the browser that asked for it."""

    state: str = field(default_factory=secrets.token_urlsafe)
    nonce: str = field(default_factory=secrets.token_urlsafe)
    verifier: str = field(default_factory=secrets.token_urlsafe)


class OpenIdProvider:
    def __init__(self, settings: Settings) -> None:
        self._issuer, self._client_id = settings.oidc_issuer or "", settings.oidc_client_id or ""
        self._secret = settings.oidc_client_secret
        self._name = settings.provider_name
        self._discovered = TTLCache[str, _Metadata](1, 300)

    async def address(self, challenge: Challenge, callback: str) -> str:
        """Returns the provider's page to send the browser to."""
        async with self._client() as client:
            metadata = await self._discover(client)
        query = {
            "response_type": "code",
            "client_id": self._client_id,
            "redirect_uri": callback,
            "scope": "openid email profile",
            "state": challenge.state,
            "nonce": challenge.nonce,
            "code_challenge": create_s256_code_challenge(challenge.verifier),
            "code_challenge_method": "S256",
        }
        return add_params_to_uri(metadata.authorization_endpoint, query)

    async def person(
        self, challenge: Challenge, callback: str, answer: Mapping[str, str]
    ) -> Vouched:
        """Returns who signed in. `answer` is the query that the browser came back with."""
        if answer.get("error") == "access_denied":
            raise SlopwebError(f"The sign-in was cancelled or refused at {self._name}.")
        async with self._client() as client:
            if "code" not in answer:
                raise _UnusableError(f"it answered {answer.get('error', 'nothing')[:60]!r}")
            metadata = await self._discover(client)
            if answer.get("iss", metadata.issuer) != metadata.issuer:
                raise _UnusableError("the answer is from another issuer")
            grant = {
                "grant_type": "authorization_code",
                "code": answer["code"],
                "redirect_uri": callback,
                "code_verifier": challenge.verifier,
            }
            tokens = await self._redeem(client, metadata, grant)
            keys = KeySet.import_key_set(_json(await client.get(metadata.jwks_uri)))
            profile = self._verified(tokens, keys, metadata.issuer, challenge.nonce)
            if not profile.email and metadata.userinfo_endpoint:
                bearer = {"Authorization": f"Bearer {tokens.access_token}"}
                reply = await client.get(metadata.userinfo_endpoint, headers=bearer)
                subject, profile = profile.sub, _Profile.model_validate(_json(reply))
                if profile.sub != subject:
                    raise _UnusableError("its profile is of another person than its ID token")
        name = profile.name or profile.preferred_username or ""
        is_verified = bool(profile.email_verified)
        return Vouched(metadata.issuer, profile.sub, name, profile.email or "", is_verified)

    async def _discover(self, client: httpx.AsyncClient) -> _Metadata:
        issuer = self._issuer.removesuffix("/")
        if known := self._discovered.get(issuer):
            return known
        reply = await client.get(f"{issuer}/.well-known/openid-configuration")
        metadata = _Metadata.model_validate(_json(reply))
        if metadata.issuer.removesuffix("/") != issuer:
            raise _UnusableError(f"it calls itself {metadata.issuer[:200]}, and not {issuer}")
        self._discovered[issuer] = metadata
        return metadata

    async def _redeem(
        self, client: httpx.AsyncClient, metadata: _Metadata, grant: Mapping[str, str]
    ) -> _Tokens:
        secret = self._secret.get_secret_value() if self._secret else None
        takes_basic = "client_secret_basic" in metadata.token_endpoint_auth_methods_supported
        method = "client_secret_basic" if takes_basic else "client_secret_post"
        url, headers, body = ClientAuth(
            self._client_id, secret, method if secret else "none"
        ).prepare(
            "POST",
            metadata.token_endpoint,
            {"Content-Type": "application/x-www-form-urlencoded"},
            urlencode(grant),
        )
        reply = await client.post(url, headers=headers, content=body)
        # The reply's own words are never shown, as they may quote the secret.
        if reply.is_error and "invalid_client" in reply.text:
            raise _UnusableError("it does not accept this server's client id and secret")
        if reply.is_error and "invalid_grant" in reply.text:
            raise SlopwebError("That sign-in has been used, or has expired. Try again.")
        return _Tokens.model_validate(_json(reply))

    def _verified(self, tokens: _Tokens, keys: KeySet, issuer: str, nonce: str) -> _Profile:
        token = jwt.decode(tokens.id_token, keys, registry=_SIGNATURES)
        ours = {"nonce": nonce, "client_id": self._client_id, "access_token": tokens.access_token}
        claims = CodeIDToken(token.claims, token.header, {"iss": {"values": [issuer]}}, ours)
        claims.validate(leeway=_CLOCK_SKEW)
        return _Profile.model_validate(token.claims)

    @asynccontextmanager
    async def _client(self) -> AsyncIterator[httpx.AsyncClient]:
        """Yields a client, and turns whatever goes wrong with the provider into a clear error."""
        try:
            async with asyncio.timeout(_SECONDS), httpx.AsyncClient(timeout=None) as client:
                yield client
            return
        except (httpx.HTTPError, httpx.InvalidURL, TimeoutError):
            cause = "it cannot be reached"
        except JoseError as error:
            cause = f"its ID token is not valid ({error})"
        except ValidationError as error:
            cause = f"its answer has no usable {''.join(map(str, error.errors()[0]['loc'][:1]))}"
        except (ValueError, KeyError):
            cause = "its answer cannot be read"
        except _UnusableError as error:
            cause = str(error)
        failure = f"Signing in through {self._name} failed: {cause}."
        logger.warning(failure)
        raise SlopwebError(f"{failure} Try again, or tell the server's owner.")


def _json(reply: httpx.Response) -> Any:
    if not reply.is_success:
        raise _UnusableError(f"{reply.url.path} answered with status {reply.status_code}")
    return reply.json()
