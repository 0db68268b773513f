"""`slopweb cost` and `slopweb price`."""

import json
from collections.abc import Mapping

from slopweb.cli import terminal
from slopweb.projects.costs import DAYS, PricedModel
from slopweb.settings import load_settings
from slopweb.store.people.accounts import OWNER
from slopweb.studio import Studio
from slopweb.trajectory.cost import NANOS_A_DOLLAR, Cost, dollars
from slopweb.trajectory.wording import gist


async def report(limit: str | None, as_json: bool) -> None:
    async with Studio(load_settings()).open(stays=False) as studio:
        if limit is not None:
            await studio.costs.set_limit(OWNER, limit)
        found = await studio.costs.report(OWNER)
    if as_json:
        document = {
            "cost": found.total.as_json(),
            "days": [{"day": str(day), "cost": one.as_json()} for day, one in found.days.items()],
            "projects": [vars(one) | {"cost": one.cost.as_json()} for one in found.projects],
            "limit_usd": found.limit and found.limit / NANOS_A_DOLLAR,
        }
        return print(json.dumps(document, indent=2))
    lines = [
        f"The last {DAYS} days, in UTC: {found.total}",
        *(f"  {day}  {cost}" for day, cost in found.days.items()),
        *(["Projects, since each began:"] if found.projects else []),
        *(f"  {one.id}  {one.cost!s:<10}  {one.title}" for one in found.projects),
        f"A turn pauses at {dollars(found.limit)}." if found.limit else "Turns have no limit.",
    ]
    return print(terminal.inert("\n".join(lines)))


async def of_project(project_id: str, as_json: bool) -> None:
    async with Studio(load_settings()).open(stays=False) as studio:
        snapshot = await studio.feed.snapshot(OWNER, project_id)
    costs = dict(snapshot.costs)
    total, of_app = sum(costs.values(), Cost()), costs.pop(None, Cost())
    turns = [(turn, costs.pop(turn.id, Cost())) for turn in snapshot.turns]
    elsewhere = sum(costs.values(), Cost())
    if as_json:
        document = {
            "project": project_id,
            "cost": total.as_json(),
            "turns": [{"id": t.id, "prompt": t.prompt, "cost": c.as_json()} for t, c in turns],
            "other_branches": elsewhere.as_json(),
            "app": of_app.as_json(),
        }
        return print(json.dumps(document, indent=2))
    rest = {"Turns on other branches": elsewhere, "The app's own calls": of_app}
    lines = [
        f"{snapshot.project.title}: {total}",
        *(f"  {cost!s:<10}  {gist(turn.prompt, 60)}" for turn, cost in turns),
        *(f"  {cost!s:<10}  {name}" for name, cost in rest.items() if cost != Cost()),
    ]
    return print(terminal.inert("\n".join(lines)))


async def prices(model: str | None, typed: Mapping[str, str], as_json: bool) -> None:
    async with Studio(load_settings()).open(stays=False) as studio:
        if model is not None:
            await studio.costs.set_prices(OWNER, model, typed)
        models = await studio.costs.priced_models(OWNER)
    if as_json:
        listed = [
            {"model": one.endpoint.model, "address": one.endpoint.address}
            | {"source": _source(one), "usd": _amounts(one)}
            for one in models
        ]
        return print(json.dumps({"models": listed}, indent=2))
    for one in models:
        amounts = "".join(f", {kind} ${usd:g}" for kind, usd in _amounts(one).items())
        print(terminal.inert(f"{one.endpoint.price_key}: {_source(one)}{amounts}"))
    return None if models else print("No model is set up.")


def _source(model: PricedModel) -> str:
    return "typed" if model.endpoint.prices else "listed" if model.listed else "unknown"


def _amounts(model: PricedModel) -> dict[str, float]:
    known = model.endpoint.prices or model.listed or ()
    return {kind: float(price) for kind, price in known if price is not None}
