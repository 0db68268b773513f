"""Shows the user why a handler was refused, so that handlers need not catch that themselves."""

import functools
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar, cast

from reflex.event import EventSpec

from slopweb.errors import SlopwebError
from slopweb.ui.islands import sent, toast

Handler = TypeVar("Handler", bound=Callable[..., Awaitable[Any]])


def _refused(show: Callable[[Any, str], EventSpec | None]) -> Callable[[Handler], Handler]:
    def decorate(handler: Handler) -> Handler:
        @functools.wraps(handler)
        async def handle(self: Any, *args: Any, **kwargs: Any) -> Any:
            try:
                return await handler(self, *args, **kwargs)
            except SlopwebError as error:
                return show(self, str(error))

        return cast(Handler, handle)

    return decorate


refused_in_toast = _refused(lambda _state, message: toast(message))
refused_in_composer = _refused(lambda _state, message: sent(message))
refused_in_dialog = _refused(lambda state, message: setattr(state, "refusal", message))
