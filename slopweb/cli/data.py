"""`slopweb backup`, `restore` and `move-to-postgres`."""

from contextlib import closing
from pathlib import Path

from slopweb.cli import terminal
from slopweb.errors import SlopwebError
from slopweb.settings import load_settings
from slopweb.store.engine import backups, vault
from slopweb.store.engine.connect import database_of
from slopweb.store.engine.sqlite import Sqlite


def back_up(place: str | None) -> None:
    settings = load_settings()
    with closing(database_of(settings)) as db:
        if not db.is_set_up():
            raise SlopwebError(f"There is nothing to back up: {db.name} has not been used yet.")
        if place is None:
            path = backups.keep(db, settings.home, "backup")
        else:
            if (path := Path(place)).is_dir() or place.endswith("/"):
                path /= f"slopweb-{backups.stamp()}.zip"
            elif path.exists() and not backups.is_backup(path):
                raise SlopwebError(f"{path} is there already, and is not a backup. Name another.")
            backups.save(db, path)
    terminal.say("It holds your saved keys and every chat, so keep it private.", "dim")
    print(path)


def restore(path: Path) -> None:
    if path.is_dir():
        latest = max(filter(backups.is_backup, path.glob("*.zip")), default=None)
        advice = f"The last in it is {latest}." if latest else "It has none."
        raise SlopwebError(f"{path} is a folder. Name a backup's file. {advice}")
    settings = load_settings()
    with closing(database_of(settings)) as db:
        key = db.vault.read(vault.SIGN_IN_KEY) if db.is_set_up() else None
        kept, report = backups.restore_with_report(db, path, settings.home)
        terminal.say(f"Restored {path}.")
        for heading, grants in (
            ("These were revoked since, and stay so:", report.kept_revoked),
            ("These are live again. Revoke any that should not be:", report.live_again),
        ):
            if grants:
                terminal.say("\n  ".join([heading, *grants]))
        if kept:
            terminal.say(f"What it replaced is in {kept}.")
        if key != db.vault.read(vault.SIGN_IN_KEY) or (kept and kept.is_dir()):
            terminal.say("If slopweb is running, start it again.")


def move() -> None:
    settings = load_settings()
    if settings.database_url is None:
        raise SlopwebError("Set SLOPWEB_DATABASE_URL to the database that is to take this home.")
    with closing(Sqlite(settings.database)) as source, closing(database_of(settings)) as target:
        if not source.is_set_up():
            raise SlopwebError(f"There is nothing to move at {source.name}. Check SLOPWEB_HOME.")
        if source.is_open_elsewhere():
            raise SlopwebError(
                f"Stop the slopweb that is using {source.name}, or its next work would stay behind."
            )
        backups.move(source, target, settings.home)
    terminal.say(f"Copied {source.name}, with its models and sign-in key, into {target.name}.")
    terminal.say("The home is unchanged. Now run `slopweb serve` and `slopweb worker`.", "dim")
