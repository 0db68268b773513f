"""The SOCKS proxy through which a fetched page makes every connection.

It applies the rule for outgoing connections to each one, and connects to the address that passed.
"""

import asyncio
import ipaddress
from asyncio import StreamReader, StreamWriter
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, closing, suppress

from slopweb import outgoing

MAX_BYTES = 60_000_000
"""For all of a page's connections together, in both directions."""
MAX_CONNECTIONS = 400

_NO_SIGN_IN = b"\x05\x00"
_CONNECT = b"\x05\x01\x00"
_CONNECTED, _REFUSED = (b"\x05%c\x00\x01" % code + bytes(6) for code in (0, 2))
_ADDRESS_BYTES = {1: 4, 4: 16}
"""By the type of address. The other type is a name, which comes after its length."""


class Proxy:
    def __init__(self, allowed: Collection[str]) -> None:
        self.refused: list[str] = []
        """Each `host:port` that the page was kept from, as it is private."""
        self._allowed = allowed
        self._bytes_left = MAX_BYTES
        self._connections: list[asyncio.Task[None]] = []

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[str]:
        """Yields the proxy's address. Its connections end with the block."""
        server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        try:
            yield f"socks5://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        finally:
            server.close()
            for connection in self._connections:
                connection.cancel()
            await asyncio.gather(*self._connections, return_exceptions=True)

    def _accept(self, reader: StreamReader, writer: StreamWriter) -> None:
        if len(self._connections) >= MAX_CONNECTIONS:
            writer.close()
            return
        self._connections.append(asyncio.create_task(self._relay(reader, writer)))
        self._connections[-1].add_done_callback(lambda _: writer.close())

    async def _relay(self, reader: StreamReader, writer: StreamWriter) -> None:
        with suppress(OSError, EOFError, ValueError):
            far = await self._connect(*await _destination(reader, writer))
            writer.write(_CONNECTED if far else _REFUSED)
            if far:
                with closing(far[1]):
                    await asyncio.gather(self._copy(reader, far[1]), self._copy(far[0], writer))

    async def _connect(self, host: str, port: int) -> tuple[StreamReader, StreamWriter] | None:
        try:
            addresses = await outgoing.addresses_of(host, port, self._allowed)
        except outgoing.RefusedHostError:
            self.refused.append(f"{host}:{port}")
            return None
        for address in addresses:
            with suppress(OSError):
                return await asyncio.open_connection(address, port)
        return None

    async def _copy(self, reader: StreamReader, writer: StreamWriter) -> None:
        with closing(writer), suppress(OSError):
            while self._bytes_left > 0 and (data := await reader.read(2**16)):
                self._bytes_left -= len(data)
                writer.write(data)
                await writer.drain()


async def _destination(reader: StreamReader, writer: StreamWriter) -> tuple[str, int]:
    """Takes a client through the greeting of RFC 1928, and returns the host and port it wants."""
    _, methods = await reader.readexactly(2)
    await reader.readexactly(methods)
    writer.write(_NO_SIGN_IN)
    if await reader.readexactly(len(_CONNECT)) != _CONNECT:
        raise ValueError("Only TCP connections are made.")
    [kind] = await reader.readexactly(1)
    if kind in _ADDRESS_BYTES:
        host = str(ipaddress.ip_address(await reader.readexactly(_ADDRESS_BYTES[kind])))
    else:
        [length] = await reader.readexactly(1)
        host = (await reader.readexactly(length)).decode("ascii")
    return host, int.from_bytes(await reader.readexactly(2))
