"""Telling a poll that leaves its undecided unsaid from one with many votes for other parties."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from seatcast.engine.declared.names import OTHERS
from seatcast.engine.declared.polls import Poll

MOST_EXCESS = 0.1
"""Of a poll's remainder over that of like polls. Sampling and house effects stay well below it."""
NEIGHBOURS = 5


def with_undecided(polls: Sequence[Poll]) -> list[Poll]:
    """Each poll is compared with its neighbours, in the order given, that ask about the same parties and area."""
    alike = defaultdict(list)
    for place, poll in enumerate(polls):
        alike[poll.area, frozenset(poll.figures) - {OTHERS}].append(place)
    settled = list(polls)
    for places in alike.values():
        rests = [polls[place].shares[OTHERS] for place in places]
        for at, place in enumerate(places):
            poll, near = (
                polls[place],
                rests[max(at - NEIGHBOURS, 0) : at] + rests[at + 1 : at + 1 + NEIGHBOURS],
            )
            silent = poll.percent and not (OTHERS in poll.percent or poll.undecided or poll.blank)
            if silent and near and rests[at] - (usual := median(near)) > MOST_EXCESS:
                settled[place] = replace(poll, undecided=100 - 100 * (1 - rests[at]) / (1 - usual))
    return settled
