"""Who will stand, where nominations do not say.

Two logistic models give the chance: one that a name stands again, and one that a party enters a district.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from seatcast.engine.arrays.codes import group_means
from seatcast.engine.arrays.shapes import Bool, Float
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS, UNLISTED
from seatcast.engine.declared.options import Limits, Options
from seatcast.engine.geography.categories import area_districts, find_categories
from seatcast.engine.resolved.baseline import MAX_CANDIDACIES, STRONGHOLD_SHARE, Baseline, read_baseline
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
LIKELY, POSSIBLE, STRONG_SHARE = 0.25, 0.02, 0.04
UNLIKELY = 0.05


@dataclass(frozen=True, kw_only=True)
class StandingSettings(Options):
    """Log odds: a constant, and the weight of each sign."""

    stays: Odds = (0.09, 2.68, 2.8, 0.72, -0.26, 0.52, 1.12)
    """The root of its share, its coverage of the region, the log of its growth, the log of the vote that parties left
    uncontested in the region, the log of its national share, and whether it came first."""
    enters: Odds = (-3.17, 3.94, 0.18, 1.65, 0.63, 0.15, 1.67)
    """The roots of its coverage of the region and of the country, the logs of its growth, of its fall and of its
    national share, and the root of its usual share in the region."""


USUAL_STANDING = StandingSettings()


@dataclass(frozen=True, eq=False)
class Signs:
    """What speaks for a candidacy's standing."""

    stays: Float[np.ndarray, "candidacy 7"]
    enters: Float[np.ndarray, "candidacy 7"]
    may_stay: Bool[np.ndarray, "candidacy"]
    may_enter: Bool[np.ndarray, "candidacy"]
    unlikely: Bool[np.ndarray, "candidacy"]
    """A new party in a place apart, or an independent who is known to retire."""
    growth: Float[np.ndarray, "candidacy"]

    def chance(self, settings: StandingSettings) -> Float[np.ndarray, "candidacy"]:
        odds = np.where(self.may_enter, self.enters @ settings.enters, self.stays @ settings.stays)
        chance = np.where(self.may_stay | self.may_enter, (1 + np.tanh(odds / 2)) / 2, 1)
        return np.where(self.unlikely, UNLIKELY, chance)


def possible_standing(election: Election, opinion: Opinion, outsiders: bool) -> tuple[Baseline, Signs]:
    """Every candidacy that there may be. With `outsiders`, someone `UNLISTED` has one where people win seats."""
    baseline = read_baseline(election)
    growth = _growth(election, opinion, baseline)
    entries = _possible_entries(election, baseline, growth, list(opinion.uncovered))
    needs = needs_of(election)
    if outsiders and (personal := needs.single_seats | (needs.quota > 0)).any():
        entries[UNLISTED] = np.flatnonzero(personal).tolist()
    baseline = read_baseline(election, entries) if entries else baseline
    declared = baseline.party.clip(max=len(election.parties))
    return baseline, _read_signs(election, opinion, baseline, growth[baseline.district, declared])


def standing_chances(
    baseline: Baseline, signs: Signs, settings: StandingSettings, noise: Float[np.ndarray, "district"]
) -> Float[np.ndarray, "candidacy"]:
    """Zero for an entrant that is not worth following. With no `noise`, only growth changes who stands."""
    chance, district = signs.chance(settings), baseline.district
    # Growth counts in coarse steps here, so that a further poll seldom changes the shape of the compiled kernel.
    steps = np.round(np.log2(signs.growth)).clip(0)
    coarse = replace(signs, enters=signs.enters.copy())
    coarse.enters[:, 3:6] = np.column_stack(
        [np.log(2) * steps, 0 * steps, signs.enters[:, 5] - np.log(signs.growth)]
    )
    strong = baseline.share * np.sqrt(baseline.coverage) * 2**steps > STRONG_SHARE
    followed = ~signs.may_enter | (coarse.chance(settings) > np.where(strong, POSSIBLE, LIKELY))
    sure = np.where(signs.may_enter, (signs.growth > GROWTH) & (chance > 0.5), ~signs.unlikely)
    chance = followed * (sure + noise.clip(max=1)[district] * (chance - sure))
    # Somebody stands.
    alone = (
        np.bincount(district, chance * baseline.can_win * (baseline.share > PRESENT_SHARE))[district] < 1.5
    )
    return np.where(alone & baseline.leads(chance * baseline.share * baseline.can_win), 1, chance)


def also_rans(election: Election, baseline: Baseline) -> Bool[np.ndarray, "candidacy"]:
    """Where votes transfer, ballots are long with local names that have no following and seldom stand twice."""
    local = (baseline.party >= len(election.parties)) & baseline.contested & baseline.can_win
    return local & (baseline.share < STRONGHOLD_SHARE) & election.rule.transfers_votes


def with_successors(
    election: Election, baseline: Baseline, chance: Float[np.ndarray, "candidacy"]
) -> Baseline:
    """Others take the also-rans' places. Or else an unpolled party would be left all that the polls' others have."""
    left = np.bincount(baseline.district, baseline.share * (1 - chance) * also_rans(election, baseline))
    others = baseline.party == baseline.names.index(OTHERS)
    return replace(baseline, share=baseline.share + others * left[baseline.district])


def _possible_entries(
    election: Election, baseline: Baseline, growth: Float[np.ndarray, "district party"], uncovered: list[int]
) -> dict[str, list[int]]:
    """A party may fill the gaps in its regions and, if it has grown, go anywhere. Sister parties keep apart."""
    past, entries = resolve(election).past, defaultdict[str, list[int]](list)
    room = MAX_CANDIDACIES - len(baseline.share) - 2 * len(baseline.size)
    for row in np.argsort(-baseline.national[: len(election.parties)], kind="stable").tolist():
        party = election.party_ids[row]
        if not (stood := past.pattern(party) > 0).any() or not election.can_win(party):
            continue
        sisters = next((members for members in election.groups.values() if party in members), [party])
        taken = past.settled(party) | past.stands(sisters).any(1)
        near = np.isin(baseline.region, baseline.region[stood]) | (stood.mean() > 0.5)
        taken[uncovered] |= ~np.isin(baseline.region, baseline.region[stood])[uncovered]
        if 0 < len(districts := np.flatnonzero(~taken & (near | (growth[:, row] > GROWTH)))) <= room:
            entries[party], room = districts.tolist(), room - len(districts)
    for at, name in enumerate(past.sitting):
        if name and not past.settled(name)[at] and not past.votes[at].get(name):
            entries[name].append(at)
    return entries


def _read_signs(
    election: Election, opinion: Opinion, baseline: Baseline, growth: Float[np.ndarray, "candidacy"]
) -> Signs:
    past, party, district = resolve(election).past, baseline.party, baseline.district
    previous, region = baseline.previous * baseline.contested, baseline.region[district]
    national = baseline.totals(previous * baseline.size[district])[party] / baseline.size.sum()
    country = baseline.totals(baseline.contested)[party] / max(baseline.has_votes.sum(), 1)
    uncontested = np.bincount(region, previous * baseline.can_win * (1 - baseline.coverage))
    uncontested = uncontested / np.bincount(baseline.region, baseline.has_votes).clip(1)
    gaps, size = np.log(uncontested[region] + SLIGHT), np.log((national + SLIGHT) * growth)
    rise, fall, one = np.log(growth).clip(0), np.log(growth).clip(max=0), np.ones(len(party))
    first, usual = baseline.first, group_means(previous, baseline.place, baseline.contested)

    local = party >= len(election.parties)
    expected, settled = np.ones(len(party), bool), past.nominated[district]
    for row, name in enumerate(election.party_ids):
        own = slice(*np.searchsorted(party, [row, row + 1]))
        expected[own], settled[own] = (
            past.party_stands(name)[district[own]],
            past.settled(name)[district[own]],
        )
    settled |= baseline.sitting
    retires = local & first & np.array([d.incumbent is not None for d in election.districts])[district]
    # What a group's member would pass to its sister changes little, and lists seldom miss a district.
    grouped = np.isin(baseline.names, [name for members in election.groups.values() for name in members])
    may_leave = (
        baseline.contested & baseline.can_win & needs_of(election).single_seats[district] & ~grouped[party]
    )
    return Signs(
        stays=np.column_stack([one, np.sqrt(previous), baseline.coverage, rise + fall, gaps, size, first]),
        enters=np.column_stack(
            [one, *np.sqrt([baseline.coverage, country]), rise, fall, size, np.sqrt(usual)]
        ),
        may_stay=may_leave & ~settled,
        may_enter=~expected & ~settled,
        unlikely=~settled
        & ((retires & may_leave) | (~local & (country == 0) & np.isin(district, opinion.uncovered))),
        growth=growth,
    )


def _growth(election: Election, opinion: Opinion, baseline: Baseline) -> Float[np.ndarray, "district party"]:
    """The expected share over the previous one, in the smallest area that can tell. Local names come last, as one."""
    source = find_categories(election, baseline, opinion).source
    previous = np.zeros((len(baseline.size), len(opinion.names)))
    np.add.at(previous, (baseline.district, source[baseline.party]), baseline.previous)
    growth, areas = np.ones_like(previous), area_districts(election, opinion)
    for area in sorted(range(len(areas)), key=lambda area: -len(areas[area])):
        if districts := areas[area]:
            wanted, before = opinion.mean[area], np.average(previous[districts], 0, baseline.size[districts])
            telling = (wanted > PRESENT_SHARE) | (area == 0)
            growth[districts] = np.where(telling, (wanted + SLIGHT) / (before + SLIGHT), growth[districts])
    growth[:, -1] = 1
    return growth[:, [*source[: len(election.parties)], -1]]
