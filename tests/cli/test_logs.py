import json
import logging
import sys

import pytest

from slopweb.cli.logs import Log
from slopweb.settings import Settings
from slopweb.store.people.tokens import new_token

TOKEN = new_token()
SECRETS = [TOKEN, "sign-in_secret", "configured-key", "db-password"]
LEAKY = f"/share/{TOKEN} /sign-in?key=sign-in_secret configured-key postgresql://u:db-password@h"


def formatted(**settings):
    try:
        raise ValueError(LEAKY)
    except ValueError:
        about = {"turn": "t1", "job": LEAKY, "exc_info": sys.exc_info()}
    record = logging.makeLogRecord({"msg": "Two\nlines: %s", "args": (LEAKY,), **about})
    record.levelname = "ERROR"
    return Log(Settings(api_key="configured-key", **settings)).format(record)


@pytest.mark.parametrize("log_format", ["text", "json"])
def test_no_secret_reaches_the_log(log_format):
    line = formatted(log_format=log_format)
    assert "ValueError: /share/[redacted]" in line
    assert [secret for secret in SECRETS if secret in line] == []


def test_a_teams_log_has_one_json_object_a_line():
    [line] = formatted(database_url="postgres://h/d").splitlines()
    assert json.loads(line).items() >= {"level": "error", "turn": "t1"}.items()
