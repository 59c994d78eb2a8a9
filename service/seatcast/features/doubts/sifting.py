"""Which of several reports stay in doubt. One that is in doubt has no say on another, unless the two agree."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import TypeVar

import numpy as np

from seatcast.engine.arrays.shapes import Bool, Float
from seatcast.features.doubts.slips import Doubt

Id = TypeVar("Id")


def sift(
    judged: Collection[Id],
    judge: Callable[[Collection[Id], Collection[Id]], dict[Id, Doubt]],
    borne_out: Callable[[Mapping[Id, Doubt]], Collection[Id]],
) -> dict[Id, Doubt]:
    """`judge(asked, ignored)` goes by all but the ignored. `borne_out` picks those that clear each other."""

    def narrow(suspects: set[Id]) -> dict[Id, Doubt]:
        while suspects:
            doubts = judge(suspects, suspects)
            cleared = suspects - doubts.keys() or set(borne_out(doubts))
            if not cleared:
                return doubts
            suspects = suspects - cleared
        return {}

    doubts = narrow(set(judged))
    passed = set(judged) - doubts.keys()
    # Those that came together have yet to be compared with each other.
    if len(passed) > 1 and (more := judge(passed, doubts.keys())):
        return narrow({*doubts, *more})
    return doubts


def agree(
    one: Float[np.ndarray, " term"], others: Float[np.ndarray, "other term"]
) -> Bool[np.ndarray, " other"]:
    """Whether surprises lie in the same parties and direction, and are within about a factor of two in size."""
    return ((others - one) ** 2).sum(axis=1) < np.linalg.norm(one) * np.linalg.norm(others, axis=1) / 2


def agreeing(doubts: Mapping[Id, Doubt]) -> Iterator[tuple[Id, list[Id]]]:
    """Each doubted report that others agree with, and those others."""
    ids = [id for id, doubt in doubts.items() if doubt.surprise]
    terms = list(dict.fromkeys(term for id in ids for term in doubts[id].surprise))
    table = np.array([[doubts[id].surprise.get(term, 0) for term in terms] for id in ids])
    for id, own in zip(ids, table, strict=True):
        if others := [ids[at] for at in np.flatnonzero(agree(own, table)) if ids[at] != id]:
            yield id, others
