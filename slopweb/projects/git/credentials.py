"""A remote's token or deploy key, which is stored only sealed."""

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from pydantic import BaseModel, Field

from slopweb.store.engine import sealing, vault
from slopweb.store.engine.database import Database


class Credentials(BaseModel, frozen=True, hide_input_in_errors=True):
    user: str = Field("", repr=False)
    """It is as secret as the token, as some hosts take the token in its place."""
    token: str = Field("", repr=False)
    private_key: str = Field("", repr=False)
    public_key: str = ""

    @classmethod
    def with_new_key(cls) -> "Credentials":
        key = Ed25519PrivateKey.generate()
        private = key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.OpenSSH,
            serialization.NoEncryption(),
        )
        public = key.public_key().public_bytes(
            serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH
        )
        return cls(private_key=private.decode(), public_key=f"{public.decode()} slopweb")


def seal(db: Database, credentials: Credentials, holder_id: str, url: str) -> bytes:
    """Seals credentials for one project or account, and for one address. It blocks."""
    return sealing.seal(credentials.model_dump_json().encode(), _key(db), f"git {holder_id} {url}")


def unseal(db: Database, sealed: bytes, holder_id: str, url: str) -> Credentials | None:
    """Returns None if the server's key is no longer the one that sealed them. It blocks."""
    content = sealing.unseal(sealed, _key(db), f"git {holder_id} {url}")
    return Credentials.model_validate_json(content) if content else None


def _key(db: Database) -> bytes:
    return vault.key(db.vault, vault.SECRETS_KEY)
