"""How a script is cut into statements."""

import pytest

from slopweb.backend.statements import split

ONE = [
    "select ';', \";\", E'\\';', $$;$$, $a$ $$ ; $a$",
    "select 1 -- ;\n /* ; /* ; */ ; */ + 1",
    "create function f() returns int begin atomic select case when true then 1 end; select 2; end",
    "create rule r as on insert to t do (select 1; select 2)",
    "select t.end, t.case from t",
]


@pytest.mark.parametrize("statement", ONE)
def test_a_semicolon_inside_a_statement_does_not_end_it(statement):
    script = f"BEGIN;\n{statement};\n;select 3;COMMIT"
    assert [script[one.start : one.end] for one in split(script)] == [statement, "select 3"]


@pytest.mark.parametrize("opening", ["'", '"', "$$", "/*", "E'\\"])
def test_what_is_never_closed_runs_to_the_end(opening):
    assert len(split(f"select {opening} ; " + "x; " * 1000)) == 1
