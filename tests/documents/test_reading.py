"""Each kind of file is described, and a bad one gets its cause."""

import asyncio
import io
import json
import os
import signal
import sys
import wave
from functools import partial

import psutil
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen

from slopweb.documents import jobs, markup, reading
from slopweb.documents.results import UnreadableError
from tests.documents.samples import at, described, docx, excerpt, pdf, xlsx, zipped


def font():
    builder = FontBuilder(1000)
    builder.setupGlyphOrder([".notdef"])
    builder.setupGlyf({".notdef": TTGlyphPen(None).glyph()})
    builder.setupCharacterMap({})
    builder.setupHorizontalMetrics({".notdef": (500, 0)})
    builder.setupHorizontalHeader()
    builder.setupNameTable({"familyName": "Trattoria", "styleName": "Bold Italic"})
    builder.setupOS2(usWeightClass=700)
    builder.font["head"].macStyle, builder.font.flavor = 2, "woff2"
    builder.save(buffer := io.BytesIO())
    return buffer.getvalue()


def sound(seconds):
    with wave.open(buffer := io.BytesIO(), "wb") as file:
        file.setparams((1, 1, 8000, 0, "NONE", ""))
        file.writeframes(bytes(8000 * seconds))
    return buffer.getvalue()


def bomb():
    """Its directory says that its one entry unpacks to 2 GB."""
    content = bytearray(zipped({"xl/workbook.xml": "x"}))
    size = content.index(b"PK\x01\x02") + 24
    content[size : size + 4] = (2**31).to_bytes(4, "little")
    return bytes(content)


CELL = "<tc><p><r><t>{}</t></r></p></tc>"
WORD = docx(
    '<p><pPr><pStyle xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'w:val="Heading1"/></pPr><r><t>Menu</t></r></p>'
    f"<tbl><tr>{CELL.format('Soup')}{CELL.format('4.50')}</tr></tbl>",
    footer="Via Roma",
)
LOGO = '<svg viewBox="0 0 90 30"><text style="fill:#C00">Luigi</text></svg>'
ORDERS = json.dumps({"orders": [{"id": n, "to": {"city": "Köln"}} for n in range(200)]})
CORNERS = '<row><c r="A1"><v>1</v></c></row><row><c r="ZZ1000000"><v>1</v></c></row>'
KEY = f"<{'00' * 32}>"
LOCKED_PDF = pdf(
    "", trailer=f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -1/O{KEY}/U{KEY}>>"
)
LOCKED_OFFICE = b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le")


@pytest.mark.parametrize(
    ("name", "content", "label", "said"),
    [
        ("a.docx", lambda: WORD, "3 words", "# Menu\n\n| Soup | 4.50 |"),
        ("a.docx", lambda: WORD, "3 words", "In its headers and footers: Via Roma"),
        ("A.MD", lambda: "\ufeff# Hi\r\n\r\nThere\r\n", "3 lines", "# Hi\n\nThere\n"),
        ("a.svg", lambda: LOGO, "90 × 30", "#c00.\nIts words: Luigi"),
        ("a.json", lambda: ORDERS, "1 key", "$.orders[].to.city: string, such as Köln"),
        ("a.woff2", font, "Trattoria Bold Italic", "font-weight: 700; font-style: italic"),
        ("a.wav", partial(sound, 65), "1:05", "1:05 long, 0.52 MB"),
    ],
)
def test_each_kind_is_described(name, content, label, said):
    found = described(name, content())
    assert found.label == label
    assert said in found.text


REFUSED = {
    "locked.pdf": (LOCKED_PDF, "is locked with a password"),
    "locked.xlsx": (LOCKED_OFFICE, "is locked with a password"),
    "locked.docx": (LOCKED_OFFICE, "is locked with a password"),
    "cut.pdf": (b"%PDF-1.4\n1 0 obj", "is damaged"),
    "cut.xlsx": (xlsx(A=[["a"]])[:-30], "is damaged or cut short"),
    "other.docx": (zipped({"a": "b"}), "is no Word document"),
    "page.xls": (b"<html>", "is not a workbook"),
    "bomb.xlsx": (bomb(), "unpacks to more than 400 MB"),
    "sparse.xlsx": (xlsx(A=CORNERS), "more than 10 million cells"),
    "cut.svg": (b"<svg><g>", "is a damaged SVG"),
    "cut.json": (b'{"a":\n[1,', "At line 2, column 4"),
    "deep.json": (b"[" * 5000, "is nested too deeply"),
    "noise.ttf": (b"noise", "is not a font"),
    "noise.mp4": (b"noise", "has no video in it"),
    "latin.csv": ("Café".encode("cp1252"), "Save it as “CSV UTF-8”"),
    "open.csv": (b'a,b\n"1,2\n', "a quote in line 2 is not closed"),
    "shifted.csv": (b"a,b\nx,1\ny,2\nz,2,5\n", "has 3 cells in line 4, under 2 headings"),
    "wide.csv": (b"a," * 2000, "more than 1,000 columns"),
    "blank.csv": (b",,\n\n", "has no rows"),
    "empty.txt": (b"", "is empty"),
    "old.doc": (b"x", "Save it as a PDF or a .docx file"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_bad_file_gets_its_cause(name):
    content, cause = REFUSED[name]
    with pytest.raises(UnreadableError, match=cause):
        described(name, content)


def test_every_part_of_one_long_line_can_be_reached():
    text, read, start = "".join(f"{n}," for n in range(9000)), "", 1
    while start:
        part, _, ending = excerpt("a.txt", text, start=start).text.rpartition("\n")
        read, start = read + part, int(ending.partition("start=")[2].rstrip(".)") or 0)
    assert read == text


async def test_a_file_is_read_in_another_process_and_a_refusal_names_it():
    assert "Soup" in (await reading.describe("a.pdf", pdf(at(9, 9, "Soup")))).text
    with pytest.raises(
        reading.DocumentError, match=r"^a\.csv has only 1 row, so there is no row 5"
    ):
        await reading.read_on("a.csv", b"a,b\nx,1", start=5)
    with pytest.raises(reading.DocumentError, match=r"^a\.mp4 is larger than 50 MB"):
        await reading.describe("a.mp4", bytes(reading.MAX_BYTES + 1))


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux keeps a limit on memory.")
async def test_a_reader_that_runs_out_of_memory_says_so():
    with pytest.raises(UnreadableError, match="needs too much memory"):
        await reading.isolated(partial(bytes, jobs.MEMORY_BYTES))


async def test_a_reader_that_runs_out_of_time_says_so():
    with pytest.raises(UnreadableError, match="takes too long"):
        await reading.isolated(partial(signal.raise_signal, signal.SIGXCPU))


async def test_cancelling_ends_the_reader(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    waiting = asyncio.create_task(reading.isolated(pipe.read_bytes))
    with await asyncio.to_thread(pipe.open, "wb"):
        children = [one for one in psutil.Process().children() if one.status() != "zombie"]
        [reader] = [one for one in children if jobs.__name__ in one.cmdline()]
        waiting.cancel()
        await asyncio.gather(waiting, return_exceptions=True)
        await asyncio.to_thread(reader.wait, 30)


def test_only_raised_text_is_marked_as_raised():
    assert markup.markdown("<p>Cake<sup></sup> 12<sup>50</sup></p>") == "Cake 12^50"
