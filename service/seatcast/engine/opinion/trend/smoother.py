"""The exact posterior of random walks, one for each party, that are read through effects such as a pollster's.

    poll = level[knot] + Σ effect + noise

The posterior precision is tridiagonal in the levels, with a border for the effects, so one banded solve and a
small Schur complement give what a Kalman smoother would, with no loop over days or parties.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dptsv, dpttrf

from seatcast.engine.arrays.shapes import Float, Int

MOST_BORDER = 2 * 10**6
"""Parties × knots × effects that are solved at once."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Walks:
    knot: Int[np.ndarray, "poll"]
    effect: Int[np.ndarray, "kind poll"]
    """The effect of each kind that a poll takes. The first kind is its house."""
    value: Float[np.ndarray, "name poll"]
    noise: Float[np.ndarray, "name poll"]
    """The variance; infinite where the poll did not ask."""
    steps: Float[np.ndarray, "name step"]
    """The variance of each move from one knot to the next. An infinite one ends a walk and starts another."""
    effect_variance: Float[np.ndarray, "name effect"]
    end_variance: Float[np.ndarray, "name"]
    """The prior variance, about zero, of a walk's last level."""


class Smoothed(NamedTuple):
    levels: Float[np.ndarray, "name knot"]
    variances: Float[np.ndarray, "name knot"]
    effects: Float[np.ndarray, "name effect"]
    residuals: Float[np.ndarray, "name poll"]
    leverage: Float[np.ndarray, "name poll"]
    """A poll's part in its own fitted value."""
    slopes: Float[np.ndarray, "name poll"]
    """Of its walk's last level on the poll."""
    direct: Float[np.ndarray, "name poll"]
    """The same, were the effects known."""


def smooth(walks: Walks) -> Smoothed:
    (names, effects), knots = walks.effect_variance.shape, walks.steps.shape[1] + 1
    if names > 1 and names * knots * effects > MOST_BORDER:
        by_name = ("value", "noise", "steps", "effect_variance", "end_variance")
        halves = (slice(names // 2), slice(names // 2, None))
        parts = [smooth(replace(walks, **{at: vars(walks)[at][half] for at in by_name})) for half in halves]
        return Smoothed(*map(np.concatenate, zip(*parts, strict=True)))
    knot, effect, precision = walks.knot, walks.effect, 1 / walks.noise
    link = np.column_stack([-1 / walks.steps, np.zeros(names)])
    last = link == 0
    diagonal = add_up(precision, knot, knots) - link - np.roll(link, 1) + last / walks.end_variance[:, None]
    border = add_up(precision, effect * knots + knot, effects * knots).reshape(names, effects, knots)
    by_knot, by_effect = (
        add_up(precision * walks.value, *axis) for axis in ((knot, knots), (effect, effects))
    )
    pairs = effect[:, None] * effects + effect
    # The parties' walks lie end to end in one banded system.
    diagonal, link = diagonal.ravel(), link.ravel()[:-1]
    sides = np.concatenate([[by_knot, last], border.swapaxes(0, 1)]).reshape(effects + 2, -1)
    pivots, _, solved, _ = dptsv(diagonal, link, sides.T, overwrite_b=True)
    solved = solved.T.reshape(effects + 2, names, knots)
    alone, to_last, through = solved[0], solved[1], solved[2:].swapaxes(0, 1)
    schur = add_up(precision, pairs, effects**2).reshape(names, effects, effects) - border @ through.mT
    covariance = np.linalg.inv(schur + np.eye(effects) / walks.effect_variance[:, None])
    found = np.matvec(covariance, by_effect - np.matvec(border, alone))
    levels, against = alone - np.vecmat(found, through), covariance @ through
    backward = dpttrf(diagonal[::-1], link[::-1])[0][::-1]
    variances = 1 / (pivots + backward - diagonal).reshape(names, knots) + (against * through).sum(1)
    fitted_variance = variances[:, knot] - 2 * against[:, effect, knot].sum(1)
    fitted_variance += covariance.reshape(names, -1)[:, pairs].sum((1, 2))
    with_last = (to_last + np.vecmat(against[..., -1], through))[:, knot] - against[:, effect, -1].sum(1)
    residuals = walks.value - levels[:, knot] - found[:, effect].sum(1)
    by_poll = (precision * part for part in (fitted_variance, with_last, to_last[:, knot]))
    return Smoothed(levels, variances, found, residuals, *by_poll)


def add_up(
    values: Float[np.ndarray, "name poll"], group: Int[np.ndarray, "*kind poll"], groups: int
) -> Float[np.ndarray, "name group"]:
    """A poll counts towards each of its groups."""
    index = group.reshape(-1, 1, values.shape[1]) + groups * np.arange(len(values))[:, None]
    weights = np.broadcast_to(values, index.shape)
    return np.bincount(index.ravel(), weights.ravel(), groups * len(values)).reshape(-1, groups)
