"""Reads dates and times as they are written in tables, into ISO 8601."""

import datetime
import re
from collections.abc import Iterable
from typing import NamedTuple

_MONTH_NAMES = (
    "january januar jänner janvier enero gennaio januari janeiro",
    "february februar février febrero febbraio februari fevereiro",
    "march märz mrz mars marzo maart mrt março",
    "april avril abril aprile",
    "may mai mayo maggio mei maio",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
)
_MONTHS = {
    name[:length]: str(number)
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, len(name))
    if name[:length] != "jui"
}
_TIME = (
    r"(?:(?:T|,?\s+)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?P<part>[.,]\d{1,9})?)?"
    r"\s?(?P<half>[AP]M)?\s?(?P<zone>Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?)?"
)
_YEAR = r"(?P<year>\d{4}|\d\d)"
_NAME = r"(?P<month>[^\W\d]{3,10})\.?"
_DAY = r"(?P<day>\d\d?)(?:\.|st|nd|rd|th)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
_YEAR_LAST, *_OTHERS = (
    re.compile(form + _TIME, re.IGNORECASE)
    for form in (
        rf"(?P<day>\d\d?)(?P<mark>[./-]) ?(?P<month>\d\d?)(?P=mark) ?{_YEAR}",
        r"(?P<year>\d{4})(?P<mark>[./-])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
        rf"{_WEEKDAY}{_DAY}[ /-]?(?:de )?{_NAME},?[ /-]?(?:de )?{_YEAR}",
        rf"{_WEEKDAY}{_NAME} {_DAY},? {_YEAR}",
    )
)
_DAY_ZERO = datetime.date(1899, 12, 30)
_LIKELY_DAYS = range(10_000, 73_000)
_VERSION = re.compile(r"(\d\.\d\d?|\d\d\.\d)\.\d\d")


class Moment(NamedTuple):
    """A cell's date under each order, or "" where it is none under that order."""

    day_first: str
    month_first: str
    has_dots: bool = False
    """Where dates are written with dots, the day is first."""

    @property
    def is_unclear(self) -> bool:
        return "" != self.day_first != self.month_first != ""

    def under(self, order: str) -> str:
        """Returns the date under an order, or under the other if only that fits."""
        return (self.month_first if order == "month" else "") or self.day_first or self.month_first


def moment(cell: str) -> Moment | None:
    if not 6 <= len(cell) <= 50 or _VERSION.fullmatch(cell):
        return None
    if found := _YEAR_LAST.fullmatch(cell):
        day, month = found["day"], found["month"]
        read = Moment(_iso(found, day, month), _iso(found, month, day), found["mark"] == ".")
    elif found := next(filter(None, (form.fullmatch(cell) for form in _OTHERS)), None):
        only = _iso(found, found["day"], _MONTHS.get(found["month"].lower(), found["month"]))
        read = Moment(only, only)
    else:
        return None
    return read if read.day_first or read.month_first else None


def day_of_number(digits: str) -> str:
    """Reads 20270131, or a spreadsheet's count of days since 1900. Returns "" for other digits."""
    if len(digits) == 5 and digits.isdecimal() and int(digits) in _LIKELY_DAYS:
        return (_DAY_ZERO + datetime.timedelta(int(digits))).isoformat()
    read = len(digits) == 8 and moment(f"{digits[:4]}-{digits[4:6]}-{digits[6:]}")
    return read.day_first if read and digits.startswith(("19", "20")) else ""


def orders_of(moments: Iterable[Moment]) -> set[str]:
    """Returns the orders that some date cannot do without, or else the one that dots imply."""
    needed, usual = set(), set()
    for one in moments:
        if not (one.day_first and one.month_first):
            needed.add("day" if one.day_first else "month")
        elif one.has_dots:
            usual.add("day")
    return needed or usual


def _iso(found: re.Match[str], day: str, month: str) -> str:
    year, hour = int(found["year"]), int(found["hour"] or 0)
    if len(found["year"]) == 2:
        year += 2000 if year < 69 else 1900
    if found["half"]:
        hour = hour % 12 + 12 * (found["half"].upper() == "PM")
    try:
        clock = hour, int(found["minute"] or 0), int(found["second"] or 0)
        read = datetime.datetime(year, int(month), int(day), *clock)
    except ValueError:
        return ""
    if not found["hour"]:
        return read.date().isoformat()
    zone = (found["zone"] or "").replace(":", "")
    zone = "Z" if zone.isalpha() else zone and f"{zone[:3]}:{zone[3:] or '00'}"
    return (
        f"{read.isoformat()}{(found['part'] or '').replace(',', '.').rstrip('0').rstrip('.')}{zone}"
    )
