"""Describes a font by what its `@font-face` rule needs."""

import io

from fontTools.ttLib import TTFont

from slopweb.documents.excerpts import counted, shortened
from slopweb.documents.results import Document, Excerpt, Place, Summary, UnreadableError

_SCRIPTS = {
    "Latin": "Aaz",
    "accented Latin": "éñüß",
    "Greek": "Ωλ",
    "Cyrillic": "Жя",
    "Arabic": "عم",
    "Hebrew": "אש",
    "Devanagari": "कम",
    "Chinese or Japanese": "日本",
    "Korean": "한글",
}


def describe(document: Document) -> Summary:
    try:
        return _summary(TTFont(io.BytesIO(document.content), lazy=True, fontNumber=0))
    except Exception:
        raise UnreadableError("is damaged, or is not a font. Download it again.") from None


def read_on(document: Document, place: Place) -> Excerpt:
    return Excerpt(f"{describe(document).text}\n(There is no more to read.)")


def _summary(font: TTFont) -> Summary:
    family = shortened(font["name"].getBestFamilyName() or "Unnamed")
    axes = {axis.axisTag: axis for axis in font["fvar"].axes} if "fvar" in font else {}
    weight = str(font["OS/2"].usWeightClass) if "OS/2" in font else "400"
    if axis := axes.get("wght"):
        weight = f"{axis.minValue:g} {axis.maxValue:g}"
    style = "italic" if font["head"].macStyle & 2 else "normal"
    characters = font.getBestCmap() or {}
    scripts = [name for name, some in _SCRIPTS.items() if all(ord(c) in characters for c in some)]
    text = (
        f'A {"variable " if axes else ""}font. font-family: "{family}"; font-weight: {weight}; '
        f"font-style: {style}. It has {counted(len(characters), 'character')}"
        f"{': ' if scripts else ''}{', '.join(scripts)}."
    )
    face = "variable" if axes else shortened(font["name"].getBestSubFamilyName() or "")
    return Summary(f"{family} {face}".strip(), text)
