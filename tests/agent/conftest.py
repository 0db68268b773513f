from pathlib import Path

import pytest

from slopweb.agent import tools


@pytest.fixture
def added_tools(monkeypatch):
    """Makes `added_tools/samples.py` one more file of `slopweb/agent/tools/`."""
    folder = Path(__file__).with_name("added_tools")
    monkeypatch.setattr(tools, "__path__", [*tools.__path__, str(folder)])
