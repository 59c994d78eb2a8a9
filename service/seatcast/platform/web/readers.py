"""What readers may take of the service. Those with a key and those without have a share each."""

import asyncio
import gzip
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Annotated
from weakref import WeakSet

from cachetools import LRUCache
from fastapi import Depends, Request, Response
from sqlalchemy.orm import Session

from seatcast.platform.database import Storage
from seatcast.platform.web.downloads import Downloads
from seatcast.platform.web.lanes import Lane, Transaction
from seatcast.platform.web.recent import Recent, shared
from seatcast.platform.web.responses import JSON, accepts_gzip, caching, etag_of, is_compressible, is_known

CACHED_BYTES = 2**25


@dataclass
class Content:
    body: bytes
    media_type: str = JSON
    headers: Mapping[str, str] = field(default_factory=dict)
    etag: str = ""

    def __post_init__(self) -> None:
        self.etag = self.etag or etag_of(self.body)
        worth_it = is_compressible(self.media_type, len(self.body))
        self.gzipped = gzip.compress(self.body, 4, mtime=0) if worth_it else b""

    def response(self, request: Request, max_age: int, *varies_by: str) -> Response:
        headers, body = (
            {**self.headers, **caching(request, max_age, *varies_by), "ETag": self.etag},
            self.body,
        )
        if self.gzipped and accepts_gzip(request):
            headers, body = headers | {"Content-Encoding": "gzip"}, self.gzipped
        if is_known(request, self.etag):
            headers.pop("Content-Encoding", None)
            return Response(status_code=304, headers=headers)
        return Response(body, headers=headers, media_type=self.media_type)


class Audience:
    def __init__(self, private: bool, transaction: Transaction, made: LRUCache[Hashable, Content]) -> None:
        self.private, self.made = private, made
        self.recent = Recent(Lane(transaction, 1, 2000))
        self.pages = Lane(transaction, 3 if private else 1, 200)
        """For documents, pages and lists."""
        self.extras = Lane(transaction, 1, 100)
        """For what can be asked in endless ways: charts, questions and comparisons."""
        self.downloads = Downloads()
        self.streams: WeakSet[object] = WeakSet()
        """The event streams that are open."""
        self.making: dict[Hashable, asyncio.Future[Content]] = {}

    async def content(self, lane: Lane, key: Hashable, make: Callable[[Session], Content]) -> Content:
        """Made once, however many ask. `key` must hold all that it depends on."""
        if found := self.made.get(key):
            return found
        if key not in self.making:
            self.making[key] = asyncio.ensure_future(self._make(lane, key, make))
        return await shared(self.making[key])

    async def _make(self, lane: Lane, key: Hashable, make: Callable[[Session], Content]) -> Content:
        try:
            content = await lane.run(make)
        finally:
            del self.making[key]
        if _size(content) <= CACHED_BYTES:
            self.made[key] = content
        return content


class Readers:
    def __init__(self, storage: Storage) -> None:
        made: LRUCache[Hashable, Content] = LRUCache(CACHED_BYTES, _size)
        self.keyed = Audience(True, storage.transaction, made)
        self.keyless = Audience(False, storage.reading, made)

    def of(self, request: Request) -> Audience:
        return self.keyed if request.state.caller.reads_private else self.keyless

    def forget(self) -> None:
        """Call after a change, so that it shows at once."""
        self.keyed.recent.forget()
        self.keyless.recent.forget()


def _size(content: Content) -> int:
    return len(content.body) + len(content.gzipped) + 1000


async def _audience(request: Request) -> Audience:
    return request.app.state.readers.of(request)


Reader = Annotated[Audience, Depends(_audience)]
