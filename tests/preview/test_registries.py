"""Fetching with neither Node nor npm, from a registry that wants what npm's settings say."""

import base64
import hashlib
import json
import ssl
from contextlib import closing
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from slopweb.errors import SlopwebError
from slopweb.preview import npm_programs, toolchain
from slopweb.preview.installer import Installer
from slopweb.preview.npm_settings import NpmSettings
from slopweb.preview.specs import PackageError
from slopweb.preview.toolchain import BUN_VERSION, Toolchain
from slopweb.settings import Settings
from tests.support.registry import Registry


@pytest.fixture
def tools(tmp_path, monkeypatch):
    """A toolchain that has only Bun, on a machine with nothing on its PATH."""
    shared, name = Toolchain(Settings().cache), f"bun-{BUN_VERSION}"
    shared.bun()
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / name).symlink_to(shared.cache / name)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("BUN_INSTALL_CACHE_DIR", str(tmp_path / "buns"))
    monkeypatch.setenv("NPM_CONFIG_USERCONFIG", str(tmp_path / "npmrc"))
    for variable in ("npm_config_registry", "no_proxy", "http_proxy", "https_proxy"):
        monkeypatch.delenv(variable, raising=False)
        monkeypatch.delenv(variable.upper(), raising=False)
    return Toolchain(tmp_path / "cache")


@pytest.fixture
def installer(tools):
    with closing(Installer(tools)) as installer:
        yield installer


@pytest.fixture
def plain(tmp_path):
    with Registry(tmp_path) as registry:
        (tmp_path / "npmrc").write_text(f"registry = {registry.url}")
        yield registry


def self_signed(path):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    now, day = datetime.now(UTC), timedelta(1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False
        )
        .add_extension(x509.BasicConstraints(True, None), True)
        .sign(key, hashes.SHA256())
    )
    pem, unencrypted = serialization.Encoding.PEM, serialization.NoEncryption()
    path.write_bytes(certificate.public_bytes(pem))
    private = path.with_suffix(".key")
    private.write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, unencrypted))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path, private)
    return context


async def test_a_registry_with_its_own_authority_and_a_token_is_used(
    installer, tmp_path, monkeypatch
):
    monkeypatch.setenv("TOKEN", "sesame")
    tls = self_signed(tmp_path / "ca.pem")
    with Registry(tmp_path, tls, authorization="Bearer sesame") as registry:
        name = registry.publish("private", {"index.js": "private"})
        (tmp_path / "npmrc").write_text(
            f"registry={registry.url}/ ; ours\ncafile={tmp_path}/ca.pem\n"
            f"{registry.url.removeprefix('https:')}/:_authToken=${{TOKEN}}"
        )
        folder = await installer.folder({name: "1.2.3"})
    assert (folder / "node_modules" / name / "index.js").read_text() == "private"


async def test_a_registry_is_reached_through_npms_proxy(installer, plain, tmp_path):
    proxy, plain.url = plain.url, "http://registry.invalid"
    (tmp_path / "npmrc").write_text(f"registry={plain.url}/\nproxy={proxy}")
    name = plain.publish("proxied", {"index.js": "proxied"})
    folder = await installer.folder({name: "1.2.3"})
    assert (folder / "node_modules" / name / "index.js").read_text() == "proxied"


def test_credentials_go_only_to_the_registry_that_they_are_for():
    settings = NpmSettings({"//a.test/team/:username": "me", "//a.test/team/:_password": "cHc="})

    def sent_to(registry):
        with settings.client(registry) as client:
            return client.headers.get("authorization")

    assert sent_to("https://a.test/team/npm/") == "Basic bWU6cHc="
    assert sent_to("https://a.test/teams/") is None


def test_a_program_is_installed_only_with_its_pinned_hash(tools, plain, tmp_path, monkeypatch):
    package = plain.publish("tool-here", {"bin/tool": "real"})
    with tools.client_for(package) as client:
        digest = hashlib.sha512(client.get(f"{package}/-/tool-here-1.2.3.tgz").content).digest()
    pin = {"package": package, "integrity": f"sha512-{base64.b64encode(digest).decode()}"}
    monkeypatch.setattr(npm_programs, "LOCK", tmp_path / "programs.lock")
    npm_programs.LOCK.write_text(json.dumps({"tool@1.2.3": {npm_programs._system(): pin}}))

    folder = tools.from_npm("tool", "1.2.3", "Installing")
    assert (folder / "node_modules" / package / "bin" / "tool").read_text() == "real"
    plain.publish("tool-here", {"bin/tool": "changed"})
    with pytest.raises(SlopwebError, match="not the one that slopweb has pinned"):
        tools.with_cache(tmp_path / "other").from_npm("tool", "1.2.3", "Installing")


@pytest.mark.parametrize(("version", "is_used"), [("v22.1.0", True), ("v18.20.0", False)])
def test_node_is_fetched_unless_the_machines_is_recent(
    tools, tmp_path, monkeypatch, version, is_used
):
    for name in ("node", "npm"):
        (tmp_path / name).write_text(f"#!/bin/sh\necho {version}")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(toolchain, "install_from_conda", lambda *_, doing: None)
    assert tools.node().is_relative_to(tools.cache) != is_used


@pytest.mark.parametrize(
    ("section", "spec"),
    [
        ("dependencies", "{url}/far/-/far.tgz"),
        ("optionalDependencies", "{url}/far"),
        ("peerDependencies", "git+{url}/far.git"),
        ("dependencies", "npm:other@{url}/far"),
        ("dependencies", "../far"),
    ],
)
async def test_a_deep_dependency_that_is_an_address_is_refused_unfetched(
    installer, plain, section, spec
):
    inner = plain.publish("inner", {}, **{section: {"@far/away": spec.format(url=plain.url)}})
    middle = plain.publish("middle", {}, dependencies={"alias": f"npm:{inner}@^1"})
    outer = plain.publish("outer", {}, dependencies={middle: ">=1.0.0 <2 || 3.x"})
    with pytest.raises(PackageError, match="It needs @far/away, which is not from the npm"):
        await installer.folder({outer: "1.2.3"})
    assert set(plain.requests) == {outer, middle, inner}


async def test_an_address_in_a_version_that_is_not_used_stops_nothing(installer, plain):
    plain.publish("mended", {}, "1.0.0", dependencies={"far": f"{plain.url}/far.tgz"})
    assert await installer.resolve({}, plain.publish("mended", {}, "1.1.0"), "^1") == "1.1.0"
