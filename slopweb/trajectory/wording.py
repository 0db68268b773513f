"""How a turn and its parts are put into words, for the browser and the terminal alike."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import assert_never

from slopweb.trajectory import unstamped
from slopweb.trajectory.events import CheckFinished, Display, Problem, Usage
from slopweb.trajectory.parts import (
    BuildPart,
    CallPart,
    CheckPart,
    CompactionPart,
    MessagePart,
    NoticePart,
    Part,
    TextPart,
    ToolPart,
)
from slopweb.trajectory.turn import Turn

_PAGE = re.compile(r"src/pages/(\w+)\.[jt]sx")
_MIGRATION = re.compile(r"supabase/migrations/\d+_([^/]+)\.sql")
_FUNCTION = re.compile(r"supabase/functions/([^_/][^/]*)/index\.[jt]s")
_NOTICES = {
    "retry": "Tried again",
    "cut_off": "Cut off",
    "resumed": "Retried",
    "interrupted": "Interrupted",
    "text_only": "Left the images out",
}


@dataclass(frozen=True)
class Headline:
    """One line for a part: "Edited", "src/App.tsx", and the start of anything more."""

    label: str
    subject: str = ""
    gist: str = ""


def headline(part: Part) -> Headline:
    match part:
        case CallPart(type="thinking", duration_ms=ms):
            label = "Thinking…" if ms is None else thought_for([part])
            return Headline(label, gist=prose_gist(part.content or ""))
        case CallPart(duration_ms=ms):
            return Headline("Model call…" if ms is None else f"Model call · {duration(ms)}")
        case TextPart():
            return Headline("Said", gist=prose_gist(part.content))
        case ToolPart():
            return _tool_headline(part)
        case BuildPart(ok=True):
            return Headline("Build passed")
        case BuildPart():
            return Headline("Build failed", gist=_cause(part.problems[0]))
        case CheckPart():
            return _check_headline(part)
        case NoticePart():
            return Headline(_NOTICES[part.cause], gist=gist(part.content))
        case MessagePart():
            return Headline("You added", gist=gist(part.content))
        case CompactionPart():
            label = f"Compacted {count(part.turns, 'turn')} for the model"
            return Headline(label, gist=prose_gist(part.content))
        case _:
            assert_never(part)


def thought_for(thoughts: Sequence[CallPart]) -> str:
    if not any(thought.is_timed for thought in thoughts):
        return "Thought"
    return f"Thought for {duration(sum(thought.duration_ms or 0 for thought in thoughts))}"


def _tool_headline(step: ToolPart) -> Headline:
    traits = step.shown_as
    named = [name for key in traits.subject if isinstance(name := step.arguments.get(key), str)]
    subject = gist(step.name if traits.done == Display().done else " → ".join(named))
    if not step.ok:
        return Headline(traits.failed, subject, gist(step.result.removeprefix("Error: ")))
    return Headline(traits.done, subject, gist(str(step.arguments.get(traits.gist, ""))))


def _check_headline(check: CheckPart) -> Headline:
    counts = {"page": check.pages, "scenario": check.scenarios, "warning": check.warnings}
    done = " · ".join(count(len(things), noun) for noun, things in counts.items() if things)
    cause = _cause(check.problems[0]) if check.problems else gist(check.not_checked)
    return Headline(verdict(check), gist=cause or done)


def verdict(check: CheckPart | CheckFinished) -> str:
    return "Check passed" if check.ok else "Check failed" if check.problems else "Not checked"


def _cause(problem: Problem) -> str:
    return gist(" · ".join(filter(None, [PurePosixPath(problem.place).name, problem.message])))


def check_report(check: CheckPart | CheckFinished) -> str:
    """Returns all that a check found and did, in paragraphs."""
    left = f" It found {check.pages_left} more, which it did not open." if check.pages_left else ""
    paragraphs = {
        "{}": "\n".join(map(str, check.problems)),
        "It could not be checked. {}": check.not_checked,
        "The app came with these problems:\n{}": "\n".join(map(str, check.warnings)),
        f"Opened at desktop and phone width: {{}}.{left}": ", ".join(check.pages),
        "Scenarios replayed: {}.": "; ".join(check.scenarios),
        "Who can do what with the data:\n{}": "\n".join(check.access),
        "The check has no network, so what needs these was not tried: {}.": ", ".join(
            check.blocked
        ),
    }
    return "\n\n".join(form.format(text) for form, text in paragraphs.items() if text)


def current_step(turn: Turn) -> str:
    """Returns what a turn that has not ended is doing now."""
    if turn.status == "queued":
        ahead = turn.place and (f"number {turn.place:,}" if turn.place > 1 else "next")
        return f"Queued, {ahead} in line" if ahead else "Queued, waiting to start"
    if turn.status == "waiting":
        return f"Waiting for you: {gist(turn.waiting_for)}"
    if turn.is_compacting:
        return "Summarising the conversation so far…"
    match turn.phase:
        case "thinking":
            return "Thinking…"
        case "answering":
            return "Replying…"
        case "building":
            return "Building the app"
        case "checking":
            return "Checking the app"
        case "retrying":
            notice = next(part for part in reversed(turn.parts) if part.type == "notice")
            when = f" in {duration(notice.wait_ms)}" if notice.wait_ms else ""
            return f"Trying again{when}. {gist(notice.content)}"
        case "calling":
            verb = turn.tool_doing or unstamped.traits_of(turn.tool).doing
            return turn.doing or f"{verb} {PurePosixPath(turn.path).name}".strip()
        case "waiting":
            # Steps take milliseconds, so the last one stays up while the model gets going.
            latest = next((part for part in turn.parts[-2:] if part.type == "tool"), None)
            if latest and latest.ok:
                line = headline(latest)
                return f"{line.label} {line.subject}".strip()
            return "Waiting for the model…"


def outcome(turn: Turn) -> str:
    """Returns a finished turn's title: the pages it made, or else the files it changed most."""
    paths = changed_paths(turn)
    if not paths:
        return "Changed the app" if turn.source == "import" else "No files changed"
    actions = {change.action for change in turn.changes}
    verb = (
        "Built" if "created" in actions else "Edited" if len(actions) > 1 else min(actions).title()
    )
    pages = [page[1] for path in paths if (page := _PAGE.fullmatch(path))]
    created = {change.path for change in turn.changes if change.action == "created"}
    led_by_pages = any(map(_PAGE.fullmatch, {paths[0], *created}))
    if created and led_by_pages and len(pages) <= 2:
        return f"Built the {' and '.join(pages)} {'page' if len(pages) == 1 else 'pages'}"
    names = [_name_of(path) for path in paths]
    listed = " and ".join(names) if len(names) <= 2 else f"{names[0]} and {len(names) - 1} more"
    return f"{verb} {listed}"


def _name_of(path: str) -> str:
    """Returns what a title calls a file. A migration's or a function's own name says too little."""
    if migration := _MIGRATION.fullmatch(path):
        return f"the {migration[1].replace('_', ' ')} migration"
    if function := _FUNCTION.fullmatch(path):
        return f"the {function[1]} function"
    return PurePosixPath(path).name


def changed_paths(turn: Turn) -> list[str]:
    """Returns the files that a turn changed, the most changed first."""
    lines: dict[str, int] = {}
    for change in turn.changes:
        lines[change.path] = lines.get(change.path, 0) + change.added + change.removed
    return sorted(lines, key=lambda path: -lines[path])


def duration(ms: int) -> str:
    minutes, seconds = divmod(max(1, round(ms / 1000)), 60)
    return f"{minutes}m {seconds}s" if minutes else f"{seconds}s"


def plain_name(text: str, longest: int) -> str:
    """Reduces a text to lower-case ASCII letters and digits, joined by hyphens. It can be empty."""
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return re.sub(r"[^a-z0-9]+", "-", letters)[:longest].strip("-")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def size(count_of_bytes: int) -> str:
    if count_of_bytes < 10**6:
        return f"{-(-count_of_bytes // 1000)} kB"
    unit, name = (10**9, "GB") if count_of_bytes >= 10**9 else (10**6, "MB")
    return f"{round(count_of_bytes / unit, 1):,g} {name}"


def tokens(usage: Usage) -> str:
    """Formats usage, such as "1,200 in (800 cached) · 95 out (60 reasoning)".

    The text is empty if nothing was reported.
    """
    cached = f" ({usage.cached:,} cached)" if usage.cached else ""
    reasoning = f" ({usage.reasoning:,} reasoning)" if usage.reasoning else ""
    reported = usage != Usage()
    return f"{usage.input:,} in{cached} · {usage.output:,} out{reasoning}" if reported else ""


def prose_gist(markdown: str) -> str:
    return gist(re.sub(r"\*\*|`|^\s*#+ ", "", markdown[:600]))


def gist(text: str, width: int = 140) -> str:
    """Returns the first line of `text`, cut at a word if it is longer than `width`."""
    line = " ".join(text.lstrip()[: width * 4].partition("\n")[0].split())
    if len(line) <= width:
        return line
    words = line[:width].rpartition(" ")[0]
    return (words if len(words) > width // 2 else line[: width - 1]).rstrip(" ,.;:") + "…"
