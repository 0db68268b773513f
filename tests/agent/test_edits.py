import pytest
from hypothesis import given
from hypothesis import strategies as st

from slopweb.agent.edits import edited
from slopweb.agent.elision import refuse_elision
from slopweb.agent.outcomes import ToolError

FILE = "function f() {\n  if (a) {\n    one();  \n  }\n  two();\n}\n"
WITH_TWO = FILE.replace("one();  ", "uno();\n    dos();")


@pytest.mark.parametrize(
    ("text", "old", "new", "result"),
    [
        (FILE, "one();  ", "uno();\n    dos();", WITH_TWO),
        (FILE, "    one();\n  }", "    uno();\n    dos();\n  }", WITH_TWO),
        (FILE, "if (a) {\n  one();\n}\n", "if (a) {\n  uno();\n  dos();\n}\n", WITH_TWO),
        (
            FILE,
            "\tif (a) {\r\n\t\tone();\r\n",
            "\tif (a) {\r\n\t\tuno();\r\n\t\tdos();\r\n",
            WITH_TWO,
        ),
        (FILE, "one();\n  }", "uno();\n    dos();\n  }", WITH_TWO),
        (FILE, "if (a) {\n  one();\n}\n", "", "function f() {\n  two();\n}\n"),
        (FILE, "{\none();", "{\nuno();\ndos();", WITH_TWO),
        ("a\r\nb\r\nc\r\n", "a\nb\n", "x\ny\nz\n", "x\r\ny\r\nz\r\nc\r\n"),
        ("  <b>\n    x\n  </b>", "x\n</b>", "y\nz\n</b>", "  <b>\n    y\n    z\n  </b>"),
        ("a\r\nb\r\n", "b", "b\nc", "a\r\nb\r\nc\r\n"),
        ("\ta(\n\t\tb,\n\t)\n", "a(\n  b,\n)", "a(\n  b,\n  c,\n)", "\ta(\n\t\tb,\n\t\tc,\n\t)\n"),
        ("  a\n  b\n    a\n    b\n", "    a\n    b", "    c", "  a\n  b\n    c\n"),
    ],
)
def test_an_edit_lands_in_the_files_own_white_space(text, old, new, result):
    assert edited("f.ts", text, old, new) == result


@given(st.lists(st.sampled_from(["", " ", "\t", "    "]), min_size=6, max_size=6), st.booleans())
def test_however_a_passage_is_spaced_only_that_passage_changes(spaces, crlf):
    lines = [
        f"{spaces[n]}{line}{spaces[n + 3]}" for n, line in enumerate(["if (a) {", "one();", "}"])
    ]
    old = ("\r\n" if crlf else "\n").join(lines)
    result = edited("f.ts", FILE, old, old.replace("one", "uno"))
    assert result.split() == FILE.replace("one", "uno").split()
    assert result.startswith("function f() {\n  if")
    assert result.endswith("\n  two();\n}\n")


@pytest.mark.parametrize(
    ("text", "old"), [("const subtotal = 10;", "  total = 1\n"), ("  a(); b();", "  a();\n")]
)
def test_a_loose_match_never_cuts_into_a_line(text, old):
    with pytest.raises(ToolError, match="is not in"):
        edited("f.ts", text, old, "x")


@pytest.mark.parametrize("old", ["a();", "a();\nb();"])
def test_two_matches_are_refused_with_their_lines(old):
    with pytest.raises(ToolError, match=r"more than once in f\.ts, first on lines 1 and 4"):
        edited("f.ts", "  a();\n  b();\n\n\ta();\n\tb();\n", old, "c();")


@pytest.mark.parametrize(
    "old", ["const total = sum(prices);\nreturn totl;", "const total = sum(price)", "sum( prices )"]
)
def test_a_miss_shows_the_nearest_lines(old):
    text = "}\n" * 50 + "const total = sum(prices);\nreturn total;\n" + "}\n" * 50
    with pytest.raises(ToolError, match="Nearest are lines 49 to") as caught:
        edited("f.ts", text, old, "x")
    assert "\nconst total = sum(prices);\nreturn total;\n" in str(caught.value)
    assert str(caught.value).count("\n") < 8


@pytest.mark.parametrize(
    "line",
    [
        "... rest unchanged",
        "  // ... rest unchanged",
        "// ... existing code ...",
        "  {/* ... keep existing code (the footer) */}",
        "/* … other styles remain the same … */",
        "<!-- rest of the file unchanged -->",
        "// Rest of the component remains the same",
        "// rest of your code",
        "// ...existing code...",
        "{/* ...existing imports */}",
        "{/* ... */}",
        "// ...",
        "// existing imports here",
        "const a = 1; // ... same as before",
        "// (handlers omitted for brevity)",
    ],
)
def test_a_remark_that_stands_for_code_is_refused(line):
    with pytest.raises(ToolError, match="Nothing was written"):
        refuse_elision(f"a();\n{line}\n", "a();\nb();\n" * 9, "")
    refuse_elision(f"c();\n{line}\n", "a();" * 99, f"a();\n{line}\n")


@pytest.mark.parametrize(
    "line",
    [
        "const { a, ...rest } = props;",
        "  ...rest",
        "  ...existing,",
        "<Button {...rest} />",
        "<p>Loading... the rest is unchanged</p>",
        "// Keep existing content while the next page loads",
        "// Loading... other tabs wait",
        "// Wait... the same user may click twice",
        "<p>Order #12 is loading... Other items follow</p>",
        "// The rest of the week is free.",
        "// Returns the list unchanged if it is sorted.",
        "// Other components import this file.",
        "// Existing files are the same size, so skip the check",
        'const url = "https://a.test/#...rest";',
    ],
)
def test_ordinary_code_and_comments_are_not(line):
    assert refuse_elision(line, "a();" * 99, "") is None
