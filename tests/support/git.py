"""Real remotes, served by git itself, and a colleague who works in a clone."""

import base64
import os
import shlex
import subprocess
from asyncio import create_subprocess_exec, create_task
from contextlib import asynccontextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from tests.support import serving

ENV = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{who}_NAME": "Ada" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "ada@example.com" for who in ("AUTHOR", "COMMITTER")},
}


def git(folder, *arguments):
    done = subprocess.run(["git", *map(str, arguments)], cwd=folder, env=ENV, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode().strip()


class Colleague:
    """Owns a bare repository, and a working copy from which to push to it."""

    def __init__(self, folder, branch="main"):
        self.bare, self.folder, self.branch = folder / "app.git", folder / "clone", branch
        git(folder, "init", "--bare", "--template=", "-b", branch, self.bare)
        git(folder, "init", "--template=", "-b", branch, self.folder)

    def git(self, *arguments):
        return git(self.folder, *arguments)

    def pull(self):
        if git(self.bare, "branch"):
            self.git("pull", "--no-rebase", "--no-edit", self.bare, self.branch)

    def commit(self, message, files):
        for path, content in files.items():
            (file := self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            file.unlink() if content is None else file.write_bytes(content)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "-m", message)

    def push(self, message, files):
        self.pull()
        self.commit(message, files)
        self.git("push", self.bare, self.branch)

    def read(self, path):
        return git(self.bare, "show", f"{self.branch}:{path}")

    def log(self, form="%s"):
        return git(self.bare, "log", "--topo-order", f"--format={form}", self.branch).splitlines()

    def tree(self):
        return git(self.bare, "ls-tree", "-r", self.branch).splitlines()


class HttpRemote(ThreadingHTTPServer):
    """`git http-backend` on loopback, for the repositories in a folder, behind a token."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Backend)
        self.folder, self.token, self.is_public = folder, "tok-5f3a9c1e7b", False
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url, self.place = f"{self.origin}/app.git", self.origin.removeprefix("http://")
        self.status, self.redirects_to, self.tokens_seen = None, None, []
        self.before_push = self.after_push = lambda: None
        serving.start(self)

    def server_close(self):
        serving.stop(self)
        super().server_close()


class _Backend(BaseHTTPRequestHandler):
    def do_GET(self):
        server, body = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        basic = self.headers.get("Authorization", "").removeprefix("Basic ")
        server.tokens_seen.append(token := base64.b64decode(basic).decode().partition(":")[2])
        if server.redirects_to:
            return self._answer(302, f"Location: {server.redirects_to}{self.path}".encode())
        is_open = server.is_public and "receive-pack" not in self.path
        if server.status or not (is_open or token == server.token):
            return self._answer(server.status or 401)
        if is_push := self.path.endswith("/git-receive-pack"):
            server.before_push()
        path, _, query = self.path.partition("?")
        env = ENV | {
            "GIT_PROJECT_ROOT": str(server.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "REMOTE_USER": "slopweb",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        done = subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True)
        head, _, content = done.stdout.partition(b"\r\n\r\n")
        if is_push:
            server.after_push()
        status = int(head[8:11]) if head.startswith(b"Status: ") else 200
        return self._answer(server.status or status, head, content)

    def do_POST(self):
        self.do_GET()

    def _answer(self, status, head=b"Content-Type: text/plain", content=b""):
        with suppress(ConnectionError):
            self.wfile.write(b"HTTP/1.0 %d -\r\n%s\r\n\r\n%s" % (status, head, content))

    def log_message(self, *_):
        pass


@asynccontextmanager
async def ssh_remote(port=0, keys=()):
    """An SSH server on loopback with a new host key, which runs git for the `keys` that it has."""
    import asyncssh

    remote = SimpleNamespace(keys=list(keys), is_read_only=False)

    class Server(asyncssh.SSHServer):
        def public_key_auth_supported(self):
            return True

        def validate_public_key(self, username, key):
            return key.export_public_key().split()[1].decode() in " ".join(remote.keys)

    async def run(process):
        async def pass_on(reader, writer):
            with suppress(ConnectionError, asyncssh.Error):
                while content := await reader.read(65536):
                    writer.write(content)
                writer.write_eof()

        service, path = shlex.split(process.command)
        if remote.is_read_only and service == "git-receive-pack":
            process.stderr.write(b"ERROR: This key has been marked as read only.\n")
            return process.exit(1)
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        child = await create_subprocess_exec("git", service[4:], path, env=ENV, **pipes)
        feeding = create_task(pass_on(process.stdin, child.stdin))
        with suppress(ConnectionError):
            while content := await child.stdout.read(65536):
                process.stdout.write(content)
            process.stderr.write(await child.stderr.read())
        process.exit(await child.wait())
        feeding.cancel()
        return None

    host_key = asyncssh.generate_private_key("ssh-ed25519")
    async with asyncssh.listen(
        "127.0.0.1",
        port,
        server_factory=Server,
        server_host_keys=[host_key],
        process_factory=run,
        encoding=None,
        config=None,
    ) as server:
        remote.port, remote.fingerprint = server.get_port(), host_key.get_fingerprint()
        yield remote
