"""The Reflex app: its pages, behind the gate, over one studio."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import reflex as rx
from reflex.config import get_config
from reflex.utils.exec import is_prod_mode
from starlette.types import ASGIApp

from slopweb.ui import islands
from slopweb.ui.pages.home import home_page
from slopweb.ui.pages.missing import missing_page
from slopweb.ui.pages.settings import settings_page
from slopweb.ui.pages.workspace import workspace_page
from slopweb.ui.state.access import sign_in, studio
from slopweb.ui.state.home import HomeState
from slopweb.ui.state.settings import SettingsState
from slopweb.ui.state.workspace import WorkspaceState
from slopweb.web.addresses import UI_HOST
from slopweb.web.api import api
from slopweb.web.gate import Gate
from slopweb.web.previews import Previews

STYLES = (
    "tokens",
    "base",
    "composer",
    "home",
    "settings",
    "workspace",
    "chat",
    "details",
    "comms",
    "preview",
    "panes",
    "code",
)


def guarded(reflex_app: ASGIApp) -> ASGIApp:
    dev_port = None if is_prod_mode() else get_config().frontend_port
    previews = Previews(studio().db, studio().bundler)
    return Gate(reflex_app, api(studio()), sign_in(), previews, dev_port)


@asynccontextmanager
async def lifespan() -> AsyncIterator[None]:
    async with studio().open():
        # `slopweb serve` prints its own link. `reflex run` knows of none.
        if port := get_config().backend_port:
            print("Open", sign_in().link(f"http://{UI_HOST}:{port}"), flush=True)
        yield


app = rx.App(
    api_transformer=guarded,
    stylesheets=[f"/styles/{name}.css" for name in STYLES],
    head_components=[rx.el.link(rel="icon", href="/logo.svg", type="image/svg+xml")],
    html_lang="en",
    toaster=None,
)
app.app_wraps[5, "Overlay"] = lambda _stateful: islands.notices()
app.register_lifespan_task(lifespan)
app.add_page(home_page, "/", title="slopweb", on_load=HomeState.load)
app.add_page(
    workspace_page,
    "/projects/[project]",
    title=WorkspaceState.page_title,
    on_load=WorkspaceState.follow,
)
app.add_page(settings_page, "/settings", title="Settings · slopweb", on_load=SettingsState.load)
app.add_page(missing_page, "/404", title="Not found · slopweb")
