"""The names of apps' databases and logins, and the secrets that follow from them."""

import hmac
import re
import secrets
import time
from dataclasses import dataclass, replace
from typing import Literal

Side = Literal["preview", "published"]
Login = Literal["visitor", "owner"]
"""The sidecar's login, and the one for migrations and the Data pane. Their time limits differ."""

PREFIX = "slopweb_app_"
OWNER_ROLE = "slopweb_owner"
"""The role that owns everything in every app's database. It can connect to none of them."""

_NAME = re.compile(
    rf"{PREFIX}([a-z0-9]+)_(preview|published)(?:_((?:scratch|snapshot)_\d+_[0-9a-f]+))?"
)


@dataclass(frozen=True)
class AppDatabase:
    """A project's live database, or a copy of it, which has the same logins and keys."""

    project_id: str
    side: Side
    copy: str = ""

    @classmethod
    def named(cls, name: str) -> "AppDatabase | None":
        found = _NAME.fullmatch(name)
        side: Side = "preview" if found and found[2] == "preview" else "published"
        return cls(found[1], side, found[3] or "") if found else None

    @property
    def name(self) -> str:
        return "_".join(filter(None, [PREFIX + self.project_id, self.side, self.copy]))

    @property
    def live(self) -> "AppDatabase":
        return replace(self, copy="") if self.copy else self

    @property
    def kind(self) -> str:
        """Returns "scratch", "snapshot", or "live"."""
        return self.copy.partition("_")[0] or "live"

    @property
    def made_at_ms(self) -> int:
        return int(self.copy.split("_")[1])

    def new_copy(self, kind: Literal["scratch", "snapshot"]) -> "AppDatabase":
        return replace(self, copy=f"{kind}_{time.time_ns() // 10**6}_{secrets.token_hex(2)}")

    def login(self, login: Login) -> str:
        return f"{self.live.name}_{login}"


@dataclass(frozen=True, repr=False)
class Keys:
    """Derives one database's secrets from the server's key, so that none has to be stored."""

    server_key: bytes
    database: AppDatabase

    @property
    def signing_secret(self) -> str:
        return self._derived("signing")

    @property
    def publishable(self) -> str:
        return f"sb_publishable_{self._derived('publishable')[:32]}"

    @property
    def secret(self) -> str:
        return f"sb_secret_{self._derived('secret')}"

    def service(self, name: str) -> str:
        """Returns a function's key for our mail or AI."""
        return f"sb_secret_{self._derived(f'service {name}')}"

    def password(self, login: Login) -> str:
        return self._derived(login)

    def _derived(self, purpose: str) -> str:
        subject = f"{PREFIX}{self.database.project_id}_{self.database.side} {purpose}"
        return hmac.digest(self.server_key, subject.encode(), "sha256").hex()
