"""What the previous result alone says of how far each district may stray."""

from dataclasses import dataclass

import numpy as np

from seatcast.engine.arrays.codes import distinct_rows, group_means
from seatcast.engine.arrays.shapes import Float, Int
from seatcast.engine.declared.election import Election
from seatcast.engine.geography.swing.settings import SwingSettings
from seatcast.engine.resolved.baseline import Baseline
from seatcast.engine.resolved.race import resolve

# Larger districts are no steadier than those of this many seats.
MANY_SEATS = 30
# A region's distance from the nation is 0 if they voted alike, and 1 if for wholly different names.
DISTANCE_RANGE = (0.06, 0.7)
USUAL_DISTANCE = 0.2
# Where no regions are given, this part of a district's distance from the nation is taken to be its region's.
HIDDEN_REGION = 0.6
# The parties whose maps are measured have at least this national share.
MEASURED_SHARE = 0.05
# How far districts differ within regions, in roots, in Britain and Canada. It counts as so many readings.
USUAL_SPREAD, SPREAD_READINGS, SPREAD_RANGE = 0.1, 30, (0.45, 1.2)
# A party system is half fluid where this much of the vote went to names that were missing from the next district.
HALF_FLUID = 0.15
# A country's fluidity counts as this many of a region's own districts.
PRIOR_DISTRICTS = 20


@dataclass(frozen=True, eq=False)
class ErrorScales:
    """Multiples of the settings."""

    region: Int[np.ndarray, "district"]
    magnitude: Float[np.ndarray, "district"]
    """1 for a single seat, and less for more."""
    own: Float[np.ndarray, "district"]
    shared: Float[np.ndarray, "district"]
    fluidity: Float[np.ndarray, "district"]
    """From 0, where the same parties stood throughout the region, to 1, where pacts gave each district its own."""
    spread: float
    """How far districts differ within their regions. Where they are alike, they also err less."""


def error_scales(election: Election, baseline: Baseline, settings: SwingSettings) -> ErrorScales:
    region = resolve(election).places.region
    seats = np.array([d.seats + len(d.constituencies) or MANY_SEATS for d in election.districts], float)
    magnitude = np.where(
        seats > 1, settings.several_seats * seats.clip(max=MANY_SEATS) ** settings.magnitude_power, 1
    )
    spread, fluidity = _spread(baseline, np.sqrt(magnitude.mean())), _fluidity(baseline)
    if region.any():
        distance = _distances(election, baseline, region)
    else:
        distance = HIDDEN_REGION * _distances(election, baseline, np.arange(len(region)))
    own = magnitude * np.sqrt(spread) * (1 + settings.fluid_error * fluidity)
    return ErrorScales(region, magnitude, own, distance * np.sqrt(magnitude), fluidity, spread)


def _spread(baseline: Baseline, expected: float) -> float:
    """The SD of the larger parties' roots around their means in each region, as a multiple of the usual one."""
    used = baseline.contested & (baseline.national >= MEASURED_SHARE)[baseline.party] & ~baseline.personal
    if not used.any():
        return 1
    root, place = np.sqrt(baseline.previous[used]), distinct_rows([baseline.place[used]])
    lead = (root - group_means(root, place, np.ones(len(root)))) / (expected * USUAL_SPREAD)
    squares = len(root) * np.average(lead**2, weights=baseline.national[baseline.party[used]])
    readings = len(root) - place.max() - 1
    return float(np.sqrt((squares + SPREAD_READINGS) / (readings + SPREAD_READINGS)).clip(*SPREAD_RANGE))


def _fluidity(baseline: Baseline) -> Float[np.ndarray, "district"]:
    patchy = baseline.previous * baseline.contested * baseline.can_win * (1 - baseline.coverage)
    in_region = np.bincount(baseline.region[baseline.district], patchy)
    usual = PRIOR_DISTRICTS * patchy.sum() / len(baseline.size)
    share = (in_region + usual) / (np.bincount(baseline.region) + PRIOR_DISTRICTS)
    return (share**2 / (share**2 + HALF_FLUID**2))[baseline.region]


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
