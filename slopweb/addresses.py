"""The host names of one server: the workspace's, and one for each preview and published app."""

import re
from dataclasses import dataclass, replace

from slopweb.settings import Settings

DEFAULT_PORT = 7570
UI_HOST = "slopweb.localhost"
LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "[::1]")

_HOST_HEADER = re.compile(r"(?P<name>[a-z0-9.-]+|\[[0-9a-f:]+\])(?P<port>:[0-9]{1,5})?")


@dataclass(frozen=True)
class Host:
    name: str
    port: str = ""
    """The port with its colon, or empty."""

    @classmethod
    def parse(cls, header: str) -> "Host":
        found = _HOST_HEADER.fullmatch(header.lower())
        return cls(found["name"], found["port"] or "") if found else cls("")

    def __str__(self) -> str:
        return self.name + self.port


@dataclass(frozen=True)
class Address:
    """Where a browser believes the server to be: at its public URL, or on its own computer."""

    scheme: str
    ui: Host
    apps: Host
    """The domain under which each app has a one-label name."""

    @classmethod
    def local(cls, port: str) -> "Address":
        """Returns the local address at the browser's port, which a tunnel can change."""
        return cls("http", Host(UI_HOST, port), Host(UI_HOST, port))

    @classmethod
    def public(cls, settings: Settings) -> "Address | None":
        if settings.public_url is None:
            return None
        scheme, _, authority = settings.public_url.partition("://")
        ui, apps = Host.parse(authority), Host.parse(settings.preview_domain or authority)
        return cls(scheme, ui, replace(apps, port=apps.port or ui.port))

    @classmethod
    def usual(cls, settings: Settings) -> "Address":
        """Returns the public address, or else the local one at which this home was last served."""
        port = settings.last_port.read_text() if settings.last_port.exists() else DEFAULT_PORT
        return cls.public(settings) or cls.local(f":{port}")

    @classmethod
    def of(cls, host: Host, settings: Settings) -> "Address":
        public, local = cls.public(settings), cls.local(host.port)
        if public is None or not public.has(host):
            return local
        # Proxies differ in whether they pass the port on, so it only breaks a tie.
        is_direct = local.has(host) and host.port not in ("", public.ui.port, public.apps.port)
        return local if is_direct else public

    def with_pages_on(self, port: int | None) -> "Address":
        """Returns this address with the pages on the port of `reflex run`'s development server."""
        return replace(self, ui=replace(self.ui, port=f":{port}")) if port else self

    def has(self, host: Host) -> bool:
        return host.name == self.ui.name or self.label_of(host) is not None

    def label_of(self, host: Host) -> str | None:
        label, _, parent = host.name.partition(".")
        return label if parent == self.apps.name and host.name != self.ui.name else None

    @property
    def is_local(self) -> bool:
        return self.ui.name.endswith(".localhost")

    @property
    def ui_origin(self) -> str:
        return f"{self.scheme}://{self.ui}"

    def app_origin(self, label: str) -> str:
        return f"{self.scheme}://{label}.{self.apps}"

    def site_origin(self, name: str) -> str:
        """Returns a published app's origin, by its label or by its own domain."""
        return f"{self.scheme}://{name}{self.apps.port}" if "." in name else self.app_origin(name)
