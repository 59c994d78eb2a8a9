"""Who stands where: the layout that geography, rules and outcomes share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seatcast.engine.arrays.contests import Contests, bucket_contests
from seatcast.engine.arrays.shapes import Bool, Float, Int
from seatcast.engine.arrays.size_classes import rounded_up, step_within
from seatcast.engine.declared.election import Candidate, Constituency, District, Election
from seatcast.engine.declared.names import OPEN_SEAT, OTHERS, fold
from seatcast.engine.resolved.places import are_shares
from seatcast.engine.resolved.race import resolve

CANDIDACIES_PER_SPARE_NAME, MOST_SPARE_NAMES = 64, 16
SPARE_FIRST_VOTE_SLOTS = 2
# So many of a district's largest lists may win a constituency in which they did not stand.
LEADING_LISTS = 4


@dataclass(frozen=True, eq=False)
class Ballot:
    names: tuple[str, ...]
    """The party axis: the declared parties in order, then local names, and last `OTHERS`."""
    can_win: Bool[np.ndarray, "party"]
    districts: Contests
    blank: Float[np.ndarray, "district"]
    """Blank ballots for each valid vote."""
    counted: bool = False
    """Whether the votes are numbers of ballots, by which a quota can be rounded, and not shares."""
    constituencies: Contests | None = None
    """The first votes of a mixed system. Its contests are those of `constituency_labels`."""
    constituency_labels: tuple[tuple[int, Constituency], ...] = ()
    """Each constituency with its district's position."""
    candidates: tuple[tuple[int, Candidate], ...] = ()
    """The candidate axis: each with its district's position."""

    @cached_property
    def candidacies(self) -> dict[tuple[int, str], int]:
        """The candidacy of each name in each district, by the district's position."""
        table = self.districts
        slots = np.flatnonzero(table.real).tolist()
        return {(int(table.contest[slot]), self.names[table.party[slot]]): slot for slot in slots}

    @cached_property
    def candidate_lists(self) -> Int[np.ndarray, "candidate"]:
        """The candidacy of its list."""
        return np.array([self.candidacies[at, person.party] for at, person in self.candidates], np.int32)

    @cached_property
    def first_vote_lists(self) -> Int[np.ndarray, "first_vote_candidacy"]:
        """The same name's candidacy in the district, or -1."""
        assert self.constituencies is not None
        table = self.constituencies
        places = (
            (self.constituency_labels[contest][0], self.names[party])
            for contest, party in zip(table.contest, table.party, strict=True)
        )
        return np.array([self.candidacies.get(place, -1) for place in places], np.int32)


def lay_out(
    election: Election,
    votes: Sequence[Mapping[str, float]],
    blank_ratio: float = 0,
    *,
    widths: Sequence[int] | None = None,
    least_names: int = 0,
    roomy: bool = False,
) -> Ballot:
    """Lay out one table of votes for each district. A name stands where it has an entry, even of zero.

    Those who can win a district's constituency without a list there follow its table, with no votes.
    `blank_ratio` serves the districts that give no blank ballots of their own. `widths` (by district) and
    `least_names` leave room for further candidates, so that their arrival does not change the arrays' shapes.
    `roomy` leaves as much as costs next to nothing.
    """
    districts = election.districts
    first = _first_votes(election, votes)
    tables = [_with_outsiders(election, *parts) for parts in zip(districts, votes, first, strict=True)]
    constituencies = [table for inside in first for table in inside]
    local = sorted(
        {name for table in (*tables, *constituencies) for name in table} - {*election.party_ids, OTHERS}
    )
    if roomy:
        step = step_within(min(sum(map(len, tables)) // CANDIDACIES_PER_SPARE_NAME, MOST_SPARE_NAMES))
        least_names = rounded_up(len(election.parties) + len(local) + 1, step)
    # No real name holds a control character.
    spare = [f"\x1f{number}" for number in range(least_names - len(election.parties) - len(local) - 1)]
    names = (*election.party_ids, *local, *spare, OTHERS)
    labels = tuple((at, c) for at, district in enumerate(districts) for c in district.constituencies)
    room = SPARE_FIRST_VOTE_SLOTS + LEADING_LISTS
    first_widths = (
        None if widths is None else [len({*c.previous, *(c.standing or ())}) + room for _, c in labels]
    )
    row = {name: position for position, name in enumerate(names)}

    def by_row(tables: Sequence[Mapping[str, float]], widths: Sequence[int] | None) -> Contests:
        rows = [{row[name]: count for name, count in table.items()} for table in tables]
        return bucket_contests(rows, len(names) - 1, widths, roomy)

    return Ballot(
        names=names,
        can_win=np.array([*(election.can_win(name) and name[0] != "\x1f" for name in names[:-1]), False]),
        districts=by_row(tables, widths),
        blank=np.array([_blank_ratio(district) or blank_ratio for district in districts], float),
        counted=not are_shares(np.array([sum(table.values()) for table in votes], float)).any(),
        constituencies=by_row(constituencies, first_widths) if constituencies else None,
        constituency_labels=labels,
        candidates=tuple((at, person) for at, d in enumerate(districts) for person in d.candidates),
    )


def _blank_ratio(district: District) -> float:
    return district.blank and district.blank / (sum(district.votes.values()) or np.inf)


def _first_votes(election: Election, lists: Sequence[Mapping[str, float]]) -> list[list[dict[str, float]]]:
    """By district and constituency, with the parties that may enter: the largest, and those new to the district."""
    if not any(district.constituencies for district in election.districts):
        return [[] for _ in lists]
    past, tables = resolve(election).past, []
    for district, now, before, previous in zip(
        election.districts, lists, past.votes, past.first_votes, strict=True
    ):
        old = {*before, *(name for table in previous for name in table)}
        listed = sorted((name for name in election.party_ids if name in now), key=lambda name: -now[name])
        new = [name for rank, name in enumerate(listed) if rank < LEADING_LISTS or name not in old]
        tables.append([_standing(*pair, new) for pair in zip(district.constituencies, previous, strict=True)])
    return tables


def _standing(constituency: Constituency, previous: dict[str, float], new: list[str]) -> dict[str, float]:
    if constituency.counted_percent == 100:
        return dict(constituency.votes)
    sitting = constituency.incumbent if fold(constituency.incumbent or OPEN_SEAT) != OPEN_SEAT else None
    possible = (constituency.called, sitting, *(constituency.standing or new))
    entering = {name: 0.0 for name in possible if name is not None}
    if constituency.counted_percent:
        return entering | dict.fromkeys(previous, 0.0) | constituency.votes
    return entering | previous


def _with_outsiders(
    election: Election, district: District, lists: Mapping[str, float], first: Sequence[Mapping[str, float]]
) -> dict[str, float]:
    outsiders = (
        *(name for table in first for name in table if election.can_win(name)),
        *(district.constituency_seats if election.rule.constituencies else ()),
        *(candidate.party for candidate in district.candidates),
    )
    return {**lists, **{name: 0 for name in outsiders if name not in lists}}
