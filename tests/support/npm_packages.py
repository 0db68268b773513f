"""The npm packages that only tests use."""

from pathlib import Path

from slopweb.preview import toolchain
from slopweb.settings import Settings


def installed():
    """Returns a folder with `js/` and its packages."""
    sources = toolchain.read_files(Path(__file__).with_name("js"))
    tools = toolchain.Toolchain(Settings().cache)
    return tools.with_packages("tests", "Installing the tests' packages", sources)
