"""Each candidacy's expected share: where it starts from, swung to the expected totals."""

import numpy as np

from seatcast.engine.arrays.codes import distinct_rows
from seatcast.engine.arrays.shapes import Float
from seatcast.engine.geography.categories import Categories, most_held
from seatcast.engine.geography.swing.settings import SwingSettings
from seatcast.engine.geography.zones import TINY, Zones
from seatcast.engine.resolved.baseline import MOST_MULTIPLIED, Baseline

ROUNDS, SETTLED = 40, 1e-7
# A candidacy keeps at least this much of what proportional swing would leave it.
LEAST_KEPT = 0.05
LEAST_POWER = 0.05
# A party that grows from next to nothing says no more than this of the places that no poll covers.
MOST_GROWTH = 3


def swing_to_totals(
    baseline: Baseline,
    categories: Categories,
    zones: Zones,
    proportional: Float[np.ndarray, "candidacy"],
    settings: SwingSettings,
    start: Float[np.ndarray, "candidacy"],
) -> Float[np.ndarray, "candidacy"]:
    """Shares that add up to 1 in each district, and to each name's expected votes in each zone."""
    weight = baseline.weight / baseline.size.sum()
    line = distinct_rows([zones.of_district[baseline.district], baseline.party, categories.held])
    wanted = np.bincount(line, proportional * weight) + TINY**2
    growth = (wanted / np.bincount(line, start * weight))[line]
    losing = settings.loss_power * np.minimum(growth, 1) ** settings.collapse
    power = np.where(growth > 1, settings.gain_power, losing.clip(LEAST_POWER))
    least = LEAST_KEPT * start * np.minimum(growth, 1)
    level = start**power
    for _ in range(ROUNDS):
        share = np.maximum(np.maximum(level, 0) ** (1 / power), least)
        total = baseline.of_districts(share)
        share, level = np.maximum(share / total, TINY**2), np.maximum(level / total**power, -1)
        votes = np.bincount(line, share * weight)
        if np.abs(votes - wanted).max() < SETTLED:
            break
        slope = np.bincount(line, share ** (1 - power) * weight)
        level += ((wanted / votes)[line] ** power - 1) * (votes / slope)[line]
    return share


def in_proportion(baseline: Baseline, categories: Categories, zones: Zones) -> Float[np.ndarray, "candidacy"]:
    """Each candidacy's previous share, scaled so that every category has its expected share of every zone."""
    count, names = zones.mean.shape
    zone = zones.of_district[baseline.district]
    category = np.where(categories.held, names, categories.source[baseline.party])
    before = np.zeros((count + 1, names + 1))
    np.add.at(before, (zone, category), baseline.share * baseline.weight)
    wanted = np.zeros_like(before)
    wanted[:-1, :-1] = zones.mean * zones.size[:, None]
    room = most_held(before[:-1, -1], before[:-1, -2]) * wanted[:-1, -2]
    wanted[:-1, -1] = np.minimum(before[:-1, -1], room)
    wanted[:-1, -2] -= wanted[:-1, -1]
    growth = wanted / before.clip(TINY**2)
    # Outside the polls' reach, the polled parties move as they do within it, and the rest make room.
    growth[-1] = 1
    growth[-1, : names - 1] = (wanted.sum(0) / before[:-1].sum(0).clip(TINY**2))[: names - 1].clip(
        max=MOST_GROWTH
    )
    growth[-1, before[:-1].sum(0) == 0] = 1
    share = baseline.share * growth[zone, category]
    # However little room the polls leave for a local favourite, a 1% party does not take the seat instead.
    holding = baseline.of_districts(baseline.share * categories.held)
    least = baseline.share * (1 - MOST_MULTIPLIED * (1 - holding)) / holding.clip(TINY)
    spared = categories.held * (least - share).clip(0)
    rest = np.bincount(zone, share * ~categories.held * baseline.weight).clip(TINY**2)
    share += (
        spared
        - share * ~categories.held * (np.bincount(zone, spared * baseline.weight) / rest).clip(max=0.5)[zone]
    )
    return np.where(zone < count, share, share / baseline.of_districts(share))
