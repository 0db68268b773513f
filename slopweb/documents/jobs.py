"""The work of a reader's process. Run as a program, it does the job that is on its input."""

import gc
import pickle
import resource
import sys
from contextlib import suppress

from slopweb.documents.formats import FORMATS
from slopweb.documents.results import (
    DateOrder,
    DecimalMark,
    Description,
    Document,
    Excerpt,
    Place,
    Table,
    UnreadableError,
)

CPU_SECONDS = 40
MEMORY_BYTES = 2 * 2**30


def describe(document: Document) -> Description:
    form = FORMATS[document.suffix]
    found = form.reader.describe(document)
    return Description(
        form.kind, form.media_type, document.suffix, found.label, found.text, found.pictures
    )


def read_on(document: Document, place: Place) -> Excerpt:
    form = FORMATS[document.suffix]
    if place.as_pictures and form.kind != "pdf":
        raise UnreadableError("is not a PDF, so it cannot be read as pictures.")
    return form.reader.read_on(document, place)


def table(document: Document, sheet: str, date_order: DateOrder, decimal: DecimalMark) -> Table:
    from slopweb.documents.tables import reader

    return reader.table(document, sheet, date_order, decimal)


def main_text(html: str | bytes, url: str, charset: str | None) -> str:
    from slopweb.documents import markup

    return markup.main_text(html, url, charset)


def _main() -> None:
    limits = {
        resource.RLIMIT_CPU: CPU_SECONDS,
        resource.RLIMIT_AS: MEMORY_BYTES,
        resource.RLIMIT_CORE: 0,
    }
    for kind, most in limits.items():
        # macOS has no limit on memory, and a stricter limit that we inherited stays.
        with suppress(ValueError):
            resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))
    # The collector would pass over millions of cells again and again, to free nothing.
    gc.disable()
    output, sys.stdout = sys.stdout.buffer, sys.stderr
    try:
        result = pickle.load(sys.stdin.buffer)()
    except UnreadableError as error:
        result = error
    except MemoryError:
        result = UnreadableError("needs too much memory to read. Use a smaller file.")
    pickle.dump(result, output)


if __name__ == "__main__":
    _main()
