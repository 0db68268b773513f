"""Caddy on loopback, with the project's own Caddyfile and a certificate of its own making."""

import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.support.server import Server
from tests.support.services import free_port

CADDYFILE = Path(__file__).parents[2] / "deploy" / "Caddyfile"
OPTIONS = "default_bind 127.0.0.1\nauto_https disable_redirects\nskip_install_trust"


@contextmanager
def behind_tls(env, folder):
    """The browser must take every name under .test for 127.0.0.1."""
    port, upstream = free_port(), free_port()
    env = env | {
        "SLOPWEB_PUBLIC_URL": f"https://build.example.test:{port}",
        "SLOPWEB_PREVIEW_DOMAIN": f"apps.example.test:{port}",
    }
    caddys = {
        "SLOPWEB_UPSTREAM": f"127.0.0.1:{upstream}",
        "SLOPWEB_ASK_PORT": str(free_port()),
        "SLOPWEB_DOMAIN_TLS": "internal",
        "CADDY_OPTIONS": f"{OPTIONS}\nhttps_port {port}",
        "XDG_DATA_HOME": str(folder),
        "XDG_CONFIG_HOME": str(folder),
    }
    with (folder / "caddy.log").open("w") as log:
        caddy = subprocess.Popen(
            ["caddy", "run", "--config", CADDYFILE], env=env | caddys, stderr=log
        )
    try:
        with Server(env, upstream) as server:
            assert caddy.poll() is None, (folder / "caddy.log").read_text()
            yield server
    finally:
        caddy.terminate()
        caddy.wait()
