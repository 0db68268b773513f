"""Gives event handlers the studio, and the identity of whoever is asking."""

import functools

import reflex as rx
from reflex.config import get_config
from reflex.utils.exec import is_prod_mode

from slopweb.addresses import Address, Host
from slopweb.settings import load_settings
from slopweb.store.people.access import Guest, NotAllowedError, Reader
from slopweb.studio import Studio
from slopweb.web.credentials import Credential
from slopweb.web.sign_in import SignIn


@functools.cache
def studio() -> Studio:
    return Studio(load_settings())


@functools.cache
def sign_in() -> SignIn:
    return SignIn(studio().db)


def dev_port() -> int | None:
    return None if is_prod_mode() else get_config().frontend_port


def credential_of(state: rx.State) -> Credential:
    """Returns the credential that opened the socket. The gate puts it in place of the cookies."""
    return Credential.parse(state.router.headers.cookie)


async def reader(state: rx.State) -> Reader:
    if holder := await studio().db.read(credential_of(state).holder):
        return holder
    raise NotAllowedError("You are signed out. Reload the page to sign in.")


async def account(state: rx.State) -> str:
    if isinstance(holder := await reader(state), Guest):
        raise NotAllowedError("A shared link only lets you look.")
    return holder


def address(state: rx.State) -> Address:
    return Address.of(Host.parse(state.router.headers.host), studio().settings)


def public_address(state: rx.State) -> Address:
    """Returns the address for links that others are to open."""
    return Address.public(studio().settings) or address(state).with_pages_on(dev_port())
