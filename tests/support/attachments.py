"""Files to attach."""

import io

import pytest
from PIL import Image

from slopweb.documents import reading
from slopweb.runs.attachments import upload_file
from slopweb.store.people.accounts import OWNER

STATEMENT = """\ufeffKontoauszug Januar

Datum;Empfänger;IBAN;Betrag
03.01.2026;Bäckerei O'Neil;DE02120300000000202051;-4,20
15.01.2026;Miete;DE02500105170137075030;-1.250,00
28.01.2026;Gehalt;DE02100500000054540402;3.100,55
""".encode()
COLUMNS = ["day", "payee", "", "amount"]
LOGO = b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><script>alert(1)</script></svg>'


def scan(pages):
    """A PDF without text."""
    sheets = [Image.new("L", (8, 80), 10 * page) for page in range(pages)]
    sheets[0].save(buffer := io.BytesIO(), "PDF", save_all=True, append_images=sheets[1:])
    return buffer.getvalue()


def tall_picture():
    """A picture that is cut into eight parts."""
    Image.linear_gradient("L").resize((40, 11_000)).save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


async def attach(studio, name="Statement.csv", content=STATEMENT, account_id=OWNER):
    return await upload_file(studio.db, account_id, name, content)


@pytest.fixture
def readers_in_process(monkeypatch):
    """Saves starting a process for each file. The readers' own tests cover that."""

    async def run(job):
        return job()

    monkeypatch.setattr(reading, "isolated", run)
