"""The way from a handler to the studio, and to the account that is asking."""

import functools

import reflex as rx

from slopweb.errors import SlopwebError
from slopweb.runs.studio import Studio
from slopweb.settings import load_settings
from slopweb.web.sign_in import SignIn


@functools.cache
def studio() -> Studio:
    return Studio(load_settings())


@functools.cache
def sign_in() -> SignIn:
    return SignIn(studio().db, studio().settings.home)


async def account(state: rx.State) -> str:
    """The id of the account whose cookie the socket was opened with."""
    if account_id := await sign_in().account(state.router.headers.cookie):
        return account_id
    raise SlopwebError("You are signed out. Open the link that `slopweb serve` printed.")
