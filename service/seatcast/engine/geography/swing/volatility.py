"""The sizes of the swing's errors in one country: the settings, corrected by its last two results."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from seatcast.engine.arrays.codes import distinct_rows, group_means
from seatcast.engine.arrays.shapes import Float
from seatcast.engine.declared.election import Election
from seatcast.engine.factors.model import small_share_scale
from seatcast.engine.geography.swing.scales import MEASURED_SHARE, USUAL_DISTANCE, ErrorScales, error_scales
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
MOST_FADING = 0.75


@dataclass(frozen=True, eq=False)
class Volatility:
    own: Float[np.ndarray, "district"]
    shared: Float[np.ndarray, "district"]
    holder: Float[np.ndarray, "district"]
    magnitude: Float[np.ndarray, "district"]
    turnout: Float[np.ndarray, "district"]
    """The SD of the log of its region's."""
    fluidity: Float[np.ndarray, "district"]
    change: Change | None
    """None without `earlier_votes`."""
    unevenness: float
    """How unlike the nation its regions are: about 1 in Britain, and 3 in India."""
    tilt: float
    size_sd: float
    marginal: float

    def fading(self, settings: SwingSettings) -> Float[np.ndarray, "district"]:
        """How much of a party's lead in the district, over the rest of its region, does not last."""
        fading = (settings.fading + settings.fluid_fading * self.fluidity) * self.magnitude
        if self.change:
            measured = settings.measured_fading * np.clip(1 - self.change.persistence, 0, MOST_FADING)
            trust = _trust(self.change.district_readings)
            fading = fading + trust * (measured * self.magnitude - fading)
        return fading.clip(max=MOST_FADING)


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
    return SwingErrors(district, region, volatility.change is not None)


def size_errors(election: Election, baseline: Baseline, settings: SwingSettings) -> Volatility:
    scales = error_scales(election, baseline, settings)
    own, shared = settings.district * scales.own, settings.region * scales.shared
    if not scales.region.any():
        own, shared = np.hypot(own, shared), np.zeros_like(shared)
    trust = 0.0
    if change := measure_change(election, baseline, scales):
        trust = _trust(change.district_readings)
        own = own * _blend(change.district / USUAL_DISTRICT, trust)
        shared = shared * _blend(change.region / USUAL_REGION, _trust(change.region_readings))
    # Where districts stray further each on their own, they also do so together.
    restless = float(np.mean(own / scales.magnitude)) / (settings.district or np.inf)
    return Volatility(
        marginal=settings.marginal * restless,
        own=own,
        shared=shared,
        holder=settings.holder * scales.magnitude * restless,
        magnitude=scales.magnitude,
        turnout=settings.turnout * scales.shared * scales.region.any(),
        fluidity=scales.fluidity,
        change=change,
        unevenness=float(np.mean(scales.shared / np.sqrt(scales.magnitude))) / USUAL_DISTANCE,
        tilt=settings.tilt * np.sqrt(scales.magnitude.mean()) * restless / scales.spread,
        size_sd=settings.size_sd * (1 - trust / 2),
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
