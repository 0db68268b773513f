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

_HINT = re.compile(r'"?sep=([^\w"\r\n])"?[,;\t]*[\r\n]', re.IGNORECASE)
_SAMPLE_CHARACTERS = 200_000
_SAMPLE_RECORDS = 200

csv.field_size_limit(MAX_BYTES)

Line = tuple[int, list[str]]
"""A record, and the number of the line that it begins on."""


def records(text: str, delimiter: str, *, strict: bool = True) -> Iterator[Line]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=strict)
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
    """Returns the delimiter that Excel's hint names, or that gives most records the same width."""
    if hint := _HINT.match(text):
        return hint[1]
    samples = {one: _sample(text, one) for one in DELIMITERS}

    def agreeing(delimiter: str) -> int:
        widths = Counter(len(cells) for cells in samples[delimiter] if len(cells) > 1)
        return max(widths.values(), default=0)

    best = max(DELIMITERS, key=agreeing)
    if best == "," and _is_one_column_of_numbers(samples[best]):
        return ";"
    return best if agreeing(best) else ","


def _sample(text: str, delimiter: str) -> list[list[str]]:
    found = records(text[:_SAMPLE_CHARACTERS], delimiter, strict=False)
    return [cells for _, cells in itertools.islice(found, _SAMPLE_RECORDS) if cells]


def _is_one_column_of_numbers(sample: list[list[str]]) -> bool:
    return len(sample[0]) == 1 and all(numbers.amount(",".join(cells)) for cells in sample[1:])
