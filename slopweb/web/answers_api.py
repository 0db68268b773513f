"""The route on which a waiting turn gets its answers, or its yes or no."""

from pydantic import BaseModel
from starlette.requests import Request
from starlette.routing import Route

from slopweb.runs.answers import Answers
from slopweb.web.bodies import read_json
from slopweb.web.json_routes import json_route, who_and_where

_MOST_BYTES = 300_000


class _Answer(BaseModel, hide_input_in_errors=True):
    seq: int
    """The wait that the user saw, so that a late click cannot answer the next one."""
    answers: list[str] = []
    allows: bool | None = None


def routes(answers: Answers, api_path: str) -> list[Route]:
    async def answer(request: Request) -> None:
        given, (who, where) = await read_json(request, _Answer, _MOST_BYTES), who_and_where(request)
        wait = await answers.open_wait(who, where, given.seq)
        if given.allows is None:
            await answers.reply(who, where, wait, given.answers)
        else:
            await answers.decide(who, where, wait, given.allows)

    return [json_route("POST", f"{api_path}projects/{{project}}/answer", answer)]
