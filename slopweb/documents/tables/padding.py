"""Finds the cells of an .xlsx file that only their format pads with zeros, as 00000 does 01234.

calamine gives values without their formats.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from xml.etree import ElementTree

_ONLY_ZEROS = re.compile("0{3,30}")
"""With two zeros, it is more often a month or an hour than a code."""


def padded_cells(content: bytes, sheet: str) -> Iterator[tuple[int, int, int]]:
    """Yields each such cell's row and column, from 0, and its digits. Other formats have none."""
    with suppress(zipfile.BadZipFile, KeyError, ValueError, ElementTree.ParseError):
        archive = zipfile.ZipFile(io.BytesIO(content))
        if not (digits := _digits_by_style(archive)):
            return
        row = 0
        for _, element in ElementTree.iterparse(archive.open(_path_of(archive, sheet))):
            if element.tag.rpartition("}")[2] == "row":
                row, column = int(element.get("r", row + 1)), 0
                for cell in element:
                    column = _column_of(cell.get("r", "")) or column + 1
                    if (style := cell.get("s", "0")) in digits:
                        yield row - 1, column - 1, digits[style]
                element.clear()


def _digits_by_style(archive: zipfile.ZipFile) -> dict[str, int]:
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    by_format = {
        one.get("numFmtId"): len(code)
        for one in styles.iterfind("{*}numFmts/{*}numFmt")
        if _ONLY_ZEROS.fullmatch(code := one.get("formatCode", ""))
    }
    formats = (one.get("numFmtId") for one in styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(at): by_format[one] for at, one in enumerate(formats) if one in by_format}


def _path_of(archive: zipfile.ZipFile, sheet: str) -> str:
    workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    ids = {
        one.get("name"): value
        for one in workbook.iterfind("{*}sheets/{*}sheet")
        for name, value in one.items()
        if name.endswith("}id")
    }
    target = {one.get("Id"): one.get("Target", "") for one in relations}[ids[sheet]]
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _column_of(reference: str) -> int:
    """Returns 28 for "AB7", and 0 for ""."""
    number = 0
    for letter in reference.rstrip("0123456789"):
        number = number * 26 + ord(letter) - ord("A") + 1
    return number
