"""The previous result by area: from the districts' votes or, failing that, from columns of `areas`."""

from dataclasses import dataclass

import numpy as np

from seatcast.engine.declared.election import District, Election
from seatcast.engine.declared.names import OTHERS
from seatcast.engine.opinion.survey.areas import Placement
from seatcast.engine.opinion.survey.matching import PartyNames

# Below this, `votes` are shares and not ballots.
LOWEST_TURNOUT = 0.05


@dataclass(frozen=True, eq=False)
class Previous:
    shares: np.ndarray
    """By area and choice. NaN for an area without a result, and for a choice that it says nothing of."""
    earlier: np.ndarray
    """The same for the election before."""
    turnout: np.ndarray
    """By area, or NaN."""
    share_columns: tuple[str, ...] = ()
    """The columns of `areas` that `shares` were read from, if any."""
    turnout_column: str | None = None

    @staticmethod
    def shares_of(votes: np.ndarray) -> np.ndarray:
        totals = votes.sum(axis=1, keepdims=True)
        known = (totals > 0) & (votes > 0).any(axis=0)
        return np.divide(votes, totals, out=np.full_like(votes, np.nan), where=known)

    def filled_from(self, other: "Previous") -> "Previous":
        """This result, with the other's for the areas that it lacks."""
        lacking = np.isnan(self.shares).all(axis=1, keepdims=True)
        no_earlier = np.isnan(self.earlier).all(axis=1, keepdims=True)
        no_turnout = np.isnan(self.turnout)
        return Previous(
            shares=np.where(lacking, other.shares, self.shares),
            earlier=np.where(no_earlier, other.earlier, self.earlier),
            turnout=np.where(no_turnout, other.turnout, self.turnout),
            share_columns=other.share_columns if lacking.any() else (),
            turnout_column=other.turnout_column if no_turnout.any() else None,
        )


def previous_from_districts(election: Election, placement: Placement, choices: tuple[str, ...]) -> Previous:
    names, areas = PartyNames(election), len(placement.names)
    labels = {label for d in election.districts for label in (*d.votes, *d.earlier_votes)}
    rest = names.among(choices, OTHERS)
    counted = {label: names.among(choices, label) or rest for label in labels}
    column = {label: choices.index(choice) for label, choice in counted.items() if choice}
    if set(counted.values()) <= {rest}:
        # A result that names none of today's parties tells nothing of them.
        column = {}

    def shares(tables: list[dict[str, float]]) -> np.ndarray:
        votes = np.zeros((areas, len(choices)))
        for district, area, table in zip(election.districts, placement.area_of_district, tables, strict=True):
            # Shares say nothing of a district's size, but its electors do.
            total = sum(table.values())
            scale = district.electors / total if district.electors and _are_shares(district, total) else 1
            for label in table.keys() & column.keys():
                votes[area, column[label]] += scale * table[label]
        return Previous.shares_of(votes)

    ballots, electors = np.zeros((2, areas))
    for district, area in zip(election.districts, placement.area_of_district, strict=True):
        cast = sum(district.votes.values()) + district.blank
        if district.electors and LOWEST_TURNOUT * district.electors <= cast <= district.electors:
            ballots[area] += cast
            electors[area] += district.electors
    return Previous(
        shares=shares([district.votes for district in election.districts]),
        earlier=shares([district.earlier_votes for district in election.districts]),
        turnout=np.divide(ballots, electors, out=np.full(areas, np.nan), where=electors > 0),
    )


def _are_shares(district: District, total: float) -> bool:
    return 0 < total < LOWEST_TURNOUT * (district.electors or 0)
