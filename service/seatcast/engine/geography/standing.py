"""Who will stand, where nominations do not say.

Two logistic models give the chance: one that a name stands again, and one that a party enters a district.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from seatcast.engine.arrays.codes import group_means
from seatcast.engine.arrays.shapes import Bool, Float
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import UNLISTED
from seatcast.engine.declared.options import Limits, Options
from seatcast.engine.geography.categories import Categories, area_districts, find_categories
from seatcast.engine.resolved.baseline import MAX_CANDIDACIES, Baseline, read_baseline
from seatcast.engine.resolved.needs import needs_of
from seatcast.engine.resolved.race import resolve
from seatcast.engine.resolved.stages import Opinion

Odds = Annotated[tuple[Annotated[float, Limits(ge=-20, le=20)], ...], Limits(min_length=7, max_length=7)]
# Added to shares, so that a tiny one has not grown much by doubling.
SLIGHT = 0.002
# A party that has grown this much may go beyond its regions.
GROWTH = 1.5
# Models smooth between areas, so a smaller share of an area is no sign that a party stands there.
PRESENT_SHARE = 0.1
# An entrant is followed if it is this likely, or this likely and strong.
LIKELY, POSSIBLE, STRONG_SHARE = 0.25, 0.02, 0.08
# Of a new party, in a region with parties of its own.
NEW_AND_APART = 0.05


@dataclass(frozen=True, kw_only=True)
class StandingSettings(Options):
    """Log odds: a constant, and the weight of each sign."""

    stays: Odds = (0.66, 3.05, 1.76, 0.74, -0.42, 0.67, 1.3)
    """The root of its share, its coverage of the region, the log of its fall, the log of the vote that parties left
    uncontested in the region, the log of its national share, and whether it came first."""
    enters: Odds = (-3.66, 3.3, 1.06, 1.73, 0.43, 0.12, 2.1)
    """The roots of its coverage of the region and of the country, the logs of its growth, of its fall and of its
    national share, and the root of its usual share in the region."""


@dataclass(frozen=True, eq=False)
class Signs:
    """What speaks for a candidacy's standing."""

    stays: Float[np.ndarray, "candidacy 7"]
    enters: Float[np.ndarray, "candidacy 7"]
    may_stay: Bool[np.ndarray, "candidacy"]
    may_enter: Bool[np.ndarray, "candidacy"]
    growth: Float[np.ndarray, "candidacy"]

    def chance(self, settings: StandingSettings) -> Float[np.ndarray, "candidacy"]:
        odds = np.where(self.may_enter, self.enters @ settings.enters, self.stays @ settings.stays)
        return np.where(self.may_stay | self.may_enter, (1 + np.tanh(odds / 2)) / 2, 1)


def possible_standing(election: Election, opinion: Opinion, outsiders: bool) -> tuple[Baseline, Signs]:
    """Every candidacy that there may be. With `outsiders`, someone `UNLISTED` has one in each single seat."""
    baseline = read_baseline(election)
    entries = _possible_entries(election, opinion, baseline, find_categories(election, baseline, opinion))
    if outsiders and (single := needs_of(election).single_seats).any():
        entries[UNLISTED] = np.flatnonzero(single).tolist()
    baseline = read_baseline(election, entries) if entries else baseline
    return baseline, _read_signs(election, opinion, baseline, find_categories(election, baseline, opinion))


def _possible_entries(
    election: Election, opinion: Opinion, baseline: Baseline, categories: Categories
) -> dict[str, list[int]]:
    """A party may fill the gaps in its regions and, if it has grown, go anywhere. Sister parties keep apart."""
    past, entries, room = (
        resolve(election).past,
        {},
        MAX_CANDIDACIES - len(baseline.share) - len(baseline.size),
    )
    growth = _growth(election, opinion, baseline, categories)
    for row in np.argsort(-baseline.national[: len(election.parties)], kind="stable").tolist():
        party = election.party_ids[row]
        if not (stood := past.pattern(party) > 0).any() or not election.can_win(party):
            continue
        sisters = next((members for members in election.groups.values() if party in members), [party])
        taken = past.settled(party) | past.stands(sisters).any(1)
        near = np.isin(baseline.region, baseline.region[stood]) | (stood.mean() > 0.5)
        grown = growth[:, categories.source[row]] > GROWTH
        if 0 < len(districts := np.flatnonzero(~taken & (near | grown))) <= room:
            entries[party], room = districts.tolist(), room - len(districts)
    return entries


def _read_signs(election: Election, opinion: Opinion, baseline: Baseline, categories: Categories) -> Signs:
    past, party, district = resolve(election).past, baseline.party, baseline.district
    previous, voted = baseline.previous * baseline.contested, baseline.has_votes[district]
    growth = _growth(election, opinion, baseline, categories)[district, categories.source[party]]
    national = baseline.totals(previous * baseline.size[district])[party] / baseline.size.sum()
    size = np.log(np.maximum((national + SLIGHT) * growth, SLIGHT))
    region, usual = baseline.region[district], group_means(previous, baseline.place, baseline.contested)
    can_win = np.array([election.can_win(name) for name in baseline.names])[party]
    uncontested = np.bincount(region, previous * can_win * (1 - baseline.coverage))
    uncontested /= np.bincount(baseline.region, baseline.has_votes).clip(1)
    country = baseline.totals(baseline.contested)[party] / max(baseline.has_votes.sum(), 1)
    rise, fall, one = np.log(growth).clip(0), np.log(growth).clip(max=0), np.ones(len(party))
    gaps = np.log(uncontested[region] + 0.003)

    expected, settled = np.ones((2, len(party)), bool)
    for row, name in enumerate(election.party_ids):
        own = slice(*np.searchsorted(party, [row, row + 1]))
        expected[own] = past.party_stands(name)[district[own]]
        settled[own] = past.settled(name)[district[own]]
    local = party >= len(election.parties)
    settled[local] = past.nominated[district[local]]
    sitting = (
        np.array(baseline.names)[party] == np.array([d.incumbent or "" for d in election.districts])[district]
    )
    # What a group's member would pass to its sister changes little, and lists seldom miss a district.
    grouped = np.isin(baseline.names, [name for members in election.groups.values() for name in members])
    single = needs_of(election).single_seats[district]
    return Signs(
        stays=np.column_stack(
            [one, np.sqrt(previous), baseline.coverage, fall, gaps, size, baseline.leads(previous)]
        ),
        enters=np.column_stack(
            [one, *np.sqrt([baseline.coverage, country]), rise, fall, size, np.sqrt(usual)]
        ),
        may_stay=baseline.contested & can_win & voted & single & ~(settled | sitting | grouped[party]),
        may_enter=~(expected | sitting),
        growth=growth,
    )


def standing_chances(
    election: Election,
    opinion: Opinion,
    baseline: Baseline,
    signs: Signs,
    settings: StandingSettings,
    noise: float,
) -> Float[np.ndarray, "candidacy"]:
    """Zero for an entrant that is not worth following. With no `noise`, only growth changes who stands."""
    chance, district = signs.chance(settings), baseline.district
    # Growth counts in coarse steps here, so that a further poll seldom changes the shape of the compiled kernel.
    steps = np.log(2) * np.round(np.log2(signs.growth)) - np.log(signs.growth)
    coarse = Signs(
        **vars(signs) | {"enters": signs.enters + np.outer(steps, np.eye(7)[3]) * (signs.growth > 1)[:, None]}
    )
    strong = (
        baseline.share * np.sqrt(baseline.coverage) * np.maximum(np.exp(steps) * signs.growth, 1)
        > STRONG_SHARE / 2
    )
    followed = ~signs.may_enter | (coarse.chance(settings) > np.where(strong, POSSIBLE, LIKELY))
    if opinion.uncovered:
        new = (baseline.totals(baseline.contested) == 0) & (
            np.arange(len(baseline.names)) < len(election.parties)
        )
        free = np.array(
            [
                name in election.party_ids and election.roster.parties[name].stands_in is None
                for name in baseline.names
            ]
        )
        apart = np.isin(district, opinion.uncovered) & ~resolve(election).past.nominated[district]
        chance = np.where(apart & (new & free)[baseline.party], NEW_AND_APART, chance)
    sure = np.where(signs.may_enter, (signs.growth > GROWTH) & (chance > 0.5), chance != NEW_AND_APART)
    chance = followed * (sure + min(noise, 1) * (chance - sure))
    # Somebody stands.
    eligible = np.array([election.can_win(name) for name in baseline.names])[baseline.party]
    alone = np.bincount(district, chance * eligible * (baseline.share > PRESENT_SHARE))[district] < 1.5
    return np.where(alone & baseline.leads(chance * baseline.share * eligible), 1, chance)


def _growth(
    election: Election, opinion: Opinion, baseline: Baseline, categories: Categories
) -> Float[np.ndarray, "district category"]:
    """The expected share over the previous one, in the smallest area that can tell."""
    previous = np.zeros((len(baseline.size), len(opinion.names)))
    np.add.at(previous, (baseline.district, categories.source[baseline.party]), baseline.previous)
    growth, areas = np.ones_like(previous), area_districts(election, opinion)
    for area in sorted(range(len(areas)), key=lambda area: -len(areas[area])):
        if districts := areas[area]:
            wanted, before = opinion.mean[area], np.average(previous[districts], 0, baseline.size[districts])
            telling = (wanted > PRESENT_SHARE) | (area == 0)
            growth[districts] = np.where(telling, (wanted + SLIGHT) / (before + SLIGHT), growth[districts])
    growth[:, -1] = 1
    return growth
