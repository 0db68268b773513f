"""The Reflex app: its pages, behind the gate, over one studio."""

import logging
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import reflex as rx
from reflex.config import get_config
from starlette.types import ASGIApp

from slopweb.addresses import UI_HOST
from slopweb.ui import islands
from slopweb.ui.pages.home import home_page
from slopweb.ui.pages.missing import missing_page
from slopweb.ui.pages.settings import settings_page
from slopweb.ui.pages.share import share_page
from slopweb.ui.pages.workspace import workspace_page
from slopweb.ui.state.access import dev_port, sign_in, studio
from slopweb.ui.state.home import HomeState
from slopweb.ui.state.people import PeopleState
from slopweb.ui.state.settings import SettingsState
from slopweb.ui.state.workspace import WorkspaceState
from slopweb.web.gate import Gate

STYLES = (
    "tokens",
    "base",
    "plain-form",
    "mcp",
    "composer",
    "home",
    "settings",
    "figures",
    "workspace",
    "chat",
    "details",
    "comms",
    "preview",
    "picking",
    "panes",
    "code",
    "data",
    "sharing",
    "site",
    "exchange",
    "git",
)


def guarded(reflex_app: ASGIApp) -> ASGIApp:
    return Gate(reflex_app, studio(), sign_in(), dev_port())


def log_page_error(exception: Exception) -> None:
    """Logs a page's error without tokens, as a browser's stack trace can name a share link."""
    report = re.sub(r"[0-9a-f]{32,}", "…", str(exception))
    logging.getLogger(__name__).error("A page reports: %r", report[:2000])


@asynccontextmanager
async def lifespan() -> AsyncIterator[None]:
    async with studio().open(works=False):
        # `slopweb serve` prints its own link. `reflex run` knows of none.
        if port := get_config().backend_port:
            print("Open", sign_in().link(f"http://{UI_HOST}:{port}"), flush=True)
        yield


app = rx.App(
    api_transformer=guarded,
    frontend_exception_handler=log_page_error,
    stylesheets=[f"/styles/{name}.css" for name in STYLES],
    head_components=[rx.el.link(rel="icon", href="/logo.svg", type="image/svg+xml")],
    html_lang="en",
    toaster=None,
)
app.app_wraps[5, "Overlay"] = lambda _stateful: islands.notices()
app.register_lifespan_task(lifespan)
app.add_page(home_page, "/", title="slopweb", on_load=[HomeState.load, HomeState.follow])
app.add_page(
    workspace_page,
    "/projects/[project]",
    title=WorkspaceState.page_title,
    on_load=WorkspaceState.follow,
)
app.add_page(
    share_page, "/share/[link]", title=WorkspaceState.page_title, on_load=WorkspaceState.follow
)
app.add_page(
    settings_page,
    "/settings",
    title="Settings · slopweb",
    on_load=[SettingsState.load, PeopleState.load],
)
app.add_page(missing_page, "/404", title="Not found · slopweb")
