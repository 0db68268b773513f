"""A sign-in provider on loopback, which speaks OpenID Connect and GitHub's dialect.

It signs in whoever `login_hint` describes, as JSON: `claims` for the ID token, `userinfo` for that
endpoint, and `user` and `emails` for GitHub's.
"""

import base64
import hashlib
import json
import secrets
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from tests.support.serving import running

CLIENT_ID, CLIENT_SECRET = "the-client", "the/client:secret"


@contextmanager
def identity_provider():
    """Yields its `host:port`. An issuer is any first part of a path, and `post` takes a form."""
    with running(HTTPServer(("127.0.0.1", 0), _Handler)) as server:
        server.codes, server.people = {}, {}
        yield f"127.0.0.1:{server.server_port}"


def _base64(content):
    return base64.urlsafe_b64encode(content).decode().rstrip("=")


class _Handler(BaseHTTPRequestHandler):
    @property
    def issuer(self):
        return f"http://{self.headers['host']}/{self.path.split('/')[1]}"

    def do_GET(self):
        url = urlsplit(self.path)
        last, asked = url.path.rpartition("/")[2], dict(parse_qsl(url.query))
        if last == "openid-configuration":
            names = ("authorization", "token", "userinfo")
            found = {f"{name}_endpoint": f"{self.issuer}/{name}" for name in names}
            if self.issuer.endswith("/post"):
                found["token_endpoint_auth_methods_supported"] = ["client_secret_post"]
            self.answer(200, {"issuer": self.issuer.replace("/alias", "/real"), **found})
        elif last in ("authorization", "authorize"):
            self.server.codes[code := secrets.token_hex()] = asked
            result = {"code": code} if "login_hint" in asked else {"error": "access_denied"}
            query = urlencode(result | {"state": asked["state"]})
            self.answer(302, {}, location=f"{asked['redirect_uri']}?{query}")
        else:
            person = self.server.people[self.headers["authorization"].removeprefix("Bearer ")]
            self.answer(200, person.get(last, person.get("claims")))

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["content-length"])).decode()))
        if self.issuer.endswith(("/post", "/github")):
            client = [form["client_id"], form["client_secret"]]
        else:
            pair = base64.b64decode(self.headers["authorization"].removeprefix("Basic ")).decode()
            client = [unquote(part) for part in pair.split(":")]
        if client != [CLIENT_ID, CLIENT_SECRET]:
            return self.answer(401, {"error": "invalid_client", "error_description": str(client)})

        asked = self.server.codes.pop(form["code"], {})
        challenge = _base64(hashlib.sha256(form["code_verifier"].encode()).digest())
        shown = {"code_challenge": challenge, "redirect_uri": form["redirect_uri"]}
        if not shown.items() <= asked.items():
            return self.answer(400, {"error": "invalid_grant"})
        person = self.server.people[token := secrets.token_hex()] = json.loads(asked["login_hint"])
        claims = {"iss": self.issuer, "aud": CLIENT_ID, "exp": time.time() + 600}
        claims |= {"nonce": asked.get("nonce"), **person.get("claims", {})}
        id_token = f"e30.{_base64(json.dumps(claims).encode())}.signature"
        return self.answer(200, {"access_token": token, "id_token": id_token})

    def answer(self, status, content, **headers):
        self.send_response(status)
        for name, text in headers.items():
            self.send_header(name, text)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, *_):
        pass
