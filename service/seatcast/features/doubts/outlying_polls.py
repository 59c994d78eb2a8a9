"""Polls that are far from the median of those nearest in time, and that none of those bears out."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from seatcast.engine.arrays.shapes import Int
from seatcast.engine.declared.names import OTHERS
from seatcast.engine.declared.polls import USUAL_SAMPLE, Poll
from seatcast.features.doubts.slips import MOST_PARTIES, Belief, Doubt, weigh

NEAREST, FEWEST = 8, 3
SLIP, GARBLED, TAILS = 0.002, 3e-5, 8
# Standard deviations of a share's square root beyond sampling, of its daily drift, and of the log of the total.
OWN, DAILY, TOTAL = 0.009, 0.003, 0.12
MEDIAN_SQUARE = 0.455
"""Of a standard normal."""


def doubt_polls(polls: Sequence[Poll], judged: Collection[int]) -> dict[int, Doubt]:
    """By position. A poll is compared with those of its own area."""
    areas, doubts = defaultdict(list), dict[int, Doubt]()
    for position, poll in enumerate(polls):
        areas[poll.area, poll.end_date is None].append(position)
    for members in areas.values():
        members.sort(key=lambda position: polls[position].end_date or 0)
        asked = [at for at, position in enumerate(members) if position in judged]
        if asked and len(members) > FEWEST:
            found = _doubt_in_area([polls[position] for position in members], np.array(asked))
            doubts |= {members[at]: doubt for at, doubt in found.items()}
    return doubts


def _doubt_in_area(polls: Sequence[Poll], asked: Int[np.ndarray, " asked"]) -> dict[int, Doubt]:
    support: Counter[str] = Counter()
    for poll in polls:
        support.update(poll.shares)
    names = [name for name, _ in support.most_common(2 * MOST_PARTIES) if name != OTHERS]
    roots = np.sqrt([[poll.shares.get(name, np.nan) for name in names] for poll in polls])
    day = np.array([poll.end_date.toordinal() if poll.end_date else 0 for poll in polls])
    sample = np.array([poll.valid_respondents or USUAL_SAMPLE for poll in polls])
    # An exit poll is free of the error that the others share.
    noise = 0.25 / sample + OWN**2 * np.array([5 if poll.kind == "exit" else 1 for poll in polls])

    window = asked[:, None] + np.delete(np.arange(-NEAREST, NEAREST + 1), NEAREST)
    gap = np.where(window % len(polls) == window, abs(day[window % len(polls)] - day[asked, None]), np.inf)
    order = gap.argsort(axis=1, kind="stable")[:, : min(NEAREST, len(polls) - 1)]
    near, drift = np.take_along_axis(window, order, 1), DAILY**2 * np.take_along_axis(gap, order, 1)
    theirs = np.ma.masked_invalid(roots[near])
    centre = np.ma.median(theirs, axis=1)
    scatter = np.ma.median((theirs - centre[:, None]) ** 2, axis=1).filled(0) / MEDIAN_SQUARE
    usual = noise[asked] + np.median(drift, axis=1) + noise[near].mean(axis=1) / near.shape[1]
    shared = (theirs.count(axis=1) >= FEWEST) & np.isfinite(roots[asked])
    variance, centre, doubts = np.maximum(scatter, usual[:, None]), centre.filled(0), dict[int, Doubt]()
    missed = np.where(shared, roots[asked] - centre, 0)

    for row in np.flatnonzero((missed**2 / variance).sum(axis=1) > TAILS).tolist():
        poll, kept = polls[asked[row]], np.flatnonzero(shared[row])[:MOST_PARTIES]
        percent, whole = 100 * roots[asked[row], kept] ** 2, (centre[row, kept] ** 2).sum()
        # Another poll bears it out by going most of the way. One of the same fieldwork may be a copy.
        way = ((theirs[row] - centre[row]).filled(0) @ missed[row]) / (missed[row] @ missed[row])
        agreeing = {(polls[other].pollster, polls[other].end_date) for other in near[row][way > 0.5]}
        if len(kept) < 2 or not percent.sum() * whole or agreeing - {(poll.pollster, poll.end_date)}:
            continue
        mean = np.append(centre[row, kept] / whole**0.5, math.log(100 * whole))
        spread = np.append(variance[row, kept] / whole, TOTAL**2)
        figures = percent.round(1)
        belief = Belief(
            [names[at] for at in kept], figures, max(percent.sum(), figures.sum()), mean, spread, TAILS
        )
        if doubt := weigh(belief, SLIP, GARBLED, unit="%"):
            doubts[int(asked[row])] = doubt
    return doubts
