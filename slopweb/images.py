"""Checks an image, and makes its copies: one for the web, and small ones to look at."""

import io
import math
import re
import struct
import warnings
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from slopweb.errors import SlopwebError

MAX_UPLOAD_BYTES = 10_000_000
MAX_GENERATED_BYTES = 30_000_000
MAX_PIXELS = 50_000_000
VIEW_EDGE = 1568
"""Providers scale a larger image down to about this, or refuse it."""
THUMBNAIL_EDGE = 320
WEB_EDGE = 2400
"""The longest edge of a picture in an app. Of a very tall one, only the width is limited."""
MAX_PARTS = 24

FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".webp": "WEBP", ".gif": "GIF"}

_LARGEST_PNG_VIEW = 600_000
_LARGEST_UNTOUCHED = 500_000
_LONGEST_EDGE = 16_383
"""WebP can hold no more."""
_TALL = 2.25
"""A picture is very tall when its height is more than this many widths. A phone's screen is not."""
_PART_WIDTH = 1200
_PART_OVERLAP = 80
"""Neighbouring parts share this many rows, so that each line of text is whole in one of them."""
_SIGNATURES = rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP"
_OTHER_SUFFIXES = (".heic", ".heif", ".avif", ".bmp", ".tif", ".tiff", ".ico")
_KINDS = "PNG, JPEG, WebP or GIF"
_OTHER_IMAGES = {
    "HEIC": rb"....ftyp(hei|mif)",
    "AVIF": rb"....ftypavi",
    "SVG": rb".{0,500}<svg",
    "BMP": rb"BM....\0\0\0\0",
    "TIFF": rb"II\*\0|MM\0\*",
    "ICO": rb"\0\0\x01\0",
}


class ImageError(SlopwebError):
    """An image is refused. The message continues a sentence that begins with the file's name."""


@dataclass(frozen=True)
class Picture:
    content: bytes
    suffix: str
    width: int
    height: int
    view: bytes
    view_type: str
    """The small copy's media type: PNG or JPEG, which every provider reads."""
    parts: tuple["Picture", ...] = ()
    """For a very tall picture, whose small copy cannot be read: its pieces, from the top."""


def too_large(limit: int) -> ImageError:
    return ImageError(f"is larger than {limit // 1_000_000} MB. Save a smaller copy.")


def is_picture(name: str, content: bytes) -> bool:
    """Returns whether a file is a raster picture, or is named as one."""
    is_named = PurePosixPath(name).suffix.lower() in (*FORMATS, *_OTHER_SUFFIXES)
    return is_named or bool(re.match(_SIGNATURES, content, re.S))


def read_picture(content: bytes, limit: int = MAX_UPLOAD_BYTES, suffix: str = "") -> Picture:
    """Checks an image by its content, and converts it if `suffix` names another format."""
    source = _Source.of(content, limit, suffix)
    content = content if source.may_stay else _encoded(source.upright, FORMATS[source.suffix])
    parts = tuple(map(_part, _cut(source.upright))) if _is_tall(source.upright) else ()
    return replace(_picture(content, source.suffix, source.upright), parts=parts)


def web_picture(content: bytes, limit: int = MAX_GENERATED_BYTES, suffix: str = "") -> Picture:
    """Checks and converts an image as `read_picture` does, and makes it light enough for a page."""
    source = _Source.of(content, limit, suffix)
    image = source.upright
    edges = (WEB_EDGE, _LONGEST_EDGE if _is_tall(image) else WEB_EDGE)
    fits = image.width <= edges[0] and image.height <= edges[1]
    is_light = fits and len(content) <= _LARGEST_UNTOUCHED
    if not (source.may_stay and (is_light or source.is_animated)):
        image.thumbnail(edges, Image.Resampling.LANCZOS)
        lighter = _encoded(image, FORMATS[source.suffix], quality=82)
        content = min(content, lighter, key=len) if source.may_stay and fits else lighter
    return _picture(content, source.suffix, image)


def scaled_copy(content: bytes, edge: int) -> tuple[bytes, str]:
    """Checks an image, and returns it as a PNG or a JPEG that fits `edge`, with its media type."""
    image = _Source.of(content, MAX_UPLOAD_BYTES, "").upright
    image.thumbnail((edge, edge))
    return _view(image)


def of_screenshot(jpeg: bytes) -> Picture:
    """Returns our own browser's screenshot, which needs neither checking nor a smaller copy."""
    return Picture(jpeg, ".jpg", *Image.open(io.BytesIO(jpeg)).size, jpeg, "image/jpeg")


def thumbnail_of(view: bytes) -> bytes:
    """Returns a WebP of an image that has been checked, sharp at a row's size on any screen."""
    image = Image.open(io.BytesIO(view))
    image.thumbnail((THUMBNAIL_EDGE, THUMBNAIL_EDGE))
    return _encoded(image, "WEBP")


@dataclass(frozen=True)
class _Source:
    upright: Image.Image
    suffix: str
    """That of the format that is wanted."""
    may_stay: bool
    """Whether the file can be kept byte for byte."""
    is_animated: bool

    @classmethod
    def of(cls, content: bytes, limit: int, suffix: str) -> "_Source":
        if len(content) > limit:
            raise too_large(limit)
        image = _decoded(content)
        own = "JPEG" if image.format == "MPO" else str(image.format)
        suffix = suffix or next(known for known, name in FORMATS.items() if name == own)
        # An app gets published, and a photo's EXIF can say where its owner lives.
        try:
            is_animated = own != "JPEG" and getattr(image, "is_animated", False)
            exif = image.getexif()
            is_plain = ExifTags.Base.GPSInfo not in exif and b"exif:GPS" not in content
            is_plain = is_plain and exif.get(ExifTags.Base.Orientation, 1) == 1
            image = ImageOps.exif_transpose(image)
        except (SyntaxError, ValueError, TypeError, IndexError, struct.error):
            is_plain = is_animated = False
        return cls(_eight_bit(image), suffix, is_plain and FORMATS[suffix] == own, is_animated)


def _picture(content: bytes, suffix: str, image: Image.Image) -> Picture:
    """Makes the small copy, for which it scales `image` down in place."""
    width, height = image.size
    image.thumbnail((VIEW_EDGE, VIEW_EDGE))
    return Picture(content, suffix, width, height, *_view(image))


def _view(image: Image.Image) -> tuple[bytes, str]:
    if len(png := _encoded(image, "PNG")) <= _LARGEST_PNG_VIEW:
        return png, "image/png"
    return _encoded(image, "JPEG"), "image/jpeg"


def _is_tall(image: Image.Image) -> bool:
    return image.height > max(VIEW_EDGE, _TALL * image.width)


def _cut(image: Image.Image) -> list[Image.Image]:
    """Cuts a picture into parts of one height, none of which a provider would scale down."""
    longest_step = VIEW_EDGE - _PART_OVERLAP
    most_rows = MAX_PARTS * longest_step + _PART_OVERLAP
    scaled = image.copy()
    scaled.thumbnail((_PART_WIDTH, most_rows))
    rows = max(1, scaled.height - _PART_OVERLAP)
    step = math.ceil(rows / math.ceil(rows / longest_step))
    return [
        scaled.crop((0, top, scaled.width, min(top + step + _PART_OVERLAP, scaled.height)))
        for top in range(0, rows, step)
    ]


def _part(image: Image.Image) -> Picture:
    view, view_type = _view(image)
    return Picture(
        view, ".png" if view_type == "image/png" else ".jpg", *image.size, view, view_type
    )


def _decoded(content: bytes) -> Image.Image:
    too_many = ImageError(f"has more than {MAX_PIXELS // 10**6} megapixels. Save a smaller copy.")
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(content), formats=sorted(set(FORMATS.values())))
        if image.width * image.height > MAX_PIXELS:
            raise too_many
        image.load()
    except Image.DecompressionBombError:
        raise too_many from None
    except UnidentifiedImageError:
        other = next((n for n, sign in _OTHER_IMAGES.items() if re.match(sign, content, re.S)), "")
        what = f"is in {other} format, which cannot be used here" if other else "is not an image"
        raise ImageError(f"{what if content else 'is empty'}. Use a {_KINDS} file.") from None
    except (OSError, SyntaxError, ValueError):
        raise ImageError("is a damaged image. Save it again.") from None
    return image


def _eight_bit(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):
        image = image.point(lambda level: level / 256)
    converted = image.convert("RGBA" if image.has_transparency_data else "RGB")
    # A colour profile holds only for the colour model that it came with.
    profile = image.info.get("icc_profile") if image.mode.startswith("RGB") else None
    converted.info = {"icc_profile": profile} if profile else {}
    return converted


def _encoded(image: Image.Image, file_format: str, quality: int = 88) -> bytes:
    profile = image.info.get("icc_profile")
    if file_format == "JPEG" and image.mode == "RGBA":
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image).convert("RGB")
    buffer = io.BytesIO()
    image.save(buffer, file_format, quality=quality, icc_profile=profile)
    return buffer.getvalue()
