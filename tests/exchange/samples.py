"""Invented files in other products' formats, and ways to look at what came of them."""

import io
import json
import zipfile
from pathlib import Path

from slopweb.exchange import inbound
from slopweb.trajectory.events import Event
from slopweb.trajectory.reducer import reduce
from slopweb.trajectory.turn import Turn

APP = Path(__file__).with_name("lovable_app")


def app_files():
    paths = (path for path in APP.rglob("*") if path.is_file())
    return {path.relative_to(APP).as_posix(): path.read_bytes() for path in paths}


def zipped(files, prefix=""):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(prefix + path if isinstance(path, str) else path, content)
    return buffer.getvalue()


def think(text, seconds=None, closed=True):
    duration = "" if seconds is None else f' duration="{seconds}"'
    opener = f'<lov-tool-use id="thinking-1" name="lov-think" data="{text}"{duration}>'
    return opener + "\n</lov-tool-use>" * closed


def tool(name, closed=True, **arguments):
    data = json.dumps(arguments).replace("\\", "\\\\").replace('"', '\\"')
    return f'<lov-tool-use id="toolu_1" name="{name}" data="{data}">' + "\n</lov-tool-use>" * closed


def chat(*contents):
    """Prompts and replies in turn, as the message API gives them."""
    events = [
        {
            "id": f"m{n}",
            "role": "ai" if n % 2 else "user",
            "content": content,
            "created_at": {"seconds": 1_790_000_000 + n},
        }
        for n, content in enumerate(contents)
    ]
    return {"events": events}


def haul_of(content, name="file"):
    content = content if isinstance(content, str | bytes) else json.dumps(content)
    return inbound.from_bytes(name, content.encode() if isinstance(content, str) else content)


def folded(record):
    stamped = enumerate(record.events, 1)
    events = (Event(id=i, seq=n, turn_id="t", at_ms=at, payload=p) for n, (i, at, p) in stamped)
    return reduce(Turn(id="t"), events)


def turns_of(content):
    return list(map(folded, haul_of(content).branches[-1]))


def outline(turn):
    """Each part as a pair: its kind, and its text or its path."""
    return [
        (part.name, part.arguments.get("path"))
        if part.type == "tool"
        else (part.type, part.content)
        for part in turn.parts
    ]


def story(content):
    return [(turn.prompt, outline(turn)) for turn in turns_of(content)]
