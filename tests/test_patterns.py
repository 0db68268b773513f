from pathlib import Path

import regex

import slopweb


def test_no_file_gives_a_possessive_group_to_re():
    """Before Python 3.11.5, such as Debian 12's, `re` matches those wrongly. `regex` does not."""
    sources = {path: path.read_text() for path in Path(slopweb.__file__).parent.rglob("*.py")}
    possessive = {path: text for path, text in sources.items() if regex.search(r"\)[*+?]\+", text)}
    assert possessive
    assert [path.name for path, text in possessive.items() if "\nimport re\n" in text] == []
