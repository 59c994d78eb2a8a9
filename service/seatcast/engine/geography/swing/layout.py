"""Puts the candidacies in the ballot's order, with hopeless local names pooled among the others."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seatcast.engine.arrays.codes import distinct_rows, example_rows
from seatcast.engine.arrays.shapes import Bool, Float, Int, Shaped
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import UNLISTED
from seatcast.engine.factors.model import small_share_scale
from seatcast.engine.geography.categories import Categories
from seatcast.engine.geography.standing import also_rans
from seatcast.engine.geography.zones import Zones
from seatcast.engine.resolved.ballot import Ballot, lay_out
from seatcast.engine.resolved.baseline import Baseline
from seatcast.engine.resolved.needs import needs_of
from seatcast.engine.resolved.race import resolve

# A local name is hopeless if this many errors leave it short of this part of a leader's share for each seat.
HOPELESS_ERRORS = 7
WINNING_PART = 0.7
LEAST_ERROR = 0.04
NOMINEES_KEPT = 3


@dataclass(frozen=True, eq=False)
class Candidacies:
    """Those of the ballot, padding included."""

    ballot: Ballot
    zones: Zones
    size: Float[np.ndarray, "district"]
    source: Int[np.ndarray, "party"]
    """Its row in the opinion."""
    pooled: dict[str, float]
    """By name: the part of the others' votes that is its own, from districts where it has no chance."""
    share: Float[np.ndarray, "candidacy"]
    """Expected, if it stands."""
    chance: Float[np.ndarray, "candidacy"]
    """That it does."""
    previous: Float[np.ndarray, "candidacy"]
    """Zero for a name that did not stand."""
    held: Bool[np.ndarray, "candidacy"]
    known: Bool[np.ndarray, "candidacy"]
    first: Bool[np.ndarray, "candidacy"]
    """Whether it came first last time."""
    second: Bool[np.ndarray, "candidacy"]
    personal: Bool[np.ndarray, "candidacy"]
    settled: Bool[np.ndarray, "candidacy"]
    """Whether it is known to stand."""
    vacated: Float[np.ndarray, "candidacy"]
    """As `Past.vacated`, of its district."""
    single_seat: Bool[np.ndarray, "candidacy"]
    quota: Float[np.ndarray, "candidacy"]
    """As in `Needs`, for a local name."""
    region: Int[np.ndarray, "candidacy"]

    @property
    def party(self) -> Int[np.ndarray, "candidacy"]:
        return self.ballot.districts.party

    @property
    def district(self) -> Int[np.ndarray, "candidacy"]:
        return self.ballot.districts.contest

    @cached_property
    def weight(self) -> Float[np.ndarray, "candidacy"]:
        return self.size[self.district] * (self.share > 0) * self.chance

    @cached_property
    def new(self) -> Bool[np.ndarray, "candidacy"]:
        """Whether nothing is known of its name's map, in a district that has previous votes."""
        return (
            (np.bincount(self.party, self.known)[self.party] == 0) & (self.previous == 0) & (self.share > 0)
        )

    @cached_property
    def zone(self) -> Int[np.ndarray, "candidacy"]:
        return self.zones.of_district[self.district]

    @cached_property
    def category_shape(self) -> tuple[int, int]:
        """The zones and the outside, by the opinion's names and those who hold their support."""
        zones, names = self.zones.mean.shape
        return zones + 1, names + 1

    @cached_property
    def category(self) -> Int[np.ndarray, "candidacy"]:
        """The flat position in `category_shape`."""
        columns = self.category_shape[1]
        return self.zone * columns + np.where(self.held, columns - 1, self.source[self.party])

    @cached_property
    def cell(self) -> Int[np.ndarray, "candidacy"]:
        """The candidacies of a cell share their category and every error but their own."""
        return distinct_rows([self.category, self.party, self.region, self.first, self.second])

    @cached_property
    def _examples(self) -> Int[np.ndarray, "cell"]:
        return example_rows(self.cell)

    def by_cell(self, values: Shaped[np.ndarray, "candidacy"]) -> Shaped[np.ndarray, "cell"]:
        """One of each cell's values, which are all the same."""
        return values[self._examples]

    def by_category(self, values: Float[np.ndarray, "candidacy"]) -> Float[np.ndarray, "zone name"]:
        """Shares by candidacy as votes, added up in `category_shape`."""
        zones, columns = self.category_shape
        return np.bincount(self.category, values * self.weight, zones * columns).reshape(zones, columns)


def arrange(
    election: Election,
    baseline: Baseline,
    categories: Categories,
    zones: Zones,
    share: Float[np.ndarray, "candidacy"],
    kept: Bool[np.ndarray, "candidacy"],
    blank_ratio: float,
) -> Candidacies:
    """`share` and `kept` are by candidacy of the baseline. Those that are not kept join the others."""
    count, last = len(baseline.size), len(baseline.names) - 1
    others = baseline.party == last

    def pooled(values: np.ndarray, chance: np.ndarray = baseline.chance) -> np.ndarray:
        return (
            values
            + others * np.bincount(baseline.district, values * chance * ~kept, count)[baseline.district]
        )

    ballot = lay_out(election, baseline.tables(pooled(share), kept), blank_ratio, roomy=True)
    rows = {name: row for row, name in enumerate(baseline.names)}
    row = np.array([rows.get(name, last) for name in ballot.names])
    districts = ballot.districts
    # The baseline is sorted by party, then by district.
    keys = baseline.party * count + baseline.district
    sought = row[districts.party] * count + districts.contest
    entry = np.searchsorted(keys, sought)
    # The ballot also has padding, and room for constituency candidates who have no list.
    stands = districts.real & (keys[entry] == sought) & np.isin(ballot.names, baseline.names)[districts.party]
    lost = baseline.totals(share * baseline.weight * ~kept) / (pooled(share) @ (baseline.weight * others))
    said = np.isin(ballot.names, [party.id for party in election.parties if party.stands_in is not None])
    return Candidacies(
        ballot=ballot,
        zones=zones,
        size=baseline.size,
        source=categories.source[row],
        pooled=dict(zip(baseline.names, lost.tolist(), strict=True)),
        share=pooled(share)[entry] * stands,
        chance=np.where(stands, baseline.chance[entry], 1),
        previous=pooled(baseline.previous, np.ones(len(share)))[entry] * stands,
        held=categories.held[entry] & stands,
        known=baseline.known[entry],
        first=baseline.first[entry] & stands,
        second=baseline.second[entry] & stands,
        personal=(baseline.personal & ~others)[entry] & stands,
        settled=resolve(election).past.nominated[districts.contest] | said[districts.party],
        vacated=resolve(election).past.vacated[districts.contest],
        single_seat=needs_of(election).single_seats[districts.contest],
        quota=needs_of(election).quota[districts.contest] * (districts.party >= len(election.parties)),
        region=resolve(election).places.region[districts.contest],
    )


def contenders(
    election: Election,
    baseline: Baseline,
    proportional: Float[np.ndarray, "candidacy"],
    error: Float[np.ndarray, "district"],
) -> Bool[np.ndarray, "candidacy"]:
    """By candidacy: false for a local name with no chance of a seat. `error` is each district's SD."""
    # Growth counts in coarse steps, so that a further poll seldom changes the shape of the compiled kernel.
    growth = np.maximum(proportional / baseline.share, 1)
    share = baseline.share * 2 ** np.floor(np.log2(growth))
    seats = np.array([district.seats for district in election.districts])
    lead = np.zeros(len(seats))
    np.maximum.at(lead, baseline.district, baseline.share)
    bar = WINNING_PART * lead / (2 * seats - 1).clip(1)
    best = np.sqrt(share) + HOPELESS_ERRORS * np.maximum(error, LEAST_ERROR)[
        baseline.district
    ] * small_share_scale(share)
    kept = (best**2 >= bar[baseline.district]) & ~(also_rans(election, baseline) & (baseline.chance < 0.5))
    national = baseline.totals(share * baseline.weight) / baseline.size.sum()
    needs = needs_of(election)
    needed = (national >= needs.least_national_share) | [name in needs.names for name in baseline.names]
    needed[-1] = True  # The others, among whom the rest are pooled.
    kept |= needed[baseline.party] | baseline.sitting
    # A few of those who are nominated keep their own line. Any more are unlisted.
    unlisted, nominated = (
        np.array(baseline.names)[baseline.party] == UNLISTED,
        resolve(election).past.nominated,
    )
    for _ in range(NOMINEES_KEPT if nominated.any() else 0):
        waiting = nominated[baseline.district] & ~kept & ~unlisted
        kept |= baseline.leads(waiting * (baseline.share - 1e-12 * baseline.party))
    more = np.bincount(baseline.district, ~kept & ~unlisted) > 0
    return np.where(unlisted, (more | ~nominated)[baseline.district], kept)
