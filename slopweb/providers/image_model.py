"""Generates images, through an endpoint like OpenAI's."""

import base64

import httpx

from slopweb.images import MAX_GENERATED_BYTES
from slopweb.providers.endpoint import Endpoint
from slopweb.providers.failures import ProviderError
from slopweb.providers.http import Connection, read_json
from slopweb.providers.model import Answered, Listener, Sent
from slopweb.providers.payloads import Json, objects, string, usage
from slopweb.trajectory.events import Usage

_NO_IMAGE = "The image endpoint's reply holds no image."


class ImageModel:
    def __init__(self, endpoint: Endpoint, connection: Connection) -> None:
        self.endpoint = endpoint
        self._connection = connection

    async def generate(self, prompt: str, size: str, listen: Listener) -> tuple[bytes, Json]:
        """Returns the image, unchecked, and the response that it came in."""
        async with self._connection.deadline(self.endpoint):
            return await self._generate(prompt, size, listen)

    async def _generate(self, prompt: str, size: str, listen: Listener) -> tuple[bytes, Json]:
        endpoint = self.endpoint
        fields = {"model": endpoint.model, "prompt": prompt, "size": size}
        body = {name: value for name, value in fields.items() if value}
        await listen(Sent(body))
        async with self._connection.open(
            endpoint, endpoint.url(endpoint.api.path), body
        ) as response:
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
