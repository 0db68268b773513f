"""What the routes that answer in JSON have in common."""

from collections.abc import Awaitable, Callable

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from slopweb.store.people.access import NotAllowedError


def json_route(method: str, path: str, answer: Callable[[Request], Awaitable[object]]) -> Route:
    async def endpoint(request: Request) -> Response:
        return JSONResponse(await answer(request) or {})

    return Route(path, endpoint, methods=[method])


def account_of(request: Request) -> str:
    if not isinstance(request.user, str):
        raise NotAllowedError("That needs an account.")
    return request.user


def who_and_where(request: Request) -> tuple[str, str]:
    """Returns the reader and the project's id. The services check what that reader may do."""
    return request.user, request.path_params["project"]
