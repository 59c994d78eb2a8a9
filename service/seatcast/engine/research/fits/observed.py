"""The result that a model is fitted to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.errors import InvalidInput
from seatcast.engine.geography.spatial import country
from seatcast.engine.geography.spatial.statistics import summarise
from seatcast.engine.resolved.baseline import inherit

LEAST_DISTRICTS = 3


@dataclass(frozen=True, eq=False)
class Observed:
    names: tuple[str, ...]
    """The parties and groups that the model places."""
    votes: np.ndarray
    """By district and name."""
    cell_of: np.ndarray
    """By district."""
    district_size: float
    """The mean of all valid votes, those of other names included."""

    @cached_property
    def sizes(self) -> np.ndarray:
        return self.votes.sum(1, dtype=np.int32)

    @cached_property
    def totals(self) -> np.ndarray:
        return country.sum_by(self.cell_of, self.votes)

    @cached_property
    def statistics(self) -> np.ndarray:
        return summarise(self.votes[None])[0]


def observe(election: Election) -> Observed:
    """The districts' `votes` for the declared parties. Districts with none are left out."""
    names, votes = declared_votes(election)
    has_votes = votes.any(1)
    if has_votes.sum() < LEAST_DISTRICTS:
        raise InvalidInput(
            "districts",
            f"A fit needs the parties' `votes` in at least {LEAST_DISTRICTS} districts, and {has_votes.sum()} "
            "have them. Give the districts' result.",
        )
    sizes = np.array([country.district_size(election, at) for at in np.flatnonzero(has_votes).tolist()])
    country.check_total(sizes)
    valid = np.array([sum(district.votes.values()) for district in election.districts])[has_votes]
    # Votes given as shares are scaled to the district's electors.
    counts = votes[has_votes] * (sizes / valid)[:, None]
    placed = country.choose_placed(election, names, counts.sum(0) / sizes.sum())
    if len(placed) < 2:
        raise InvalidInput(
            "parties", "A fit needs two parties with votes that can win. Declare the main ones."
        )
    table = counts[:, placed].round().astype(np.int32)
    stands = [
        np.any(
            [
                country.reach(election, row, votes[:, at] > 0)
                for row in country.members_of(election, names[at])
            ],
            0,
        )
        for at in placed
    ]
    filled = table.any(1)
    cell_of = country.cut_cells(np.zeros(filled.sum()), np.transpose(stands)[has_votes][filled])
    if np.bincount(cell_of).max() == 1:
        raise InvalidInput(
            "parties", "No two districts have the same parties, so no votes can move. Declare fewer parties."
        )
    return Observed(tuple(names[at] for at in placed), table[filled], cell_of, float(sizes.mean()))


def declared_votes(election: Election) -> tuple[list[str], np.ndarray]:
    """The declared parties, with each group as one, and their votes by district and name."""
    group_of = {member: group for group, members in election.groups.items() for member in members}
    names = list(dict.fromkeys(group_of.get(party, party) for party in election.party_ids))
    position = {name: at for at, name in enumerate(names)}
    column = {party: position[group_of.get(party, party)] for party in election.party_ids}
    votes = np.zeros((len(election.districts), len(names)))
    for row, table in zip(votes, inherit(election, [d.votes for d in election.districts]), strict=True):
        for party in table.keys() & column.keys():
            row[column[party]] += table[party]
    return names, votes
