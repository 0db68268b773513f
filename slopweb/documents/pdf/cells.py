"""Finds the empty cells of a page's tables, without which a lone price could be of any column."""

from collections.abc import Iterator, Sequence

from slopweb.documents.pdf.words import Box

Span = tuple[float, float]
"""A column's left and right edge."""


def of_lines(lines: Sequence[Sequence[Box]]) -> list[list[str]]:
    """Returns each line's texts, with "" for each column that a row of a table leaves empty."""
    cells = [[box.text for box in line] for line in lines]
    for rows, columns in _tables(lines):
        places = {at: _places(lines[at], columns) for at in rows}
        if _is_regular(list(places.values()), len(columns)):
            for at in rows:
                texts = dict(zip(places[at], cells[at], strict=True))
                cells[at] = [texts.get(column, "") for column in range(len(columns))]
    return cells


def _tables(lines: Sequence[Sequence[Box]]) -> Iterator[tuple[list[int], list[Span]]]:
    """Yields the indexes of lines that share columns, and those columns.

    A line of one phrase, such as a heading or a dish's description, is passed over.
    """
    rows: list[int] = []
    columns: list[Span] = []
    widest = 0
    for at, line in enumerate(lines):
        if len(line) < 2:
            continue
        spans = [(box.left, box.right) for box in line]
        wider, widest = _merged([*columns, *spans]), max(widest, len(line))
        # One more column than cells is allowed, as a header can lack its first and no row be full.
        fits = len(wider) <= widest + 1 and _stay_apart(spans, wider)
        if not (fits and _stay_apart(columns, wider)):
            yield rows, columns
            rows, wider, widest = [], _merged(spans), len(line)
        rows.append(at)
        columns = wider
    yield rows, columns


def _merged(spans: Sequence[Span]) -> list[Span]:
    merged: list[Span] = []
    for left, right in sorted(spans):
        if merged and left < merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], right)
        else:
            merged.append((left, right))
    return merged


def _place(left: float, columns: Sequence[Span]) -> int:
    return sum(start <= left for start, _ in columns) - 1


def _places(line: Sequence[Box], columns: Sequence[Span]) -> list[int]:
    return [_place(box.left, columns) for box in line]


def _stay_apart(spans: Sequence[Span], columns: Sequence[Span]) -> bool:
    return len({_place(left, columns) for left, _ in spans}) == len(spans)


def _is_regular(rows: Sequence[list[int]], width: int) -> bool:
    """Says whether rows are a table, and not a list in which one price is out of line."""
    if width < 3 or any(len(set(row)) < len(row) for row in rows):
        return False
    has_full_row = any(len(row) == width for row in rows)
    return has_full_row or all(sum(column in row for row in rows) > 1 for column in range(width))
