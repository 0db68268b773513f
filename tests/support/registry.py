"""An npm registry on loopback, for the scope @slopweb-test. Other packages come as usual."""

import contextlib
import io
import json
import tarfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from tests.support import serving

SCOPE = "@slopweb-test"


class Registry:
    def __init__(self, config_folder, tls=None, authorization=None):
        self.pauses = {}
        self.requests = []
        self._packages = {}
        registry = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                with contextlib.suppress(ConnectionError):
                    # Asked as a proxy, it is given whole addresses.
                    body = registry._answer(unquote(urlsplit(self.path).path[1:]))
                    body = body if self.headers["Authorization"] == authorization else b""
                    self.send_response(200 if body else 404)
                    self.send_header("Content-Length", str(len(body)))
                    self.end_headers()
                    self.wfile.write(body)

            def log_message(self, *args):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self._server.server_port}"
        (config_folder / ".npmrc").write_text(f"{SCOPE}:registry={self.url}/\n")
        self.environment = {"XDG_CONFIG_HOME": str(config_folder)}
        serving.start(self._server)

    def publish(self, name, files, version="1.2.3", **fields):
        """A cache outlives the test, so a name and a version must always have the same content."""
        manifest = {"name": f"{SCOPE}/{name}", "version": version, "main": "index.js", **fields}
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
            for path, text in {**files, "package.json": json.dumps(manifest)}.items():
                entry = tarfile.TarInfo(f"package/{path}")
                entry.size = len(text.encode())
                archive.addfile(entry, io.BytesIO(text.encode()))
        self._packages.setdefault(manifest["name"], {})[version] = manifest, buffer.getvalue()
        return manifest["name"]

    def _answer(self, path):
        self.requests.append(path)
        name, _, tarball = path.partition("/-/")
        if name in self.pauses:
            self.pauses[name].hold()
        if name not in self._packages:
            return b""
        versions = {
            version: {**manifest, "dist": {"tarball": f"{self.url}/{name}/-/{_file(manifest)}"}}
            for version, (manifest, _) in self._packages[name].items()
        }
        if tarball:
            published = self._packages[name].values()
            return next((content for about, content in published if _file(about) == tarball), b"")
        about = {"name": name, "dist-tags": {"latest": [*versions][-1]}, "versions": versions}
        return json.dumps(about).encode()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for pause in self.pauses.values():
            pause.release()
        serving.stop(self._server)
        self._server.server_close()


def _file(manifest):
    return f"{manifest['name'].rpartition('/')[2]}-{manifest['version']}.tgz"
