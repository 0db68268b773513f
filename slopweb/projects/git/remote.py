"""Lists, fetches from and pushes to a remote, and names the cause when that fails."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx
from dulwich.client import GitClient, LocalGitClient
from dulwich.errors import GitProtocolError, HangupException, NotGitRepository
from dulwich.objects import ObjectID
from dulwich.refs import HEADREF, Ref
from dulwich.repo import Repo

from slopweb.backend.app_secrets import Mask
from slopweb.outgoing import RefusedHostError
from slopweb.projects.git.address import Address, branch_ref
from slopweb.projects.git.bridge import Bridge
from slopweb.projects.git.credentials import Credentials
from slopweb.projects.git.limits import require_small_objects
from slopweb.projects.git.outcomes import GitError, KeyNeededError, OvertakenError
from slopweb.projects.git.over_http import HttpClient
from slopweb.settings import Settings
from slopweb.store.people.access import NotAllowedError
from slopweb.store.people.accounts import OWNER
from slopweb.trajectory.wording import gist

_HEADS = b"refs/heads/"
_KNOWN = Ref(b"refs/heads/known")
"""The cache's ref for the last commit that the remote had, so that it is not fetched again."""
_DENIED = re.compile(r"read.only|denied|permission|not allowed|unauthori[sz]ed", re.IGNORECASE)
_MISSING = re.compile(r"not found|does not (exist|appear)|no such|be found", re.IGNORECASE)


class Remote:
    """One repository, as the account that connected it may reach it. Its methods block."""

    def __init__(
        self,
        address: Address,
        credentials: Credentials,
        account_id: str,
        settings: Settings,
        bridge: Bridge,
        host_key: str = "",
    ) -> None:
        self._address = address
        self._credentials = credentials
        self._path: Any = address.path
        self._protocol = 2 if address.kind == "http" else 0
        allowed = None if account_id == OWNER else settings.allowed_hosts
        self._client: GitClient
        if address.kind == "http":
            self._client = HttpClient(address, credentials, allowed, bridge)
        elif address.kind == "ssh":
            # Importing asyncssh would slow every start.
            from slopweb.projects.git.over_ssh import SshClient

            self._client = SshClient(address, credentials, allowed, bridge, host_key)
        elif account_id == OWNER:
            self._client = LocalGitClient()
        else:
            raise NotAllowedError("Only the server's owner can use a path on the server.")

    @property
    def host_key(self) -> str:
        return getattr(self._client, "host_key", "")

    def tip(self, branch: str) -> ObjectID | None:
        ref = branch_ref(branch)
        with self._explaining():
            listed = self._client.get_refs(self._path, self._protocol, [ref])
        if (tip := listed.refs.get(ref)) and not re.fullmatch(rb"[0-9a-f]{40}", tip):
            raise GitError("other", "Only repositories with SHA-1 commits are supported.")
        return tip

    def default_branch(self) -> str:
        """Returns the branch that a clone would check out, or else the likeliest."""
        with self._explaining():
            listed = self._client.get_refs(self._path, self._protocol, [HEADREF, _HEADS])
            head = listed.symrefs.get(HEADREF)
            if self._address.kind == "path":
                with Repo(self._path) as repo:
                    head = repo.refs.get_symrefs().get(HEADREF)
        there = sorted(ref for ref, tip in listed.refs.items() if tip and ref.startswith(_HEADS))
        liked = [ref for ref in (head, _HEADS + b"main", _HEADS + b"master") if ref]
        chosen = next((ref for ref in liked if ref in there), (there or liked)[0])
        return chosen.removeprefix(_HEADS).decode(errors="replace")

    def require_writable(self) -> None:
        """Begins a push of nothing, which a host refuses to someone who may only read."""
        with self._explaining():
            self._client.send_pack(self._path, lambda _: {}, lambda *_, **__: (0, iter(())))

    def fetch(self, cache: Repo, branch: str, tip: ObjectID) -> None:
        if tip in cache.object_store:
            return
        ref = branch_ref(branch)

        def wanted(refs: Any, depth: int | None = None) -> list[ObjectID]:
            if refs.get(ref) != tip:
                raise OvertakenError
            return [tip]

        with tempfile.TemporaryFile(dir=cache.path) as pack:
            with self._explaining():
                self._client.fetch_pack(
                    self._path,
                    wanted,
                    cache.get_graph_walker(),
                    pack.write,
                    ref_prefix=[ref],
                    protocol_version=self._protocol,
                )
            pack.seek(0)
            require_small_objects(pack)
            pack.seek(0)
            cache.object_store.add_thin_pack(pack.read, None)
        cache.refs[_KNOWN] = tip

    def push(self, cache: Repo, branch: str, old: ObjectID | None, new: ObjectID) -> None:
        """Moves the branch to `new`, a descendant of `old`, only if it is still at `old`."""
        ref, said = branch_ref(branch), bytearray()

        def moved(refs: dict[Ref, ObjectID]) -> dict[Ref, ObjectID]:
            if refs.get(ref) != old:
                raise OvertakenError
            return {ref: new}

        def pack(have: Any, want: Any, **_: Any) -> Any:
            return cache.generate_pack_data({one for one in have if one in cache}, {new})

        def hear(text: bytes) -> None:
            said.extend(text[: 2000 - len(said)])

        with self._explaining():
            self._require_not_checked_out(ref)
            result = self._client.send_pack(self._path, moved, pack, hear)
        if refusal := (result.ref_status or {}).get(ref):
            if self.tip(branch) != old:
                raise OvertakenError
            why = self._quoted(f"{refusal}. {said.decode(errors='replace')}")
            raise GitError("refused", f"{self._address.name} refused the push to {branch}: {why}")
        cache.refs[_KNOWN] = new

    def _require_not_checked_out(self, ref: Ref) -> None:
        if self._address.kind != "path":
            return
        with Repo(self._path) as repo:
            if not repo.bare and repo.refs.get_symrefs().get(HEADREF) == ref:
                raise GitError(
                    "refused",
                    f"That branch is checked out in {self._path}, whose files a push would leave "
                    "behind. Use a bare repository, or another branch.",
                )

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        name = self._address.name
        try:
            yield
        except RefusedHostError as error:
            raise GitError("refused", str(error)) from None
        except NotGitRepository:
            raise GitError("missing", f"There is no git repository at {name}.") from None
        except (httpx.TimeoutException, TimeoutError):
            raise GitError("unreachable", f"{name} is down: it did not answer in time.") from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
            why = self._quoted(str(error)) or "the connection broke"
            raise GitError("unreachable", f"{name} is down or cannot be reached: {why}") from None
        except (GitProtocolError, ValueError, AssertionError) as error:
            raise self._refusal(error) from None

    def _refusal(self, error: Exception) -> GitError:
        name, public_key = self._address.name, self._credentials.public_key
        if isinstance(error, HangupException) and not error.stderr_lines:
            return GitError("unreachable", f"{name} hung up before it had answered.")
        said = self._quoted(str(error))
        if _MISSING.search(said):
            return GitError("missing", f"{name} has no repository there that you may see: {said}")
        if public_key and _DENIED.search(said):
            message = f"The deploy key needs write access to the repository. {name} says: {said}"
            return KeyNeededError(message, public_key)
        return GitError("refused", f"{name} did not answer as expected: {said}")

    def _quoted(self, text: str) -> str:
        """Returns a remote's own words, as one short line without the credentials."""
        masked = Mask([self._credentials.token or self._credentials.user])(text)
        return gist("".join(filter(str.isprintable, " ".join(masked.split()))), 300)
