"""Downloads one address under the rule for outgoing connections, within limits of size and time."""

import asyncio
import re
import zlib
from collections.abc import Collection
from contextlib import aclosing
from dataclasses import dataclass

import httpx

from slopweb import outgoing
from slopweb.errors import SlopwebError

MAX_BYTES = 20_000_000
MAX_REDIRECTS = 10
SECONDS = 30

_CHARSET = re.compile(r"utf|iso|latin|windows|shift|euc|gb|big5|koi8", re.IGNORECASE)
"""Those of the web. Python also has codecs that are not for text, such as "zlib"."""
_HEADERS = {
    "User-Agent": "Mozilla/5.0 (compatible; slopweb)",
    "Accept": "text/html,application/json;q=0.9,*/*;q=0.8",
}


class FetchError(SlopwebError):
    """An address cannot be fetched. The message has nothing of a site's but its host."""


@dataclass(frozen=True)
class Download:
    url: httpx.URL
    """The address after all redirects."""
    status: int
    media_type: str
    charset: str | None
    content: bytes


async def get(address: str, allowed: Collection[str]) -> Download:
    """An address without a scheme is taken for https."""
    address = address.strip()
    try:
        async with asyncio.timeout(SECONDS), outgoing.client(allowed) as client:
            # Some sites redirect until their cookie comes back. It ends with this client.
            client.cookies = httpx.Cookies()
            url = address if "://" in address else f"https://{address}"
            return await _follow(client, client.build_request("GET", url, headers=_HEADERS))
    except (TimeoutError, httpx.TimeoutException):
        raise FetchError(f"The site did not answer in full within {SECONDS} seconds.") from None
    except (httpx.InvalidURL, UnicodeError):
        raise FetchError("That is not an address. Give one like https://example.com/.") from None
    except (httpx.ConnectError, httpx.UnsupportedProtocol) as error:
        raise FetchError(f"It could not be reached. {error}") from None
    except (httpx.HTTPError, zlib.error):
        raise FetchError("The site's answer was damaged or cut short. Try again.") from None


async def _follow(client: httpx.AsyncClient, request: httpx.Request) -> Download:
    """Follows redirects itself, since httpx would read each one's body, however long."""
    for _ in range(MAX_REDIRECTS + 1):
        async with aclosing(await client.send(request, stream=True)) as response:
            if response.next_request is None:
                media_type = response.headers.get("content-type", "").partition(";")[0]
                return Download(
                    response.url,
                    response.status_code,
                    media_type.strip().lower(),
                    response.encoding if _CHARSET.match(response.charset_encoding or "") else None,
                    await _content(response),
                )
            request = response.next_request
    raise FetchError(f"The site redirects more than {MAX_REDIRECTS} times.")


async def _content(response: httpx.Response) -> bytes:
    """Unpacks no more than the limit. httpx would unpack each piece whole, however large."""
    too_large = FetchError(f"It is larger than {MAX_BYTES // 10**6} MB, the most that is fetched.")
    is_packed = response.headers.get("content-encoding", "").lower() == "gzip"
    if int(response.headers.get("content-length", "0").partition(",")[0]) > MAX_BYTES:
        raise too_large
    content, unpacker = bytearray(), zlib.decompressobj(zlib.MAX_WBITS | 16)
    async for piece in response.aiter_raw():
        room = MAX_BYTES + 1 - len(content)
        content += unpacker.decompress(piece, room) if is_packed else piece
        if max(len(content), response.num_bytes_downloaded) > MAX_BYTES:
            raise too_large
    return bytes(content)
