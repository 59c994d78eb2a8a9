"""Who stands where: the layout that geography, rules and outcomes share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from seatcast.engine.contests import Contests, lay_out_contests
from seatcast.engine.election import Election
from seatcast.engine.names import OTHERS


@dataclass(frozen=True, eq=False)
class Ballot:
    names: tuple[str, ...]
    """The party axis: the declared parties in order, then local names, and last `OTHERS`."""
    can_win: np.ndarray
    """By party."""
    districts: Contests
    blank: np.ndarray
    """By district: blank ballots for each valid vote."""


def lay_out(election: Election, votes: Sequence[Mapping[str, float]], blank_ratio: float = 0) -> Ballot:
    """Lay out one table of votes for each district. A name stands where it has an entry, even of zero.

    `blank_ratio` serves the districts that give no blank ballots of their own.
    """
    local = sorted({name for table in votes for name in table} - {*election.party_ids, OTHERS})
    names = (*election.party_ids, *local, OTHERS)
    row = {name: position for position, name in enumerate(names)}
    tables = [{row[name]: count for name, count in table.items()} for table in votes]
    return Ballot(
        names=names,
        can_win=np.array([election.can_win(name) for name in names]),
        districts=lay_out_contests(tables, others=len(names) - 1),
        blank=np.array(
            [
                district.blank / valid
                if district.blank and (valid := sum(district.votes.values()))
                else blank_ratio
                for district in election.districts
            ]
        ),
    )
