"""Finds the table in a grid: its header and its rows, apart from titles, totals and notes."""

import itertools
import math
import re
import statistics
from collections import Counter, deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from slopweb.documents.tables import dates, numbers
from slopweb.documents.tables.delimited import Line
from slopweb.documents.tables.grids import Grid, require_room

NO_VALUE = frozenset(
    {"", "-", "--", "–", "—", "n/a", "na", "n.a.", "null", "none", "nan", "#n/a", "#div/0!"}
)
"""What stands for an empty cell among numbers or dates, in lower case."""

_SAMPLE_LINES = 200
_HEADER_LINES = 50
_FOOTER_LINES = 12
_SUMMED_LINES = 500
_YEAR = re.compile(r"(19|20)\d\d")
_UNIT = re.compile(r"\s*[(\[].*[)\]]\s*")
_TOTAL = re.compile(
    r"\s*(grand |sub-?)?(totals?|totale|totaal|sum|suma|somme|(zwischen|gesamt|end)?summe|gesamt"
    r"|insgesamt|razem|итого|合計|合计|(opening |closing )?balance|(anfangs|end)?saldo"
    r"|kontostand)\b",
    re.IGNORECASE,
)
_BALANCE = re.compile(
    r"(opening|closing|beginning|starting|ending) balance|balance (brought|carried) forward"
    r"|(anfangs|end|eröffnungs|schluss)saldo|(alter|neuer) (saldo|kontostand)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Layout:
    header: list[str]
    """It is empty if the table has none."""
    rows: list[Line]
    above: list[Line]
    """Titles, and a row of units under the header."""
    left_out: list[Line]
    """Totals, and the notes under the table."""


def of_grid(grid: Grid) -> Layout:
    if grid.is_bare:
        return Layout(grid.lines[0][1], grid.lines[1:], [], [])
    lines = [line for line in grid.lines if any(map(str.strip, line[1]))]
    if not lines:
        return Layout([], [], [], [])
    require_room(len(lines), max(len(cells) for _, cells in lines))
    shape = _Shape([cells for _, cells in lines[:_SAMPLE_LINES]])
    at, is_header = _top(lines[:_HEADER_LINES], shape)
    header, body = lines[at][1] if is_header else [], lines[at + is_header :]
    above = lines[:at]
    if header and len(body) > 1 and shape.has_units(body[0][1]):
        above.append(body.pop(0))
    rows, left_out = _without_totals([line for line in body if line[1] != header], shape)
    return Layout(header, rows, above, left_out)


def _kind(cell: str) -> str:
    cell = cell if type(cell) is numbers.Number else cell.strip()
    if cell.lower() in NO_VALUE:
        return ""
    if numbers.amount(cell) or numbers.without_side(cell)[1]:
        return "number"
    return "date" if dates.moment(cell) else "text"


def _filled(cells: Sequence[str]) -> list[int]:
    return [at for at, cell in enumerate(cells) if cell.strip()]


def _are_names(cells: Sequence[str]) -> bool:
    return all(_kind(cell) == "text" and cell[-1] != ":" for cell in map(str.strip, cells) if cell)


class _Shape:
    """What a table's usual row looks like."""

    def __init__(self, sample: Sequence[list[str]]) -> None:
        most = max(len(_filled(cells)) for cells in sample)
        # Titles are narrow, and they may outnumber the rows of a short table.
        broad = [cells for cells in sample if len(_filled(cells)) * 2 > most]
        sample = broad if len(broad) > 1 else sample
        sample = sample[len(sample) // 3 or len(sample) - 1 :]
        self.filled = statistics.median_high(len(_filled(cells)) for cells in sample)
        self.extent = statistics.median_high(_filled(cells)[-1] for cells in sample)
        self.values: dict[int, str] = {}
        """The kind of each column that has numbers or dates."""
        for at, cells in enumerate(itertools.zip_longest(*sample, fillvalue="")):
            kinds = Counter(filter(None, map(_kind, cells)))
            kind = max(("number", "date"), key=kinds.__getitem__)
            if kinds[kind] and kinds[kind] >= kinds["text"]:
                self.values[at] = kind
        first = statistics.median_low(_filled(cells)[0] for cells in sample)
        self._key = next((at for at, kind in self.values.items() if kind == "date"), first)

    def is_wide(self, cells: Sequence[str]) -> bool:
        return len(_filled(cells)) * 2 > self.filled

    def fit(self, cells: Sequence[str]) -> int:
        """Returns how many more of a row's cells have their column's kind than have another."""
        kinds = ((_kind(cells[at]), kind) for at, kind in self.values.items() if at < len(cells))
        return sum(1 if found == kind else -1 for found, kind in kinds if found)

    def has_units(self, cells: Sequence[str]) -> bool:
        """Says whether a row has only short words, such as "kg", and those over numbers."""
        filled = [at for at, cell in enumerate(cells) if _kind(cell)]
        return bool(filled) and all(
            _kind(cells[at]) == "text" and (at in self.values or _UNIT.fullmatch(cells[at]))
            for at in filled
        )

    def lacks_key(self, cells: Sequence[str]) -> bool:
        """Says whether a row lacks what every entry has: its date, or else its first cell."""
        kind = _kind(cells[self._key]) if self._key < len(cells) else ""
        return not kind or kind != self.values.get(self._key, kind)

    def is_total(self, cells: Sequence[str], section: Collection[Line]) -> bool:
        """A label alone does not make a total, since a payee can be called Total."""
        label = next(filter(str.strip, cells))
        if not (found := _TOTAL.match(label)):
            return False
        is_bare = not label[found.end() :].strip(" :") and "date" not in map(_kind, cells)
        is_sparse = len(_filled(cells)) < self.filled
        return self.lacks_key(cells) or (is_bare and is_sparse) or _adds_up(cells, section)


def _without_totals(body: Sequence[Line], shape: _Shape) -> tuple[list[Line], list[Line]]:
    """Returns the table's rows, and apart from them its totals and the notes under it."""
    rows: list[Line] = []
    totals: list[Line] = []
    section, end = deque[Line](maxlen=_SUMMED_LINES), _end(body, shape)
    for line in body[:end]:
        if shape.is_total(line[1], section):
            totals.append(line)
            section.clear()
        else:
            rows.append(line)
            section.append(line)
    if len(rows) > 2 and _is_last_total(rows[-1][1], rows[:-1], shape):
        totals.append(rows.pop())
    ends = {line[0]: line for line in (*rows[:2], *rows[-2:]) if _is_balance(line[1])}
    if 0 < len(ends) < len(rows):
        rows = [line for line in rows if line[0] not in ends]
        totals += ends.values()
    return rows, sorted([*totals, *body[end:]])


def _is_balance(cells: Sequence[str]) -> bool:
    """A bank dates a statement's first and last balance, so only their labels set them apart."""
    is_named = any(_BALANCE.fullmatch(cell.strip(" :")) for cell in cells)
    return is_named and "date" in map(_kind, cells)


def _is_last_total(cells: Sequence[str], above: Collection[Line], shape: _Shape) -> bool:
    """Under all rows, a total needs either no label or no right sum."""
    label = next(filter(str.strip, cells))
    if _TOTAL.fullmatch(label.strip(" :")) and "date" not in map(_kind, cells):
        return True
    return bool(_TOTAL.match(label) or shape.lacks_key(cells)) and _adds_up(cells, above)


def _adds_up(total: Sequence[str], lines: Collection[Line]) -> bool:
    """Says whether one of a row's numbers is the sum of those above it, under either mark."""
    for at, cell in enumerate(total):
        if not (stated := numbers.amount(cell.strip())):
            continue
        above = (numbers.amount(cells[at].strip()) for _, cells in lines if at < len(cells))
        amounts = list(filter(None, above))
        for mark in ".,":
            added = sum(float(one.under(mark)) for one in amounts)
            if added and math.isclose(added, float(stated.under(mark))):
                return True
    return False


def _top(lines: Sequence[Line], shape: _Shape) -> tuple[int, bool]:
    """Returns the index of the table's first line, and whether that is a header."""
    wide = [at for at, (_, cells) in enumerate(lines) if shape.is_wide(cells)] or [0]
    fits = [shape.fit(lines[at][1]) > 0 for at in wide] + [True]

    def begins_rows(n: int) -> bool:
        """The second row can have a word for its value, such as a dish at "market price"."""
        if not fits[n] or fits[n + 1]:
            return fits[n]
        near = [lines[at] for at in wide[n - 1 : n + 3]] if n else []
        is_unbroken = len(near) == 4 and near[3][0] - near[0][0] == 3
        has_label = any(cell.rstrip().endswith(":") for cell in lines[wide[n]][1])
        return is_unbroken and not has_label and _are_names(near[0][1])

    data = next(filter(begins_rows, range(len(wide))), None)
    data = fits.index(True) if data is None and any(fits[:-1]) else data
    if data == 0:
        cells = lines[wide[0]][1]
        values = [cell.strip() for cell in cells if _kind(cell) in ("number", "date")]
        return wide[0], len(lines) == 1 or all(map(_YEAR.fullmatch, values))

    def likeness(at: int) -> tuple[int, ...]:
        cells = lines[at][1]
        filled = _filled(cells)
        reach = min(filled[-1], shape.extent)
        if data is None:
            return reach, _are_names(cells), -at
        # An account block ends with an empty line, or has rows with dates or numbers.
        below = [lines[n][1] for n in wide[:data] if n > at]
        breaks = lines[wide[data]][0] - lines[at][0] - (wide[data] - at)
        breaks += sum(not _are_names(one) for one in below)
        has_digits = any(map(str.isdigit, "".join(cells)))
        return reach, _are_names(cells), len(filled), -breaks, not has_digits, -at

    return max(wide[:data], key=likeness), True


def _end(body: Sequence[Line], shape: _Shape) -> int:
    """Returns the index of the first of the notes under the table."""
    end = len(body)
    for at in range(len(body) - 1, max(len(body) - _FOOTER_LINES, 0), -1):
        number, cells = body[at]
        if shape.is_total(cells, ()):
            end = at
            continue
        fit = shape.fit(cells)
        if shape.is_wide(cells) and fit >= 0:
            break
        is_apart = number > body[at - 1][0] + 1 + sum(c.count("\n") for c in body[at - 1][1])
        if (is_apart and fit <= 0) or (fit < 0 and not shape.is_wide(cells)):
            end = at
    return end
