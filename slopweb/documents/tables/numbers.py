"""Reads numbers as they are written in tables, and keeps every digit."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

CURRENCY = (
    r"(?:[A-Z]{1,2})?[$€£¥₹₩₽₺₪₫₴฿₦₱]|zł|Kč|kr\.?|Ft|Fr\.|lei"
    r"|EUR|USD|GBP|CHF|JPY|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|RON|INR|BRL|MXN|CNY|ZAR|TRY"
)
_PLAIN = re.compile(r"-?[0-9]+(?:[.,][0-9]+)?")
_DECORATED = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+−–]?)\s?(?:(?P<before>{CURRENCY})\s?(?P<inner>[-+−–(]?)\s?)?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,'’\s]{0,60}[0-9])?)(?:[.,][-–]{1,2})?"
    r"(?P<exponent>[eE][-+][0-9]{1,3})?"
    rf"(?P<trailing>[-−)]?)\s?(?P<after>{CURRENCY}|%)?\s?(?P<last>[-−)]?)"
)
_SPELLINGS = {
    mark: re.compile(
        rf"([0-9]*|[1-9][0-9]{{0,2}}(?:[{group}'’\s][0-9]{{3}})+"
        rf"|[1-9][0-9]?(?:{re.escape(group)}[0-9]{{2}})+{re.escape(group)}[0-9]{{3}})"
        rf"(?:{re.escape(mark)}([0-9]+))?"
    )
    for mark, group in (".,", ",.")
}
_WITH_SIDE = re.compile(
    rf"((?:(?:{CURRENCY})\s?)?[0-9][0-9.,'’\s]{{0,30}}[.,][0-9]{{2}}(?:\s?(?:{CURRENCY}))?)"
    r"\s?(S|H|(?i:CR|DR))\.?"
)
_GROUPING = re.compile(r"\D")
_FROM_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}


class Number(str):
    """A number that a workbook or JSON stores as one, so that its point is a decimal point."""

    __slots__ = ()


class Amount(NamedTuple):
    """A cell's number under each decimal mark, or "" where it is none under that mark."""

    with_point: str
    with_comma: str
    unit: str = ""

    @property
    def is_unclear(self) -> bool:
        return "" != self.with_point != self.with_comma != ""

    def under(self, mark: str) -> str:
        """Returns the number under a mark, or under the other if only that fits."""
        return (self.with_comma if mark == "," else "") or self.with_point or self.with_comma


def amount(cell: str) -> Amount | None:
    """Reads "1.234,50 €", "(12.00)", "12,00-" and the like."""
    if type(cell) is Number:
        return Amount(cell, cell)
    cell = cell if cell.isascii() else cell.translate(_FROM_FULL_WIDTH)
    if _PLAIN.fullmatch(cell):
        sign, digits, exponent, unit = "-" * (cell[0] == "-"), cell.lstrip("-"), "", ""
    elif found := _DECORATED.fullmatch(cell):
        signs = "".join(filter(None, found.group("open", "sign", "inner", "trailing", "last")))
        if signs in ("(", ")") or (len(signs) > 1 and signs != "()"):
            return None
        sign, digits = "" if signs in ("", "+") else "-", found["digits"]
        exponent, unit = found["exponent"] or "", found["before"] or found["after"] or ""
    else:
        return None
    point, comma = _under(".", sign, digits, exponent), _under(",", sign, digits, exponent)
    return Amount(point, comma, unit) if point or comma else None


def without_side(cell: str) -> tuple[str, str]:
    """Splits a bank's "12,50 S" or "12.50 CR" into its amount and its side, which can be ""."""
    found = _WITH_SIDE.fullmatch(cell)
    return (found[1], found[2].upper()) if found else (cell, "")


def marks_of(amounts: Iterable[Amount]) -> set[str]:
    """Returns the decimal marks that some amount cannot do without."""
    return {"." if one.with_point else "," for one in amounts if not all(one[:2])}


def is_code(cell: str) -> bool:
    """Says whether digits name something, as in 01234, a phone number or an account's."""
    if cell.isdigit():
        return (cell[0] == "0" and len(cell) > 1) or len(cell) > 15
    return cell[0] == "+" and len(cell) > 9 and cell[1:].replace(" ", "").isdigit()


def written_out(number: str) -> str:
    """Returns the number without an exponent, unless that would take many zeros."""
    exact = Decimal(number)
    return f"{exact:f}" if abs(exact.adjusted()) < 40 else number


def _under(mark: str, sign: str, digits: str, exponent: str) -> str:
    found = _SPELLINGS[mark].fullmatch(digits)
    if found is None:
        return ""
    whole = found[1] if found[1].isdigit() else _GROUPING.sub("", found[1])
    number = f"{sign}{whole.lstrip('0') or 0}{'.' if found[2] else ''}{found[2] or ''}"
    return written_out(number + exponent) if exponent else number
