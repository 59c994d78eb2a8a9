"""Large answers, made piece by piece as the client takes them."""

import asyncio
import zlib
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

from fastapi import Request, Response
from starlette.types import Receive, Scope, Send

from seatcast.platform.web.lanes import in_thread, too_busy
from seatcast.platform.web.responses import accepts_gzip

MOST_AT_ONCE = 48
MOST_HELD_BYTES = 2**27
STALL_SECONDS = 60


class Downloads:
    def __init__(self) -> None:
        self.thread = ThreadPoolExecutor(1)
        self.clients: Counter[Hashable] = Counter()
        self.held: dict[Hashable, Any] = {}
        """What the downloads are made from, each once. It has `nbytes`."""

    def check_room(self) -> None:
        if self.clients.total() >= MOST_AT_ONCE:
            raise too_busy()

    @contextmanager
    def holding(self, key: Hashable, source: Any) -> Iterator[Any]:
        self.check_room()
        if key not in self.held and sum(one.nbytes for one in self.held.values()) > MOST_HELD_BYTES:
            raise too_busy()
        self.clients[key] += 1
        try:
            yield self.held.setdefault(key, source)
        finally:
            self.clients[key] -= 1
            if not self.clients[key]:
                del self.clients[key], self.held[key]


class Download(Response):
    """Stops when the client leaves, or takes nothing for a minute."""

    def __init__(
        self,
        request: Request,
        downloads: Downloads,
        key: Hashable,
        source: Any,
        pieces: Callable[[Any], Iterator[bytes]],
        media_type: str,
        headers: Mapping[str, str],
    ) -> None:
        self.request, self.downloads, self.key, self.source, self.pieces = (
            request,
            downloads,
            key,
            source,
            pieces,
        )
        self.status_code, self.media_type, self.background = 200, media_type, None
        self.init_headers({**headers, **({"Content-Encoding": "gzip"} if accepts_gzip(request) else {})})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self.downloads.holding(self.key, self.source) as self.source, suppress(TimeoutError):
            pieces = self.pieces(self.source) if scope["method"] == "GET" else iter(())
            pieces = _gzipped(pieces) if accepts_gzip(self.request) else pieces
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            while not await self.request.is_disconnected():
                piece = await in_thread(self.downloads.thread, lambda: next(pieces, None))
                async with asyncio.timeout(STALL_SECONDS):
                    await send(
                        {"type": "http.response.body", "body": piece or b"", "more_body": piece is not None}
                    )
                if piece is None:
                    return


def _gzipped(pieces: Iterator[bytes]) -> Iterator[bytes]:
    packer = zlib.compressobj(1, wbits=31)
    yield from map(packer.compress, pieces)
    yield packer.flush()
