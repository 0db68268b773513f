"""Prints every event handler and HTTP route that the real app has, as JSON."""

import json

from reflex_base.registry import RegistrationContext

from slopweb.slopweb import app, guarded

gate = guarded(app._api)
routes = [
    f"{method} {route.path}"
    for route in (*gate.api.routes, *gate.auth_routes.app.routes, *app._api.routes)
    for method in set(getattr(route, "methods", None) or ["GET"]) - {"HEAD"}
]
pages = [f"GET /{page}".removesuffix("index") for page in app._unevaluated_pages]
handlers = {
    f"{registered.states[0].__name__}.{name.rpartition('.')[2]}": name
    for name, registered in RegistrationContext.get().event_handlers.items()
}
print(json.dumps({"handlers": handlers, "routes": routes + pages}))
