"""The one rule for connections that apps and members ask for: to public addresses only.

The rule is applied to what a name resolves to, and the connection goes to that very address. A
redirect is a new request, and so is checked again.
"""

import asyncio
import ipaddress
import socket
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from http.cookiejar import CookieJar, DefaultCookiePolicy

import httpx

_THREADS = ThreadPoolExecutor(16, "resolver")
"""Slow names must not use up the threads that database reads run on."""
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


class RefusedHostError(httpx.ConnectError):
    pass


def client(allowed: Collection[str] | None, timeout: float | None = 150) -> httpx.AsyncClient:
    """Returns a client that keeps the rule, except for each `host:port` that is `allowed`."""
    # One client serves all apps, so it must keep no cookie.
    jar, transport = CookieJar(DefaultCookiePolicy(allowed_domains=[])), _Transport(allowed)
    return httpx.AsyncClient(
        transport=transport,
        cookies=jar,
        timeout=timeout,
        trust_env=False,
        headers={"Accept-Encoding": "gzip"},
        event_hooks={"response": [_refuse_other_compression]},
    )


async def _refuse_other_compression(response: httpx.Response) -> None:
    """httpx unpacks each piece whole, and with Brotli or two layers, one can fill the memory."""
    encoding = response.headers.get("content-encoding", "").lower()
    if "," in encoding or encoding in ("br", "zstd"):
        raise httpx.DecodingError("The answer is compressed in a way that was not asked for.")


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        inner = ipaddress.IPv4Address(int(ip) % 2**32) if ip in _NAT64 else None
        ip = ip.ipv4_mapped or ip.sixtofour or inner or ip
    is_site_local = isinstance(ip, ipaddress.IPv6Address) and ip.is_site_local
    return ip.is_global and not (ip.is_multicast or ip.is_reserved or is_site_local)


class _Transport(httpx.AsyncBaseTransport):
    def __init__(self, allowed: Collection[str] | None) -> None:
        self._allowed = allowed
        self._inner: httpx.AsyncHTTPTransport | None = None

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        # Connections are pooled by address, so one that was kept could serve another name.
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
        self._inner = self._inner or httpx.AsyncHTTPTransport(limits=limits)
        *others, last = await self._addresses(request.url)
        for address in others:
            try:
                return await self._inner.handle_async_request(_sent_to(address, request))
            except httpx.ConnectError:
                continue
        return await self._inner.handle_async_request(_sent_to(last, request))

    async def aclose(self) -> None:
        if self._inner:
            await self._inner.aclose()

    async def _addresses(self, url: httpx.URL) -> list[str]:
        if url.scheme not in ("http", "https") or not url.host:
            raise httpx.UnsupportedProtocol("Only http and https addresses can be fetched.")
        port = url.port or (443 if url.scheme == "https" else 80)
        try:
            return await addresses_of(url.raw_host.decode(), port, self._allowed)
        except (OSError, OverflowError) as error:
            raise httpx.ConnectError(f"The host {url.host} was not found.") from error


async def addresses_of(host: str, port: int, allowed: Collection[str] | None) -> list[str]:
    """Returns the addresses that a connection must go to. With None, every host is allowed."""
    resolving = _THREADS.submit(socket.getaddrinfo, host.encode(), port, type=socket.SOCK_STREAM)
    addresses = list(dict.fromkeys(str(one[4][0]) for one in await asyncio.wrap_future(resolving)))
    place = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    if not (allowed is None or place in allowed or all(map(is_public, addresses))):
        raise RefusedHostError(
            f"{place} is a private address. The server's owner can allow it, in "
            "SLOPWEB_ALLOW_HOSTS."
        )
    return addresses


def _sent_to(address: str, request: httpx.Request) -> httpx.Request:
    return httpx.Request(
        request.method,
        request.url.copy_with(host=address),
        headers=request.headers,
        stream=request.stream,
        extensions={**request.extensions, "sni_hostname": request.url.raw_host.decode()},
    )
