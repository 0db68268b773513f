"""The plain pages that stand in when a browser cannot be let through. None holds any data."""

from starlette.responses import HTMLResponse

from slopweb.addresses import UI_HOST, Address
from slopweb.web.pages import render

REACH_PATH = "/_reach"
"""This path gives anyone an empty reply, so that a page can test whether the host is reachable."""


def signed_out() -> HTMLResponse:
    return render(401, "signed_out")


def cookie_lost() -> HTMLResponse:
    return render(
        401,
        title="This browser did not keep the sign-in cookie",
        text="Allow cookies for this address, and sign in again. Safari does not keep "
        "secure cookies for local addresses: use Chrome, Edge or Firefox there.",
    )


def foreign_origin() -> HTMLResponse:
    return render(403, title="Refused", text="slopweb takes requests from its own pages only.")


def unknown_host(address: Address) -> HTMLResponse:
    port = address.ui.port.removeprefix(":") or "80"
    return render(
        421, "unknown_host", origin=address.ui_origin, is_local=address.is_local, port=port
    )


def misled_proxy() -> HTMLResponse:
    return render(421, "misled_proxy")


def no_share() -> HTMLResponse:
    """Returns the one page for a link that never existed, has expired or was revoked."""
    return render(404, title="This link does not work", text="Ask whoever shared it for a new one.")


def no_invite(cause: str) -> HTMLResponse:
    return render(404, title="This link does not work", text=cause)


def no_app() -> HTMLResponse:
    text = "It is not published, or no longer shared."
    return render(404, title="There is no app here", text=text)


def members_only(status: int) -> HTMLResponse:
    text = "Ask its owner to add you to the project."
    return render(status, title="This site is for its project's members", text=text)


def no_remix(cause: str) -> HTMLResponse:
    return render(409, title="No copy was made", text=cause)


def broken_preview(cause: str) -> HTMLResponse:
    return render(500, title="The preview could not be built", text=cause)


def too_many(cause: str) -> HTMLResponse:
    return render(429, title="Not so fast", text=cause)


def unavailable(cause: str) -> HTMLResponse:
    return render(503, title="slopweb cannot do that just now", text=cause)


def forward(address: Address) -> HTMLResponse:
    """Moves the browser on to the workspace's host, but only once it has proved reachable."""
    return render(200, "forward", host=UI_HOST, origin=address.ui_origin, reach_path=REACH_PATH)
