"""A model with no memory, whose work shows any step that was lost or done twice.

Each prompt names an errand. For it, the model adds three lines to a ledger, in two replies. It
knows how far it has come only from the request, and it notes whatever is wrong with that.
"""

import json
import re

from tests.support.provider import Nap, Reply, call, say, thought

_REPLIES = ("ab", "c")


class Errands:
    def __init__(self, provider, pace=0.0):
        self.complaints = []
        self._pace = pace
        provider.improvise = self.reply

    def reply(self, request):
        items = request["input"]
        asked = re.findall(r"errand-\d+", json.dumps([i for i in items if i.get("role") == "user"]))
        steps = [f"{errand}-{reply}" for errand in asked for reply in _REPLIES]
        calls = json.dumps([item for item in items if item["type"] == "function_call"])
        thoughts = [item["content"][0]["text"] for item in items if item["type"] == "reasoning"]
        done = [step for step in steps if _lines(step)[0] in calls]
        if [text for text in thoughts if text != "All done"] != done:
            self.complaints.append(f"The thoughts {thoughts} came back for the steps {done}.")

        nap = Nap(self._pace)
        if step := next((step for step in steps if step not in done), None):
            edits = [_append(line) for line in _lines(step)]
            return Reply((thought(step[:6], nap, step[6:]), nap, *edits, nap))
        if items[-1]["type"] != "function_call_output":
            self.complaints.append(f"It was asked again after its answer: {items[-1]}")
        return Reply((thought("All ", nap, "done"), say("Do", nap, "ne.")))


def expected_lines(errand):
    return [line for reply in _REPLIES for line in _lines(f"{errand}-{reply}")]


def ledger(files):
    return re.findall(r"errand-\d+-\w", files["index.html"].decode())


def _lines(step):
    errand, _, letters = step.rpartition("-")
    return [f"{errand}-{letter}" for letter in letters]


def _append(line):
    return call(
        "edit_file", path="index.html", old_text="</body>", new_text=f"<i>{line}</i></body>"
    )
