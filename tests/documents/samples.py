"""Small files of each format, and readers that run in the test's own process."""

import io
import zipfile
from xml.sax.saxutils import escape

from slopweb.documents import jobs
from slopweb.documents.formats import document_of
from slopweb.documents.results import Place

_OFFICE = "http://schemas.openxmlformats.org"
_RELATIONS = f"{_OFFICE}/officeDocument/2006/relationships"


def _document(name, content):
    return document_of(name, content.encode() if isinstance(content, str) else content)


def described(name, content):
    return jobs.describe(_document(name, content))


def excerpt(name, content, **place):
    return jobs.read_on(_document(name, content), Place(**place))


def table_of(content, name="a.csv", sheet="", date_order="", decimal=""):
    return jobs.table(_document(name, content), sheet, date_order, decimal)


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def _relations(targets):
    entries = "".join(
        f'<Relationship Id="r{n}" Type="{_RELATIONS}/{kind}" Target="{target}"/>'
        for n, (kind, target) in enumerate(targets)
    )
    return f'<Relationships xmlns="{_OFFICE}/package/2006/relationships">{entries}</Relationships>'


def _cell(value):
    if isinstance(value, str):
        return f'<c t="inlineStr"><is><t>{escape(value)}</t></is></c>'
    return (
        f'<c s="1"><v>{value[0]}</v></c>' if isinstance(value, tuple) else f"<c><v>{value}</v></c>"
    )


def xlsx(*merged, **sheets):
    """Each sheet is rows, or its own XML. A number in a tuple is formatted as a date."""
    names = "".join(f'<sheet name="{name}" r:id="r{n}"/>' for n, name in enumerate(sheets))
    files = {
        "_rels/.rels": _relations([("officeDocument", "xl/workbook.xml")]),
        "xl/workbook.xml": f'<workbook xmlns:r="{_RELATIONS}"><sheets>{names}</sheets></workbook>',
        "xl/_rels/workbook.xml.rels": _relations(("worksheet", f"{one}.xml") for one in sheets),
        "xl/styles.xml": '<styleSheet><numFmts><numFmt numFmtId="164" formatCode="00000"/>'
        '</numFmts><cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="164"/></cellXfs></styleSheet>',
    }
    for name, rows in sheets.items():
        if not isinstance(rows, str):
            rows = "".join(f"<row>{''.join(map(_cell, row))}</row>" for row in rows)
        merges = "".join(f'<mergeCell ref="{one}"/>' for one in merged)
        files[f"xl/{name}.xml"] = (
            f"<worksheet><sheetData>{rows}</sheetData><mergeCells>{merges}</mergeCells></worksheet>"
        )
    return zipped(files)


def docx(body, footer):
    space = f"{_OFFICE}/wordprocessingml/2006/main"
    return zipped(
        {
            "word/document.xml": f'<document xmlns="{space}"><body>{body}</body></document>',
            "word/footer1.xml": f'<ftr xmlns="{space}"><p><r><t>{footer}</t></r></p></ftr>',
        }
    )


def at(x, y, text, size=10):
    """Returns the operators that print a text, `y` points from the top of a page."""
    return f"BT /F {size} Tf {x} {800 - y} Td ({text}) Tj ET "


SCAN = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 ID x EI Q "


def pdf(*pages, trailer=""):
    """Each page is its operators. PDFium finds the objects without their index."""
    font = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>"
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    for page in pages:
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents {len(objects) + 2} 0 R"
            f"/Resources<</Font<</F {font}>>>>>>",
            f"<</Length {len(page)}>>\nstream\n{page}\nendstream",
        ]
    body = "".join(f"{n} 0 obj\n{one}\nendobj\n" for n, one in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R{trailer}>>\n%%EOF".encode("cp1252")
