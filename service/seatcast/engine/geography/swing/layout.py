"""Puts the candidacies in the ballot's order, with hopeless local names pooled among the others."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seatcast.engine.ballot import Ballot, lay_out
from seatcast.engine.election import Election
from seatcast.engine.geography.baseline import Baseline, region_numbers
from seatcast.engine.geography.blocs import Blocs
from seatcast.engine.geography.swing.centre import group_numbers
from seatcast.engine.geography.swing.zones import Zones

# A local name is hopeless below this part of the leader's share, divided by the seats to be had.
HOPELESS = 0.08
# Taken for the size of a house whose seats the districts do not show.
LARGE_HOUSE = 1000


@dataclass(frozen=True, eq=False)
class Layout:
    """Arrays are by candidacy of the ballot, padding included, unless they say otherwise."""

    ballot: Ballot
    zones: Zones
    size: np.ndarray
    """By district."""
    source: np.ndarray
    """By name of the ballot: its row in the opinion."""
    share: np.ndarray
    """Expected."""
    previous: np.ndarray
    """Zero for a name that did not stand."""
    held: np.ndarray
    known: np.ndarray
    region: np.ndarray

    @property
    def party(self) -> np.ndarray:
        return self.ballot.districts.party

    @property
    def district(self) -> np.ndarray:
        return self.ballot.districts.contest

    @cached_property
    def weight(self) -> np.ndarray:
        return self.size[self.district] * (self.share > 0)

    @cached_property
    def zone(self) -> np.ndarray:
        return self.zones.of_district[self.district]

    @cached_property
    def bloc_shape(self) -> tuple[int, int]:
        """The zones and the outside, by the opinion's names and those who hold their support."""
        zones, names = self.zones.mean.shape
        return zones + 1, names + 1

    @cached_property
    def bloc(self) -> np.ndarray:
        """The flat position in `bloc_shape`."""
        columns = self.bloc_shape[1]
        return self.zone * columns + np.where(self.held, columns - 1, self.source[self.party])

    @cached_property
    def cell(self) -> np.ndarray:
        """The candidacies of a cell share their party, region and bloc, and so all but their own error."""
        return group_numbers(self.bloc, self.party, self.region)

    def by_cell(self, values: np.ndarray) -> np.ndarray:
        """One of each cell's values, which are all the same."""
        return values[np.unique(self.cell, return_index=True)[1]]

    def by_bloc(self, values: np.ndarray) -> np.ndarray:
        """Shares by candidacy as votes, added up in `bloc_shape`."""
        zones, columns = self.bloc_shape
        return np.bincount(self.bloc, values * self.weight, zones * columns).reshape(zones, columns)


def arrange(
    election: Election,
    baseline: Baseline,
    blocs: Blocs,
    zones: Zones,
    share: np.ndarray,
    kept: np.ndarray,
    blank_ratio: float,
) -> Layout:
    """`share` and `kept` are by candidacy of the baseline. Those that are not kept join the others."""
    count, last = len(baseline.size), len(baseline.names) - 1
    others = baseline.party == last

    def pooled(values: np.ndarray) -> np.ndarray:
        return values + others * np.bincount(baseline.district, values * ~kept, count)[baseline.district]

    previous = baseline.share * (baseline.contested | ~baseline.has_votes[baseline.district])
    previous /= np.bincount(baseline.district, previous).clip(1e-30)[baseline.district]
    ballot = lay_out(election, baseline.tables(pooled(share), kept), blank_ratio)
    rows = {name: row for row, name in enumerate(baseline.names)}
    row = np.array([rows.get(name, last) for name in ballot.names])
    districts = ballot.districts
    # The baseline is sorted by party, then by district.
    keys = baseline.party * count + baseline.district
    sought = row[districts.party] * count + districts.contest
    entry = np.searchsorted(keys, sought)
    # The ballot also has padding, and room for constituency candidates who have no list.
    stands = districts.real & (keys[entry] == sought) & np.isin(ballot.names, baseline.names)[districts.party]
    return Layout(
        ballot=ballot,
        zones=zones,
        size=baseline.size,
        source=blocs.source[row],
        share=pooled(share)[entry] * stands,
        previous=pooled(previous)[entry] * stands,
        held=blocs.held[entry] & stands,
        known=baseline.known[entry],
        region=region_numbers(election)[districts.contest],
    )


def hopeful(election: Election, baseline: Baseline, share: np.ndarray, noise: float) -> np.ndarray:
    """By candidacy: false for a local name with no chance of a seat, in its district or nationally."""
    seats = np.array([district.seats for district in election.districts])
    lead = np.zeros(len(seats))
    np.maximum.at(lead, baseline.district, share)
    bar = HOPELESS / max(noise, 1) ** 2
    kept = share >= (bar * lead / seats.clip(1))[baseline.district]
    if (seats != 1).any():
        national = baseline.totals(share * baseline.weight) / baseline.size.sum()
        kept |= (national >= bar / (seats.sum() if seats.all() else LARGE_HOUSE))[baseline.party]
    needed = {
        *election.party_ids,
        baseline.names[-1],
        *(name for pact in election.alliances for name in pact),
    }
    for district in election.districts:
        needed.update(district.constituency_seats, *(seat.votes for seat in district.constituencies))
    return kept | np.array([name in needed for name in baseline.names])[baseline.party]
