"""A scripted reply on each protocol, and the requests that a strict provider would refuse."""

import hashlib
import itertools
import json
import re


class Responses:
    path = "/v1/responses"

    def __init__(self, request):
        self.request = request

    def fault(self):
        items = self.request["input"]
        calls = [item["call_id"] for item in items if item["type"] == "function_call"]
        results = [item["call_id"] for item in items if item["type"] == "function_call_output"]
        if calls != results:
            return f"Calls {calls} and outputs {results} do not pair up."
        for item, following in itertools.zip_longest(items, items[1:], fillvalue={}):
            leads_on = following.get("type") in ("reasoning", "function_call")
            if item["type"] == "reasoning" and not (
                leads_on or following.get("role") == "assistant"
            ):
                return "Reasoning has nothing after it."
            if item["type"] not in (
                "reasoning",
                "message",
                "function_call",
                "function_call_output",
            ):
                return f"Stranger: {item}"
        return None

    def whole(self, reply):
        usage = {"input_tokens": reply.tokens, "input_tokens_details": {"cached_tokens": 4}}
        usage |= {"output_tokens": 8, "output_tokens_details": {"reasoning_tokens": 7}}
        return {"status": reply.ending, "output": reply.raws, "usage": usage}

    def events(self, reply):
        for index, item in reply.played():
            opening = {key: item.raw[key] for key in ("type", "id", "name") if key in item.raw}
            yield {"type": "response.output_item.added", "output_index": index, "item": opening}
            for delta in item.deltas():
                yield {
                    "type": f"response.{item.channel}.delta",
                    "output_index": index,
                    "delta": delta,
                }
            yield {"type": "response.output_item.done", "output_index": index, "item": item.raw}
        if reply.ending:
            yield {"type": f"response.{reply.ending}", "response": self.whole(reply)}


class Chat:
    path = "/v1/chat/completions"

    def __init__(self, request):
        self.request = request

    def fault(self):
        owed = []
        for message in self.request["messages"]:
            if message["role"] == "tool":
                if not owed or owed.pop(0) != message["tool_call_id"]:
                    return "A result answers no call."
                continue
            if owed:
                return f"Calls {owed} have no results."
            owed = [call["id"] for call in message.get("tool_calls", [])]
            if not (owed or message["content"]):
                return "A message is empty."
        return f"Calls {owed} have no results." if owed else None

    def whole(self, reply):
        message = {"role": "assistant", "content": ""}
        for index, item in reply.played():
            for key, value in self._delta(item, index, item.text, first=True).items():
                message[key] = message[key] + value if key in message else value
        return {"choices": [{"message": message, **self._finish(reply)}], **self._usage(reply)}

    def events(self, reply):
        for index, item in reply.played():
            for number, piece in enumerate(itertools.chain([""], item.deltas())):
                yield {"choices": [{"delta": self._delta(item, index, piece, first=number == 0)}]}
        if reply.ending:
            yield {"choices": [{"delta": {}, **self._finish(reply)}]}
            yield {"choices": [], **self._usage(reply)}
            yield "[DONE]"

    def _delta(self, item, index, text, *, first):
        match item.raw:
            case {"encrypted_content": data}:
                return {"reasoning_details": [{"type": "reasoning.encrypted", "data": data}]}
            case {"type": "reasoning"}:
                return {"reasoning_content": text}
            case {"type": "message"}:
                return {"content": text}
            case {"call_id": call_id, "name": name}:
                call = {"index": index, "function": {"arguments": text}}
                if first:
                    call = {**call, "id": call_id, "type": "function"}
                    call["function"]["name"] = name
                return {"tool_calls": [call]}

    def _finish(self, reply):
        return {"finish_reason": "length" if reply.ending == "incomplete" else "stop"}

    def _usage(self, reply):
        usage = {"prompt_tokens": reply.tokens, "prompt_tokens_details": {"cached_tokens": 4}}
        usage |= {"completion_tokens": 8, "completion_tokens_details": {"reasoning_tokens": 7}}
        return {"usage": usage}


class Anthropic:
    path = "/v1/messages"

    def __init__(self, request):
        self.request = request

    def fault(self):
        messages, owed, used = self.request["messages"], [], set()
        if [m["role"] for m in messages] != (["user", "assistant"] * len(messages))[
            : len(messages)
        ]:
            return "The roles are out of turn."
        for place, message in enumerate(messages):
            blocks = message["content"]
            if not blocks or [block.get("tool_use_id") for block in blocks[: len(owed)]] != owed:
                return f"Message {place} is empty, or does not begin with results for {owed}."
            owed = [block["id"] for block in blocks if block["type"] == "tool_use"]
            if any(call in used or not re.fullmatch(r"[\w-]+", call) for call in owed):
                return f"An id of {owed} is malformed or used twice."
            used |= set(owed)
            for block in blocks:
                if block["type"] == "text" and not block["text"].strip():
                    return "A text block is blank."
                if block["type"] == "thinking" and block["signature"].startswith("scripted-"):
                    signed = self._signature(block["thinking"], messages[:place])
                    if block["signature"] != signed:
                        return f"messages.{place}: thinking is bound to a different conversation."
        return None if messages[-1]["role"] == "user" else "The last message is not the user's."

    def whole(self, reply):
        content = [self._block(item) for _, item in reply.played()]
        return {"content": content, **self._stop(reply), "usage": self._usage(reply)}

    def events(self, reply):
        yield {
            "type": "message_start",
            "message": {"usage": self._usage(reply) | {"output_tokens": 1}},
        }
        for index, item in reply.played():
            block = self._block(item)
            blank = {"thinking": "", "signature": "", "text": "", "input": {}}
            opening = {key: blank.get(key, value) for key, value in block.items()}
            yield {"type": "content_block_start", "index": index, "content_block": opening}
            field = "partial_json" if "input" in block else block["type"]
            for piece in item.deltas():
                yield {"type": "content_block_delta", "index": index, "delta": {field: piece}}
            if "signature" in block:
                delta = {"signature": block["signature"]}
                yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        if reply.ending:
            yield {
                "type": "message_delta",
                "delta": self._stop(reply),
                "usage": {"output_tokens": 8},
            }
            yield {"type": "message_stop"}

    def _block(self, item):
        match item.raw:
            case {"encrypted_content": data}:
                return {"type": "redacted_thinking", "data": data}
            case {"type": "reasoning"}:
                signature = self._signature(item.text, self.request["messages"])
                return {"type": "thinking", "thinking": item.text, "signature": signature}
            case {"type": "message"}:
                return {"type": "text", "text": item.text}
            case {"call_id": call_id, "name": name}:
                arguments = json.loads(item.text) if item.text.endswith("}") else {}
                return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}

    def _signature(self, thinking, before):
        """As Claude's does, it covers the system prompt, the tools and every earlier message."""
        signed = [self.request["system"], self.request.get("tools"), before, thinking]
        return f"scripted-{hashlib.sha256(json.dumps(signed).encode()).hexdigest()}"

    def _stop(self, reply):
        return {"stop_reason": "max_tokens" if reply.ending == "incomplete" else "end_turn"}

    def _usage(self, reply):
        usage = {"input_tokens": reply.tokens - 4, "cache_read_input_tokens": 4, "output_tokens": 8}
        return usage | {"output_tokens_details": {"thinking_tokens": 7}}


WIRES = {"responses": Responses, "chat": Chat, "anthropic": Anthropic}
