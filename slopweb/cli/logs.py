"""The log of a server or a worker, on stderr: plain, or one JSON object a line."""

import json
import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from slopweb.cli import terminal
from slopweb.settings import Settings
from slopweb.trajectory.redaction import MASK, Redactor

_OUR_SECRETS = re.compile(r"[0-9a-f]{32,}|(?<=[?&]key=)[\w-]+")
"""The tokens of links, invitations and previews, and the sign-in key."""
_FIELDS = ("project", "turn")

logger = logging.getLogger(__name__)


class Log(logging.Formatter):
    """Formats and redacts every log line, including those of libraries."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        default = "json" if settings.database_url else "text"
        self._is_json = (settings.log_format or default) == "json"
        known = Redactor(settings.secrets)
        self.redactor: Callable[[], Redactor] = lambda: known
        """Returns the redactor.

        A studio's can replace this one, as it also knows the saved keys.
        """

    def install(self) -> "Log":
        handler = logging.StreamHandler()
        handler.setFormatter(self)
        logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
        logging.getLogger("slopweb").setLevel(logging.INFO if self._is_json else logging.WARNING)
        logging.captureWarnings(True)
        return self

    def say(self, text: str) -> None:
        logger.info(text) if self._is_json else terminal.say(text, "dim")

    @contextmanager
    def progress(self, description: str) -> Iterator[None]:
        if self._is_json:
            logger.info("%s…", description)
            yield
        else:
            with terminal.progress(description):
                yield

    def format(self, record: logging.LogRecord) -> str:
        if not self._is_json:
            return terminal.inert(self._clean(super().format(record)))
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": self._clean(record.getMessage()),
            **{name: value for name, value in vars(record).items() if name in _FIELDS},
        }
        if record.exc_info:
            line["error"] = self._clean(self.formatException(record.exc_info))
        return json.dumps(line)

    def _clean(self, text: str) -> str:
        return _OUR_SECRETS.sub(MASK, self.redactor().text(text))
