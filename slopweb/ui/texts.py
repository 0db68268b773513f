"""The server's half of a tab's text store. The other half is assets/islands/signals.js."""

from typing import NamedTuple


class Update(NamedTuple):
    name: str
    appends: bool
    text: str


class Texts:
    """Remembers what a tab has, so that it is sent only what was appended."""

    def __init__(self) -> None:
        self._sent: dict[str, str] = {}
        self._updates: list[Update] = []

    def set(self, name: str, text: str) -> None:
        old = self._sent.get(name)
        if text == old:
            return
        self._sent[name] = text
        if old and text.startswith(old):
            self._updates.append(Update(name, True, text[len(old) :]))
        else:
            self._updates.append(Update(name, False, text))

    def take(self) -> list[Update]:
        updates, self._updates = self._updates, []
        return updates
