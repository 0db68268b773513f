"""Reads a Lovable chat from the Markdown that a browser extension exports."""

import re
from itertools import groupby, zip_longest

from slopweb.exchange.lovable import messages
from slopweb.exchange.parsed import ParsedImport

_HEADING = re.compile(r"^## +(?:(👤\ufe0f? *You)|🤖\ufe0f? *Lovable)\b.*$", re.MULTILINE)


def is_export(text: str) -> bool:
    return bool(_HEADING.search(text))


def read(text: str, parsed: ParsedImport) -> None:
    _, *pieces = _HEADING.split(text)
    rows = [
        {
            "role": "user" if from_user else "ai",
            "content": body.strip().removesuffix("\n---").rstrip(),
        }
        for from_user, body in zip(pieces[::2], pieces[1::2], strict=True)
    ]
    runs = [list(run) for _, run in groupby(rows, key=lambda row: row["role"])]
    if len(runs) == 2 and min(map(len, runs)) > 1:
        pairs = zip_longest(*sorted(runs, key=lambda run: run[0]["role"], reverse=True))
        rows = [row for pair in pairs for row in pair if row]
        parsed.remarks.append(
            "The file lists replies apart from prompts, so the first reply was paired with the "
            "first prompt, and so on."
            + " Their numbers differ, so some pairs may be wrong."
            * (len(runs[0]) != len(runs[1]))
        )
    messages.read(rows, parsed, in_order=True)
