"""Answers that many readers ask for at once, kept for a moment so that the database is asked only now and then."""

import asyncio
import time
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from seatcast.platform.web.lanes import Lane

T = TypeVar("T")
FRESH_SECONDS = 0.25
MOST_ANSWERS = 4096


class Recent:
    """A change made in this process shows at once; one made in another, within `FRESH_SECONDS`."""

    def __init__(self, lane: Lane) -> None:
        self.lane = lane
        self.answers: dict[Hashable, tuple[float, asyncio.Future[Any]]] = {}

    async def get(self, load: Callable[..., T], *arguments: Hashable) -> T:
        """`load(db, *arguments)`, which must be quick and small. Callers who ask while it runs share its answer."""
        key, moment, answers = (load, arguments), time.monotonic(), self.answers
        asked, answer = answers.get(key, (0, None))
        if answer is None or (answer.done() and moment - asked > FRESH_SECONDS):
            if len(answers) >= MOST_ANSWERS:
                answers.clear()
            answers[key] = (moment, answer := asyncio.ensure_future(self.lane.run(load, *arguments)))
        return await shared(answer)

    def forget(self) -> None:
        self.answers = {}


async def shared(answer: asyncio.Future[T]) -> T:
    """The result of work that others wait for too, and that goes on if this caller leaves."""
    if not answer.done():
        await asyncio.wait([answer])
    return answer.result()
