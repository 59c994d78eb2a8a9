"""The model's fit in two steps: pool the polls, then project them. A backtest repeats only the second."""

from dataclasses import dataclass, replace

import numpy as np

from seatcast.engine.opinion.trend import exit_polls
from seatcast.engine.opinion.trend.belief import Belief, project
from seatcast.engine.opinion.trend.outlook import Outlook, look_ahead
from seatcast.engine.opinion.trend.pooling import Pooled, pool_area, pool_whole
from seatcast.engine.opinion.trend.readings import Evidence, Readings
from seatcast.engine.opinion.trend.report import Influence
from seatcast.engine.opinion.trend.settings import Settings
from seatcast.engine.resolved.stages import Inputs

# The least that is left to others while a declared party is in no poll, for not asked is not zero.
LEAST_FOR_UNPOLLED = 0.01


@dataclass(frozen=True, kw_only=True, eq=False)
class Standing:
    """Where the campaign polls leave the race."""

    evidence: Evidence
    readings: Readings
    """Those that were pooled."""
    borrowed: np.ndarray
    """By name: whether only exit polls ask about it."""
    whole: Pooled
    areas: list[Pooled]
    outlook: Outlook
    day: int
    """Of the election that is forecast."""


def pool(inputs: Inputs, evidence: Evidence, settings: Settings, election_today: bool = False) -> Standing:
    date, places = inputs.election.date, evidence.places
    campaign = date is not None and not (election_today and inputs.as_of < date)
    day = (date if date and campaign else inputs.as_of).toordinal()
    readings, borrowed = exit_polls.set_apart(evidence.readings)
    whole = pool_whole(readings, places, settings, date.toordinal() if date else None)
    areas = [
        pool_area(readings[readings.area == area], places, area, whole, settings)
        for area in range(1, len(places.areas))
    ]
    outlook = look_ahead(whole, places, max(day - whole.days[-1], 0), campaign)
    if evidence.unpolled and outlook.shares[-1] < LEAST_FOR_UNPOLLED:
        parties = outlook.shares[:-1] * (1 - LEAST_FOR_UNPOLLED) / outlook.shares[:-1].sum()
        outlook = replace(outlook, shares=np.append(parties, LEAST_FOR_UNPOLLED))
    return Standing(
        evidence=evidence,
        readings=readings,
        borrowed=borrowed,
        whole=whole,
        areas=areas,
        outlook=outlook,
        day=day,
    )


def conclude(standing: Standing, settings: Settings) -> tuple[Belief, Influence]:
    evidence, pooled = standing.evidence, standing.readings
    belief = project(standing.outlook, standing.areas, evidence.places, settings)
    polls = len(evidence.readings) + len(evidence.left_out)
    weight, area_weight, outlier = np.zeros(polls), np.zeros(polls), np.zeros(polls, bool)
    weight[pooled.position], outlier[pooled.position] = standing.whole.weights, standing.whole.outliers
    for area, local in enumerate(standing.areas, 1):
        rows = pooled.position[pooled.area == area]
        area_weight[rows], outlier[rows] = local.weights, local.outliers
    exits = evidence.readings[evidence.readings.exit]
    if len(exits):
        belief, in_whole, in_area = exit_polls.update(
            belief, exits, standing.borrowed, evidence.places, settings, standing.day
        )
        weight *= 1 - in_whole.sum()
        weight[exits.position] += in_whole
        taken = np.bincount(exits.area, in_area, len(evidence.places.areas))
        area_weight[pooled.position] *= 1 - taken[pooled.area]
        area_weight[exits.position] += in_area
    return belief, Influence(weight, area_weight, outlier)
