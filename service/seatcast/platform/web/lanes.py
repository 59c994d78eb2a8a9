"""Turns for blocking work, so that no kind of caller can starve another.

A request waits for its turn on the event loop, holding neither a thread nor a connection. All lanes together take
fewer threads and connections than there are, so work that has its turn never waits for one.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, asynccontextmanager
from contextvars import copy_context
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlalchemy.orm import Session

from seatcast.platform.database import UNAVAILABLE
from seatcast.platform.problems import Refusal

T = TypeVar("T")
Transaction = Callable[[], AbstractContextManager[Session]]
LONGEST_WAIT_SECONDS = 30


def too_busy() -> Refusal:
    return Refusal(429, "Many requests of this kind are waiting. Try again shortly.", {"Retry-After": "2"})


async def in_thread(threads: ThreadPoolExecutor, work: Callable[[], T]) -> T:
    return await asyncio.get_running_loop().run_in_executor(threads, copy_context().run, work)


class Lane:
    def __init__(self, transaction: Transaction, at_once: int, most_waiting: int) -> None:
        self.transaction, self.turns, self.room = transaction, asyncio.Semaphore(at_once), most_waiting
        self.failed_at = 0.0
        # Memory that a thread has freed stays that thread's, so the same few do all of a lane's work.
        self.threads = ThreadPoolExecutor(at_once)

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        if self.room == 0:
            raise too_busy()
        self.room -= 1
        joined = time.monotonic()
        try:
            async with asyncio.timeout(LONGEST_WAIT_SECONDS):
                await self.turns.acquire()
        except TimeoutError:
            raise too_busy() from None
        finally:
            self.room += 1
        try:
            # Each would otherwise wait out a silent database in its turn.
            if self.failed_at > joined:
                raise sa.exc.TimeoutError
            yield
        except UNAVAILABLE:
            self.failed_at = time.monotonic() if self.failed_at <= joined else self.failed_at
            raise
        finally:
            self.turns.release()

    async def run(self, work: Callable[..., T], *arguments: Any) -> T:
        """`work(db, *arguments)`, in a thread."""

        def in_transaction() -> T:
            with self.transaction() as db:
                return work(db, *arguments)

        async with self.turn():
            return await in_thread(self.threads, in_transaction)
