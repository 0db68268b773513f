"""Takes the words of a PDF's page, each with its place."""

import math
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pypdfium2 as pdfium

LEADER = "…"
"""It stands for the dots that lead from a dish to its price."""

_MOST_CHARACTERS = 60_000
_WORD = re.compile(r"(?P<leader>(?:[.·•_…] ?){3,}[.·•_…]|……)|(?:(?!(?:[.·•_…] ?){4}|……)\S)+")
_SOFT_HYPHENS = {2: "-", 0xFFFE: "-"}
"""How PDFium reports a hyphen at the end of a line."""


class Box(NamedTuple):
    """Some text and its place, in points from the left and downwards."""

    text: str
    left: float
    top: float
    right: float
    bottom: float

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2


def joined(boxes: Sequence[Box], text: str) -> Box:
    """Returns one box for several on a line. The first has the line's height."""
    first = boxes[0]
    left, right = min(box.left for box in boxes), max(box.right for box in boxes)
    return Box(text, left, first.top, right, first.bottom)


def of_page(page: pdfium.PdfPage) -> tuple[list[Box], str]:
    """Returns the words that run as most do, turned upright, and the text of the others."""
    by_turns = sorted(_letters(page.get_textpage()).values(), key=len, reverse=True)
    usual, *others = [list(_words(letters)) for letters in by_turns] or [[]]
    return usual, " ".join(word.text for words in others for word in words)


def _letters(source: pdfium.PdfTextPage) -> dict[int, list[Box]]:
    """Returns the letters in the file's order, by how many quarter turns they are from upright."""
    letters: dict[int, list[Box]] = defaultdict(list)
    is_guessed_space = False
    for at in range(min(source.count_chars(), _MOST_CHARACTERS)):
        if pdfium.raw.FPDFText_IsGenerated(source, at):
            is_guessed_space = True
            continue
        code = pdfium.raw.FPDFText_GetUnicode(source, at)
        turns = round(pdfium.raw.FPDFText_GetCharAngle(source, at) / (math.pi / 2)) % 4
        text = _SOFT_HYPHENS.get(code) or chr(min(code, sys.maxunicode))
        letter, found = _upright(text, source.get_charbox(at, loose=True), turns), letters[turns]
        if found and (between := _between(found[-1], letter, is_guessed_space)):
            found.append(letter._replace(text=between))
        found.append(letter)
        is_guessed_space = False
    return letters


def _between(before: Box, letter: Box, is_guessed_space: bool) -> str:
    """Returns what parts two letters, if anything does.

    PDFium guesses spaces that are not there, as in "1 1", so a gap must bear the guess out. Raised
    digits are marked, or 12 and its 50 cents would be 1250.
    """
    height = max(before.height, letter.height)
    gap = max(letter.left - before.right, before.left - letter.right)
    if before.text.isspace() or letter.text.isspace():
        return "\n" * (abs(letter.middle - before.middle) > height * 0.7)
    if max(gap, abs(letter.middle - before.middle)) > height * 0.7:
        return "\n"
    if letter.text.isdigit() and letter.bottom < before.bottom - before.height * 0.2:
        return "^"
    return " " * (is_guessed_space and gap > height * 0.14)


def _words(letters: Sequence[Box]) -> Iterator[Box]:
    for word in _WORD.finditer("".join(letter.text for letter in letters)):
        yield joined(letters[word.start() : word.end()], LEADER if word["leader"] else word[0])


def _upright(text: str, edges: tuple[float, float, float, float], turns: int) -> Box:
    left, bottom, right, top = edges
    for _ in range(turns):
        left, bottom, right, top = -top, left, -bottom, right
    return Box(text, left, -top, right, -bottom)
