"""Generates and edits images, through an endpoint like OpenAI's."""

import base64

import httpx

from slopweb.images import FORMATS, MAX_GENERATED_BYTES, Picture
from slopweb.providers.endpoint import Endpoint
from slopweb.providers.failures import ProviderError
from slopweb.providers.http import Connection, read_json
from slopweb.providers.items import Delta
from slopweb.providers.model import Answered, Listener, Sent, Traffic
from slopweb.providers.payloads import Json, objects, string, usage
from slopweb.trajectory.events import Usage

EDITS_PATH = "/images/edits"

_NO_IMAGE = "The image endpoint's reply holds no image."
_NO_CONNECTION = (httpx.ConnectError, httpx.ConnectTimeout)
_TIMED_OUT = (504, 524)
"""A proxy has given up waiting, and the provider behind it may have gone on."""


class ImageModel:
    def __init__(self, endpoint: Endpoint, connection: Connection) -> None:
        self.endpoint = endpoint
        self._connection = connection

    async def generate(
        self, prompt: str, size: str, listen: Listener, original: Picture | None = None
    ) -> tuple[bytes, Json]:
        """Returns the image, unchecked, and the response that it came in.

        With an `original`, in PNG, JPEG or WebP, that is edited. An error is `passing` only if the
        request cannot have been carried out, so that no retry pays for an image twice.
        """
        statuses: list[int] = []

        async def hear(traffic: Traffic | Delta) -> None:
            if isinstance(traffic, Answered):
                statuses.append(traffic.status)
            await listen(traffic)

        try:
            async with self._connection.deadline(self.endpoint):
                return await self._generate(prompt, size, hear, original)
        except ProviderError as error:
            was_refused = any(status >= 400 and status not in _TIMED_OUT for status in statuses)
            was_unsent = not statuses and isinstance(error.__cause__, _NO_CONNECTION)
            if error.passing and not (was_refused or was_unsent):
                advice = "The image may have been paid for, so it was not asked for again."
                raise ProviderError(error.cause, advice, body=error.body) from error
            raise

    async def _generate(
        self, prompt: str, size: str, listen: Listener, original: Picture | None
    ) -> tuple[bytes, Json]:
        endpoint = self.endpoint
        fields = {"model": endpoint.model, "prompt": prompt, "size": size}
        body = {name: value for name, value in fields.items() if value}
        path, files, shown = endpoint.api.path, {}, body
        if original:
            media_type = f"image/{FORMATS[original.suffix].lower()}"
            files = {"image": (f"image{original.suffix}", original.content, media_type)}
            shown = body | {"image": f"[an image of {len(original.content):,} bytes]"}
            path = EDITS_PATH
        await listen(Sent(shown))
        async with self._connection.open(endpoint, endpoint.url(path), body, files) as response:
            await listen(Answered(response.status_code))
            reply = await read_json(endpoint, response, "data")

        image = next(iter(objects(reply["data"])), {})
        link = string(image.get("url"))
        if inline := string(image.get("b64_json")) or (link if link.startswith("data:") else ""):
            try:
                return base64.b64decode(inline.rpartition(",")[2]), reply
            except ValueError:
                raise ProviderError(_NO_IMAGE, body=reply) from None
        return await self._download(link, reply), reply

    @staticmethod
    def usage(response: Json) -> Usage:
        return usage(response.get("usage"), input=["input_tokens"], output=["output_tokens"])

    async def _download(self, link: str, reply: Json) -> bytes:
        """Downloads an image from a link to the endpoint's own server, or an HTTPS link."""
        home = httpx.URL(self.endpoint.base_url)
        try:
            url = home.join(link)
        except httpx.InvalidURL:
            url = httpx.URL()
        if not link or not (url.scheme == "https" or url.netloc == home.netloc):
            raise ProviderError(_NO_IMAGE, body=reply)
        content = bytearray()
        async with self._connection.open(self.endpoint, url) as response:
            if not response.is_success:
                raise ProviderError(
                    f"HTTP {response.status_code} for the image's link.", body=reply
                )
            async for chunk in response.aiter_bytes():
                content += chunk
                if len(content) > MAX_GENERATED_BYTES:
                    break
        return bytes(content)
