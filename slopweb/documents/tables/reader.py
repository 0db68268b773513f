"""Describes a file's tables, shows their rows, and writes one out clean."""

import csv
import decimal
import io
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from slopweb.documents import excerpts
from slopweb.documents.excerpts import counted, shortened
from slopweb.documents.results import (
    Column,
    DateOrder,
    DecimalMark,
    Document,
    Excerpt,
    Place,
    Summary,
    Table,
    UnreadableError,
)
from slopweb.documents.tables import columns, grids, layout
from slopweb.documents.tables.columns import CleanColumn
from slopweb.documents.tables.delimited import Line
from slopweb.documents.tables.grids import Grid
from slopweb.documents.tables.layout import Layout

_FIRST_ROWS = 8
_LAST_ROWS = 2
_DESCRIBED_SHEETS = 4
_NAMED_SHEETS = 40
_LISTED_VALUES = 12
_COMMON_VALUES = (60, 20, 4)
"""How many of a column's repeated values are named: the first of these that there is room for."""
_EXCERPT_ROWS = 200

Sheet = tuple[Grid, Layout]


class Values(NamedTuple):
    """How many different values a column of text has, and the commonest with their counts."""

    different: int
    common: list[tuple[str, int]]


def describe(document: Document) -> Summary:
    found = overview(grids.of_document(document))
    return Summary(found.label, f"{found.text}\n(Read on from any row, with start.)")


def overview(found: Sequence[Grid]) -> Summary:
    sheets = _sheets(found)
    rows = counted(sum(len(parts.rows) for _, parts in sheets), "row")
    shown = sheets[:_DESCRIBED_SHEETS]
    room = excerpts.DESCRIPTION_CHARACTERS // len(shown)
    texts = [_described(grid, parts, room) for grid, parts in shown]
    if len(sheets) == 1:
        return Summary(rows, texts[0])
    label = counted(len(sheets), "sheet")
    listing = f"{label}, of which `sheet` chooses one: {_names(sheets)}."
    return Summary(f"{label}, {rows}", "\n\n".join([listing, *texts]))


def read_on(document: Document, place: Place) -> Excerpt:
    sheets = _sheets(grids.of_document(document))
    grid, parts = _named(sheets, place.sheet) if place.sheet else sheets[0]
    excerpts.require_start(place.start, len(parts.rows), "row")
    found = columns.of_layout(parts, grid.delimiter)
    wanted = range(place.start - 1, len(parts.rows))[:_EXCERPT_ROWS]
    header, *rows = _shown(found, wanted, max(excerpts.EXCERPT_CHARACTERS // len(found) - 4, 10))
    taken = excerpts.fitting(rows, excerpts.EXCERPT_CHARACTERS - len(header))
    title = f"Sheet “{shortened(grid.name)}”:\n" if len(sheets) > 1 else ""
    ending = excerpts.ending(place.start, place.start + len(taken) - 1, len(parts.rows), "row")
    return Excerpt(f"{title}{header}{''.join(taken)}{ending}")


def table(document: Document, sheet: str, date_order: DateOrder, mark: DecimalMark) -> Table:
    sheets = _sheets(grids.of_document(document))
    if not sheet and len(sheets) > 1 and _rank(sheets[0]) == _rank(sheets[1]):
        raise UnreadableError(f"has several sheets. Give `sheet` as one of {_names(sheets)}.")
    grid, parts = _named(sheets, sheet) if sheet else sheets[0]
    found = columns.of_layout(parts, grid.delimiter, date_order, mark)
    if doubts := [f"In “{shortened(one.name)}”, {one.doubt}." for one in found if one.doubt]:
        raise UnreadableError(f"has an ambiguous column. {' '.join(doubts[:4])}")
    rows = zip(*(one.cells for one in found), strict=True)
    content = _csv(itertools.chain([[one.name for one in found]], rows)).encode(errors="replace")
    return Table(tuple(Column(one.name, one.type) for one in found), len(parts.rows), content)


def _sheets(found: Sequence[Grid]) -> list[Sheet]:
    """Returns the sheets that are not empty. The likeliest tables come first."""
    sheets = [
        (grid, parts) for grid in found if (parts := layout.of_grid(grid)).rows or parts.header
    ]
    if not sheets:
        raise UnreadableError("has no rows. Save it again, with its data.")
    return sorted(sheets, key=_rank)


def _rank(sheet: Sheet) -> tuple[bool, ...]:
    """A sheet that has no rows, is hidden, or is one column of notes is not the one meant."""
    grid, parts = sheet
    return not parts.rows, grid.is_hidden, len(parts.header) == 1


def _named(sheets: Sequence[Sheet], name: str) -> Sheet:
    for one in sheets:
        if one[0].name.strip().casefold() in (name.strip().casefold(), ""):
            return one
    raise UnreadableError(f"has no sheet “{shortened(name)}”. It has {_names(sheets)}.")


def _names(sheets: Sequence[Sheet]) -> str:
    names = [
        f"“{shortened(grid.name)}” ({counted(len(parts.rows), 'row')}{', hidden' * grid.is_hidden})"
        for grid, parts in sheets[:_NAMED_SHEETS]
    ]
    return ", ".join(names) + " and more" * (len(sheets) > _NAMED_SHEETS)


def _described(grid: Grid, parts: Layout, room: int) -> str:
    found, count = columns.of_layout(parts, grid.delimiter), len(parts.rows)
    title = f"Sheet “{shortened(grid.name)}”" if grid.name else "A table"
    size = f"{counted(count, 'row')} and {counted(len(found), 'column')}"
    facts = _column_lines(found, room // 2)
    if others := found[len(facts) :]:
        names = shortened(", ".join(one.name for one in others), room // 8)
        facts.append(f"- and {len(others)} more: {names}\n")
    some = sorted({*range(count)[:_FIRST_ROWS], *range(count)[-_LAST_ROWS:]})
    rows = excerpts.fitting(_shown(found[: len(facts)], some, 60), room // 3)
    text = [
        f"{title}, with {size}{'' if parts.header else ', and no header'}.\n",
        _aside("Above the table", parts.above, room // 10),
        _aside("Left out, as totals or notes", parts.left_out, room // 10),
        *facts,
        "Some rows, cleaned, after their numbers:\n",
        *rows,
    ]
    return "".join(text).rstrip()


def _aside(title: str, lines: Sequence[Line], room: int) -> str:
    texts = (" ".join(filter(None, cells)) for _, cells in lines[:20])
    return f"{title} ({len(lines)}): {shortened(' / '.join(texts), room)}\n" if lines else ""


def _column_lines(found: Sequence[CleanColumn], room: int) -> list[str]:
    """Returns a line for each column that fits. Naming every column comes before naming values."""
    facts = [_facts(column) for column in found]
    for most in _COMMON_VALUES:
        lines = [
            f"- {shortened(column.name)}: {'; '.join(_worded(one, most) for one in its_facts)}\n"
            for column, its_facts in zip(found, facts, strict=True)
        ]
        if sum(map(len, lines)) <= room:
            break
    return excerpts.fitting(lines, room)


def _facts(column: CleanColumn) -> list[str | Values]:
    values = list(filter(None, column.cells))
    facts: list[str | Values] = [column.type]
    if column.doubt:
        facts = [f"AMBIGUOUS, as {column.doubt}"]
    elif column.type in ("integer", "number"):
        facts.append(_range_and_sums(list(map(Decimal, values))))
    elif column.type in ("date", "datetime"):
        facts.append(f"{min(values)} to {max(values)}")
    elif values:
        counts = Counter(values)
        facts.append(Values(len(counts), counts.most_common(max(_COMMON_VALUES))))
    if empty := len(column.cells) - len(values):
        facts.append(f"{empty:,} empty")
    return [*facts, *column.notes]


def _range_and_sums(amounts: Sequence[Decimal]) -> str:
    """With both signs, as in a bank's statement, what came in and what went out are told apart."""
    least, most = min(amounts), max(amounts)
    with decimal.localcontext(decimal.Context(prec=200, traps=[])):
        total, negative = sum(amounts), sum(one for one in amounts if one < 0)
        sides = f" ({total - negative} positive, {negative} negative)" * (least < 0 < most)
    return f"{least} to {most}, sum {total}{sides}"


def _worded(fact: str | Values, most: int) -> str:
    if isinstance(fact, str):
        return fact
    repeated = [(value, count) for value, count in fact.common if count > 1]
    if not repeated:
        return "all different"
    are_few = fact.different <= max(_LISTED_VALUES, min(most, len(repeated) * 2))
    named = fact.common if are_few else repeated[:most]
    listed = ", ".join(f"“{shortened(value, 30)}” ({count})" for value, count in named)
    return listed if are_few else f"{fact.different:,} different, most often {listed}"


def _shown(found: Sequence[CleanColumn], rows: Iterable[int], most: int) -> Iterator[str]:
    """Yields the header and some rows as CSV, with each cell cut to `most` characters."""
    yield _csv([["#", *(shortened(one.name, min(most, 60)) for one in found)]])
    for at in rows:
        yield _csv([[str(at + 1), *(shortened(one.cells[at], most) for one in found)]])


def _csv(rows: Iterable[Sequence[str]]) -> str:
    csv.writer(buffer := io.StringIO(), lineterminator="\n").writerows(rows)
    return buffer.getvalue()
