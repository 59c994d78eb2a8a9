"""The likeliest minimal majorities: sets of parties that have a majority, and lose it without any one of them."""

from dataclasses import dataclass

import numpy as np

from seatcast.engine.outcomes.draws import Draws

MOST_LISTED = 10
# Every subset of this many parties is tried on a few draws, and the best are then measured on all.
FREE_PARTIES = 12
SCREENING_DRAWS = 256
FINALISTS = 40


@dataclass(frozen=True)
class Majority:
    parties: tuple[str, ...]
    """The largest first."""
    mean_seats: float
    p_majority: float
    p_minimal: float
    """Of a majority that needs every member."""


def likeliest_majorities(draws: Draws) -> list[Majority]:
    line = draws.majority_line()
    means = draws.seats.mean(axis=1) * draws.takes_seats
    ranked = np.argsort(-means, kind="stable")[: np.count_nonzero(means)]
    # In a house so splintered that a majority takes many parties, the largest are taken as given.
    needed = np.searchsorted(means[ranked].cumsum(), line.mean()) + 1
    given = max(min(needed - FREE_PARTIES // 2, len(ranked) - FREE_PARTIES), 0)
    core, free = ranked[:given], ranked[given : given + FREE_PARTIES]
    few = draws.seats[:, :SCREENING_DRAWS]
    if draws.tie_goes_to is not None:
        # A casting vote is half a seat.
        few = 2 * few + (np.arange(len(few))[:, None] == draws.tie_goes_to[:SCREENING_DRAWS])
        line = draws.taken_by(ranked) + 1
    found = [
        _measure(draws, [*core, *free[chosen]], means)
        for chosen in _screen(few[core], few[free], line[:SCREENING_DRAWS])
    ]
    return sorted(found, key=lambda one: (-one.p_minimal, len(one.parties), one.mean_seats))[:MOST_LISTED]


def _screen(core: np.ndarray, free: np.ndarray, line: np.ndarray) -> np.ndarray:
    """By finalist and free party: whether it is a member."""
    seats, least = np.empty((2, 2 ** len(free), len(line)), np.int16)
    seats[0], least[0] = core.sum(axis=0), core.min(axis=0, initial=np.iinfo(np.int16).max)
    for bit, party in enumerate(free):
        np.add(seats[: 2**bit], party, out=seats[2**bit : 2 ** (bit + 1)])
        np.minimum(least[: 2**bit], party, out=least[2**bit : 2 ** (bit + 1)])
    hits = _is_minimal(seats, least, line).sum(axis=1, dtype=np.int16)
    subsets = np.flatnonzero(hits)
    best = subsets[np.lexsort((np.bitwise_count(subsets), -hits[subsets]))[:FINALISTS]]
    return (best[:, None] >> np.arange(len(free))) & 1 == 1


def _measure(draws: Draws, rows: list[int], means: np.ndarray) -> Majority:
    members, wins = draws.seats[rows], draws.has_majority(rows)
    if draws.tie_goes_to is None:
        minimal = _is_minimal(members.sum(axis=0, dtype=np.int16), members.min(axis=0), draws.majority_line())
    else:
        minimal = wins & ~np.any([draws.has_majority({*rows} - {row}) for row in rows], axis=0)
    return Majority(
        parties=tuple(draws.parties[row] for row in rows),
        mean_seats=float(means[rows].sum()),
        p_majority=int(np.count_nonzero(wins)) / len(draws),
        p_minimal=int(np.count_nonzero(minimal)) / len(draws),
    )


def _is_minimal(seats: np.ndarray, least: np.ndarray, line: np.ndarray) -> np.ndarray:
    return (seats >= line) & (seats - least < line)
