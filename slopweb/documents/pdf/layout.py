"""Puts a page's words in reading order: column after column, but a table row by row.

A gap between columns looks like the gap between a dish and its price. So a page is split only where
both sides read as columns, and otherwise keeps its rows, in which a price is still beside its dish.
"""

import itertools
import re
import statistics
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from slopweb.documents.pdf import cells
from slopweb.documents.pdf.words import LEADER, Box, joined
from slopweb.documents.tables.numbers import CURRENCY

_MOST_PHRASES = 800
"""A page with more is a table. Looking for its columns would take long."""
_MOST_SPLITS = 6
_AMOUNT = r"\d[\d.,'’]{0,12}(?:\^\d\d|[-–])?"
_PRICE = re.compile(rf"(?:(?:{CURRENCY}) ?)?{_AMOUNT}(?: ?(?:{CURRENCY}))?")
_ENDS_IN_PRICE = re.compile(rf"(?:^|{LEADER} ){_PRICE.pattern}$|(?:[.,^]\d\d|{CURRENCY}) ?\d*$")

Line = list[Box]


def text_of(words: Sequence[Box]) -> str:
    """Returns a line for each line of print, with | for each wide gap in it."""
    phrases = [phrase for line in _lines(words) for phrase in _phrases(line)]
    splits = _MOST_SPLITS if len(phrases) <= _MOST_PHRASES else 0
    return "\n\n".join(_block(lines) for lines in _blocks(_lines(phrases), splits))


def _lines(boxes: Sequence[Box]) -> list[Line]:
    lines: list[Line] = []
    for box in sorted(boxes, key=lambda one: one.middle):
        first = lines[-1][0] if lines else None
        if first and box.middle - first.middle <= min(box.height, first.height) * 0.55:
            lines[-1].append(box)
        else:
            lines.append([box])
    return [sorted(line, key=lambda one: one.left) for line in lines]


def _phrases(line: Line) -> Iterator[Box]:
    """Joins the words that are a space apart, or that a leader connects."""
    groups = [[line[0]]]
    for before, word in itertools.pairwise(line):
        space = 0.4 if before.text[-1].isdigit() and word.text[0].isdigit() else 0.9
        is_near = word.left - before.right < min(word.height, before.height) * space
        if is_near or LEADER in (before.text, word.text):
            groups[-1].append(word)
        else:
            groups.append([word])
    for group in groups:
        texts = [word.text for word in group]
        leftwards = sum(unicodedata.bidirectional(text[0]) in ("R", "AL") for text in texts)
        in_order = texts[::-1] if leftwards * 2 > len(texts) else texts
        yield joined(group, _unspaced(group) or " ".join(in_order))


def _unspaced(group: Sequence[Box]) -> str:
    """Returns the words of a title in spaced capitals, or "" for any other phrase."""
    if len(group) < 5 or not all(len(box.text) == 1 and box.text.isupper() for box in group):
        return ""
    gaps = [letter.left - before.right for before, letter in itertools.pairwise(group)]
    widest = statistics.median(gaps) * 1.6
    rest = (" " * (gap > widest) + box.text for gap, box in zip(gaps, group[1:], strict=True))
    return group[0].text + "".join(rest)


def _block(lines: Sequence[Line]) -> str:
    """Returns the lines as text. A heading, which is one phrase set apart, ends any table."""
    sections, breaks = [[lines[0]]], [""]
    for above, line in itertools.pairwise(lines):
        is_apart = line[0].top - above[0].bottom > min(line[0].height, above[0].height) * 0.7
        breaks.append("\n" * (1 + is_apart))
        if is_apart and len(line) == 1:
            sections.append([])
        sections[-1].append(line)
    rows = (row for section in sections for row in cells.of_lines(section))
    texts = (" | ".join(row).replace("|  ", "| ").strip() for row in rows)
    return "".join(itertools.chain.from_iterable(zip(breaks, texts, strict=True)))


@dataclass(frozen=True)
class _Split:
    """Two columns, which reach over the lines from `start` to before `end`."""

    start: int
    end: int
    left: list[Box]
    right: list[Box]

    @property
    def rank(self) -> tuple[int, float]:
        gutter = min(box.left for box in self.right) - max(box.right for box in self.left)
        return self.end - self.start, gutter


def _blocks(lines: list[Line], splits: int) -> Iterator[list[Line]]:
    best = max(_splits(lines), key=lambda one: one.rank, default=None) if splits else None
    if best:
        for part in (lines[: best.start], _lines(best.left), _lines(best.right), lines[best.end :]):
            yield from _blocks(part, splits - 1)
    elif lines:
        yield lines


def _splits(lines: Sequence[Line]) -> Iterator[_Split]:
    for x in {int(box.left) - 1 for line in lines for box in line}:
        crossing = (at for at, line in enumerate(lines) if any(b.left < x < b.right for b in line))
        for above, end in itertools.pairwise([-1, *crossing, len(lines)]):
            boxes = [box for line in lines[above + 1 : end] for box in line]
            left = [box for box in boxes if box.left < x]
            right = [box for box in boxes if box.left >= x]
            if _are_columns(_lines(left), _lines(right)):
                yield _Split(above + 1, end, left, right)


def _are_columns(left: Sequence[Line], right: Sequence[Line]) -> bool:
    if not (_stands_alone(left) and _stands_alone(right)):
        return False
    to_prices = _reach_of_prices(left), _reach_of_prices(right)
    if all(to_prices):
        return min(to_prices) > max(to_prices) * 0.5
    if _is_prose(left) and _is_prose(right):
        return True
    # The cells of a table's row are level with each other.
    levels = [line[0].middle for line in left]
    level = sum(any(abs(line[0].middle - y) < 2 for y in levels) for line in right)
    return not to_prices[1] and level * 2 < min(len(left), len(right)) and len(right) > 2


def _stands_alone(lines: Sequence[Line]) -> bool:
    """Says whether lines mostly begin with words, and not with the same ones, such as "Large"."""
    starts = [next((box.text for box in line if not box.text.isdigit()), "") for line in lines]
    worded = [re.sub(r"[\d.,]", "", one) for one in starts if one and not _PRICE.fullmatch(one)]
    return len(worded) * 2 >= len(lines) > 1 and len(set(worded)) * 2 > len(worded)


def _reach_of_prices(lines: Sequence[Line]) -> float:
    """Returns how far into its line a column's first price ends, or 0 if it has too few."""
    reaches = []
    for line in lines:
        is_numbered = len(line) > 1 and line[0].text.isdigit()
        prices = [box for box in line[is_numbered:] if _ENDS_IN_PRICE.search(box.text)]
        reaches += [price.right - line[0].left for price in prices[:1]]
    return statistics.median(reaches) if len(reaches) >= max(2, len(lines) / 8) else 0


def _is_prose(lines: Sequence[Line]) -> bool:
    """Prose fills its lines. A column of a table leaves them uneven."""
    firsts = [line[0] for line in lines if not _ENDS_IN_PRICE.search(line[-1].text)]
    widths = [box.right - box.left for box in firsts if box.text.count(" ") > 2]
    usual = statistics.median_high(widths or [0])
    return len(lines) > 3 and sum(abs(one - usual) < usual / 8 for one in widths) * 2 > len(lines)
