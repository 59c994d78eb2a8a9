"""What a spatial model needs of an election: district sizes, the parties to place, and where they may go."""

import re
from collections.abc import Sequence

import numpy as np

from seatcast.engine.declared.election import District, Election
from seatcast.engine.declared.names import fold
from seatcast.engine.errors import InvalidInput
from seatcast.engine.geography.blocs import REGIONAL_COVERAGE
from seatcast.engine.notices import Notice, notice
from seatcast.engine.resolved.ballot import LARGEST_SHARES
from seatcast.engine.resolved.baseline import region_numbers, standing_districts

MOST_ELECTORS = 2 * 10**9
MOST_PLACED = 16
"""Parties that a model places. Its cost grows with their number."""
# A party with less than this share of the nation, and of an average district, wins nowhere however it is packed.
LEAST_NATIONAL, LEAST_OF_DISTRICT = 0.005, 0.2
# A lone district holds all the votes, whatever its size.
LONE_DISTRICT_SIZE = 10**6
_NO_PARTY = re.compile(
    r"(ind|indep|independent|independente|independiente)\.?( ?\d+)?|nota|none of the above"
)


def district_sizes(election: Election) -> np.ndarray:
    sizes = np.array([district_size(election, position) for position in range(len(election.districts))])
    check_total(sizes)
    return sizes.astype(np.int32)


def district_size(election: Election, position: int) -> int:
    """The sum of a district's votes, else its electors. Votes given as shares yield to electors too."""
    district = election.districts[position]
    votes = _valid_votes(district)
    are_shares = any(abs(votes / whole - 1) < 0.02 for whole in (1, 100))
    size = round(district.electors if district.electors and (are_shares or not votes) else votes)
    if len(election.districts) == 1 and size <= LARGEST_SHARES:
        return LONE_DISTRICT_SIZE
    if size < 2:
        raise InvalidInput(
            f"districts[{position}].electors",
            f"A spatial model needs the size of {district.id}. Give its `votes` as counts, or its `electors`.",
        )
    return size


def check_total(sizes: np.ndarray) -> None:
    if sizes.sum() > MOST_ELECTORS:
        raise InvalidInput(
            "districts",
            f"The districts hold {sizes.sum():,} votes. A spatial model takes at most {MOST_ELECTORS:,}.",
        )


def warn_of_shares(sizes: np.ndarray) -> tuple[Notice, ...]:
    warning = notice("districts_of_100_voters")
    return (warning,) if np.allclose(sizes, 100, atol=2) else ()


def _valid_votes(district: District) -> float:
    return sum(district.votes.values()) or sum(sum(one.votes.values()) for one in district.constituencies)


def members_of(election: Election, name: str) -> list[int]:
    """The rows of a group's parties, or of the one party."""
    return [election.party_ids.index(party) for party in election.groups.get(name, (name,))]


def choose_placed(election: Election, names: Sequence[str], shares: np.ndarray) -> np.ndarray:
    """The positions of the parties and groups that the model places, in the order given.

    Labels for independents and for none of the above are left out: placed, they would become a movement.
    """
    able = np.array([election.can_win(name) and not _NO_PARTY.fullmatch(fold(name)) for name in names], bool)
    least = min(LEAST_NATIONAL, LEAST_OF_DISTRICT / len(election.districts))
    eligible = np.flatnonzero(able & (shares >= least))
    return np.sort(eligible[np.argsort(-shares[eligible], kind="stable")[:MOST_PLACED]])


def reach(election: Election, row: int, present: np.ndarray) -> np.ndarray:
    """By district: where a party may be placed. That is `stands_in`, else the regions where it is `present`."""
    if (declared := standing_districts(election, row)) is not None:
        return np.isin(np.arange(len(present)), list(declared))
    region = region_numbers(election)
    # Where no regions are named, a party that contested few districts has only those to call its own.
    if not region.any() and present.mean() < REGIONAL_COVERAGE:
        return present
    return np.isin(region, region[present])


def cut_cells(zone: np.ndarray, stands: np.ndarray) -> np.ndarray:
    """By district: a number that it shares with those of the same zone where the same parties stand."""
    return np.unique(np.column_stack([zone, stands]), axis=0, return_inverse=True)[1].ravel()


def sum_by(group: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The rows of `values` added up within each group."""
    sums = np.zeros((group.max() + 1, *values.shape[1:]), values.dtype)
    np.add.at(sums, group, values)
    return sums
