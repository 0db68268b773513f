"""Git over SSH with a deploy key. Nothing of the host's own SSH setup is read or used."""

import asyncio
import io
import shlex
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from typing import IO, TypeVar

import asyncssh
from dulwich.client import TraditionalGitClient
from dulwich.protocol import Protocol

from slopweb import outgoing
from slopweb.projects.git.address import Address
from slopweb.projects.git.bridge import Bridge
from slopweb.projects.git.credentials import Credentials
from slopweb.projects.git.limits import MAX_DOWNLOAD, PATIENCE, too_much
from slopweb.projects.git.outcomes import GitError, KeyNeededError

T = TypeVar("T")


class SshClient(TraditionalGitClient):
    def __init__(
        self,
        address: Address,
        credentials: Credentials,
        allowed: Collection[str] | None,
        bridge: Bridge,
        host_key: str,
    ) -> None:
        """Without a `host_key`, the one that the host shows is trusted, and kept in its place."""
        super().__init__()
        self.host_key = host_key
        self._address = address
        self._credentials = credentials
        self._allowed = allowed
        self._bridge = bridge
        self._connection: asyncssh.SSHClientConnection | None = None
        self._room = MAX_DOWNLOAD

    def _connect(
        self, cmd: bytes, path: str | bytes, protocol_version: int | None = None
    ) -> tuple[Protocol, Callable[[], bool], IO[bytes] | None]:
        connection = self._connection = self._connection or self._wait(self._sign_in)
        place = self._address.path
        quoted = shlex.quote(place[1:] if place.startswith("/~") else place)
        # git-shell takes only an argument in quotes.
        command = f"git-{cmd.decode()} " + (quoted if quoted[0] == "'" else f"'{quoted}'")
        process: asyncssh.SSHClientProcess[bytes] = self._wait(
            lambda: connection.create_process(command, encoding=None)
        )
        said = io.BytesIO()

        async def read(size: int) -> bytes:
            self._room -= size
            if self._room < 0:
                raise too_much(MAX_DOWNLOAD)
            content = b""
            while len(content) < size and (more := await process.stdout.read(size - len(content))):
                content += more
            if size and not content:
                said.write(await process.stderr.read(2000))
                said.seek(0)
            return content

        async def write(content: bytes) -> None:
            with suppress(BrokenPipeError):  # The next read finds out why the remote hung up.
                process.stdin.write(content)
                await process.stdin.drain()

        protocol = Protocol(
            lambda size: self._wait(lambda: read(size)),
            lambda content: self._wait(lambda: write(bytes(content))),
            # dulwich also closes from `__del__`, on any thread, so this must not wait for the loop.
            lambda: self._bridge.soon(process.close),
        )
        return protocol, lambda: False, said

    def _wait(self, work: Callable[[], Awaitable[T]]) -> T:
        host = self._address.name
        try:
            return self._bridge(lambda: asyncio.wait_for(work(), PATIENCE))
        except asyncssh.HostKeyNotVerifiable:
            raise GitError(
                "host_key",
                f"The host key of {host} has changed, so nothing was sent. If its owner has "
                "changed it, disconnect and connect again.",
            ) from None
        except asyncssh.PermissionDenied:
            raise KeyNeededError(
                f"{host} does not accept the deploy key. Add it to the repository, with write "
                "access, and try again.",
                self._credentials.public_key,
            ) from None
        except asyncssh.Error as error:
            raise ConnectionError(error.reason) from None

    async def _sign_in(self) -> asyncssh.SSHClientConnection:
        *others, last = await self._addresses()
        for address in others:
            with suppress(OSError):
                return await self._sign_in_at(address)
        return await self._sign_in_at(last)

    async def _sign_in_at(self, address: str) -> asyncssh.SSHClientConnection:
        pinned = f"* {self.host_key}".encode() if self.host_key else None
        connection = await asyncssh.connect(
            address,
            self._address.port,
            username=self._address.user,
            client_keys=[asyncssh.import_private_key(self._credentials.private_key)],
            known_hosts=pinned,
            preferred_auth="publickey",
            config=None,
            agent_path=None,
            gss_host=None,
            x509_trusted_certs=None,
            connect_timeout=PATIENCE / 3,
        )
        self._bridge.stack.callback(connection.abort)
        shown = connection.get_server_host_key()
        assert shown is not None
        self.host_key = shown.export_public_key().decode().strip()
        return connection

    async def _addresses(self) -> list[str]:
        """Returns what the host resolves to, as the connection must go to what was checked."""
        host, port = self._address.host, self._address.port
        try:
            return await outgoing.addresses_of(host, port, self._allowed)
        except outgoing.RefusedHostError as error:
            raise GitError("refused", str(error)) from None
