"""The pages for signing in, joining and remixing."""

from urllib.parse import parse_qsl

from starlette.requests import Request
from starlette.responses import HTMLResponse

from slopweb.accounts.passwords import LONGEST_PASSWORD, SHORTEST_PASSWORD
from slopweb.store.people.accounts import MAX_NAME
from slopweb.web.bodies import read_body
from slopweb.web.pages import render
from slopweb.web.sign_in import PROVIDER_PATH, SIGN_IN_PATH, VOUCH_PATH

_LONGEST_FORM = 16_000
_NEEDS_ACCOUNT = "A remix is a project of your own, so it needs an account on this server."
_FOR_MEMBERS = "The site that you opened is for its project's members."


async def typed(request: Request) -> dict[str, str]:
    return dict(parse_qsl((await read_body(request, _LONGEST_FORM)).decode("latin-1")))


def sign_in(
    then: str, name: str = "", error: str = "", *, why: str = "", provider: str = ""
) -> HTMLResponse:
    why = _FOR_MEMBERS if then.startswith(VOUCH_PATH) else why
    entered = {"name": name, "error": error, "longest_name": MAX_NAME}
    other_way = {"provider": provider, "provider_path": PROVIDER_PATH}
    return render(401, "sign_in", action=SIGN_IN_PATH, then=then, why=why, **entered, **other_way)


def sign_in_to_remix(then: str, *, has_passwords: bool, provider: str = "") -> HTMLResponse:
    if has_passwords or provider:
        return sign_in(then, why=_NEEDS_ACCOUNT, provider=provider)
    text = f"{_NEEDS_ACCOUNT} Ask its owner to invite you."
    return render(401, title="You are not signed in", text=text)


def join(name: str = "", error: str = "", *, provider: str = "", invite: str = "") -> HTMLResponse:
    lengths = {"shortest": SHORTEST_PASSWORD, "longest": LONGEST_PASSWORD, "longest_name": MAX_NAME}
    other_way = {"provider": provider, "provider_path": PROVIDER_PATH, "invite": invite}
    return render(400 if error else 200, "join", name=name, error=error, **lengths, **other_way)


def connect(provider: str, error: str = "", *, has_password: bool) -> HTMLResponse:
    status = 400 if error else 200
    return render(status, "connect", provider=provider, error=error, has_password=has_password)


def remix(title: str) -> HTMLResponse:
    return render(200, "remix", app=title)
