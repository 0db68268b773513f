"""Describes audio and video by their length, size and codecs. Nothing is played or transcribed."""

import io

from pymediainfo import MediaInfo, Track

from slopweb.documents.excerpts import shortened
from slopweb.documents.formats import FORMATS
from slopweb.documents.results import Document, Excerpt, Place, Summary, UnreadableError


def describe(document: Document) -> Summary:
    found = MediaInfo.parse(io.BytesIO(document.content))
    if not (found.video_tracks or found.audio_tracks):
        kind = FORMATS[document.suffix].kind
        raise UnreadableError(f"is damaged, or has no {kind} in it. Export it again.")
    general = found.general_tracks[0]
    length = _clock(float(general.duration) / 1000) if general.duration else ""
    sound = f"{found.audio_tracks[0].format} sound" if found.audio_tracks else "no sound"
    facts = [
        *map(_frame, found.video_tracks[:1]),
        sound,
        f"{length} long" if length else "of unknown length",
        f"{len(document.content) / 10**6:.2f} MB",
        general.title and f"titled “{shortened(str(general.title))}”",
        general.performer and f"by {shortened(str(general.performer))}",
    ]
    what = "Video" if found.video_tracks else "Audio"
    text = f"{what}: {', '.join(filter(None, facts))}. You cannot play it, but the app can."
    return Summary(length or what.lower(), text)


def read_on(document: Document, place: Place) -> Excerpt:
    return Excerpt(f"{describe(document).text}\n(There is no more to read.)")


def _frame(video: Track) -> str:
    """A phone stores an upright video on its side."""
    is_turned = round(float(video.rotation or 0)) % 180 == 90
    width, height = (video.height, video.width) if is_turned else (video.width, video.height)
    return f"{width} × {height} pixels in {video.format}"


def _clock(seconds: float) -> str:
    minutes, rest = divmod(max(round(seconds), 1), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes > 59 else f"{minutes}:{rest:02}"
    )
