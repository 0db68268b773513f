"""A scripted model behind a real HTTP server. It refuses a broken conversation, as OpenAI does."""

import contextlib
import itertools
import json
import re
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_ids = itertools.count(1)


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


@dataclass
class Item:
    raw: dict
    channel: str = ""
    pieces: tuple = ()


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


def call(name, **arguments):
    return raw_call(name, json.dumps(arguments))


def write_app(heading):
    source = f"export default function App() {{\n  return <h1>{heading}</h1>;\n}}\n"
    return call("write_file", path="src/App.tsx", content=source)


@dataclass
class Reply:
    items: tuple
    stream: bool = True
    ending: str | None = "completed"
    """completed, incomplete, or None for a stream that just stops."""

    def response(self):
        output = [item.raw for item in self.items if isinstance(item, Item)]
        usage = {"input_tokens": 9, "output_tokens_details": {"reasoning_tokens": 7}}
        return {"status": self.ending, "output": output, "usage": usage}

    def events(self):
        for index, item in enumerate(self.items):
            if isinstance(item, Pause):
                item.hold()
                continue
            opening = {key: item.raw[key] for key in ("type", "id", "name") if key in item.raw}
            yield {"type": "response.output_item.added", "output_index": index, "item": opening}
            for piece in item.pieces:
                if isinstance(piece, Pause):
                    piece.hold()
                    continue
                for delta in re.findall(r".{1,12}", piece, re.DOTALL):
                    kind = f"response.{item.channel}.delta"
                    yield {"type": kind, "output_index": index, "delta": delta}
            yield {"type": "response.output_item.done", "output_index": index, "item": item.raw}
        if self.ending:
            yield {"type": f"response.{self.ending}", "response": self.response()}


@dataclass
class Verbatim:
    status: int
    body: bytes
    headers: dict = field(default_factory=dict)


class Provider:
    def __init__(self):
        self.requests = []
        self.headers = []
        self._script = deque()
        provider = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                with contextlib.suppress(ConnectionError):
                    provider._serve(self)

            def log_message(self, *args):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def reply(self, *items, **options):
        self._script.append(Reply(items, **options))
        return [item.raw for item in items if isinstance(item, Item)]

    def verbatim(self, status, body, headers=None):
        self._script.append(Verbatim(status, body, headers or {}))

    def refuse(self, status, message, headers=None, **fields):
        self.verbatim(status, _error(message, **fields), headers)

    def reset(self):
        self._script.clear()
        self.requests.clear()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def _serve(self, http):
        request = json.loads(http.rfile.read(int(http.headers["Content-Length"])))
        self.requests.append(request)
        self.headers.append(http.headers)
        if http.path != "/v1/responses":
            step = Verbatim(404, b"Not Found")
        elif fault := _fault(request["input"]):
            step = Verbatim(400, _error(fault))
        else:
            step = self._script.popleft() if self._script else Verbatim(400, _error("No script."))
        if isinstance(step, Reply) and not step.stream:
            step = Verbatim(200, json.dumps(step.response()).encode())

        if isinstance(step, Verbatim):
            _start(http, step.status, {"Content-Type": "application/json", **step.headers})
            http.wfile.write(step.body)
            return
        _start(http, 200, {"Content-Type": "text/event-stream"})
        for event in step.events():
            http.wfile.write(f"data: {json.dumps(event)}\n\n".encode())


def _start(http, status, headers):
    http.send_response(status)
    for name, value in headers.items():
        http.send_header(name, value)
    http.end_headers()


def _error(message, **fields):
    return json.dumps({"error": {"message": message, **fields}}).encode()


def _fault(items):
    calls = [item["call_id"] for item in items if item["type"] == "function_call"]
    results = [item["call_id"] for item in items if item["type"] == "function_call_output"]
    if calls != results:
        return f"Calls {calls} and outputs {results} do not pair up."
    for item, following in itertools.zip_longest(items, items[1:], fillvalue={}):
        from_model = following.get("type") in ("reasoning", "function_call")
        if item["type"] == "reasoning" and not (from_model or following.get("role") == "assistant"):
            return "Reasoning was provided without its required following item."
    return None
