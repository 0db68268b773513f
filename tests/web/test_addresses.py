import pytest

from slopweb.addresses import Address, Host
from slopweb.errors import SlopwebError
from slopweb.settings import Settings, load_settings


@pytest.mark.parametrize(
    ("url", "domain", "host", "ui", "app"),
    [
        (None, None, "slopweb.localhost:9", "http://slopweb.localhost:9", "slopweb.localhost:9"),
        ("https://A.example:443/", None, "a.example", "https://a.example", "a.example"),
        ("https://a.example:8", "*.b.example", "k.b.example", "https://a.example:8", "b.example:8"),
        ("https://a.example", None, "slopweb.localhost", "http://slopweb.localhost", None),
        (
            "https://slopweb.localhost:8",
            None,
            "slopweb.localhost:8",
            "https://slopweb.localhost:8",
            None,
        ),
        (
            "https://slopweb.localhost:8",
            None,
            "slopweb.localhost:9",
            "http://slopweb.localhost:9",
            None,
        ),
    ],
)
def test_a_request_is_for_the_public_address_or_the_local_one(url, domain, host, ui, app):
    address = Address.of(Host.parse(host), Settings(public_url=url, preview_domain=domain))
    assert address.ui_origin == ui
    assert address.app_origin("k") == f"{address.scheme}://k.{app or address.ui}"


def test_the_workspace_is_no_app_even_under_the_apps_domain():
    address = Address.public(
        Settings(public_url="https://build.a.example", preview_domain="a.example")
    )
    assert [address.label_of(Host(f"{name}.a.example")) for name in ("build", "k")] == [None, "k"]


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("PUBLIC_URL", "http://a.example", "needs https"),
        ("PUBLIC_URL", "a.example", "like https://"),
        ("PUBLIC_URL", "https://a.example/slopweb", "no path"),
        ("PUBLIC_URL", "https://192.168.1.5", "a domain name"),
        ("PREVIEW_DOMAIN", "b.example", "needs SLOPWEB_PUBLIC_URL"),
    ],
)
def test_an_address_that_cannot_work_is_refused_at_the_start(monkeypatch, name, value, cause):
    monkeypatch.setenv(f"SLOPWEB_{name}", value)
    with pytest.raises(SlopwebError, match=f"SLOPWEB_{name}: .*{cause}"):
        load_settings()
