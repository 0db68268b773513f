"""Reads npm's settings for registries, credentials, certificates and proxies, without npm."""

import base64
import json
import os
import re
import shutil
import ssl
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

import certifi
import httpx

from slopweb.errors import SlopwebError

_PREFIX = "npm_config_"
_VARIABLE = re.compile(r"\$\{([^${}?]+)\??\}")
_ABOUT_REGISTRIES = re.compile(r"(@.+:)?registry|//.*|_auth.*|_password|username")


@dataclass(frozen=True, repr=False)
class NpmSettings:
    values: Mapping[str, str]

    @classmethod
    def read(cls) -> "NpmSettings":
        """Reads the machine's npmrc, the user's and the environment. The later one wins."""
        variables = {
            _setting(name[len(_PREFIX) :]): value
            for name, value in os.environ.items()
            if name.lower().startswith(_PREFIX) and value
        }
        values: dict[str, str] = {}
        for path in _files(variables):
            with suppress(OSError):
                values |= _parsed(path.read_text("utf-8-sig", "replace"))
        return cls(
            {key: one for key, one in (values | variables).items() if one not in ("", "null")}
        )

    @property
    def scopes(self) -> frozenset[str]:
        """The scopes that have a registry of their own."""
        return frozenset(key.partition(":")[0] for key in self.values if key.endswith(":registry"))

    def registry_of(self, package: str) -> str | None:
        """Returns None where npm would use its built-in registry."""
        scope = package.partition("/")[0]
        return self.values.get(f"{scope}:registry") or self.values.get("registry")

    def client(self, registry: str) -> httpx.Client:
        """Returns a client for one registry. Its credentials follow no redirect to another host."""
        proxies, url = self._proxies(), urlsplit(registry)
        is_direct = proxy_bypass_environment(url.netloc.rpartition("@")[2], proxies)
        proxy = None if is_direct else proxies.get(url.scheme)
        return httpx.Client(
            base_url=registry,
            headers=self._authorization(registry),
            proxy=proxy and (proxy if "://" in proxy else f"http://{proxy}"),
            verify=self._is_strict and self._trusted(),
            trust_env=False,
            follow_redirects=True,
            timeout=60,
        )

    @contextmanager
    def exported(self) -> Iterator[dict[str, str]]:
        """Yields the variables by which Bun, Node and rattler follow these settings."""
        env = {f"{scheme}_proxy": url for scheme, url in self._proxies().items()}
        env |= {name.upper(): url for name, url in env.items()}
        if not self._is_strict:
            env["NODE_TLS_REJECT_UNAUTHORIZED"] = "0"
        with tempfile.TemporaryDirectory() as folder:
            if own := self._certificates():
                usual = map(ssl.DER_cert_to_PEM_cert, _system_roots().get_ca_certs(True))
                (bundle := Path(folder, "roots.pem")).write_text("\n".join([own, *usual]))
                env |= dict.fromkeys(("NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"), str(bundle))
            # Bun looks here first, and knows neither the machine's npmrc nor most variables.
            lines = (f"{k}={v}\n" for k, v in self.values.items() if _ABOUT_REGISTRIES.fullmatch(k))
            Path(folder, ".npmrc").write_text("".join(lines))
            yield env | {"XDG_CONFIG_HOME": folder}

    @property
    def _is_strict(self) -> bool:
        return self.values.get("strict-ssl") != "false"

    def _proxies(self) -> dict[str, str]:
        proxies = getproxies_environment()
        if proxy := self.values.get("https-proxy") or self.values.get("proxy"):
            proxies |= dict.fromkeys(("http", "https"), "" if proxy == "false" else proxy)
        return proxies | ({"no": self.values["noproxy"]} if "noproxy" in self.values else {})

    def _certificates(self) -> str:
        pems = self.values.get("ca", "").split(",")
        for name in filter(None, (self.values.get("cafile"), os.getenv("NODE_EXTRA_CA_CERTS"))):
            with suppress(OSError):  # As npm and Node do.
                pems.append(Path(name).expanduser().read_text("ascii", "ignore"))
        return "\n".join(filter(None, pems))

    def _trusted(self) -> ssl.SSLContext:
        context = _system_roots()
        if own := self._certificates():
            try:
                context.load_verify_locations(cadata=own)
            except ssl.SSLError:
                raise SlopwebError(
                    "npm's `ca` or `cafile` is not a certificate. Mend it."
                ) from None
        return context

    def _authorization(self, registry: str) -> dict[str, str]:
        """Finds the credentials of the longest `//host/path/` that the registry is under."""
        place = "//" + registry.partition("//")[2].rstrip("/")
        while place != "/":
            its = {
                key.rpartition(":")[2]: value
                for key, value in self.values.items()
                if key.rpartition(":")[0].rstrip("/") == place
            }
            if "_authToken" in its:
                return {"Authorization": f"Bearer {its['_authToken']}"}
            if "username" in its and "_password" in its:
                pair = its["username"].encode() + b":" + base64.b64decode(its["_password"] + "==")
                its.setdefault("_auth", base64.b64encode(pair).decode())
            if "_auth" in its:
                return {"Authorization": f"Basic {its['_auth']}"}
            place = place.rpartition("/")[0]
        return {}


def _system_roots() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(certifi.where())
    context.load_default_certs()
    return context


def _files(variables: Mapping[str, str]) -> Iterator[Path]:
    if "globalconfig" in variables:
        yield Path(variables["globalconfig"])
    else:
        yield Path("/etc/npmrc")
        if node := shutil.which("node"):
            yield Path(node).parent.parent / "etc" / "npmrc"
    yield Path(variables.get("userconfig", "~/.npmrc")).expanduser()
    if folder := os.getenv("XDG_CONFIG_HOME"):  # Bun's place for it.
        yield Path(folder, ".npmrc")


def _setting(variable: str) -> str:
    return variable if variable.startswith("//") else re.sub("(?!^)_", "-", variable).lower()


def _parsed(npmrc: str) -> dict[str, str]:
    """Parses `key = value` lines. The items of a list, `key[] = item`, are joined with commas."""
    values: dict[str, str] = {}
    for key, written in re.findall(r"^[ \t]*([^;#=\s]+)[ \t]*=(.*)", npmrc, re.MULTILINE):
        value = written.strip()
        try:
            value = json.loads(value) if value.startswith('"') else re.split("[;#]", value)[0]
        except ValueError:
            continue
        name = _expanded(key.removesuffix("[]"))
        earlier = f"{values[name]}," if key.endswith("[]") and name in values else ""
        values[name] = earlier + _expanded(value.strip().strip("'"))
    return values


def _expanded(text: str) -> str:
    return _VARIABLE.sub(lambda found: os.getenv(found[1], ""), text)
