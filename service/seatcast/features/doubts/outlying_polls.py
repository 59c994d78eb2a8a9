"""Polls that are far from the median of the sound ones nearest in time, and that no other bears out."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from seatcast.engine.declared.names import OTHERS
from seatcast.engine.declared.polls import USUAL_SAMPLE, Poll
from seatcast.features.doubts.sifting import agree, agreeing, sift
from seatcast.features.doubts.slips import MOST_PARTIES, Belief, Doubt, weigh

NEAREST, FEWEST = 8, 3
# With heavier tails, or garbling much rarer than a slip, no poll is too wild to pass for chance.
SLIP, GARBLED, TAILS = 0.002, 0.002, 16
# Standard deviations of a share's square root beyond sampling, of its daily drift, and of the log of the total.
OWN, DAILY, TOTAL = 0.009, 0.003, 0.12
MEDIAN_SQUARE = 0.455
"""Of a standard normal."""


def doubt_polls(polls: Sequence[Poll], judged: Collection[int]) -> dict[int, Doubt]:
    """By position. A poll is compared with those of its own area, and a head-to-head with its like."""
    areas, doubts = defaultdict(list), dict[int, Doubt]()
    for position, poll in enumerate(polls):
        pairing = frozenset(poll.figures) if poll.round == 2 else None
        areas[poll.area, poll.end_date is None, pairing].append(position)
    for members in areas.values():
        members.sort(key=lambda position: polls[position].end_date or 0)
        asked = [at for at, position in enumerate(members) if position in judged]
        if asked and len(members) > FEWEST:
            found = _doubt_in_area([polls[position] for position in members], asked)
            doubts |= {members[at]: doubt for at, doubt in found.items()}
    return doubts


def _doubt_in_area(polls: Sequence[Poll], judged: Collection[int]) -> dict[int, Doubt]:
    support: Counter[str] = Counter()
    for poll in polls:
        support.update(poll.shares)
    names = [name for name, _ in support.most_common(2 * MOST_PARTIES) if name != OTHERS]
    roots = np.sqrt([[poll.shares.get(name, np.nan) for name in names] for poll in polls])
    day = np.array([poll.end_date.toordinal() if poll.end_date else 0 for poll in polls])
    sample = np.array([poll.valid_respondents or USUAL_SAMPLE for poll in polls])
    # An exit poll is free of the error that the others share.
    noise = 0.25 / sample + OWN**2 * np.array([5 if poll.kind == "exit" else 1 for poll in polls])

    # A poll of the same fieldwork may be a copy, and bears nothing out.
    fieldwork = [(poll.pollster, poll.end_date) for poll in polls]

    def judge(which: Collection[int], ignored: Collection[int]) -> dict[int, Doubt]:
        asked, sound = np.array(sorted(which)), np.setdiff1d(np.arange(len(polls)), list(ignored))
        nearest = min(NEAREST, len(sound) - int(np.isin(asked, sound).any()))
        if nearest < FEWEST:
            return {}
        window = np.searchsorted(sound, asked)[:, None] + np.arange(-NEAREST, NEAREST + 1)
        inside, window = window % len(sound) == window, sound[window % len(sound)]
        gap = np.where(inside & (window != asked[:, None]), abs(day[window] - day[asked, None]), np.inf)
        order = gap.argsort(axis=1, kind="stable")[:, :nearest]
        near, drift = np.take_along_axis(window, order, 1), DAILY**2 * np.take_along_axis(gap, order, 1)
        theirs = np.ma.masked_invalid(roots[near])
        centre = np.ma.median(theirs, axis=1)
        scatter = np.ma.median((theirs - centre[:, None]) ** 2, axis=1).filled(0) / MEDIAN_SQUARE
        usual = noise[asked] + np.median(drift, axis=1) + noise[near].mean(axis=1) / nearest
        shared = (theirs.count(axis=1) >= FEWEST) & np.isfinite(roots[asked])
        variance, centre, doubts = np.maximum(scatter, usual[:, None]), centre.filled(0), dict[int, Doubt]()
        missed = np.where(shared, roots[asked] - centre, 0)

        for row in np.flatnonzero((missed**2 / variance).sum(axis=1) > TAILS).tolist():
            at, kept = int(asked[row]), np.flatnonzero(shared[row])[:MOST_PARTIES]
            percent, whole = 100 * roots[at, kept] ** 2, (centre[row, kept] ** 2).sum()
            alike = near[row][agree(missed[row], (theirs[row] - centre[row]).filled(0) * shared[row])]
            if (
                len(kept) < 2
                or not percent.sum() * whole
                or any(fieldwork[one] != fieldwork[at] for one in alike)
            ):
                continue
            mean = np.append(centre[row, kept] / whole**0.5, math.log(100 * whole))
            spread = np.append(variance[row, kept] / whole, TOTAL**2)
            figures = percent.round(1)
            belief = Belief(
                [names[one] for one in kept], figures, max(percent.sum(), figures.sum()), mean, spread, TAILS
            )
            if doubt := weigh(belief, SLIP, GARBLED, unit="%"):
                doubts[at] = doubt
        return doubts

    def borne_out(doubts: Mapping[int, Doubt]) -> list[int]:
        return [
            at
            for at, others in agreeing(doubts)
            if any(abs(one - at) <= NEAREST and fieldwork[one] != fieldwork[at] for one in others)
        ]

    return sift(judged, judge, borne_out)
