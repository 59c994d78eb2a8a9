"""What the previous result says of how far each district is likely to stray from the national swing."""

from dataclasses import dataclass

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.geography.swing.centre import group_means, group_numbers
from seatcast.engine.geography.swing.settings import DEFAULTS
from seatcast.engine.resolved.baseline import Baseline, region_numbers

LEAST_MAGNITUDE = 0.35
# A region's distance from the nation is 0 if they voted alike, and 1 if for wholly different names.
DISTANCE_RANGE = (0.06, 0.7)
USUAL_DISTANCE = 0.2
# Where no regions are given, this part of a district's distance from the nation is taken to be its region's.
HIDDEN_REGION = 0.6
# The parties whose maps are measured have at least this national share.
MEASURED_SHARE = 0.05


@dataclass(frozen=True, eq=False)
class Terrain:
    """By district. `own` and `shared` multiply the settings `district` and `region`."""

    region: np.ndarray
    magnitude: np.ndarray
    """1 for a single seat, and less for more."""
    own: np.ndarray
    shared: np.ndarray


def read_terrain(
    election: Election, baseline: Baseline, magnitude_power: float = DEFAULTS.magnitude_power
) -> Terrain:
    region = region_numbers(election)
    seats = np.array([d.seats + len(d.constituencies) or np.inf for d in election.districts], float)
    magnitude = np.maximum(seats**magnitude_power, LEAST_MAGNITUDE)
    if region.any():
        distance = _distances(election, baseline, region)
        own = magnitude * np.clip((distance / USUAL_DISTANCE) ** 0.25, 0.85, None)
    else:
        distance, own = HIDDEN_REGION * _distances(election, baseline, np.arange(len(region))), magnitude
    return Terrain(region, magnitude, own, distance * np.sqrt(magnitude))


def leads(baseline: Baseline, share: np.ndarray) -> np.ndarray:
    """By candidacy: whether it has the largest of its district's shares."""
    largest = np.zeros(len(baseline.size))
    np.maximum.at(largest, baseline.district, share)
    return (share == largest[baseline.district]) & (share > 0)


def spread_in_regions(baseline: Baseline, region: np.ndarray) -> float:
    """The SD of the larger parties' roots around their means in each region."""
    used = baseline.contested & (baseline.national >= MEASURED_SHARE)[baseline.party] & ~baseline.personal
    if not used.any():
        return 0
    party, root = baseline.party[used], np.sqrt(baseline.share[used])
    cell = group_numbers(party, region[baseline.district[used]])
    lead = root - group_means(root, cell, np.ones(len(root)))
    variance = np.average(lead**2, weights=baseline.national[party])
    return float(np.sqrt(variance * len(root) / max(len(root) - cell.max() - 1, 1)))


def _distances(election: Election, baseline: Baseline, place: np.ndarray) -> np.ndarray:
    """By district: the Hellinger distance of its place's previous vote from the nation's."""
    # Sister parties divide the country between them, which makes no region unusual.
    first = {member: members[0] for members in election.groups.values() for member in members}
    rows = {name: row for row, name in enumerate(baseline.names)}
    party = np.array([rows[first.get(name, name)] for name in baseline.names])[baseline.party]
    place_of, votes = place[baseline.district], baseline.share * baseline.weight
    cell = group_numbers(place_of, party)
    local = np.bincount(cell, votes)[cell] / np.bincount(place_of, votes)[place_of]
    national = np.bincount(party, votes)[party] / votes.sum()
    overlap = np.bincount(place_of, np.sqrt(local * national) / np.bincount(cell)[cell])
    return np.clip(np.sqrt(np.maximum(1 - overlap, 0)), *DISTANCE_RANGE)[place]
