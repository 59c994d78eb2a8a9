"""The sizes of the swing's errors in one country: the settings, corrected by its last two results."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from seatcast.engine.arrays.codes import distinct_rows, group_means
from seatcast.engine.arrays.shapes import Float, Int
from seatcast.engine.declared.election import Election
from seatcast.engine.factors.model import small_share_scale
from seatcast.engine.geography.swing.settings import SwingSettings
from seatcast.engine.resolved.baseline import Baseline
from seatcast.engine.resolved.race import resolve

# Two earlier results are one reading of a country's volatility, so they get at most this weight.
MOST_TRUST = 0.75
HALF_TRUST_READINGS = 15
# Shares add up to 1, so a leading party shows this much of its error.
SHOWN = 0.75
# What `measure_change` finds in a usual country. It takes in errors that the settings give to other families.
USUAL_DISTRICT, USUAL_REGION = 0.053, 0.224
LEAST_PERSISTENCE = 0.75


@dataclass(frozen=True, eq=False)
class Volatility:
    own: Float[np.ndarray, "district"]
    shared: Float[np.ndarray, "district"]
    holder: Float[np.ndarray, "district"]
    magnitude: Float[np.ndarray, "district"]
    persistence: Float[np.ndarray, "district"]
    """How much of a party's lead in the district, over the rest of its region, lasts."""
    unevenness: float
    """How unlike the nation its regions are: about 1 in Britain, and 3 in India."""
    tilt: float
    size_sd: float
    measured: bool


@dataclass(frozen=True)
class Change:
    """What happened to the larger parties' maps between two results, in the units of `SwingSettings`."""

    district: float
    region: float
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


def size_errors(election: Election, baseline: Baseline, settings: SwingSettings) -> Volatility:
    scales = error_scales(election, baseline, settings)
    own, shared = settings.district * scales.own, settings.region * scales.shared
    if not scales.region.any():
        own, shared = np.hypot(own, shared), np.zeros_like(shared)
    # Old leads fade just enough that, with fresh errors, districts differ as much as they did before.
    renewed = np.mean((SHOWN * USUAL_DISTRICT * scales.own) ** 2) / (
        spread_in_regions(baseline, scales.region) ** 2 + 1e-9
    )
    persistence, trust = np.sqrt(max(1 - renewed, LEAST_PERSISTENCE**2)), 0.0
    if change := measure_change(election, baseline, scales):
        trust = _trust(change.district_readings)
        own = own * _blend(change.district / USUAL_DISTRICT, trust)
        shared = shared * _blend(change.region / USUAL_REGION, _trust(change.region_readings))
        persistence += trust * (np.clip(change.persistence, 0.3, 1) - persistence)
    return Volatility(
        own=own,
        shared=shared,
        holder=settings.holder * scales.magnitude,
        magnitude=scales.magnitude,
        persistence=1 - (1 - persistence) * scales.magnitude,
        unevenness=float(np.mean(scales.shared / np.sqrt(scales.magnitude))) / USUAL_DISTANCE,
        tilt=settings.tilt * np.sqrt(scales.magnitude.mean()),
        size_sd=settings.size_sd * (1 - trust / 2),
        measured=change is not None,
    )


def measure_change(election: Election, baseline: Baseline, scales: ErrorScales) -> Change | None:
    """From the districts' `earlier_votes` to their `votes`, if enough of them have both."""
    if not any(district.earlier_votes for district in election.districts):
        return None
    before = baseline.lookup(resolve(election).past.earlier)
    both = baseline.contested & (before > 0) & ~baseline.personal
    national = (
        baseline.totals((baseline.previous + before) / 2 * baseline.weight * both) / baseline.size.sum()
    )
    used = both & (national >= MEASURED_SHARE)[baseline.party]
    if used.sum() <= len(set(baseline.party[used])):
        return None
    district, party = baseline.district[used], distinct_rows([baseline.party[used]])
    cell = distinct_rows([party, scales.region[district]])
    parties, cells, count = party.max() + 1, cell.max() + 1, len(party)

    old, new = np.sqrt(before[used]), np.sqrt(baseline.previous[used])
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

    own = size((new_lead - slope * lead) / shown / scales.own[district]) * np.sqrt(
        count / max(count - cells, 1)
    )
    swing, shared = (new_mean - old_mean) / group_means(shown, cell, even), scales.shared[district]
    blurred = np.average((own * scales.own[district] / shared) ** 2 / np.bincount(cell)[cell], weights=weight)
    regional = (
        (swing - group_means(swing, party, shared**-2)) / shared * np.sqrt(cells / max(cells - parties, 1))
    )
    return Change(
        district=float(own),
        region=size(regional, blurred),
        persistence=float(persistence),
        district_readings=int(count - cells),
        region_readings=int(cells - parties),
    )


def _trust(readings: int) -> float:
    return MOST_TRUST * readings / (readings + HALF_TRUST_READINGS)


def _blend(ratio: float, trust: float) -> float:
    return float(np.sqrt(1 - trust + trust * ratio**2))


# Larger districts are no steadier than those of this many seats.
MANY_SEATS = 30
# A region's distance from the nation is 0 if they voted alike, and 1 if for wholly different names.
DISTANCE_RANGE = (0.06, 0.7)
USUAL_DISTANCE = 0.2
# Where no regions are given, this part of a district's distance from the nation is taken to be its region's.
HIDDEN_REGION = 0.6
# The parties whose maps are measured have at least this national share.
MEASURED_SHARE = 0.05


@dataclass(frozen=True, eq=False)
class ErrorScales:
    """How far the previous result says that each district may stray, as multiples of the settings."""

    region: Int[np.ndarray, "district"]
    magnitude: Float[np.ndarray, "district"]
    """1 for a single seat, and less for more."""
    own: Float[np.ndarray, "district"]
    shared: Float[np.ndarray, "district"]


def error_scales(election: Election, baseline: Baseline, settings: SwingSettings) -> ErrorScales:
    region = resolve(election).places.region
    seats = np.array([d.seats + len(d.constituencies) or MANY_SEATS for d in election.districts], float)
    magnitude = np.where(
        seats > 1, settings.several_seats * seats.clip(max=MANY_SEATS) ** settings.magnitude_power, 1
    )
    if region.any():
        distance = _distances(election, baseline, region)
        own = magnitude * np.clip((distance / USUAL_DISTANCE) ** 0.25, 0.85, None)
    else:
        distance, own = HIDDEN_REGION * _distances(election, baseline, np.arange(len(region))), magnitude
    return ErrorScales(region, magnitude, own, distance * np.sqrt(magnitude))


def spread_in_regions(baseline: Baseline, region: Int[np.ndarray, "district"]) -> float:
    """The SD of the larger parties' roots around their means in each region."""
    used = baseline.contested & (baseline.national >= MEASURED_SHARE)[baseline.party] & ~baseline.personal
    if not used.any():
        return 0
    party, root = baseline.party[used], np.sqrt(baseline.previous[used])
    cell = distinct_rows([party, region[baseline.district[used]]])
    lead = root - group_means(root, cell, np.ones(len(root)))
    variance = np.average(lead**2, weights=baseline.national[party])
    return float(np.sqrt(variance * len(root) / max(len(root) - cell.max() - 1, 1)))


def _distances(
    election: Election, baseline: Baseline, place: Int[np.ndarray, "district"]
) -> Float[np.ndarray, "district"]:
    """By district: the Hellinger distance of its place's previous vote from the nation's."""
    # Sister parties divide the country between them, which makes no region unusual.
    first = {member: members[0] for members in election.groups.values() for member in members}
    rows = {name: row for row, name in enumerate(baseline.names)}
    party = np.array([rows[first.get(name, name)] for name in baseline.names])[baseline.party]
    place_of, votes = place[baseline.district], baseline.previous * baseline.size[baseline.district]
    cell = distinct_rows([place_of, party])
    local = np.bincount(cell, votes)[cell] / np.bincount(place_of, votes)[place_of]
    national = np.bincount(party, votes)[party] / votes.sum()
    overlap = np.bincount(place_of, np.sqrt(local * national) / np.bincount(cell)[cell])
    return np.clip(np.sqrt(np.maximum(1 - overlap, 0)), *DISTANCE_RANGE)[place]
