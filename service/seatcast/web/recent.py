"""Answers that many readers ask for at once, kept for a moment so that the database is asked only now and then."""

import asyncio
import time
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from starlette.concurrency import run_in_threadpool

from seatcast.database import Storage

T = TypeVar("T")
FRESH_SECONDS = 0.25
MOST_ANSWERS = 64


class Recent:
    """A change made in this process shows at once; one made in another, within `FRESH_SECONDS`."""

    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        self.answers: dict[Hashable, tuple[float, asyncio.Future[Any]]] = {}

    async def get(self, load: Callable[..., T], *arguments: Hashable) -> T:
        """`load(db, *arguments)`. Callers who ask while it runs share its answer."""
        key, moment, answers = (load, arguments), time.monotonic(), self.answers
        if key not in answers or moment - answers[key][0] > FRESH_SECONDS:
            if len(answers) >= MOST_ANSWERS:
                answers.clear()
            answers[key] = (moment, asyncio.ensure_future(run_in_threadpool(self._load, load, arguments)))
        answer = answers[key][1]
        return answer.result() if answer.done() else await asyncio.shield(answer)

    def forget(self) -> None:
        self.answers = {}

    def _load(self, load: Callable[..., T], arguments: tuple[Hashable, ...]) -> T:
        with self.storage.transaction() as db:
            return load(db, *arguments)
