"""Checks an image, and makes two copies: the app's, and a small one to look at."""

import io
import re
import struct
import warnings
from dataclasses import dataclass

from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from slopweb.errors import SlopwebError

MAX_UPLOAD_BYTES = 10_000_000
MAX_GENERATED_BYTES = 30_000_000
MAX_PIXELS = 50_000_000
VIEW_EDGE = 1568
"""Providers scale a larger image down to about this, or refuse it."""
THUMBNAIL_EDGE = 320

FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".webp": "WEBP", ".gif": "GIF"}

_LARGEST_PNG_VIEW = 600_000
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


def too_large(limit: int) -> ImageError:
    return ImageError(f"is larger than {limit // 1_000_000} MB. Save a smaller copy.")


def read_picture(content: bytes, limit: int = MAX_UPLOAD_BYTES, suffix: str = "") -> Picture:
    """Checks an image by its content, and converts it if `suffix` names another format."""
    if len(content) > limit:
        raise too_large(limit)
    image = _decoded(content)
    own = "JPEG" if image.format == "MPO" else str(image.format)
    suffix = suffix or next(known for known, name in FORMATS.items() if name == own)
    # An app gets published, and a photo's EXIF can say where its owner lives.
    try:
        exif = image.getexif()
        is_plain = ExifTags.Base.GPSInfo not in exif and b"exif:GPS" not in content
        is_plain = is_plain and exif.get(ExifTags.Base.Orientation, 1) == 1
        image = ImageOps.exif_transpose(image)
    except (SyntaxError, ValueError, TypeError, struct.error):
        is_plain = False
    upright = _eight_bit(image)
    if not is_plain or FORMATS[suffix] != own:
        content = _encoded(upright, FORMATS[suffix])

    width, height = upright.size
    upright.thumbnail((VIEW_EDGE, VIEW_EDGE))
    view, view_type = _encoded(upright, "PNG"), "image/png"
    if len(view) > _LARGEST_PNG_VIEW:
        view, view_type = _encoded(upright, "JPEG"), "image/jpeg"
    return Picture(content, suffix, width, height, view, view_type)


def of_screenshot(jpeg: bytes) -> Picture:
    """Returns our own browser's screenshot, which needs neither checking nor a smaller copy."""
    return Picture(jpeg, ".jpg", *Image.open(io.BytesIO(jpeg)).size, jpeg, "image/jpeg")


def thumbnail_of(view: bytes) -> bytes:
    """Returns a WebP of an image that has been checked, sharp at a row's size on any screen."""
    image = Image.open(io.BytesIO(view))
    image.thumbnail((THUMBNAIL_EDGE, THUMBNAIL_EDGE))
    return _encoded(image, "WEBP")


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
        what = f"is in {other} format, which models cannot read" if other else "is not an image"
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


def _encoded(image: Image.Image, file_format: str) -> bytes:
    profile = image.info.get("icc_profile")
    if file_format == "JPEG" and image.mode == "RGBA":
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image).convert("RGB")
    buffer = io.BytesIO()
    image.save(buffer, file_format, quality=88, icc_profile=profile)
    return buffer.getvalue()
