"""The host names of one server: the workspace's, and one under it for each preview."""

import re
from dataclasses import dataclass

UI_HOST = "slopweb.localhost"
LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "[::1]")

_HOST_HEADER = re.compile(r"(?P<name>[a-z0-9.-]+|\[[0-9a-f:]+\])(?P<port>:[0-9]{1,5})?")


@dataclass(frozen=True)
class Address:
    """Where a browser believes the server to be. Through a tunnel, that is another port."""

    name: str
    port: str = ""
    """With its colon, or empty."""

    @classmethod
    def parse(cls, host_header: str) -> "Address":
        found = _HOST_HEADER.fullmatch(host_header.lower())
        return cls(found["name"], found["port"] or "") if found else cls("")

    @property
    def preview_key(self) -> str | None:
        key, _, parent = self.name.partition(".")
        return key if parent == UI_HOST else None

    @property
    def ui_origin(self) -> str:
        return f"http://{UI_HOST}{self.port}"

    def preview_origin(self, key: str) -> str:
        return f"http://{key}.{UI_HOST}{self.port}"
