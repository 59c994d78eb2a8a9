"""Letting a crowd in a few at a time.

The event loop serves in order of arrival, so a health check or a write would wait for every reader who came before
it. Readers are instead set aside as they come, which costs little, and a few are served in each round.
"""

import asyncio
from collections import deque

from starlette.types import ASGIApp, Receive, Scope, Send

from seatcast.platform.problems import problem
from seatcast.platform.web.errors import problem_response
from seatcast.platform.web.lanes import too_busy

URGENT = ("/ready", "/health", "/metrics")
MOST_WAITING = 10_000
SERVED_IN_A_ROUND = 4
# With no more waiting than this, serving them all holds nobody up.
FEW = 32


class Paced:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self.waiting: deque[asyncio.Future[None]] = deque()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        reads = scope["type"] == "http" and (scope["method"] == "GET" or scope["path"].endswith("/queries"))
        if not reads or scope["path"].endswith(URGENT):
            return await self.app(scope, receive, send)
        if len(self.waiting) >= MOST_WAITING:
            refusal = too_busy()
            return await problem_response(problem(429, refusal.detail), refusal.headers)(scope, receive, send)
        loop = asyncio.get_running_loop()
        if not self.waiting:
            loop.call_soon(self._serve)
        self.waiting.append(turn := loop.create_future())
        await turn
        return await self.app(scope, receive, send)

    def _serve(self) -> None:
        for _ in range(len(self.waiting) if len(self.waiting) <= FEW else SERVED_IN_A_ROUND):
            if not (turn := self.waiting.popleft()).done():
                turn.set_result(None)
        if self.waiting:
            asyncio.get_running_loop().call_soon(self._serve)
