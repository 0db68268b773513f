"""The markup of the pages at the doors."""

from html import escape

from starlette.responses import HTMLResponse

from slopweb.runs.passwords import LONGEST_PASSWORD, SHORTEST_PASSWORD
from slopweb.store.accounts import MAX_NAME
from slopweb.web.notices import notice
from slopweb.web.sign_in import SIGN_IN_PATH

_FORGOT = "Forgot it? The server's owner can run <code>slopweb reset-password</code>."
_NEEDS_ACCOUNT = "A remix is a project of your own, so it needs an account on this server."


def sign_in(then: str, name: str = "", error: str = "", *, why: str = "") -> HTMLResponse:
    fields = (
        f'<input type="hidden" name="then" value="{escape(then)}">'
        + _name_field(name, focus=not name)
        + _password_field(f'autocomplete="current-password" {"autofocus" * bool(name)}')
    )
    form = _form(fields, "Sign in", error, SIGN_IN_PATH)
    return notice(401, "Sign in to slopweb", why, f"{form}<small>{_FORGOT}</small>")


def sign_in_to_remix(then: str, *, has_passwords: bool) -> HTMLResponse:
    if has_passwords:
        return sign_in(then, why=_NEEDS_ACCOUNT)
    return notice(401, "You are not signed in", f"{_NEEDS_ACCOUNT} Ask its owner to invite you.")


def join(name: str = "", error: str = "") -> HTMLResponse:
    rules = f'minlength="{SHORTEST_PASSWORD}" maxlength="{LONGEST_PASSWORD}"'
    fields = _name_field(name, focus=True) + _password_field(f'autocomplete="new-password" {rules}')
    text = (
        "Your name shows beside your prompts, and you sign in with it. "
        f"A password needs {SHORTEST_PASSWORD} characters."
    )
    return notice(400 if error else 200, "Join slopweb", text, _form(fields, "Join", error))


def remix(title: str) -> HTMLResponse:
    text = "You get your own copy of the app, to change as you like. The chat does not come along."
    return notice(200, f"Remix {escape(title)}", text, _form("", "Make my copy"))


def _form(fields: str, action: str, error: str = "", to: str = "") -> str:
    target = f' action="{to}"' if to else ""
    alert = f'<p role="alert">{escape(error)}</p>' if error else ""
    return f'<form method="post"{target}>{fields}{alert}<button>{action}</button></form>'


def _name_field(name: str, *, focus: bool) -> str:
    return (
        f'<label>Name<input name="name" value="{escape(name)}" maxlength="{MAX_NAME}" required '
        f'autocomplete="username" spellcheck="false" {"autofocus" * focus}></label>'
    )


def _password_field(attributes: str) -> str:
    return f'<label>Password<input name="password" type="password" required {attributes}></label>'
