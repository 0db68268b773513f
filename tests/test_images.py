import io
import random

import pytest
from PIL import ExifTags, Image

from slopweb.images import MAX_UPLOAD_BYTES, VIEW_EDGE, ImageError, read_picture, web_picture
from tests.support.provider import picture


def saved(image, file_format="PNG"):
    buffer = io.BytesIO()
    image.save(buffer, file_format)
    return buffer.getvalue()


def opened(content):
    return Image.open(io.BytesIO(content))


@pytest.mark.parametrize(
    ("file_format", "suffix"),
    [("PNG", ".png"), ("JPEG", ".jpg"), ("WEBP", ".webp"), ("GIF", ".gif")],
)
def test_an_image_is_kept_as_it_is_and_named_by_its_content(file_format, suffix):
    found = read_picture(content := picture(file_format=file_format))
    assert (found.content, found.suffix, found.view_type) == (content, suffix, "image/png")


def test_a_phones_photo_is_turned_upright_and_loses_its_location():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.Base.GPSInfo] = {ExifTags.GPS.GPSLatitudeRef: "N"}
    found = read_picture(picture((60, 40), "JPEG", exif=exif))
    for copy in map(opened, (found.content, found.view)):
        assert (copy.size, dict(copy.getexif())) == ((40, 60), {})


@pytest.mark.parametrize(
    ("mode", "colour", "file_format", "seen"),
    [
        ("RGBA", (9, 9, 9, 0), "PNG", (9, 9, 9, 0)),
        ("CMYK", (0, 0, 0, 0), "JPEG", (255, 255, 255)),
        ("I;16", 128 * 256, "PNG", (128, 128, 128)),
        ("1", 1, "PNG", (255, 255, 255)),
    ],
)
def test_every_colour_model_keeps_its_look(mode, colour, file_format, seen):
    found = read_picture(saved(Image.new(mode, (8, 8), colour), file_format))
    assert opened(found.view).getpixel((0, 0)) == seen


@pytest.mark.parametrize(
    ("file_format", "metadata"),
    [("PNG", {"exif": b"Exif\0\0garbage!"}), ("JPEG", {"xmp": b"<exif:GPSLatitude>garbage!"})],
)
def test_unreadable_or_telling_metadata_is_dropped(file_format, metadata):
    assert b"garbage" in (content := picture(file_format=file_format, **metadata))
    assert b"garbage" not in read_picture(content).content


def test_a_large_photo_is_shown_to_models_as_a_small_jpeg():
    noise = Image.frombytes("RGB", (2000, 600), random.Random(1).randbytes(2000 * 600 * 3))
    found = read_picture(saved(noise))
    assert (found.view_type, opened(found.view).width, found.width) == ("image/jpeg", 1568, 2000)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"%PDF-1.7", "is not an image"),
        (b'<?xml version="1.0"?>\n<svg/>', "SVG format"),
        (b"\0\0\0\x18ftypheic", "HEIC format"),
        (picture(file_format="BMP"), "BMP format"),
        (picture(file_format="TIFF"), "TIFF format"),
        (picture((300, 300))[:-60], "damaged"),
        (bytes(MAX_UPLOAD_BYTES + 1), "larger than 10 MB"),
        (saved(Image.new("1", (8000, 8000))), "50 megapixels"),
        (saved(Image.new("1", (20_000, 20_000))), "50 megapixels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_used_says_why(content, cause):
    with pytest.raises(ImageError, match=cause):
        read_picture(content)


@pytest.mark.parametrize(
    ("size", "parts"),
    [((117, 253), 0), ((700, 1570), 0), ((100, 1569), 2), ((1440, 4000), 3), ((20, 90_000), 24)],
)
def test_a_very_tall_picture_is_cut_into_parts_that_need_no_scaling(size, parts):
    cut = read_picture(picture(size)).parts
    assert len(cut) == parts
    assert all(max(part.width, part.height) <= VIEW_EDGE for part in cut)


def test_each_line_of_a_tall_picture_is_whole_in_some_part():
    rows = Image.frombytes("RGB", (1, 4000), b"".join(n.to_bytes(3) for n in range(4000)))
    rows.save(buffer := io.BytesIO(), "PNG")
    parts = [
        Image.open(io.BytesIO(one.view)).tobytes() for one in read_picture(buffer.getvalue()).parts
    ]
    lines = (rows.crop((0, top, 1, top + 60)).tobytes() for top in range(4000 - 59))
    assert all(any(line in part for part in parts) for line in lines)


@pytest.mark.parametrize(
    ("size", "for_web"),
    [((4800, 60), (2400, 30)), ((100, 5000), (100, 5000)), ((60, 40), (60, 40))],
)
def test_a_picture_for_the_web_is_scaled_down_only_where_that_helps(size, for_web):
    content = web_picture(original := picture(size)).content
    assert Image.open(io.BytesIO(content)).size == for_web
    assert (content == original) == (size == for_web)


def test_an_animation_goes_into_an_app_as_it_is():
    frames = {"save_all": True, "append_images": [Image.new("RGB", (3000, 4), "red")]}
    animation = picture((3000, 4), "GIF", **frames)
    assert web_picture(animation).content == animation
