"""The plain pages that stand in when a browser cannot be let through. None holds any data."""

from html import escape
from importlib.resources import files
from string import Template

from starlette.responses import HTMLResponse

from slopweb.web.addresses import UI_HOST, Address

_PAGE = Template(files("slopweb.web").joinpath("notice.html").read_text(encoding="utf-8"))

REACH_PATH = "/_reach"
"""Answers anyone with nothing, so that a page can learn whether the browser finds the host."""


def signed_out() -> HTMLResponse:
    return _notice(
        401,
        "Sign in with your link",
        "Open the link that <code>slopweb serve</code> printed in your terminal, on the line that "
        "starts with <code>Open</code>. This browser then stays signed in.",
    )


def cookie_lost() -> HTMLResponse:
    return _notice(
        401,
        "This browser did not keep the sign-in cookie",
        f"Allow cookies for <code>{UI_HOST}</code> and open your link again. Safari does not keep "
        "secure cookies for local addresses: use Chrome, Edge or Firefox there.",
    )


def foreign_origin() -> HTMLResponse:
    return _notice(403, "Refused", "slopweb takes requests from its own pages only.")


def unknown_host(address: Address) -> HTMLResponse:
    port = address.port.removeprefix(":") or "80"
    return _notice(
        421,
        "slopweb does not answer at this address",
        f"It answers at <code>{address.ui_origin}</code>, on the computer that runs it: signing in "
        "over plain HTTP is not safe anywhere else. From another computer, run "
        f"<code>ssh -L {port}:localhost:{port} that-computer</code>, then open the link that "
        "<code>slopweb serve</code> printed.",
    )


def no_preview() -> HTMLResponse:
    return _notice(404, "There is no app here", "Open the preview from its project in slopweb.")


def broken_preview(cause: str) -> HTMLResponse:
    return _notice(500, "The preview could not be built", escape(cause))


def forward(address: Address) -> HTMLResponse:
    """Moves the browser on to the workspace's host, but only once it has proved reachable."""
    origin = address.ui_origin
    script = (
        "document.body.hidden = true;"
        f"fetch('{origin}{REACH_PATH}', {{mode: 'no-cors', signal: AbortSignal.timeout(4000)}})"
        f".then(() => location.replace('{origin}' + location.pathname + location.search))"
        ".catch(() => { document.body.hidden = false; });"
    )
    return _notice(
        200,
        f"This browser cannot reach {UI_HOST}",
        f"slopweb lives at <code>{origin}</code>, and each preview under it. Chrome, Edge and "
        "Firefox find such names by themselves, so open this address in one of them. If you use a "
        "proxy, exempt <code>*.localhost</code> from it.",
        script,
    )


def _notice(status: int, title: str, html: str, script: str = "") -> HTMLResponse:
    page = _PAGE.substitute(title=title, text=html, script=script)
    return HTMLResponse(
        page, status, {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer"}
    )
