"""A real OpenID Connect provider, for signing in to slopweb itself."""

import json
import subprocess
from contextlib import contextmanager

from slopweb.preview.toolchain import Toolchain
from slopweb.settings import Settings
from tests.support import npm_packages

SECRET = "client/secret+with:signs 91c4"
PEOPLE = {
    "ada": {"name": "Ada", "email": "ada@Example.com", "email_verified": True},
    "other-ada": {"name": "Ada", "email": "ada@example.com", "email_verified": True},
    "unverified": {"email": "ada@example.com", "email_verified": False},
    "outsider": {"name": "Owner", "email": "eve@notexample.com", "email_verified": True},
    "nameless": {},
}


@contextmanager
def running(*origins):
    """Yields the issuer. Its clients are servers at these origins."""
    callbacks = [f"{origin}/sign-in/callback" for origin in origins]
    options = json.dumps({"secret": SECRET, "callbacks": callbacks, "people": PEOPLE})
    command = [Toolchain(Settings().cache).bun(), "openid_provider.js", options]
    folder = npm_packages.installed()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield next(line.split()[1] for line in process.stdout if line.startswith("Issuer "))
        finally:
            process.kill()
