"""Those who contend for power: parties, groups of them that voters know as one, and blocs."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from seatcast.engine.arrays.estimates import SeatEstimate, estimate_seats
from seatcast.engine.declared.election import Election
from seatcast.engine.outcomes.draws import Draws
from seatcast.pages.document import Document

# Blocs are the story only if between them they hold this much of the house.
BLOCS_COVER = 0.8
# The part of the draws, nearest to the mean, from which the typical one is chosen.
TYPICAL = 0.05


@dataclass(frozen=True)
class Side:
    id: str
    members: tuple[str, ...]
    seats: SeatEstimate
    percent: float
    p_majority: float
    p_largest: float = 0
    p_joint_largest: float = 0


def parties_and_groups(document: Document, election: Election, draws: Draws | None) -> list[Side]:
    """The largest first. A group stands in for its members, so the odds of most seats come from the stored draws."""
    sides = [
        Side(
            one.id, (one.id,), one.seats, one.percent.mean, one.p_majority, one.p_largest, one.p_joint_largest
        )
        for one in document.parties
        if election.seated_as(one.id) == one.id
    ]
    # Candidates for one seat cannot pool it.
    if draws and (groups := _disjoint(election.groups)) and document.house.seats.high > 1:
        grouped = {party for members in groups.values() for party in members}
        sides = [side for side in sides if side.id not in grouped]
        sides += [_added_up(id, members, document, draws) for id, members in groups.items()]
        seats = np.array([draws.seats_of(map(draws.parties.index, side.members)) for side in sides])
        leads = seats == seats.max(axis=0).clip(1)
        alone = leads.sum(axis=0) == 1
        sides = [
            replace(
                side, p_largest=float((lead & alone).mean()), p_joint_largest=float((lead & ~alone).mean())
            )
            for side, lead in zip(sides, leads, strict=True)
        ]
    return sorted(sides, key=lambda side: (-round(side.seats.mean, 2), -side.percent))


def coalitions(document: Document) -> list[Side]:
    percent = {party.id: party.percent.mean for party in document.parties}
    return [
        Side(one.id, one.parties, one.seats, sum(percent[id] for id in one.parties), one.p_majority)
        for one in document.coalitions
    ]


def rival_blocs(document: Document, election: Election, draws: Draws | None) -> list[Side]:
    """The two coalitions, or else the two of the parties' `bloc`s, that share the house. The likelier is first."""
    labelled: dict[str, list[str]] = defaultdict(list)
    for party in election.parties:
        if party.bloc:
            labelled[party.bloc].append(party.id)
    blocs = [_added_up(id, members, document, draws) for id, members in labelled.items()] if draws else []
    for kind in (coalitions(document), blocs):
        largest = sorted(kind, key=lambda side: -side.seats.mean)[:12]
        pairs = [
            [first, second]
            for at, first in enumerate(largest)
            for second in largest[at + 1 :]
            if not {*first.members} & {*second.members}
            and first.seats.mean + second.seats.mean >= BLOCS_COVER * document.house.seats.mean
        ]
        if pairs:
            pair = max(pairs, key=lambda pair: sum(side.seats.mean for side in pair))
            return sorted(pair, key=lambda side: -side.p_majority)
    return []


def typical_draw(document: Document, draws: Draws, leaders: Sequence[Side]) -> int:
    """A draw near the mean that tells the medians' story: who passes a threshold, and the leaders' seats."""
    agrees = np.ones(len(draws), bool)
    for party in sorted(document.parties, key=lambda party: -party.seats.mean):
        if party.p_threshold is not None and party.seats.high and not party.seats.distribution[1]:
            both = agrees & ((draws.seats[draws.parties.index(party.id)] > 0) == (party.seats.median > 0))
            agrees = both if both.any() else agrees
    seats = draws.seats[draws.seats.any(axis=1)].astype(np.float32)
    distance = np.square(seats - seats.mean(axis=1, keepdims=True)).sum(axis=0)
    allowed = np.flatnonzero(agrees)
    near = allowed[distance[allowed].argsort(kind="stable")[: math.ceil(TYPICAL * len(draws))]]
    misses = [
        np.abs(draws.seats_of(map(draws.parties.index, side.members))[near] - side.seats.median)
        for side in leaders
    ]
    return int(near[np.sum(misses, axis=0).argmin()])


def headline_of(members: Sequence[str], draws: Draws) -> dict[str, Any]:
    """A group's figures, in the form that a forecast's row keeps for a party."""
    rows = [draws.parties.index(party) for party in members if party in draws.parties]
    seats = estimate_seats(np.bincount(draws.seats_of(rows), minlength=2))
    return {
        "seats": {name: getattr(seats, name) for name in ("mean", "median", "low", "high")},
        "p_majority": float(draws.has_majority(rows).mean()),
    }


def _added_up(id: str, members: Sequence[str], document: Document, draws: Draws) -> Side:
    rows = [draws.parties.index(party) for party in members]
    return Side(
        id=id,
        members=tuple(members),
        seats=estimate_seats(np.bincount(draws.seats_of(rows), minlength=2)),
        percent=sum(party.percent.mean for party in document.parties if party.id in members),
        p_majority=float(draws.has_majority(rows).mean()),
    )


def _disjoint(groups: Mapping[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
    """Of groups that overlap, the smallest."""
    kept: dict[str, tuple[str, ...]] = {}
    for id, members in sorted(groups.items(), key=lambda group: len(group[1])):
        if len(members) > 1 and not any({*members} & {*other} for other in kept.values()):
            kept[id] = members
    return kept
