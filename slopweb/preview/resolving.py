"""A registry on loopback, through which Bun resolves versions.

Bun fetches a dependency that is a URL as soon as it reads of it. This registry passes on the real
ones' metadata with each such dependency replaced, so Bun never learns the address.
"""

import json
import re
import secrets
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import unquote

import httpx

from slopweb.errors import SlopwebError
from slopweb.preview.npm_settings import NpmSettings
from slopweb.preview.specs import NAME
from slopweb.preview.toolchain import Toolchain

REFUSED = "slopweb-not-from-the-registry"
"""The package that takes the place of such a dependency. A lock that has it is refused."""

_SECTIONS = ("dependencies", "optionalDependencies", "peerDependencies")
# Every URL, git address and path has a colon, a slash, a leading dot or an archive's ending.
_RANGE = re.compile(
    rf"(npm:{NAME.pattern}(@|$))?(?!\s*\.|.*\.(tgz|tar|gz)\s*$)[\w .*^~<>=|+-]*",
    re.ASCII | re.IGNORECASE,
)
_ACCEPT = {"Accept": "application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8"}


@contextmanager
def filtering_registry(tools: Toolchain) -> Iterator[str]:
    """Yields its address, whose random path keeps others on this machine from the credentials."""
    settings, secret = NpmSettings.read(), secrets.token_hex(16)
    clients: dict[str, httpx.Client] = {}
    making = threading.Lock()

    def client_for(package: str) -> httpx.Client:
        with making:
            registry = tools.registry_of(package, settings)
            if registry not in clients:
                clients[registry] = stack.enter_context(settings.client(registry))
            return clients[registry]

    def metadata(package: str) -> tuple[int, Any]:
        if package == REFUSED:
            only = {"1.0.0": {"name": REFUSED, "version": "1.0.0", "dist": {}}}
            return 200, {"name": REFUSED, "dist-tags": {"latest": "1.0.0"}, "versions": only}
        if not NAME.fullmatch(package):
            return 404, {}
        try:
            reply = client_for(package).get(package.replace("/", "%2f"), headers=_ACCEPT)
            return (200, _filtered(reply.json())) if reply.is_success else (reply.status_code, {})
        except (httpx.HTTPError, SlopwebError, ValueError, AttributeError, RuntimeError):
            return 502, {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            status, answer = metadata(unquote(self.path).removeprefix(f"/{secret}/"))
            body = json.dumps(answer).encode()
            with suppress(ConnectionError):
                self.send_response(status)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

        def log_message(self, *_: Any) -> None:
            pass

    with ExitStack() as stack, _Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/{secret}/"
        finally:
            server.shutdown()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128  # Bun asks for 64 packages at once.


def _filtered(package: Any) -> Any:
    for manifest in package.get("versions", {}).values():
        for section in _SECTIONS:
            if isinstance(needs := manifest.get(section), dict):
                for name, wanted in needs.items():
                    if not (isinstance(wanted, str) and _RANGE.fullmatch(wanted)):
                        needs[name] = f"npm:{REFUSED}@1.0.0"
    return package
