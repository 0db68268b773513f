"""The real @supabase/supabase-js, against two processes that serve one home."""

import asyncio
import os
import shutil
import subprocess
from pathlib import Path

from slopweb.backend import sidecar
from slopweb.studio import Studio
from tests.support.backends import App, gate

HERE = Path(__file__).parent


async def test_the_real_client_works(app, studio, tmp_path):
    shutil.copy(HERE / "client.test.js", tmp_path)
    (tmp_path / "node_modules").symlink_to(sidecar.folder(studio.toolchain) / "node_modules")
    await app.create((HERE / "client.sql").read_text())
    async with Studio(studio.settings).open(stays=False) as other, gate(other) as other_port:
        keys = await app.keys()
        env = {
            "PATH": os.environ["PATH"],
            "ORIGIN": await app.origin(),
            "OTHER_PROCESS": await App(other, other_port, app.id).origin(),
            "KEY": keys.publishable,
            "SECRET_KEY": keys.secret,
        }
        command = [
            studio.toolchain.bun(),
            "--no-install",
            "test",
            "--timeout=30000",
            "client.test.js",
        ]
        done = await asyncio.to_thread(
            subprocess.run, command, cwd=tmp_path, env=env, capture_output=True, text=True
        )
    assert done.returncode == 0, done.stderr
    assert " 0 fail" in done.stderr
