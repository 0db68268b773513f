"""The one rule for outgoing connections."""

import pytest

from slopweb import outgoing
from tests.support.site import site

PRIVATE = [
    "0.0.0.0",
    "10.1.2.3",
    "100.64.0.1",
    "127.0.0.2",
    "169.254.0.1",
    "172.16.0.1",
    "192.168.0.1",
    "224.0.0.1",
    "::",
    "::1",
    "fe80::1",
    "fc00::1",
    "fec0::1",
    "::ffff:10.0.0.1",
    "64:ff9b::a00:1",
    "2002:a00:1::",
    "::a00:1",
]


def test_only_public_addresses_pass():
    public = ["93.184.215.14", "2606:4700::1", "64:ff9b::5db8:d70e"]
    assert list(filter(outgoing.is_public, PRIVATE + public)) == public


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"])
async def test_a_private_address_is_refused_however_it_is_written(host):
    with site() as private:
        async with outgoing.client([]) as client:
            with pytest.raises(outgoing.RefusedHostError, match="SLOPWEB_ALLOW_HOSTS"):
                await client.get(f"http://{host}:{private.server_port}")
    assert private.seen == []


async def test_an_allowed_host_is_reached_keeps_no_cookie_and_cannot_redirect_to_another():
    with site() as allowed, site() as private:
        async with outgoing.client([place := f"localhost:{allowed.server_port}"]) as client:
            assert (await client.get(f"http://{place}")).text == "Hello"
            with pytest.raises(outgoing.RefusedHostError):
                await client.get(f"http://{place}/?to={private.url}", follow_redirects=True)
    assert [(one.headers["host"], one.headers["cookie"]) for one in allowed.seen] == [
        (place, None)
    ] * 2
    assert private.seen == []
