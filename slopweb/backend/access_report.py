"""Who can do what with an app's data, in plain words. `access_trials.py` finds that out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

Kind = Literal["table", "view", "function", "bucket"]
Verb = Literal["read", "add", "change", "delete", "call"]

_THINGS = {"table": "rows", "view": "rows", "bucket": "files"}


@dataclass(frozen=True)
class Access:
    kind: Kind
    name: str
    strangers: tuple[Verb, ...]
    users: tuple[Verb, ...]
    """What a signed-in user can do to what is not their own."""
    remark: str = ""
    is_open: bool = False
    """Whether no policy is in the way. Publishing stops on this, unless it is meant."""

    @property
    def summary(self) -> str:
        return " ".join(filter(None, [*self._sentences(), self.remark]))

    def __str__(self) -> str:
        return f"{'OPEN: ' * self.is_open}The {self.kind} {self.name}: {self.summary}"

    def _sentences(self) -> list[str]:
        beyond = [verb for verb in self.users if verb not in self.strangers]
        if self.kind == "function":
            return [_of_function("Strangers", self.strangers)] + [
                _of_function("Signed-in users", self.users)
            ] * (self.users != self.strangers)
        things = _THINGS[self.kind]
        if not self.strangers and not self.users:
            return [f"Nobody can read or change other people's {things}."]
        strangers = (
            f"can {_listed(self.strangers)} {things}" if self.strangers else "can do nothing"
        )
        also = "also " * bool(self.strangers)
        users = f"Signed-in users can {also}{_listed(beyond)} {things} that are not their own."
        return [f"Strangers {strangers}.", users * bool(beyond)]


def in_words(report: Iterable[Access]) -> str:
    return "\n".join(map(str, report))


def _of_function(who: str, verbs: Sequence[Verb]) -> str:
    effects = ["returned another person's data"] * ("read" in verbs)
    effects += ["changed rows"] * ("change" in verbs)
    if not verbs:
        return f"{who} were refused."
    return f"{who} can call it" + (f", and it {_listed(effects)}." if effects else ".")


def _listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
