"""The routes for a picked element or line: why it is there, and changing it or the theme."""

from dataclasses import asdict, dataclass

from pydantic import BaseModel, Field
from starlette.requests import Request
from starlette.routing import Route

from slopweb.images import MAX_UPLOAD_BYTES
from slopweb.preview.direct_edits import ElementChange, Pick, Place, ThemeChange
from slopweb.projects.why import EARLIER
from slopweb.studio import Studio
from slopweb.web.bodies import read_body, read_json
from slopweb.web.json_routes import json_route, who_and_where

_MOST_BYTES = 100_000


class _Question(BaseModel):
    path: str = Field(max_length=200)
    line: int
    column: int = 0
    """Given for an element, whose tag begins there."""
    blob: str = Field("", max_length=64)
    earlier: int = Field(EARLIER, ge=0)


class _Edit(BaseModel, hide_input_in_errors=True):
    pick: Pick
    change: ElementChange


def routes(studio: Studio, api_path: str) -> list[Route]:
    ours, project = _Routes(studio), f"{api_path}projects/{{project}}"
    return [
        json_route("GET", f"{project}/why", ours.why),
        json_route("GET", f"{project}/turns/{{turn}}/made/{{call}}", ours.made),
        json_route("POST", f"{project}/element", ours.element),
        json_route("PATCH", f"{project}/element", ours.change_element),
        json_route("PUT", f"{project}/element/picture", ours.replace_picture),
        json_route("GET", f"{project}/theme", ours.theme),
        json_route("PATCH", f"{project}/theme", ours.change_theme),
    ]


@dataclass(frozen=True)
class _Routes:
    studio: Studio

    async def why(self, request: Request) -> object:
        asked, why = _Question.model_validate(dict(request.query_params)), self.studio.why
        who, where = who_and_where(request)
        if not asked.column:
            answer = why.of_line(who, where, asked.path, asked.line, asked.blob, asked.earlier)
        else:
            place = Place(file=asked.path, line=asked.line, column=asked.column, blob=asked.blob)
            answer = why.of_element(who, where, place, asked.earlier)
        return asdict(await answer)

    async def made(self, request: Request) -> object:
        turn_id, call_id = request.path_params["turn"], request.path_params["call"]
        return await self.studio.why.made_by(*who_and_where(request), turn_id, call_id)

    async def element(self, request: Request) -> object:
        pick = await read_json(request, Pick, _MOST_BYTES)
        return await self.studio.direct_edits.element(*who_and_where(request), pick)

    async def change_element(self, request: Request) -> object:
        edit, edits = await read_json(request, _Edit, _MOST_BYTES), self.studio.direct_edits
        return {
            "changed": await edits.change_element(*who_and_where(request), edit.pick, edit.change)
        }

    async def replace_picture(self, request: Request) -> object:
        pick = Pick.model_validate_json(request.query_params.get("pick", ""))
        name, edits = request.query_params.get("name", "")[:200], self.studio.direct_edits
        content = await read_body(request, MAX_UPLOAD_BYTES)
        return {
            "changed": await edits.replace_picture(*who_and_where(request), pick, name, content)
        }

    async def theme(self, request: Request) -> object:
        return await self.studio.direct_edits.theme(*who_and_where(request))

    async def change_theme(self, request: Request) -> object:
        change, edits = await read_json(request, ThemeChange, _MOST_BYTES), self.studio.direct_edits
        return {"changed": await edits.change_theme(*who_and_where(request), change)}
