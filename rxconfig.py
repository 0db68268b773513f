"""Reflex's configuration, for `reflex run` in a checkout and for the build that `serve` uses."""

import reflex as rx

from slopweb.settings import load_settings
from slopweb.ui.frontend import SameOriginPlugin, prepare_reflex

redis = load_settings().redis_url

config = rx.Config(
    app_name="slopweb",
    bun_path=prepare_reflex(),
    backend_host="127.0.0.1",
    # No origin is trusted here: `slopweb.web.gate` decides who gets in.
    cors_allowed_origins=[],
    # A tab's state is only a view of the log, so none of it is worth a disk.
    state_manager_mode="redis" if redis else "memory",
    redis_url=redis.get_secret_value() if redis else None,
    plugins=[SameOriginPlugin()],
    disable_plugins=[rx.plugins.SitemapPlugin],
    show_built_with_reflex=False,
    telemetry_enabled=False,
)
