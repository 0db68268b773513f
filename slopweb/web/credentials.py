"""A request's credential: a cookie or a share link. It is looked up anew each time."""

from dataclasses import dataclass

from sqlmodel import Session

from slopweb.store.people import accounts, shares
from slopweb.store.people.access import Reader
from slopweb.store.people.tokens import hashed

SHARE_PATH = "/share/"


@dataclass(frozen=True)
class Credential:
    kind: str
    token_hash: str

    @classmethod
    def of_link(cls, token: str) -> "Credential":
        return cls("guest", hashed(token))

    @classmethod
    def parse(cls, text: str) -> "Credential":
        kind, _, token_hash = text.partition("=")
        return cls(kind, token_hash)

    def __str__(self) -> str:
        return f"{self.kind}={self.token_hash}"

    def holder(self, session: Session) -> Reader | None:
        if self.kind == "guest":
            return shares.guest(session, self.token_hash)
        return accounts.signed_in(session, self.token_hash)
