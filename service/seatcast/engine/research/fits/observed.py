"""The result that a model is fitted to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seatcast.engine.arrays.codes import sum_by
from seatcast.engine.arrays.shapes import Float, Int
from seatcast.engine.declared.election import Election
from seatcast.engine.errors import InvalidInput
from seatcast.engine.geography.spatial import placement
from seatcast.engine.geography.spatial.statistics import summarise
from seatcast.engine.resolved.race import resolve

LEAST_DISTRICTS = 3


@dataclass(frozen=True, eq=False)
class Observed:
    names: tuple[str, ...]
    """The parties and groups that the model places."""
    votes: Int[np.ndarray, "district party"]
    stratum: Int[np.ndarray, "district"]
    district_size: float
    """The mean of all valid votes, those of other names included."""

    @cached_property
    def sizes(self) -> Int[np.ndarray, "district"]:
        return self.votes.sum(1, dtype=np.int32)

    @cached_property
    def totals(self) -> Int[np.ndarray, "stratum party"]:
        return sum_by(self.votes, (self.stratum, self.stratum.max() + 1))

    @cached_property
    def statistics(self) -> Float[np.ndarray, "statistic"]:
        return summarise(self.votes[None])[0]


def observe(election: Election) -> Observed:
    """The districts' `votes` for the declared parties. Districts with none are left out."""
    race = resolve(election)
    roster = race.roster
    group_of = {member: group for group, members in roster.groups.items() for member in members}
    names = list(dict.fromkeys(group_of.get(party, party) for party in roster.parties))
    shares = race.past.shares(names)
    has_votes = shares.sum(1) > 0
    if has_votes.sum() < LEAST_DISTRICTS:
        raise InvalidInput(
            "districts",
            f"A fit needs the parties' `votes` in at least {LEAST_DISTRICTS} districts, and {has_votes.sum()} "
            "have them. Give the districts' result.",
        )
    sizes = placement.district_sizes(race, has_votes)
    counts = shares * sizes[:, None]
    placed = placement.choose_placed(election, names, counts.sum(0) / sizes.sum())
    if len(placed) < 2:
        raise InvalidInput(
            "parties", "A fit needs two parties with votes that can win. Declare the main ones."
        )
    table = counts[:, placed].round().astype(np.int32)
    stands = [
        np.any(
            [placement.contestable(race, party, shares[:, at] > 0) for party in roster.members(names[at])], 0
        )
        for at in placed
    ]
    filled = table.any(1)
    stratum = placement.stratify(np.zeros(filled.sum(), int), np.transpose(stands)[filled])
    if np.bincount(stratum).max() == 1:
        raise InvalidInput(
            "parties", "No two districts have the same parties, so no votes can move. Declare fewer parties."
        )
    return Observed(tuple(names[at] for at in placed), table[filled], stratum, float(sizes[has_votes].mean()))
