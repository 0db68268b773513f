"""The Data pane's routes. Rows are too large for the socket, so its island asks for them here."""

import asyncio
import tempfile
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

from pydantic import BaseModel
from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from slopweb.backend import limits, tables
from slopweb.backend.access_report import Access
from slopweb.backend.names import Side
from slopweb.projects.data import AppData, Data, NoDataError
from slopweb.trajectory.wording import plain_name
from slopweb.web.bodies import read_body, read_json

Body = TypeVar("Body", bound=BaseModel)


class _Row(BaseModel, hide_input_in_errors=True):
    key: list[str] = []
    cells: dict[str, str | None] = {}
    before: dict[str, str | None] = {}


class _Sql(BaseModel, hide_input_in_errors=True):
    sql: str


class _SignIn(BaseModel):
    confirms_email: bool


def routes(data: Data, api_path: str) -> list[Route]:
    def route(
        method: str, path: str, answer: Callable[[AppData, Request], Awaitable[Any]]
    ) -> Route:
        async def endpoint(request: Request) -> Response:
            is_published = request.query_params.get("side") == "published"
            side: Side = "published" if is_published else "preview"
            try:
                opened = await data.open(request.user, request.path_params["project"], side)
            except NoDataError as error:
                return JSONResponse(
                    {"error": str(error), "is_absent": True}, 200 if method == "GET" else 400
                )
            result = await answer(opened, request)
            return result if isinstance(result, Response) else JSONResponse(result or {})

        return Route(f"{api_path}projects/{{project}}/data{path}", endpoint, methods=[method])

    return [
        route("GET", "", _overview),
        route("GET", "/rows", _page),
        route("POST", "/rows", _add),
        route("PATCH", "/rows", _change),
        route("DELETE", "/rows", _delete),
        route("GET", "/rows.csv", _csv_out),
        route("POST", "/rows.csv", _csv_in),
        route("GET", "/export.sql", _sql_out),
        route("POST", "/import.sql", _sql_in),
        route("POST", "/sql", _run_sql),
        route("GET", "/file", _file),
        route("GET", "/access", _access),
        route("PUT", "/sign-in", _set_sign_in),
        route("GET", "/functions", _functions),
        route("GET", "/schedules", _schedules),
        route("POST", "/schedules", _run_schedule),
        route("GET", "/snapshots", _snapshots),
        route("POST", "/snapshots", _restore),
    ]


def access_view(access: Access) -> dict[str, Any]:
    return asdict(access) | {"summary": access.summary}


async def _overview(data: AppData, _: Request) -> object:
    return asdict(await data.overview()) | {"most_bytes": limits.BYTES, "problem": data.problem}


async def _page(data: AppData, request: Request) -> object:
    given = {**request.query_params, "after": request.query_params.getlist("after")}
    async with data.table(_table(request)) as found:
        return asdict(await tables.page(*found, tables.Query.model_validate(given)))


async def _add(data: AppData, request: Request) -> None:
    row = await _json(request, _Row)
    async with data.table(_table(request)) as found:
        await tables.add(*found, row.cells)


async def _change(data: AppData, request: Request) -> None:
    row = await _json(request, _Row)
    async with data.table(_table(request)) as found:
        await tables.change(*found, row.key, row.cells, row.before)


async def _delete(data: AppData, request: Request) -> None:
    row = await _json(request, _Row)
    async with data.table(_table(request)) as found:
        await tables.delete(*found, row.key)


async def _csv_out(data: AppData, request: Request) -> Response:
    name = _table(request)
    return await _download(
        f"{plain_name(name, 60) or 'rows'}.csv", lambda path: data.write_csv(name, path)
    )


async def _csv_in(data: AppData, request: Request) -> object:
    return {
        "added": await data.read_csv(_table(request), await read_body(request, limits.UPLOAD_BYTES))
    }


async def _sql_out(data: AppData, _: Request) -> Response:
    return await _download(f"{data.database.side}-data.sql", data.write_sql)


async def _sql_in(data: AppData, request: Request) -> object:
    return asdict(await data.read_sql(await read_body(request, limits.DUMP_BYTES)))


async def _run_sql(data: AppData, request: Request) -> object:
    return {"results": list(map(asdict, await data.run_sql((await _json(request, _Sql)).sql)))}


async def _file(data: AppData, request: Request) -> Response:
    async with data.table(tables.FILES) as (connection, _):
        name, content = await tables.file(connection, request.query_params.get("id", ""))

    async def write(path: Path) -> None:
        await asyncio.to_thread(path.write_bytes, content)

    return await _download(PurePosixPath(name).name, write)


async def _access(data: AppData, _: Request) -> object:
    return {"report": list(map(access_view, await data.access()))}


async def _set_sign_in(data: AppData, request: Request) -> None:
    await data.confirm_email(wanted=(await _json(request, _SignIn)).confirms_email)


async def _functions(data: AppData, request: Request) -> object:
    lines = await data.log(request.query_params.get("name", ""))
    return {"functions": await data.functions(), "log": [line.listed for line in lines]}


async def _schedules(data: AppData, _: Request) -> object:
    return {"schedules": await data.schedules.listed()}


async def _run_schedule(data: AppData, request: Request) -> None:
    await data.schedules.run_now(request.query_params.get("name", ""))


async def _snapshots(data: AppData, _: Request) -> object:
    return {"snapshots": [snapshot.listed for snapshot in await data.snapshots()]}


async def _restore(data: AppData, request: Request) -> None:
    await data.restore(request.query_params.get("name", ""))


def _table(request: Request) -> str:
    return request.query_params.get("table", "")


async def _json(request: Request, shape: type[Body]) -> Body:
    return await read_json(request, shape, limits.UPLOAD_BYTES)


async def _download(name: str, write: Callable[[Path], Awaitable[None]]) -> Response:
    """Writes a file whole before it is sent, so that a failure is an error, not half a file."""
    folder = tempfile.TemporaryDirectory()
    await write(path := Path(folder.name, "download"))
    tidy = BackgroundTask(folder.cleanup)
    return FileResponse(path, filename=name, media_type="application/octet-stream", background=tidy)
