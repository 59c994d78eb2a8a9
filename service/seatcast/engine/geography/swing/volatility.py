"""The sizes of the swing's errors in one country: the settings, corrected by its last two results."""

from dataclasses import dataclass

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.factors.model import small_share_scale
from seatcast.engine.geography.swing.centre import group_means, group_numbers
from seatcast.engine.geography.swing.settings import Settings
from seatcast.engine.geography.swing.terrain import (
    MEASURED_SHARE,
    Terrain,
    leads,
    read_terrain,
    spread_in_regions,
)
from seatcast.engine.resolved.baseline import Baseline, inherit

# Two earlier results are one reading of a country's volatility, so they get at most this weight.
MOST_TRUST = 0.75
HALF_TRUST_READINGS = 15
# Shares add up to 1, so a leading party shows this much of its error.
SHOWN = 0.75
LEAST_PERSISTENCE = 0.75


@dataclass(frozen=True, eq=False)
class Volatility:
    """Arrays are by district."""

    own: np.ndarray
    shared: np.ndarray
    holder: np.ndarray
    magnitude: np.ndarray
    persistence: np.ndarray
    """How much of a party's lead in the district, over the rest of its region, lasts."""
    tilt: float
    size_sd: float
    measured: bool


@dataclass(frozen=True)
class Change:
    """What happened to the larger parties' maps between two results, in the units of `Settings`."""

    district: float
    region: float
    tilt: float
    holder: float
    persistence: float
    district_readings: int
    region_readings: int


@dataclass(frozen=True)
class SwingErrors:
    """SDs in points, for a party with 40% of a typical district."""

    district: float
    region: float
    measured: bool
    """Whether the districts' `earlier_votes` had a say in them."""


def describe_errors(volatility: Volatility, scale: float) -> SwingErrors:
    points = scale * 100 * 2 * np.sqrt(0.4 * 0.6) * small_share_scale(np.array(0.4))
    district, region = (float(points * np.median(sizes)) for sizes in (volatility.own, volatility.shared))
    return SwingErrors(district, region, volatility.measured)


def size_errors(election: Election, baseline: Baseline, settings: Settings) -> Volatility:
    terrain = read_terrain(election, baseline, settings.magnitude_power)
    own, shared = settings.district * terrain.own, settings.region * terrain.shared
    if not terrain.region.any():
        own, shared = np.hypot(own, shared), np.zeros_like(shared)
    # Old leads fade just enough that, with fresh errors, districts differ as much as they did before.
    renewed = np.mean((SHOWN * own) ** 2) / (spread_in_regions(baseline, terrain.region) ** 2 + 1e-9)
    persistence, trust = np.sqrt(max(1 - renewed, LEAST_PERSISTENCE**2)), 0.0
    if change := measure_change(election, baseline, terrain):
        trust = _trust(change.district_readings)
        own = _blend(own, change.district * terrain.own, trust)
        shared = _blend(shared, change.region * terrain.shared, _trust(change.region_readings))
        persistence += trust * (np.clip(change.persistence, 0.3, 1) - persistence)
    return Volatility(
        own=own,
        shared=shared,
        holder=settings.holder * terrain.magnitude,
        magnitude=terrain.magnitude,
        persistence=1 - (1 - persistence) * terrain.magnitude,
        tilt=settings.tilt * np.sqrt(terrain.magnitude.mean()),
        size_sd=settings.size_sd * (1 - trust / 2),
        measured=change is not None,
    )


def measure_change(election: Election, baseline: Baseline, terrain: Terrain) -> Change | None:
    """From the districts' `earlier_votes` to their `votes`, if enough of them have both."""
    if not any(district.earlier_votes for district in election.districts):
        return None
    earlier = inherit(election, [district.earlier_votes for district in election.districts])
    valid = [sum(table.values()) or 1 for table in earlier]
    places = zip(baseline.party.tolist(), baseline.district.tolist(), strict=True)
    before = np.array([earlier[d].get(baseline.names[party], 0) / valid[d] for party, d in places])
    both = baseline.contested & (before > 0) & ~baseline.personal
    national = baseline.totals((baseline.share + before) / 2 * baseline.weight * both) / baseline.size.sum()
    used = both & (national >= MEASURED_SHARE)[baseline.party]
    if used.sum() <= len(set(baseline.party[used])):
        return None
    district, party = baseline.district[used], group_numbers(baseline.party[used])
    cell = group_numbers(party, terrain.region[district])
    parties, cells, count = party.max() + 1, cell.max() + 1, len(party)

    old, new = np.sqrt(before[used]), np.sqrt(baseline.share[used])
    even, weight = np.ones(count), national[baseline.party[used]]
    old_mean, new_mean = group_means(old, cell, even), group_means(new, cell, even)
    lead, new_lead = old - old_mean, new - new_mean
    # A ridge keeps the slope at 1 where the districts were too alike to tell.
    slope = ((np.bincount(party, lead * new_lead) + 0.01) / (np.bincount(party, lead**2) + 0.01))[party]
    persistence = np.average(slope, weights=weight)
    expected = np.maximum(new_mean + slope * lead, 0.1) ** 2
    shown = np.sqrt(np.maximum(1 - expected, 0.3)) * small_share_scale(expected)

    def size(values: np.ndarray, lost: float = 0) -> float:
        return float(np.sqrt(max(np.average(values**2, weights=weight) - lost, 0)))

    stray = (new_lead - persistence * lead) / shown
    own = size((new_lead - slope * lead) / shown / terrain.own[district]) * np.sqrt(
        count / max(count - cells, 1)
    )
    swing, shared = (new_mean - old_mean) / group_means(shown, cell, even), terrain.shared[district]
    blurred = np.average(
        (own * terrain.own[district] / shared) ** 2 / np.bincount(cell)[cell], weights=weight
    )
    regional = (
        (swing - group_means(swing, party, shared**-2)) / shared * np.sqrt(cells / max(cells - parties, 1))
    )
    held = leads(baseline, before)[used]
    return Change(
        district=float(own),
        region=size(regional, blurred),
        tilt=size(slope - persistence) * np.sqrt(parties / max(parties - 1, 1)),
        holder=size(group_means(stray, party, even * held) - group_means(stray, party, even * ~held)),
        persistence=float(persistence),
        district_readings=int(count - cells),
        region_readings=int(cells - parties),
    )


def _trust(readings: int) -> float:
    return MOST_TRUST * readings / (readings + HALF_TRUST_READINGS)


def _blend(assumed: np.ndarray, measured: np.ndarray, trust: float) -> np.ndarray:
    return np.sqrt((1 - trust) * assumed**2 + trust * measured**2)
