"""Reads Manual Slop's history files, as far as its documentation describes them."""

import re
from typing import Any

from slopweb.exchange import lenient
from slopweb.exchange.parsed import ParsedImport, UnreadableError
from slopweb.exchange.turn_builder import TurnBuilder
from slopweb.trajectory.record import TurnRecord

_ROLES = ["User", "AI", "System", "Context", "Vendor API", "Reasoning"]
_ENTRY = re.compile(
    r"\s*(?:@(\d{4}-\d\d-\d\d[T ][\d:.]+(?:Z|[+-][\d:]+)?)\s*)?(?:([^:\n]{1,40}):)?"
)


def is_history(document: dict[str, Any]) -> bool:
    return bool(_discussions(document))


def read(document: dict[str, Any], parsed: ParsedImport) -> None:
    """Reads a Manual Slop history.

    Each discussion becomes a branch, and the active one is shown.
    """
    about = lenient.table(document.get("discussion")) or document
    listed = about.get("roles")
    roles = {str(role).lower() for role in [*_ROLES, *(listed if isinstance(listed, list) else [])]}
    discussions = _discussions(document)
    active = lenient.text(about, "active") or next(iter(discussions))
    read = (
        _turns(name, discussions[name], roles, parsed)
        for name in sorted(discussions, key=lambda name: name == active)
    )
    parsed.sources.append("a Manual Slop history")
    parsed.branches = list(filter(None, read))
    if len(parsed.branches) > 1:
        parsed.remarks.append(
            f"Its {len(parsed.branches)} discussions are branches of the chat. The arrows by the "
            "first prompt lead from one to the next."
        )


def _discussions(document: dict[str, Any]) -> dict[str, Any]:
    about = lenient.table(document.get("discussion")) or document
    named = lenient.table(about.get("discussions")) or {"main": about}
    return {name: one["history"] for name, one in named.items() if "history" in lenient.table(one)}


def _turns(name: str, history: Any, roles: set[str], parsed: ParsedImport) -> list[TurnRecord]:
    if not isinstance(history, list):
        raise UnreadableError(f"The history of discussion {name!r} is not an array.")
    builder = TurnBuilder(parsed)
    for number, item in enumerate(history, 1):
        entry = _as_table(item, roles) if isinstance(item, str) else item
        if not isinstance(entry, dict) or not isinstance(entry.get("content", ""), str):
            raise UnreadableError(f"Entry {number} of discussion {name!r} has no text in it.")
        role, content = (
            lenient.text(entry, "role").strip().lower() or "user",
            entry.get("content", ""),
        )
        at = lenient.moment(entry.get("ts"))
        if role == "user":
            builder.prompt(content, at)
            continue
        builder.at(at)
        if role in ("ai", "assistant"):
            thoughts = _segments(entry.get("thinking_segments"))
            for thought in thoughts:
                builder.think(thought)
            builder.say(content, known_thoughts=frozenset(thoughts))
        elif role == "reasoning":
            builder.think(content)
        else:
            parsed.skipped["entries of roles other than User, AI and Reasoning"] += 1
    return builder.finish()


def _as_table(entry: str, roles: set[str]) -> dict[str, Any]:
    """Splits a string entry into an optional "@time", an optional "Role:" and its content."""
    found = _ENTRY.match(entry)
    assert found
    if found[2] and found[2].strip().lower() in roles:
        return {"ts": found[1], "role": found[2].strip(), "content": entry[found.end() :]}
    return {"ts": found[1], "content": entry[max(0, found.end(1)) :]}


def _segments(stored: Any) -> list[str]:
    segments = stored if isinstance(stored, list) else [stored]
    texts = (
        one if isinstance(one, str) else lenient.text(lenient.table(one), "content")
        for one in segments
    )
    return [text.strip() for text in texts if text.strip()]
