"""Who runs in each race: two contenders, one for each side, and any minor candidates."""

import datetime
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seatcast.engine.arrays.shapes import Bool, Float
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS, fold
from seatcast.engine.declared.polls import Poll
from seatcast.engine.errors import InvalidInput
from seatcast.engine.resolved.race import resolve

LEAST_TWO_PARTY = 0.85
POLL_MEMORY_DAYS = 20
# A main party is taken to have at least this share, unless polls or a sitting member say otherwise.
MAIN_SHARE = 0.2
# Minor candidates get about half of what they poll. One who polls this much keeps it all.
FADING, CONTENDING = 0.5, 0.35
MOST_KEPT_BY_OTHERS = 0.7
# What minor candidates get where only one main party stands.
ONLY_RIVALS = 0.18
UNKNOWN_MINOR, MOST_UNPOLLED_MINOR, WRITE_INS = 0.02, 0.04, 0.002


@dataclass(frozen=True)
class Runners:
    pair: tuple[str, ...]
    """The contenders, in the order of the sides. Someone who is unopposed is alone."""
    minor: dict[str, float]
    """The expected share of everyone else, `OTHERS` included."""
    partisan: bool
    """Whether the contenders are of different sides, so that the national mood moves the race."""


@dataclass(frozen=True, eq=False)
class Field:
    election: Election
    sides: tuple[str, str]
    """The two main parties. A lead is the first one's."""
    races: tuple[Runners, ...]
    minor: float
    """The share of everyone else in the nation."""
    polled: Bool[np.ndarray, "district"]
    polled_mood: float
    """The plain mean of the recent national polls' leads, in points."""

    @cached_property
    def contested(self) -> Bool[np.ndarray, "district"]:
        return np.array([len(race.pair) == 2 for race in self.races])

    @cached_property
    def partisan(self) -> Bool[np.ndarray, "district"]:
        return np.array([race.partisan for race in self.races])

    @cached_property
    def size(self) -> Float[np.ndarray, "district"]:
        """Valid votes. A walkover says nothing of how many vote in a contest."""
        race = resolve(self.election)
        fought = np.array([np.count_nonzero(list(table.values())) > 1 for table in race.past.votes])
        usual = np.median(race.places.size[fought]) if fought.any() else 0
        return np.where(fought | (race.places.size > usual / 10), race.places.size, usual)

    @cached_property
    def weight(self) -> Float[np.ndarray, "district"]:
        """Its part of all votes. A district that lies within another has none."""
        size = self.size * [district.part_of is None for district in self.election.districts]
        return size / size.sum()


def check_races(election: Election, path: str) -> None:
    rule = election.rule
    if (
        not rule.method
        or rule.method.type not in ("plurality", "winner-takes-all")
        or rule.compensation
        or rule.constituencies
    ):
        raise InvalidInput(
            path, "This is for rules under which whoever comes first in a district takes its seats."
        )
    sides, past = find_sides(election), resolve(election).past
    main = past.area_shares([*sides, *(party.id for party in election.parties if party.sits_with)]).sum()
    if not rule.office and past.has_votes.any() and main < LEAST_TWO_PARTY:
        raise InvalidInput(
            path,
            f"This is for elections of two main parties, and {' and '.join(sides)} had only {main:.0%} of the votes. "
            "Forecast it alone, with `trend` and `swing`.",
        )


def find_sides(election: Election, polls: Sequence[Poll] = ()) -> tuple[str, str]:
    """In an order that all elections of the same parties agree on."""
    past, strength = resolve(election).past, defaultdict[str, float](float)
    for table in (*past.lean, *(poll.shares for poll in polls)):
        for name, share in table.items():
            strength[election.seated_as(name)] += share
    for name, shares in past.by_name.items():
        strength[election.seated_as(name)] += sum(shares.values())
    for name, seats in election.holdover_seats.items():
        strength[election.seated_as(name)] += seats
    main = [party.id for party in election.parties if election.can_win(party.id) and not party.sits_with]
    if len(main) < 2:
        raise InvalidInput("election.parties", "Races are between two main parties. Declare both.")
    first, second = sorted(sorted(main, key=lambda name: -strength[name])[:2], key=fold)
    return first, second


def figure_of(election: Election, figures: Mapping[str, float], name: str, rival: str) -> float | None:
    """Under its own name or else, unless the rival shares that, its group's or that of the party it sits with."""
    if name in figures:
        return figures[name]
    labels = [group for group, members in election.groups.items() if name in members and rival not in members]
    if election.seated_as(name) != election.seated_as(rival):
        labels.append(election.seated_as(name))
    return next((figures[label] for label in labels if label in figures), None)


def lay_field(election: Election, polls: Sequence[Poll]) -> Field:
    sides, by_area = find_sides(election, polls), defaultdict(list)
    for poll in polls:
        by_area[poll.area or election.poll_area].append(poll)
    national, chooser = _polled_shares(by_area[None]), _Chooser(election, sides)
    races = tuple(
        chooser.runners(at, _polled_shares(by_area.get(district.id, ())), national)
        for at, district in enumerate(election.districts)
    )
    minor = sum(_faded(share) for name, share in national.items() if name not in sides)
    polled = np.array([district.id in by_area for district in election.districts])
    mood = 100 * (national[sides[0]] - national[sides[1]]) if national.keys() >= {*sides} else 0
    return Field(election, sides, races, min(minor or UNKNOWN_MINOR, 0.9), polled, mood)


def _polled_shares(polls: Sequence[Poll]) -> dict[str, float]:
    """Of the decided, in the recent polls that ask about each name."""
    if not polls:
        return {}
    days = np.array([(poll.known_on or datetime.date.min).toordinal() for poll in polls])
    weights = np.exp((days - days.max()) / POLL_MEMORY_DAYS).clip(1e-30)
    total, asked = defaultdict[str, float](float), defaultdict[str, float](float)
    for poll, weight in zip(polls, weights.tolist(), strict=True):
        decided = sum(figures := poll.figures.values())
        for name, figure in poll.figures.items() if len(figures) > 1 else ():
            total[name] += weight * figure / decided
            asked[name] += weight
    # Someone whom polls have stopped asking about has dropped out.
    return {name: total[name] / asked[name] for name in total if asked[name] > 0.02 * weights.sum()}


def _faded(share: float) -> float:
    return share * (FADING + (1 - FADING) * min(share / CONTENDING, 1) ** 2)


class _Chooser:
    def __init__(self, election: Election, sides: tuple[str, str]) -> None:
        self.election, self.sides, self.past = election, sides, resolve(election).past
        parties = [party for party in election.party_ids if election.can_win(party)]
        self.settled = {party: self.past.settled(party) for party in parties}
        self.stands = {party: self.past.party_stands(party) for party in parties}

    def runners(self, at: int, polled: dict[str, float], national: dict[str, float]) -> Runners:
        table = self.past.votes[at]
        previous = {name: votes / (sum(table.values()) or 1) for name, votes in table.items()}
        names = self._standing(at, previous, polled, national)
        strength = self._strength(at, names, previous, polled)
        pair = sorted(names, key=lambda name: -strength[name])[:2]
        leaning = {name: self._leaning(name) for name in pair}
        minor = {name: self._minor(name, previous, polled, national) for name in names if name not in pair}
        standing = self.election.districts[at].standing
        if standing is None or OTHERS in polled or not all(map(self.election.can_win, standing)):
            minor[OTHERS] = (
                self._minor(OTHERS, previous, polled, national)
                if len(names) > 1
                else ONLY_RIVALS * (standing is not None)
            )
        else:
            minor[OTHERS] = WRITE_INS * (len(names) > 1)
        room = min(0.6 / (sum(minor.values()) or 1), 1)
        return Runners(
            tuple(sorted(pair, key=lambda name: -leaning[name])),
            {name: share * room for name, share in minor.items()},
            len(set(leaning.values())) == 2,
        )

    def _standing(
        self, at: int, previous: dict[str, float], polled: dict[str, float], national: dict[str, float]
    ) -> list[str]:
        election, district = self.election, self.election.districts[at]
        if district.standing is not None:
            return [name for name in district.standing if election.can_win(name)]
        known = {*self.sides, *polled, *national, *(name for name in previous if previous[name])}
        names = [
            party
            for party, settled in self.settled.items()
            if (self.stands[party][at] if settled[at] else party in known)
        ]
        member = self._member(at)
        names += [member] if member and member not in names else []
        # A party leaves the field to one who sits with it, unless it stood against them or is polled beside them.
        hosts = {
            election.seated_as(name) for name in names if name not in self.sides and name in (member, *polled)
        }
        names = [
            name
            for name in names
            if name not in hosts & {*self.sides} or name in polled or previous.get(name, 0) > 0
        ]
        return names or list(self.sides)

    def _member(self, at: int) -> str | None:
        unknown = self.election.districts[at].incumbent is None
        holder = self.past.holder[at]
        may_stand = holder not in self.settled or not self.settled[holder][at] or self.stands[holder][at]
        return holder if unknown and may_stand else self.past.sitting[at]

    def _strength(
        self, at: int, names: list[str], previous: dict[str, float], polled: dict[str, float]
    ) -> dict[str, float]:
        if sum(name in polled for name in names) > 1:
            return {name: polled.get(name, 0) for name in names}
        member = self._member(at)
        return {
            name: max(previous.get(name, 0), MAIN_SHARE) + (name == member)
            if name in self.sides or name == member
            else max(previous.get(name, 0) / 2, polled.get(name, 0)) + 0.01 * abs(self._leaning(name))
            for name in names
        }

    def _leaning(self, name: str) -> int:
        """1 for the first side, -1 for the second, and 0 for neither."""
        bloc = self.election.roster.bloc(name)
        first, second = (
            self.election.seated_as(name) == side
            or (bloc is not None and bloc == self.election.roster.bloc(side))
            for side in self.sides
        )
        return (name == self.sides[0]) - (name == self.sides[1]) or first - second

    def _minor(
        self, name: str, previous: dict[str, float], polled: dict[str, float], national: dict[str, float]
    ) -> float:
        if name in polled or (name in national and name not in self.sides):
            share = polled.get(name, national.get(name, 0))
            return min(_faded(share), MOST_KEPT_BY_OTHERS * share) if name == OTHERS else _faded(share)
        before = previous.get(name, UNKNOWN_MINOR)
        if name in self.sides and not polled:
            return min(before, MAIN_SHARE / 2)
        return (min(before, MOST_UNPOLLED_MINOR) + UNKNOWN_MINOR) / 2
