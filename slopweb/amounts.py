"""Reads a number of tokens as people type it."""

import re

_SEPARATOR = re.compile(r"[\s,_’']|\.(?=\d{3}(\.\d{3})*\s*$)")
_ODD_COMMA = re.compile(r",\d{1,2}(?!\d)")
_AMOUNT = re.compile(r"(\d{1,12})|(\d{1,6}(?:\.\d{1,3})?)([km])", re.ASCII)


def read_tokens(typed: str) -> int | None:
    """Reads "32,768", "32.768", "32.5k" or "1.5m", and nothing as None. Raises `ValueError`."""
    typed = typed.lower()
    if not (plain := _SEPARATOR.sub("", typed)):
        return None
    found = _AMOUNT.fullmatch(plain)
    if found is None or _ODD_COMMA.search(typed):
        raise ValueError("it is a number of tokens, such as 32,000 or 32k")
    return int(found[1]) if found[1] else round(float(found[2]) * {"k": 1e3, "m": 1e6}[found[3]])
