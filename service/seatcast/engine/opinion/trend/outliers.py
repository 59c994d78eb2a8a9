"""One poll far from the rest counts for little, and two that agree let the walk leap.

With d a figure's distance from what all the other polls expect of it, and z that distance in SDs:

    excess = (the sum of the poll's two largest z²) / outlier_sds²
    where excess > 1, the variance of d is taken to be excess² times larger
    no poll of the whole moves its expectation by more than MOST_MOVE of that expectation's SD

A poll that too few others can contradict is spared, unless it looks mistyped.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from seatcast.engine.arrays.shapes import Bool, Float
from seatcast.engine.opinion.trend.polls import PollTable
from seatcast.engine.opinion.trend.settings import TrendSettings, to_angle
from seatcast.engine.opinion.trend.smoother import Smoothed, Walks, smooth

ROUNDS = 2
MOST_MOVE = 0.8
# Leans have heavy tails: none is taken to be more SDs than this, so a large one is shrunk less.
LARGE_EFFECT = 1.8
# After so long, nothing is left to contradict a poll.
SILENCE_DAYS = 60
# A slip is twice as far off as an outlier must be, or is one of which swapping two figures leaves only this part.
WILD_EXCESS, LEFT_BY_SWAP = 4, 0.1
# z is scaled to these polls' scatter. The usual one counts as so many figures, and herding may cut it so far.
USUAL_FIGURES, LEAST_SCATTER = 30, 0.7


class Robust(NamedTuple):
    fit: Smoothed
    doubt: Float[np.ndarray, "name poll"]
    """How many times its own a figure's noise is taken to be."""
    outliers: Bool[np.ndarray, "poll"]


def smooth_robustly(walks: Walks, table: PollTable, settings: TrendSettings) -> Robust:
    """The last name, the others, accuses no poll."""
    day, area, weight = table.day, table.area, np.ones(walks.effect_variance.shape[1])
    weight[walks.effect[0]] = table.weight
    asked, national = np.isfinite(walks.noise), area == 0
    fit, noise, doubt = smooth(walks), np.where(asked, walks.noise, 1), np.ones(asked.shape)
    usual = walks.effect_variance
    angles = np.nan_to_num(to_angle(table.shares)).T
    for done in range(2 * ROUNDS + 1):
        rest = np.maximum(1 - fit.leverage, 1e-6)
        distance, unknown = asked * fit.residuals / rest, fit.leverage.clip(0) * noise * doubt / rest
        squares, telling = distance**2 / (noise + unknown), (asked & (rest > 0.01))[:-1]
        scatter = (USUAL_FIGURES + squares[:-1][telling].clip(max=9).sum()) / (USUAL_FIGURES + telling.sum())
        squares /= max(scatter, LEAST_SCATTER)
        excess = np.sort(squares[:-1], 0)[-2:].sum(0) / settings.outlier_sds**2
        if not done:
            slip = (excess > WILD_EXCESS) | (excess > 1) & _swapped(angles, distance, squares)
            # Of two polls, neither is the odd one out.
            trusted = national & (national.sum() < 3) & ~slip
        if done == ROUNDS:
            far = distance * (squares > settings.leap_sds**2)
            leaps, agreed = _agreement(far, slip, walks, day, area)
            if not agreed.any():
                break
            walks, trusted = replace(walks, steps=walks.steps + leaps), trusted | (agreed & ~national)
        spared = trusted | agreed if done == ROUNDS else trusted
        excess *= ~spared
        bounded = ((np.abs(distance) * np.sqrt(unknown) / MOST_MOVE - unknown) / noise)[:-1].max(0)
        wanted = 1 + (1 + unknown / noise) * (np.maximum(excess, 1) ** 2 - 1)
        wanted = np.maximum(wanted, bounded * (national & ~spared))
        sizes = np.maximum(usual, (fit.effects / LARGE_EFFECT) ** 2 / weight)
        changes = (wanted / doubt, sizes / walks.effect_variance)
        if done == ROUNDS or any(np.abs(change - 1).max() > 0.05 for change in changes):
            walks = replace(walks, effect_variance=sizes)
            fit, doubt = smooth(replace(walks, noise=walks.noise * wanted)), wanted
    return Robust(fit, doubt, ((excess > 1) | slip & ~spared) & (doubt[:-1].max(0) > 2))


def _swapped(angles: np.ndarray, distance: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """By poll: whether its two furthest figures would fit in each other's place."""
    furthest = np.argsort(squares[:-1], 0)[-2:]
    given, missed = (np.take_along_axis(one, furthest, 0) for one in (angles, distance))
    return ((missed + given[::-1] - given) ** 2).sum(0) < LEFT_BY_SWAP * (missed**2).sum(0)


def _agreement(
    far: np.ndarray, slip: np.ndarray, walks: Walks, day: np.ndarray, area: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The variance to add to each step, and the far polls that one of the two before or after bears out."""
    order = np.lexsort((day, area))
    pairs = [(order[:-lag], order[lag:]) for lag in (1, 2)]
    earlier, later = pairs[0]
    alone = later[(area[earlier] == area[later]) & (day[later] - day[earlier] > SILENCE_DAYS) & ~slip[later]]
    first, second = np.concatenate([*pairs, (alone, alone)], axis=1)
    name, pair = np.nonzero((far[:, first] * far[:, second] > 0) & (area[first] == area[second]))
    first, second, party = first[pair], second[pair], name < len(far) - 1
    leaps, agreed = np.zeros(walks.steps.shape), np.zeros(len(day), bool)
    size = np.minimum(far[name, first] ** 2, far[name, second] ** 2) * (area[first] == 0)
    np.maximum.at(leaps, (name, walks.knot[first] - 1), size)
    agreed[first[party]] = agreed[second[party]] = True
    return leaps, agreed
