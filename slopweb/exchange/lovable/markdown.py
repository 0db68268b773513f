"""Reads a Lovable chat from the Markdown that a browser extension exports."""

import re

from slopweb.exchange.lovable import messages
from slopweb.exchange.parsed import ParsedImport

_HEADING = re.compile(r"^## +(?:(👤\ufe0f? *You)|🤖\ufe0f? *Lovable)\b.*$", re.MULTILINE)
_DECLARED = re.compile(r"^> *Messages: *(\d{1,9})\b", re.MULTILINE)


def is_export(text: str) -> bool:
    return bool(_HEADING.search(text))


def read(text: str, parsed: ParsedImport) -> None:
    header, *pieces = _HEADING.split(text)
    rows = [
        {"role": "user" if from_user else "ai", "content": body.rstrip().removesuffix("\n---")}
        for from_user, body in zip(pieces[::2], pieces[1::2], strict=True)
    ]
    if (declared := _DECLARED.search(header)) and int(declared[1]) != len(rows):
        parsed.remarks.append(
            f"Its header counts {int(declared[1]):,} messages, but it has {len(rows):,}. "
            "It may have been cut off or edited."
        )
    messages.read(rows, parsed, in_order=True)
