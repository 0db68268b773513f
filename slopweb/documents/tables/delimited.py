"""Splits the text of a CSV file into records."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator

from slopweb.documents.formats import MAX_BYTES
from slopweb.documents.results import UnreadableError
from slopweb.documents.tables import numbers

DELIMITERS = "\t;|,"
"""Of two that fit as well, the earlier is taken, since commas are also in numbers."""

_HINT = re.compile(r'"?sep=([^\w" \r\n])"?[,;\t]*[\r\n]', re.IGNORECASE)
_UNSPLIT = re.compile(r'[;\t|]|,\S|^"')
_SAMPLE_CHARACTERS = 200_000
_SAMPLE_RECORDS = 200

csv.field_size_limit(MAX_BYTES)

Line = tuple[int, list[str]]
"""A record, and the number of the line that it begins on."""


def records(
    text: str, delimiter: str, *, strict: bool = True, trims: bool = False
) -> Iterator[Line]:
    """With `trims`, spaces after a delimiter are dropped, so that a quote can follow them."""
    source = io.StringIO(text, newline="")
    reader = csv.reader(source, delimiter=delimiter, strict=strict, skipinitialspace=trims)
    begins = 1
    try:
        for cells in reader:
            if begins > 1 or not _HINT.match(text):
                yield begins, cells
            begins = reader.line_num + 1
    except csv.Error:
        cause = f"quote in line {begins} is not closed, or has text after it"
        raise UnreadableError(f"cannot be read: a {cause}. Correct that line.") from None


def delimiter_of(text: str) -> str:
    """Returns the delimiter that Excel's hint names, or else the one that fits best."""
    if hint := _HINT.match(text):
        return hint[1]
    samples = {one: _sample(text, one) for one in DELIMITERS}
    fits = {one: _fit(sample) for one, sample in samples.items()}
    best = max(fits, key=fits.__getitem__)
    if not any(fits[best]):
        return ","
    return ";" if best == "," and _is_one_column_of_numbers(samples[best]) else best


def _fit(sample: list[list[str]]) -> tuple[int, int]:
    """Counts the records of the usual width that look rightly split, and the cells of all."""
    widths = Counter(len(cells) for cells in sample if len(cells) > 1)
    usual = max(widths, key=lambda width: width * widths[width], default=0)
    clean = sum(
        all(not _UNSPLIT.search(cell) or _is_amount(cell.strip()) for cell in cells)
        for cells in sample
        if len(cells) == usual
    )
    return clean, usual * widths[usual]


def _is_amount(cell: str) -> bool:
    return numbers.amount(numbers.without_side(cell)[0]) is not None


def _sample(text: str, delimiter: str) -> list[list[str]]:
    found = records(text[:_SAMPLE_CHARACTERS], delimiter, strict=False, trims=True)
    return [cells for _, cells in itertools.islice(found, _SAMPLE_RECORDS) if cells]


def _is_one_column_of_numbers(sample: list[list[str]]) -> bool:
    return len(sample[0]) == 1 and all(numbers.amount(",".join(cells)) for cells in sample[1:])
