"""The districts as arrays: how large each is, and in which region it lies."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from seatcast.engine.arrays.shapes import Bool, Float, Int
from seatcast.engine.declared.election import District, Election

USUAL_TURNOUT = 0.7
LOWEST_TURNOUT = 0.2
# A table of shares adds up to its whole, give or take rounding, or to less if it leaves small parties out.
# By whole: the least part of it. A thousand is also a likely number of votes, so it gets less room.
LEAST_OF_WHOLE = {100: 0.85, 1000: 0.96}
MOST_OF_WHOLE = 1.06
LARGEST_SHARES = MOST_OF_WHOLE * max(LEAST_OF_WHOLE)
# Counts this many times larger than a table say that it is of another kind, and no small district.
GAP = 10
# In mixed systems about half of the seats are constituencies, and never under a third.
CONSTITUENCY_SEATS, LEAST_CONSTITUENCY_SEATS = 1 / 2, 1 / 3
# First votes that come to this part of a district's voters are taken to be all of them.
LEAST_FIRST_VOTES = 0.6


@dataclass(frozen=True, eq=False)
class Places:
    size: Float[np.ndarray, "district"]
    """Valid votes, above zero: those counted last time, or else in proportion to electors, or else to seats."""
    in_voters: bool
    """False where no district gives counts or electors. The sizes then add up to 1."""
    counted: Bool[np.ndarray, "district"]
    """Whether the previous votes are numbers of ballots, and so are the size."""
    electors: Float[np.ndarray, "district"]
    """Zero where unknown."""
    region: Int[np.ndarray, "district"]
    """Districts that name no region share one."""
    in_constituencies: Float[np.ndarray, "district"]
    """The part of its voters who live in the constituencies given. Below 1 these are a sample, and not a fair one."""

    def average(
        self, values: Float[np.ndarray, "district"], among: Bool[np.ndarray, "district"]
    ) -> Float[np.ndarray, "district"]:
        """The mean over the districts `among` in each one's region or, if there is none, anywhere."""
        weight = self.size * among
        total, mass = np.bincount(self.region, weight * values), np.bincount(self.region, weight)
        overall = np.full(len(mass), total.sum() / mass.sum())
        return np.divide(total, mass, out=overall, where=mass > 0)[self.region]


def measure_places(election: Election) -> Places:
    districts = election.districts
    electors = np.array([district.electors or 0 for district in districts], float)
    lists, first = _counted_votes(districts, electors)
    covered = _covered_by_constituencies(
        election, first, np.where(lists > 0, lists, USUAL_TURNOUT * electors)
    )
    seats = np.maximum(
        [max(d.seats, 1) for d in districts], (covered == 1) * [len(d.constituencies) for d in districts]
    )
    # A district without list votes goes by its constituencies'.
    size = np.where([any(d.votes.values()) for d in districts], lists, first * (covered == 1))
    counted = size > 0
    for guide, usual in ((electors, USUAL_TURNOUT), (seats, 1 / seats.sum())):
        both = (size > 0) & (guide > 0)
        ratio = size[both].sum() / guide[both].sum() if both.any() else usual
        size = np.where(size > 0, size, guide * ratio)
    region = np.unique([district.region or "" for district in districts], return_inverse=True)[1]
    return Places(size, bool(counted.any() or electors.any()), counted, electors, region, covered)


def are_shares(
    totals: Float[np.ndarray, "table"], electors: Float[np.ndarray, "table"] | float = 0.0
) -> Bool[np.ndarray, "table"]:
    """From what each table of votes adds up to: whether it holds proportions, percent or per mille.

    Shares pile up at their whole and never pass it by much, whereas small counts scatter to both sides.
    """
    small = (totals > 0) & (totals <= LARGEST_SHARES)
    shares = small & ((totals < LOWEST_TURNOUT * electors) | (totals <= MOST_OF_WHOLE))
    for whole, least in LEAST_OF_WHOLE.items():
        undecided, most = ~shares & (totals > 0), MOST_OF_WHOLE * whole
        near, rivals = undecided & (totals <= most), undecided & (totals > most) & (totals < GAP * most)
        turned_out = (totals <= electors) & (2 * totals > electors)
        if near.any() and not rivals.any() and not turned_out[near].all():
            shares |= near & (np.mean(totals[near] >= least * whole) > 0.5)
    return shares


def _counted_votes(districts: Sequence[District], electors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each district's list votes and first votes. Zero where they are shares."""
    totals = np.array([sum(district.votes.values()) for district in districts], float)
    inside = [(at, c) for at, d in enumerate(districts) for c in d.constituencies]
    first = np.array([sum(constituency.previous.values()) for _, constituency in inside], float)
    district = np.array([at for at, _ in inside], int)
    each = electors[district] / np.bincount(district)[district]
    partly_shares = np.bincount(district, are_shares(first, each), len(totals)) > 0
    return totals * ~are_shares(totals, electors), np.bincount(district, first, len(totals)) * ~partly_shares


def _covered_by_constituencies(election: Election, first: np.ndarray, voters: np.ndarray) -> np.ndarray:
    """By their votes, if those and the district's are counts. Else by their number against the seats."""
    count, seats = np.array([(len(d.constituencies), d.seats) for d in election.districts], float).T
    part = np.where(seats > 0, count / seats.clip(1), (count > 0) * count.sum() / election.seat_plan.house)
    by_seats = np.where(part >= LEAST_CONSTITUENCY_SEATS, 1, part / CONSTITUENCY_SEATS)
    by_votes = np.where(first >= LEAST_FIRST_VOTES * voters, 1, first / voters.clip(1))
    return np.where((first > 0) & (voters > 0), by_votes, by_seats)
