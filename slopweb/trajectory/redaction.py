"""Makes text fit to show: secrets out first, then a bound on its length."""

from collections.abc import Iterable
from typing import Any, Literal, TypeVar, get_origin

import regex

from slopweb.trajectory.events import Value

V = TypeVar("V", bound=Value)

MASK = "[redacted]"
MAX_THOUGHT = 64_000
CUT_NOTICE = f"\n\n[Cut at {MAX_THOUGHT:,} characters. The model still gets all of it.]"

# Local servers want a key and take any word. Masking that word would shred the text.
_SHORTEST_KEY = 6
_PLACEHOLDERS = {"ollama", "lm-studio", "lmstudio", "not-needed", "no-key", "anything"}
_ORDINARY = regex.compile(r"(?!.*(?i:[^aeiouy\d]){5})(?:[A-Z]?[a-z]{1,14}|[A-Z]{1,14})|\d{1,8}")
"""A key that could be a word or a number in any answer, such as "password"."""
_NAMED_AS_KEY = r"""(?P<lead>(?i:bearer|api[ _-]?key)(?: provided)?[ "':=]{1,4})"""

_PEM_BEGIN = r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
_PEM_END = r"-----END [A-Z ]{0,50}-----"
_PEM_LINE = r"(?:\s|\\[nr]){0,20}+(?:[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info): [\w,-]++)"
_TOKENS = "|".join(
    [
        r"(?:sk|xai|glpat|xox[abeprs])-[\w-]{16,}+",
        r"(?:gsk|gh[opsur]|github_pat|hf|whsec|sb_secret|[rs]k_live|[rs]k_test)_\w{16,}+",
        r"re_[A-Za-z0-9]{6,12}_[A-Za-z0-9]{20,}+",
        r"npm_[A-Za-z0-9]{30,}+",
        r"AIza[\w-]{30,}+",
        r"A[KS]IA[A-Z0-9]{16}",
        r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]++",
    ]
)
_START = r"(?:(?<![\w-])|(?<=\\[nrt]))"
"""The start of a word. In a tool call's arguments, a line break before it is written out."""
_SHAPES = [
    # A closed block may hold anything. One that is never closed ends where key material does.
    _PEM_BEGIN + r"[^-]{0,8000}+(?:-(?!----)[^-]{0,4000}+){0,4}+" + _PEM_END,
    rf"{_PEM_BEGIN}(?:{_PEM_LINE})++",
    rf"{_START}(?:{_TOKENS})",
    _START + r"(?P<lead>[Bb]earer )[\w.~+/=-]{20,}+",
    # The password in scheme://user:password@host, up to the last "@" before the path.
    r"(?P<lead>://[^\s/:@]*+:)(?:[^\s/@]*+@(?=[^\s/@]*+@))*+[^\s/@]++(?=@)",
]
"""The patterns of secrets. Each looks back two characters at most, and its `lead` is not masked."""


def has_key_shape(text: str) -> bool:
    return bool(regex.search(rf"{_START}(?:{_TOKENS})", text, regex.ASCII))


class Redactor:
    """Masks the configured keys, well-known token shapes, private keys and URL passwords.

    A key that is an ordinary word is masked only where the text calls it a key.
    """

    def __init__(self, keys: Iterable[str] = ()) -> None:
        real = {key for key in keys if len(key) >= _SHORTEST_KEY} - _PLACEHOLDERS
        known = (
            (_NAMED_AS_KEY if _ORDINARY.fullmatch(key) else "") + regex.escape(key)
            for key in sorted(real, key=len, reverse=True)
        )
        secret = "|".join([*_SHAPES, *known])
        self.secret = regex.compile(secret, regex.ASCII | regex.DOTALL)
        # This can never match in full, so a partial search finds exactly the first place
        # from which more text could still make a secret, or make one longer.
        self.unfinished = regex.compile(rf"(?:{secret})\Z.", regex.ASCII | regex.DOTALL)

    def text(self, text: str) -> str:
        return self.secret.sub(self.mask, _well_formed(text))

    def mask(self, secret: regex.Match[str]) -> str:
        # A URL's user name can be a token too.
        return (self.text(secret["lead"]) if secret["lead"] else "") + MASK

    def thought(self, text: str) -> str:
        return _bounded(self.text(text))

    def event(self, payload: V) -> V:
        """Returns a copy of an event with every free text redacted, however deep it lies."""
        texts = {
            name: self._value(getattr(payload, name))
            for name, field in type(payload).model_fields.items()
            if get_origin(field.annotation) is not Literal
        }
        return payload.model_copy(update=texts)

    def _value(self, value: Any) -> Any:
        match value:
            case str():
                return self.text(value)
            case Value():
                return self.event(value)
            case list() | tuple():
                return type(value)(map(self._value, value))
            case dict():
                return {self.text(key): self._value(item) for key, item in value.items()}
            case _:
                return value


class RedactedStream:
    """Redacts text as it arrives, holding back only a tail that may yet become a secret."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._whole = ""
        self._shown = ""
        self._context = ""
        self._pending: list[str] = []

    def feed(self, chunk: str) -> None:
        self._pending.append(chunk)

    def catch_up(self, whole: str) -> "RedactedStream":
        """Returns the stream of `whole`: this one if the text has only grown, or else a new one."""
        stream = self if whole.startswith(self._whole) else RedactedStream(self._redactor)
        stream.feed(whole[len(stream._whole) :])
        stream._whole = whole
        return stream

    def text(self) -> str:
        """Returns all that is safe to show so far. Each result starts with the one before."""
        self._settle()
        return self._shown

    def thought(self) -> str:
        if len(self._shown) > MAX_THOUGHT:
            self._pending.clear()
        return _bounded(self.text())

    def _settle(self) -> None:
        start = len(self._context)
        buffer = self._context + "".join(self._pending)
        unfinished = self._redactor.unfinished.search(buffer, start, partial=True)
        end = unfinished.start() if unfinished else len(buffer)
        if end > start and "\ud800" <= buffer[end - 1] <= "\udbff":
            end -= 1  # Half of a surrogate pair: the other half is in the next chunk.

        pieces = []
        for secret in self._redactor.secret.finditer(buffer, start):
            if secret.end() > end:
                end = min(end, secret.start())
                break
            pieces += [buffer[start : secret.start()], self._redactor.mask(secret)]
            start = secret.end()
        self._shown += _well_formed("".join([*pieces, buffer[start:end]]))
        self._context = buffer[max(0, end - 2) : end]
        self._pending = [buffer[end:]]


def _bounded(thought: str) -> str:
    if len(thought) <= MAX_THOUGHT:
        return thought
    return thought[: MAX_THOUGHT - len(CUT_NOTICE)] + CUT_NOTICE


def _well_formed(text: str) -> str:
    """Replaces lone surrogates, which JSON carries but databases and sockets refuse."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
