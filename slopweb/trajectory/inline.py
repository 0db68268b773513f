"""Separates the thinking that a model wrote into its text from the answer around it.

The rules are in docs/thoughts.md. A mark is only acted on once no later text could change its
meaning, so the result does not depend on where chunks split.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

_NAMES = ("thinking", "thought", "think")
_TAGS = tuple(f"<{slash}{name}>" for name in _NAMES for slash in ("", "/"))
_THOUGHT_LABEL = "Thinking:"
_ANSWER_LABELS = ("Response:", "Answer:")
_LABEL_STARTS = {
    label[:length]
    for label in (_THOUGHT_LABEL, *_ANSWER_LABELS)
    for length in range(len(label) + 1)
}

_NAME = f"(?ai:{'|'.join(_NAMES)})"
_ANSWER_LABEL = f"(?:{'|'.join(_ANSWER_LABELS)})"
_MARK = re.compile(rf"</?{_NAME}>|`+|~+|{_THOUGHT_LABEL}|{_ANSWER_LABEL}")
_TAG = {name: re.compile(f"(?ai)</?{name}>") for name in _NAMES}
_ANY_TAG = re.compile(f"</?{_NAME}>")
_CLOSER = re.compile(f"</{_NAME}>")
_BLANKS = re.compile(r"[ \t\r]*+")
_WHITE_SPACE = re.compile(r"\s*+")
_LABEL_END = re.compile(rf"\n[ \t\r]{{0,8}}(?:\n|(?={_ANSWER_LABEL}))|(?=</{_NAME}>)")
_TICKS_OR_BLANK_LINE = re.compile(r"`+|\n[ \t\r]*+\n")
_TICK_OR_LINE_END = re.compile(r"[`\n]")
_FENCE = re.compile(r"\n[ \t>]*+(`{3,}+|~{3,}+)[ \t\r]*+(?=\n)")

# These are tried on the end of the answer so far.
_LINE_START = re.compile(r"\n[ \t]*\Z")
_PARAGRAPH_START = re.compile(r"\n[ \t\r]*\n[ \t]*\Z")
_FENCE_START = re.compile(r"\n[ \t>]*(?:[-*+] +|\d+[.)] +)?\Z")

_AFTER_A_WORD = " .,;:!?)"
_QUOTES = {'"': '"', "'": "'", "“": "”", "(": ")", "*": "*"}
_REACH = 32
"""More characters than a mark has, or than are looked at before one."""
_REREAD = 8
"""An undecided tail is read again once it has grown by an eighth, which keeps time linear."""


class Split(NamedTuple):
    thoughts: list[str]
    answer: str


@dataclass
class _Passage:
    is_thought: bool
    pieces: list[str]


def split_thinking(text: str, *, reasoned: bool = False) -> Split:
    """Splits a whole text into its thoughts and its answer.

    `reasoned` says that the reply also has reasoning in a field of its own.
    """
    parser = InlineParser(reasoned=reasoned)
    parser.feed(text)
    return parser.finish()


class InlineParser:
    def __init__(self, *, reasoned: bool = False) -> None:
        self.reasoned = reasoned
        self.has_thought = False
        self.has_answer = False
        self._passages = [_Passage(False, [])]
        self._thought_end: re.Pattern[str] | None = None
        """The pattern that ends the current thought. It is None outside a thought."""
        self._opener = ""
        """The name of the tag that began the latest thought."""
        self._behind = "\n\n"
        self._saw_tag = False
        self._closed_thought = False
        self._answer_label_due = False
        self._text = ""
        """What has been read and is still undecided."""
        self._unread: list[str] = []
        self._unread_length = 0
        self._finished = False
        self._last_ticks: dict[int, int] = {}
        self._last_ticks_until = 0

    def feed(self, chunk: str) -> None:
        self._unread.append(chunk)
        self._unread_length += len(chunk)
        if self._unread_length * _REREAD + _REACH >= len(self._text):
            self._read()

    def so_far(self) -> Split:
        """Returns the split to show while streaming.

        Text can still move from the answer to a thought.
        """
        self._read()
        undecided = self._text[: self._unfinished_mark(0)]
        if self._thought_end:
            # Another tag's closer most likely is the thought's end, so what follows it is shown.
            closer = _CLOSER.match(undecided)
            undecided = undecided[closer.end() :] if closer else ""
        thoughts = ("".join(p.pieces).strip() for p in self._passages if p.is_thought)
        answer = [piece for p in self._passages if not p.is_thought for piece in p.pieces]
        return Split(list(filter(None, thoughts)), "".join([*answer, undecided]).strip())

    def finish(self) -> Split:
        self._finished = True
        return self.so_far()

    def _read(self) -> None:
        self._text = "".join([self._text, *self._unread])
        self._unread, self._unread_length, self._last_ticks_until = [], 0, 0
        at, going = 0, True
        while going:
            at, going = self._think(at, end) if (end := self._thought_end) else self._answer(at)
        self._text = self._text[at:]

    def _think(self, at: int, thought_end: re.Pattern[str]) -> tuple[int, bool]:
        if end := thought_end.search(self._text, at):
            self._add(self._text[at : end.start()])
            if thought_end is _CLOSER:
                if (closer := self._final_closer(end)) is None:
                    return end.start(), False
                self._add(self._text[end.start() : closer.start()])
                end, self._closed_thought = closer, True
            self._begin(None)
            return end.end(), True
        sure = self._unfinished_mark(at)
        if thought_end is _LABEL_END and not self._finished:
            line = self._text.rfind("\n", max(at, len(self._text) - _REACH))
            begun = self._text[line:].lstrip()
            if line >= 0 and any(label.startswith(begun) for label in _ANSWER_LABELS):
                sure = line
        self._add(self._text[at:sure])
        return sure, False

    def _final_closer(self, first: re.Match[str]) -> re.Match[str] | None:
        """Returns the thought's own closer or, if it has none, `first`.

        Returns None while undecided.
        """
        own = _TAG[self._opener].search(self._text, first.start())
        if own and own.start() == first.start():
            return own
        if self._is_undecided(own):
            return None
        return own if own and self._closes(own) else first

    def _answer(self, at: int) -> tuple[int, bool]:
        mark = _MARK.search(self._text, at)
        start = mark.start() if mark else self._unfinished_mark(at)
        self._add(self._text[at:start])
        end = self._act_on(mark) if mark else None
        return (start, False) if end is None else (end, True)

    def _act_on(self, mark: re.Match[str]) -> int | None:
        """Returns where to read on, or None if the mark's meaning depends on text to come."""
        word = mark[0]
        if word.startswith("</"):
            return self._close_unopened(mark)
        if word.startswith("<"):
            return self._open(mark)
        if word[0] in "`~":
            if end := self._code_end(mark):
                self._add(self._text[mark.start() : end])
            return end
        if word == _THOUGHT_LABEL and _PARAGRAPH_START.search(self._behind):
            return self._label(mark)
        if word in _ANSWER_LABELS and self._answer_label_due:
            self._answer_label_due = False
        else:
            self._add(word)
        return mark.end()

    def _label(self, label: re.Match[str]) -> int | None:
        """Handles "Thinking:".

        Later in a reply it is a heading, unless a labelled answer follows.
        """
        opens = len(self._passages) == 1 and not self.has_answer
        if not opens:
            end = _LABEL_END.search(self._text, label.end())
            start = self._after(_WHITE_SPACE, end.start()) if end else len(self._text)
            following = self._text[start : start + _REACH]
            opens = following.startswith(_ANSWER_LABELS)
            may_open = any(whole.startswith(following) for whole in _ANSWER_LABELS)
            if may_open and not (opens or self._finished):
                return None
        if opens:
            self._begin(_LABEL_END)
        else:
            self._add(label[0])
        return label.end()

    def _open(self, opener: re.Match[str]) -> int | None:
        name = opener[0][1:-1].lower()
        opens = bool(_LINE_START.search(self._behind))
        if not opens:
            # In mid-line it may be a mention. It is one, unless a later tag closes it.
            own = _TAG[name].search(self._text, opener.end())
            if self._is_undecided(own):
                return None
            other = _ANY_TAG.search(self._text, opener.end())
            opens = bool(own and self._closes(own)) or bool(
                other and self._closes(other) and self._text[other.start() - 1] != " "
            )
        self._saw_tag = True
        if opens:
            self._opener = name
            self._begin(_CLOSER)
        else:
            self._add(opener[0])
        return opener.end()

    def _closes(self, tag: re.Match[str]) -> bool:
        is_quoted = self._text[tag.start() - 1] == "`" == self._text[tag.end() : tag.end() + 1]
        return tag[0][1] == "/" and not is_quoted

    def _is_undecided(self, tag: re.Match[str] | None) -> bool:
        """Returns whether the tag may yet come, or may yet turn out to be in backticks."""
        if self._finished or tag is None:
            return not self._finished
        return self._text[tag.start() - 1] == "`" and tag.end() == len(self._text)

    def _close_unopened(self, closer: re.Match[str]) -> int | None:
        text, is_first = self._text, not (self._saw_tag or self.reasoned)
        is_spaced = self._behind.endswith(" ") and not _LINE_START.search(self._behind)
        next_at = self._after(_BLANKS, closer.end())
        quote = _QUOTES.get(self._behind[-1])
        line_matters = (
            (is_spaced or quote) if is_first else self._closed_thought and self.has_answer
        )
        if line_matters and next_at == len(text) and not self._finished:
            return None
        ends_line = text[next_at : next_at + 1] in ("", "\n")
        is_mention = is_spaced and not ends_line and text[closer.end()] in _AFTER_A_WORD
        is_mention = is_mention or text[closer.end() : closer.end() + 1] == quote
        if is_first and not is_mention:
            # The chat template supplied the opener, so all until now was the thought.
            for passage in self._passages:
                passage.is_thought = True
            self.has_thought, self.has_answer = self.has_thought or self.has_answer, False
            self._behind, self._closed_thought = "\n\n", True
            self._begin(None)
        elif self.has_answer and not (self._closed_thought and ends_line):
            self._add(closer[0])
        self._saw_tag = True
        return closer.end()

    def _after(self, run: re.Pattern[str], at: int) -> int:
        found = run.match(self._text, at)
        return found.end() if found else at

    def _code_end(self, run: re.Match[str]) -> int | None:
        """Returns the end of the fence or span that `run` opens, or else of `run` itself."""
        text, unless_more_comes = self._text, len(self._text) if self._finished else None
        if run.end() == len(text):
            return unless_more_comes
        if len(run[0]) >= 3 and _FENCE_START.search(self._behind):
            stop = _TICK_OR_LINE_END.search(text, run.end())
            if stop is None or stop[0] == "\n" or run[0][0] == "~":
                fences = _FENCE.finditer(text, run.end())
                return next((f.end() for f in fences if f[1].startswith(run[0])), unless_more_comes)
        return self._span_end(run) if run[0][0] == "`" else run.end()

    def _span_end(self, run: re.Match[str]) -> int | None:
        """Returns where a code span ends: at as many backticks in the same paragraph.

        A failed search notes the paragraph's backticks, so that it is not searched again.
        """
        length, until = len(run[0]), len(self._text)
        if run.end() < self._last_ticks_until and self._last_ticks.get(length, 0) < run.end():
            return run.end()
        last_ticks = {}
        for later in _TICKS_OR_BLANK_LINE.finditer(self._text, run.end()):
            if later[0][0] == "\n":
                until = later.start()
                break
            if len(later[0]) == length and (later.end() < until or self._finished):
                return later.end()
            last_ticks[len(later[0])] = later.start()
        if until == len(self._text) and not self._finished:
            return None
        self._last_ticks, self._last_ticks_until = last_ticks, until
        return run.end()

    def _unfinished_mark(self, at: int) -> int:
        """Returns where a possible tag or label begins at the text's end, or its length."""
        text = self._text
        if self._finished:
            return len(text)
        near_end = max(at, len(text) - _REACH)
        tag = text.rfind("<", near_end)
        if tag >= 0 and any(whole.startswith(text[tag:].lower()) for whole in _TAGS):
            return tag
        word = text[near_end:].rpartition("\n")[2].lstrip(" \t")
        if not self._thought_end and word in _LABEL_STARTS:
            start = len(text) - len(word)
            if _LINE_START.search(self._behind + text[max(at, start - _REACH) : start]):
                return start
        return len(text)

    def _begin(self, thought_end: re.Pattern[str] | None) -> None:
        self._answer_label_due = self._thought_end is _LABEL_END
        self._thought_end = thought_end
        self._passages.append(_Passage(thought_end is not None, []))

    def _add(self, text: str) -> None:
        if not text:
            return
        self._passages[-1].pieces.append(text)
        if self._thought_end:
            self.has_thought = self.has_thought or not text.isspace()
            return
        self._behind = (self._behind + text[-_REACH:])[-_REACH:]
        if not text.isspace():
            self.has_answer, self._answer_label_due = True, False
