"""Words the notes that tell the model of attachments, and of what it can do with them."""

from collections.abc import Iterable, Mapping, Sequence, Set
from pathlib import PurePosixPath

from slopweb.agent import quoting
from slopweb.images import Picture
from slopweb.store.tables import ImageRow
from slopweb.trajectory.events import AttachedFile, Image

PARTS_AT_ONCE = 6
MAX_DESCRIBED = 32_000
"""The characters that one message's descriptions share, as a prompt cannot be compacted."""
ASSET_KINDS = ("svg", "font", "audio", "video")
"""The kinds of file that, like pictures, join the app when its code imports them."""

_CUT = "\nThat is cut, to leave room for the other files. read_attachment has all of it."
_READING = (
    "Take names, numbers and prices from the file exactly, and invent none. If you have been shown "
    "only a part, read on with read_attachment before you build on it: start is a row, a page or a "
    "line. as_pictures shows a PDF's pages, for when the text leaves open what belongs together."
)
_TABLES = (
    "Never type a table's rows out, and have the app compute its totals. use_attachment gives you "
    "the rows clean: ISO dates, plain numbers, null for an empty cell. With a path that ends in "
    ".json, they are an array of objects for the app to import. A .csv imports only as its URL, "
    "for a download. With a table, which you make first with add_migration, they go into the "
    'backend. Give columns: a new name for each column in order, or "" for one to leave out, such '
    "as account numbers that the app does not need. Give date_order or decimal if a column is "
    "called ambiguous: ask the user if nothing in the file settles it.\n"
    "Whoever can open the app can read its files. Rows in the backend stay private if policies "
    "keep them so, and then only the preview has them. For rows that anyone may see, such as "
    "products, set public: they become a migration, which the published app gets too."
)
_COPYING = "To offer a file itself, use_attachment without a path copies it to src/assets/."
_JOINING = "Each joins the app when your code imports that path, or by use_attachment."


def about(pictures: Mapping[str, ImageRow], descriptions: Mapping[AttachedFile, str]) -> str:
    """Returns the note that follows a message. It is empty if nothing is attached."""
    told = []
    if listed := ", ".join(f"{path} ({size_of(row)})" for path, row in pictures.items()):
        told.append(f"Attached images, for you to import if they belong: {listed}. {_JOINING}")
    longest = _longest_allowed(list(map(len, descriptions.values())))
    for file, description in descriptions.items():
        known_as = file.path if file.kind in ASSET_KINDS else name_of(file)
        is_cut = len(description) > longest
        shown = description[:longest].rpartition("\n")[0] if is_cut else description
        told.append(f"Attached file {known_as}. {quoted(shown)}{_CUT * is_cut}")
    if descriptions:
        told.append(_guidance({file.kind for file in descriptions}))
    return "\n\n".join(f"[slopweb] {text}" for text in told)


def size_of(image: ImageRow | Picture, start: int = 1) -> str:
    """Returns a picture's size and, for a very tall one, which parts are shown from `start` on."""
    size = f"{image.width} by {image.height}"
    if not image.parts:
        return size
    last = min(len(image.parts), start + PARTS_AT_ONCE - 1)
    more = f"; read_attachment with start={last + 1} shows more" * (last < len(image.parts))
    return f"{size}, cut from the top down: parts {start} to {last} of {len(image.parts)}{more}"


def quoted(text: str) -> str:
    return quoting.quoted(text, "the file")


def listing(attachments: Iterable[Image | AttachedFile]) -> str:
    names = (
        f"{one.path} (picture)" if isinstance(one, Image) else f"{name_of(one)} ({one.kind})"
        for one in attachments
    )
    listed = ", ".join(names)
    return f"Attached so far, for read_attachment: {listed}." if listed else "Nothing is attached."


def caution(name: str) -> str:
    """Returns the line for the user, when the app has taken data from a file."""
    return f"The app has data from {name}, which whoever opens it may be able to read."


def name_of(attachment: Image | AttachedFile) -> str:
    return PurePosixPath(attachment.path).name


def _longest_allowed(lengths: Sequence[int]) -> int:
    """Shares the room equally, and gives what short descriptions leave to the longer ones."""
    room = MAX_DESCRIBED
    for done, length in enumerate(sorted(lengths)):
        if length > (share := room // (len(lengths) - done)):
            return share
        room -= length
    return MAX_DESCRIBED


def _guidance(kinds: Set[str]) -> str:
    advice = {
        "Attached files are not in the app, so read_file does not find them.": True,
        f"{_READING} {_COPYING}": kinds - {*ASSET_KINDS},
        _TABLES: kinds & {"table", "json"},
        f"An SVG, a font or a recording has a path. {_JOINING}": kinds & {*ASSET_KINDS},
    }
    return "\n".join(text for text, applies in advice.items() if applies)
