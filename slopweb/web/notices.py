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
    return notice(
        401,
        "Sign in with your link",
        "Open the link that <code>slopweb serve</code> printed in your terminal, on the line that "
        "starts with <code>Open</code>. This browser then stays signed in.",
    )


def cookie_lost() -> HTMLResponse:
    return notice(
        401,
        "This browser did not keep the sign-in cookie",
        "Allow cookies for this address, and sign in again. Safari does not keep "
        "secure cookies for local addresses: use Chrome, Edge or Firefox there.",
    )


def foreign_origin() -> HTMLResponse:
    return notice(403, "Refused", "slopweb takes requests from its own pages only.")


def unknown_host(address: Address) -> HTMLResponse:
    port = address.ui.port.removeprefix(":") or "80"
    from_afar = (
        ", on the computer that runs it: signing in over plain HTTP is not safe anywhere else. "
        f"From another computer, run <code>ssh -L {port}:localhost:{port} that-computer</code>, "
        "then open the link that <code>slopweb serve</code> printed. For a team, put it behind "
        "HTTPS and set <code>SLOPWEB_PUBLIC_URL</code>"
    )
    return notice(
        421,
        "slopweb does not answer at this address",
        f"It answers at <code>{address.ui_origin}</code>{from_afar * address.is_local}.",
    )


def misled_proxy() -> HTMLResponse:
    return notice(
        421,
        "slopweb does not know this address",
        "This request came through a proxy. Set <code>SLOPWEB_PUBLIC_URL</code> to the address in "
        "your browser, and have the proxy pass the <code>Host</code> header on as it came.",
    )


def no_share() -> HTMLResponse:
    """The same for a link that never was, has expired or was revoked."""
    return notice(404, "This link does not work", "Ask whoever shared it for a new one.")


def no_invite(cause: str) -> HTMLResponse:
    return notice(404, "This link does not work", escape(cause))


def no_app() -> HTMLResponse:
    return notice(404, "There is no app here", "It is not published, or no longer shared.")


def broken_preview(cause: str) -> HTMLResponse:
    return notice(500, "The preview could not be built", escape(cause))


def unavailable(cause: str) -> HTMLResponse:
    return notice(503, "slopweb cannot do that just now", escape(cause))


def forward(address: Address) -> HTMLResponse:
    """Moves the browser on to the workspace's host, but only once it has proved reachable."""
    origin = address.ui_origin
    script = (
        "<script>document.body.hidden = true;"
        f"fetch('{origin}{REACH_PATH}', {{mode: 'no-cors', signal: AbortSignal.timeout(4000)}})"
        f".then(() => location.replace('{origin}' + location.pathname + location.search))"
        ".catch(() => { document.body.hidden = false; });</script>"
    )
    return notice(
        200,
        f"This browser cannot reach {UI_HOST}",
        f"slopweb lives at <code>{origin}</code>, and each preview under it. Chrome, Edge and "
        "Firefox find such names by themselves, so open this address in one of them. If you use a "
        "proxy, exempt <code>*.localhost</code> from it.",
        script,
    )


def notice(status: int, title: str, text: str, more: str = "") -> HTMLResponse:
    """Each of the three is HTML."""
    headers = {
        "Cache-Control": "no-store",
        # Under `no-referrer` a form names no origin, and would be refused. This sends no path.
        "Referrer-Policy": "strict-origin" if "<form" in more else "no-referrer",
    }
    if more:
        headers["Content-Security-Policy"] = "frame-ancestors 'none'"
    return HTMLResponse(_PAGE.substitute(title=title, text=text, more=more), status, headers)
