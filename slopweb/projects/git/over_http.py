"""Git's smart HTTP protocol over httpx, so that it can keep the rule for outgoing connections."""

import asyncio
import io
import tempfile
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import httpx
from dulwich.client import AbstractHttpGitClient

from slopweb import outgoing
from slopweb.projects.git.address import Address
from slopweb.projects.git.bridge import Bridge
from slopweb.projects.git.credentials import Credentials
from slopweb.projects.git.limits import MAX_DOWNLOAD, MAX_LISTING, PATIENCE, too_much
from slopweb.projects.git.outcomes import GitError

_PART_BYTES = 1_000_000
_ANY_USER = "x-access-token"
"""Most hosts look only at the token, but want some name beside it."""


@dataclass
class _Reply:
    """What dulwich reads of a response."""

    status: int
    content_type: str
    redirect_location: str
    close: Callable[[], None]


class _Body(io.RawIOBase):
    def __init__(self, response: httpx.Response, bridge: Bridge, limit: int) -> None:
        self._chunks = response.aiter_bytes()
        self._bridge = bridge
        self._limit = self._room = limit
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._rest:
            self._rest = memoryview(self._bridge(lambda: anext(self._chunks, b"")))
            self._room -= len(self._rest)
            if self._room < 0:
                raise too_much(self._limit)
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size


class HttpClient(AbstractHttpGitClient):
    def __init__(
        self,
        address: Address,
        credentials: Credentials,
        allowed: Collection[str] | None,
        bridge: Bridge,
    ) -> None:
        """With `allowed` None, the rule for outgoing connections does not apply."""
        super().__init__(address.url)
        self._address = address
        self._credentials = credentials
        self._bridge = bridge
        self._http = (
            httpx.AsyncClient(timeout=PATIENCE)
            if allowed is None
            else outgoing.client(allowed, PATIENCE)
        )
        bridge.stack.push_async_callback(self._http.aclose)

    def _get_url(self, path: str | bytes) -> str:
        return self._base_url

    def _http_request(
        self,
        url: str,
        headers: dict[str, str] | None = None,
        data: bytes | Iterator[bytes] | None = None,
        raise_for_status: bool = True,
    ) -> tuple[Any, Callable[[int], bytes]]:
        # Some hosts speak git's protocol only to an agent of that name.
        headers = {"User-Agent": "git/slopweb", **(headers or {})}
        if data is None:
            request = self._http.build_request("GET", url, headers=headers)
            response = self._bridge(lambda: self._send(request))
        else:
            response = self._post(url, headers, [data] if isinstance(data, bytes) else data)
        self._require_success(response)
        reply = _Reply(
            response.status_code,
            response.headers["content-type"],
            str(response.url) if response.history else "",
            lambda: self._bridge(response.aclose),
        )
        limit = MAX_LISTING if data is None else MAX_DOWNLOAD
        return reply, io.BufferedReader(_Body(response, self._bridge, limit)).read

    def _post(self, url: str, headers: dict[str, str], data: Iterable[bytes]) -> httpx.Response:
        """Sends a body by way of a file, as a pack can be large, and some hosts need its length."""

        async def parts() -> AsyncIterator[bytes]:
            file.seek(0)
            while part := await asyncio.to_thread(file.read, _PART_BYTES):
                yield part

        with tempfile.TemporaryFile() as file:
            file.writelines(data)
            headers = {**headers, "Content-Length": str(file.tell())}
            request = self._http.build_request("POST", url, headers=headers, content=parts())
            return self._bridge(lambda: self._send(request))

    async def _send(self, request: httpx.Request) -> httpx.Response:
        """Sends a request. Only the origin that the token was given for ever gets it."""
        user, token = self._credentials.user, self._credentials.token
        home, history = httpx.URL(self._address.url), list[httpx.Response]()
        while len(history) <= 5:
            if home.scheme == "https" and request.url.scheme != "https":
                raise GitError("refused", f"{home.host} redirects to an address without TLS.")
            is_home = (request.url.scheme, request.url.netloc) == (home.scheme, home.netloc)
            auth = (user or _ANY_USER, token) if is_home and (user or token) else None
            request.headers.pop("Authorization", None)
            response = await self._http.send(request, stream=True, auth=auth)
            if not (response.next_request and request.method == "GET"):
                response.history = history
                return response
            await response.aclose()
            history.append(response)
            request = response.next_request
        raise GitError("missing", f"{home.host} redirects in a circle. Check the address.")

    def _require_success(self, response: httpx.Response) -> None:
        host, status = self._address.name, response.status_code
        has_token = bool(self._credentials.token)
        if status in (401, 403):
            if "Authorization" not in response.request.headers and has_token:
                said = f"{host} redirects to {response.url.host}. Connect to the new address."
                raise GitError("missing", said)
            if not has_token:
                doing = "push" if "receive-pack" in str(response.url) else "read"
                raise GitError("credentials", f"{host} needs a token to {doing}. Connect with one.")
            why = "It is wrong, or has expired" if status == 401 else "It lacks the permission"
            raise GitError(
                "credentials",
                f"{host} refused the token (HTTP {status}). {why}. Connect with a token that may "
                "read and write the repository.",
            )
        if status in (404, 410):
            raise GitError(
                "missing", f"{host} has no repository at that address, or none that you may see."
            )
        if status >= 500 or status == 429:
            raise GitError("unreachable", f"{host} is down or busy: it answered HTTP {status}.")
        if status != 200:
            raise GitError("refused", f"{host} refused the request with HTTP {status}.")
        if not response.headers.get("content-type", "").startswith("application/x-git-"):
            raise GitError("missing", f"{host} answers, but not as a git repository does.")
