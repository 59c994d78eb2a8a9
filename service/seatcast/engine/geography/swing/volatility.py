"""How far districts and regions stray from the national swing, in this country."""

from dataclasses import dataclass

import numpy as np

from seatcast.engine.election import Election
from seatcast.engine.geography.baseline import Baseline, inherit, region_numbers
from seatcast.engine.geography.swing.centre import group_means, group_numbers
from seatcast.engine.geography.swing.settings import Settings

# Errors shrink in proportion to the root of a share below about this share.
KNEE = 0.1
# A district of many seats averages over many places, and its voters choose a list more than a person.
MAGNITUDE_POWER = -0.45
LEAST_MAGNITUDE_FACTOR = 0.35
LEAST_REGION = 0.015
# Where no regions are given, this part of the spread between districts is taken to be regional.
HIDDEN_REGIONS = 0.6
# The parties whose maps are measured have at least this national share.
MEASURED_SHARE = 0.05
# Two earlier results are one reading of a country's volatility, so they get at most this weight.
MOST_TRUST = 0.7
HALF_TRUST_READINGS = 15
# The SD of the log of the errors' true size around the one assumed, with nothing measured.
DOUBT = 0.35


@dataclass(frozen=True, eq=False)
class Volatility:
    district: np.ndarray
    """By district: its own error."""
    region: float
    tilt: float
    persistence: np.ndarray
    """By district."""
    magnitude: np.ndarray
    """By district: how its errors compare with those of a single seat."""
    doubt: float
    measured: bool


@dataclass(frozen=True)
class Change:
    """What happened between two results, to the maps of the larger parties."""

    district: float
    """As for a single seat."""
    region: float
    tilt: float
    persistence: float
    district_readings: int
    region_readings: int


def reach(share: np.ndarray) -> np.ndarray:
    """How much of an error a candidacy of this share takes."""
    return np.sqrt(share / (share + KNEE))


def magnitudes(election: Election) -> np.ndarray:
    seats = np.array([d.seats + len(d.constituencies) or np.inf for d in election.districts], float)
    return np.maximum(seats**MAGNITUDE_POWER, LEAST_MAGNITUDE_FACTOR)


def size_errors(election: Election, baseline: Baseline, settings: Settings) -> Volatility:
    region, magnitude = region_numbers(election), magnitudes(election)
    between, within = previous_spread(baseline, region)
    own, shared, persistence = settings.district, settings.region_ratio * between, settings.persistence
    own = own * magnitude
    if not region.any():
        own = np.hypot(own, settings.region_ratio * HIDDEN_REGIONS * within)
    shared = max(shared, LEAST_REGION)
    # Lists in large districts keep their map better than single candidates keep their vote.
    kept = 1 - (1 - persistence) * magnitude
    change = measure_change(election, baseline)
    if change is None:
        return Volatility(own, shared, settings.tilt, kept, magnitude, DOUBT, measured=False)
    trust, region_trust = _trust(change.district_readings), _trust(change.region_readings)
    own = np.sqrt((1 - trust) * own**2 + trust * (change.district * magnitude) ** 2)
    shared = np.sqrt((1 - region_trust) * shared**2 + region_trust * change.region**2)
    kept = (1 - trust) * kept + trust * np.clip(change.persistence, 0.3, 1)
    tilt = settings.tilt * np.mean(own / magnitude) / settings.district
    return Volatility(
        own, float(shared), float(tilt), kept, magnitude, DOUBT * (1 - trust / 2), measured=True
    )


def previous_spread(baseline: Baseline, region: np.ndarray) -> tuple[float, float]:
    """The SDs of the larger parties' roots, between regions and within them."""
    national = baseline.national
    used = baseline.contested & (national >= MEASURED_SHARE)[baseline.party] & ~baseline.personal
    if not used.any():
        return 0, 0
    party, root = baseline.party[used], np.sqrt(baseline.share[used])
    even = np.ones(len(root))
    regional = group_means(root, group_numbers(party, region[baseline.district[used]]), even)
    between, within = regional - group_means(root, party, even), root - regional
    return _size(between, national[party]), _size(within, national[party])


def measure_change(election: Election, baseline: Baseline) -> Change | None:
    """From the districts' `earlier_votes` to their `votes`, if enough of them have both."""
    if not any(district.earlier_votes for district in election.districts):
        return None
    earlier = inherit(election, [district.earlier_votes for district in election.districts])
    valid = [sum(table.values()) or 1 for table in earlier]
    places = zip(baseline.party, baseline.district, strict=True)
    before = np.array([earlier[d].get(baseline.names[party], 0) / valid[d] for party, d in places])
    both = baseline.contested & (before > 0) & ~baseline.personal
    national = baseline.totals((baseline.share + before) / 2 * baseline.weight * both) / baseline.size.sum()
    used = both & (national >= MEASURED_SHARE)[baseline.party]
    if not used.any():
        return None
    district, party = baseline.district[used], group_numbers(baseline.party[used])
    cell = group_numbers(party, region_numbers(election)[district])
    parties, cells, count = party.max() + 1, cell.max() + 1, len(party)
    if count <= parties:
        return None

    old, new = np.sqrt(before[used]), np.sqrt(baseline.share[used])
    even, weight = np.ones(count), national[baseline.party[used]]
    old_mean, new_mean = group_means(old, cell, even), group_means(new, cell, even)
    lead, new_lead = old - old_mean, new - new_mean
    # A ridge keeps the slope at 1 where the districts were too alike to tell.
    slopes = (np.bincount(party, lead * new_lead) + 0.01) / (np.bincount(party, lead**2) + 0.01)
    persistence = np.average(slopes[party], weights=weight)
    # Shares add up to 1, which hides a part of each error.
    shown = np.sqrt(np.maximum(1 - new_mean**2, 0.3)) * reach((old_mean**2 + new_mean**2) / 2)
    magnitude = magnitudes(election)[district]
    readings = count - cells
    own = _size((new_lead - slopes[party] * lead) / shown / magnitude, weight) * np.sqrt(
        count / max(readings, 1)
    )
    swing = new_mean - old_mean
    between = _size((swing - group_means(swing, party, even)) / shown, weight) ** 2
    between = between * cells / max(cells - parties, 1) - own**2 * np.mean(magnitude**2) * cells / count
    return Change(
        district=float(own),
        region=float(np.sqrt(max(between, 0))),
        tilt=_size(slopes[party] - persistence, weight),
        persistence=float(persistence),
        district_readings=int(readings),
        region_readings=int(cells - parties),
    )


def _trust(readings: int) -> float:
    return MOST_TRUST * readings / (readings + HALF_TRUST_READINGS)


def _size(values: np.ndarray, weight: np.ndarray) -> float:
    return float(np.sqrt(np.average(values**2, weights=weight)))
