"""A model with no memory, whose work shows any step that was lost or done twice.

Each prompt names an errand. For it, the model adds three lines to a ledger, in two replies. It
knows how far it has come only from the request, and it notes whatever is wrong with that.
"""

import itertools
import json
import re

from slopweb.trajectory.replay import NOT_RUN
from tests.support.provider import Nap, Reply, call, say, thought

_LINE = r"errand-\d+-\w"


class Errands:
    def __init__(self, provider, pace=0.0):
        self.complaints = []
        self._pace = pace
        provider.improvise = self.reply

    def reply(self, request):
        items = request["input"]
        asked = re.findall(r"errand-\d+", json.dumps([i for i in items if i.get("role") == "user"]))
        results = {i["call_id"]: i["output"] for i in items if i["type"] == "function_call_output"}
        done = set()
        for before, item in itertools.pairwise(items):
            if item["type"] == "function_call":
                [line] = re.findall(_LINE, item["arguments"])
                # A new prompt drops the calls that a failed turn still owed.
                done |= set() if results[item["call_id"]] == NOT_RUN else {line}
                if before["type"] != "function_call" and line not in str(before.get("content")):
                    self.complaints.append(f"The thought before {line} did not come back.")

        nap = Nap(self._pace)
        for errand, letters in itertools.product(asked, ("ab", "c")):
            if lines := [line for line in expected_lines(errand, letters) if line not in done]:
                return Reply((thought("Next: ", nap, lines[0]), nap, *map(_append, lines), nap))
        if items[-1]["type"] != "function_call_output":
            self.complaints.append(f"It was asked again after its answer: {items[-1]}")
        return Reply((thought("All ", nap, "done"), say("Do", nap, "ne.")))


def expected_lines(errand, letters="abc"):
    return [f"{errand}-{letter}" for letter in letters]


def ledger(files):
    return re.findall(_LINE, files["index.html"].decode())


def _append(line):
    return call(
        "edit_file", path="index.html", old_text="</body>", new_text=f"<i>{line}</i></body>"
    )
