"""A scripted model behind a real HTTP server, on every protocol. It refuses a broken request."""

import base64
import contextlib
import email
import io
import itertools
import json
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from PIL import Image

from tests.support import serving
from tests.support.wires import WIRES

_ids = itertools.count(100_000)
"""All of one length, so that no test depends on how many came before it."""


class Pause:
    """Holds a stream where it stands in a reply or in an item's text, until `release`."""

    def __init__(self):
        self.reached = threading.Event()
        self._released = threading.Event()

    def release(self):
        self._released.set()

    def hold(self):
        self.reached.set()
        self._released.wait(60)


class Nap(Pause):
    """Slows a stream down."""

    def __init__(self, seconds):
        self.seconds = seconds

    def hold(self):
        time.sleep(self.seconds)


@dataclass
class Item:
    raw: dict
    channel: str = ""
    pieces: tuple = ()

    @property
    def text(self):
        return _text(self.pieces)

    def deltas(self):
        for piece in self.pieces:
            if isinstance(piece, Pause):
                piece.hold()
            else:
                yield from _cut(piece)


def _cut(text):
    """Twelve characters at a time, but a thousand in the middle of a long text."""
    parts = [(text, 12)]
    if len(text) > 1200:
        parts = [(text[:240], 12), (text[240:-240], 1000), (text[-240:], 12)]
    return [part[at : at + size] for part, size in parts for at in range(0, len(part), size)]


def _text(pieces):
    return "".join(piece for piece in pieces if isinstance(piece, str))


def thought(*pieces):
    content = [{"type": "reasoning_text", "text": _text(pieces)}]
    raw = {"type": "reasoning", "id": f"rs_{next(_ids)}", "content": content, "summary": []}
    return Item(raw, "reasoning_text", pieces)


def sealed_thought():
    raw = {"type": "reasoning", "id": f"rs_{next(_ids)}", "summary": []}
    return Item({**raw, "encrypted_content": "gAAAA-ciphertext"})


def say(*pieces):
    content = [{"type": "output_text", "text": _text(pieces)}]
    raw = {"type": "message", "id": f"msg_{next(_ids)}", "role": "assistant", "content": content}
    return Item(raw, "output_text", pieces)


def raw_call(name, *pieces, status="completed"):
    number = next(_ids)
    raw = {"type": "function_call", "id": f"fc_{number}", "call_id": f"call_{number}"}
    raw |= {"name": name, "arguments": _text(pieces), "status": status}
    return Item(raw, "function_call_arguments", pieces)


def call(name, /, **arguments):
    return raw_call(name, json.dumps(arguments))


def write_app(heading):
    source = f"export default function App() {{\n  return <h1>{heading}</h1>;\n}}\n"
    return call("write_file", path="src/App.tsx", content=source)


def picture(size=(60, 40), file_format="PNG", colour="teal", **options):
    buffer = io.BytesIO()
    Image.new("RGB", size, colour).save(buffer, file_format, **options)
    return buffer.getvalue()


@dataclass
class Reply:
    items: tuple
    stream: bool = True
    ending: str | None = "completed"
    """completed, incomplete, or None for a stream that just stops."""
    tokens: int = 9
    """What it reports as the size of its request."""

    @property
    def raws(self):
        return [item.raw for item in self.items if isinstance(item, Item)]

    def played(self):
        for index, item in enumerate(self.items):
            if isinstance(item, Pause):
                item.hold()
            else:
                yield index, item


@dataclass
class Verbatim:
    status: int
    body: bytes
    headers: dict = field(default_factory=dict)
    pause: Pause | None = None


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


class Provider:
    def __init__(self):
        self.reset()
        provider = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                with contextlib.suppress(ConnectionError):
                    provider._serve(self)

            def do_GET(self):
                self.do_POST()

            def log_message(self, *args):
                pass

        self._server = _Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        serving.start(self._server)

    def reply(self, *items, **options):
        self._script.append(Reply(items, **options))
        return self._script[-1].raws

    def stream(self, *events):
        self.verbatim(200, sse(*events), {"Content-Type": "text/event-stream"})

    def paint(self, content=None, pause=None):
        body = {"data": [{"b64_json": base64.b64encode(content or picture()).decode()}]}
        self._script.append(Verbatim(200, json.dumps(body).encode(), pause=pause))

    def verbatim(self, status, body, headers=None):
        self._script.append(Verbatim(status, body, headers or {}))

    def refuse(self, status, message, headers=None, **fields):
        self.verbatim(status, _error(message, **fields), headers)

    def reset(self):
        self._script = deque()
        self.requests = []
        self.image_requests = []
        self.headers = []
        self.models = []
        self.objection = lambda request: None
        """What a stricter provider would say against a request."""
        self.improvise = lambda request: Verbatim(400, _error("No script."))
        """The reply when the script has none."""

    def close(self):
        serving.stop(self._server)
        self._server.server_close()

    def _serve(self, http):
        length = int(http.headers.get("Content-Length", 0))
        if len(body := http.rfile.read(length)) < length:
            return  # Its sender was killed.
        content_type = http.headers.get("Content-Type", "")
        is_form = content_type.startswith("multipart/form-data")
        request = _form(content_type, body) if is_form else json.loads(body or "null")
        path = http.path.partition("?")[0]
        self.headers.append(http.headers)
        wire = next((wire(request) for wire in WIRES.values() if wire.path == path), None)
        is_for_image = path == f"/v1/images/{'edits' if is_form else 'generations'}"
        if is_for_image:
            self.image_requests.append(request)
        elif request:
            self.requests.append(request)

        if path == "/v1/models" and self.models:
            step = Verbatim(200, json.dumps({"data": self.models}).encode())
        elif request and not wire and not is_for_image:
            step = Verbatim(404, b"Not Found")
        elif wire and (fault := wire.fault() or self.objection(request)):
            step = Verbatim(400, _error(fault))
        else:
            step = self._script.popleft() if self._script else self.improvise(request)
        if isinstance(step, Reply) and not step.stream:
            step = Verbatim(200, json.dumps(wire.whole(step)).encode())

        if isinstance(step, Verbatim):
            if step.pause:
                step.pause.hold()
            _start(http, step.status, {"Content-Type": "application/json", **step.headers})
            http.wfile.write(step.body)
            return
        _start(http, 200, {"Content-Type": "text/event-stream"})
        for event in wire.events(step):
            http.wfile.write(sse(event))


def _form(content_type, body):
    """A form's fields. A file is its name, its media type and its content."""
    message = email.message_from_bytes(f"Content-Type: {content_type}\r\n\r\n".encode() + body)
    return {
        part.get_param("name", header="Content-Disposition"): (
            (part.get_filename(), part.get_content_type(), part.get_payload(decode=True))
            if part.get_filename()
            else part.get_payload(decode=True).decode()
        )
        for part in message.get_payload()
    }


def sse(*events):
    lines = (event if isinstance(event, str) else json.dumps(event) for event in events)
    return "".join(f"data: {line}\n\n" for line in lines).encode()


def _start(http, status, headers):
    http.send_response(status)
    for name, value in headers.items():
        http.send_header(name, value)
    http.end_headers()


def _error(message, **fields):
    return json.dumps({"error": {"message": message, **fields}}).encode()
