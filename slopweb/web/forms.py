"""The pages for signing in, joining and remixing."""

from starlette.responses import HTMLResponse

from slopweb.accounts.passwords import LONGEST_PASSWORD, SHORTEST_PASSWORD
from slopweb.store.people.accounts import MAX_NAME
from slopweb.web.pages import render
from slopweb.web.sign_in import SIGN_IN_PATH

_NEEDS_ACCOUNT = "A remix is a project of your own, so it needs an account on this server."


def sign_in(then: str, name: str = "", error: str = "", *, why: str = "") -> HTMLResponse:
    typed = {"name": name, "error": error, "longest_name": MAX_NAME}
    return render(401, "sign_in", action=SIGN_IN_PATH, then=then, why=why, **typed)


def sign_in_to_remix(then: str, *, has_passwords: bool) -> HTMLResponse:
    if has_passwords:
        return sign_in(then, why=_NEEDS_ACCOUNT)
    text = f"{_NEEDS_ACCOUNT} Ask its owner to invite you."
    return render(401, title="You are not signed in", text=text)


def join(name: str = "", error: str = "") -> HTMLResponse:
    lengths = {"shortest": SHORTEST_PASSWORD, "longest": LONGEST_PASSWORD, "longest_name": MAX_NAME}
    return render(400 if error else 200, "join", name=name, error=error, **lengths)


def remix(title: str) -> HTMLResponse:
    return render(200, "remix", app=title)
