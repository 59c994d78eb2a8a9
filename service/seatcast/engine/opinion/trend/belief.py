"""Election-day shares and their uncertainty, in the whole and in each polled area."""

from dataclasses import dataclass

import numpy as np

from seatcast.engine.opinion.trend.outlook import Outlook
from seatcast.engine.opinion.trend.places import Places
from seatcast.engine.opinion.trend.pooling import Pooled
from seatcast.engine.opinion.trend.scale import to_angle, to_share
from seatcast.engine.opinion.trend.settings import Settings

# An area's polls err, and its opinion drifts, with the whole's and by this part of the variance again.
AREA_ERROR = 0.5


@dataclass(frozen=True, kw_only=True, eq=False)
class Belief:
    """Arrays are by area and name. Variances are of angles."""

    shares: np.ndarray
    common: np.ndarray
    """The variance of the error that the area shares with the whole."""
    own: np.ndarray
    tails: np.ndarray
    """By name, as in `Outlook`."""


def project(outlook: Outlook, areas: list[Pooled], places: Places, settings: Settings) -> Belief:
    """Carry each area to election day by the change that is expected in the whole."""
    expected, added = outlook.expected(settings), outlook.added_variance(settings)
    shares, common, own = [expected / expected.sum()], [outlook.variance + added], [np.zeros_like(added)]
    for area, pooled in enumerate(areas, 1):
        shares.append(follow(pooled.shares[-1], places, area, outlook.shares, shares[0]))
        inherited = np.minimum(outlook.variance, pooled.variance[-1] / 2)
        common.append(inherited + added)
        own.append(pooled.variance[-1] - inherited + AREA_ERROR * added)
    caution = settings.caution**2
    return Belief(
        shares=np.array(shares),
        common=caution * np.array(common),
        own=caution * np.array(own),
        tails=outlook.tails,
    )


def follow(
    shares: np.ndarray, places: Places, area: int, before: np.ndarray, after: np.ndarray
) -> np.ndarray:
    """An area's shares once the whole has gone from `before` to `after`."""
    change = to_angle(places.to_area(after, area)) - to_angle(places.to_area(before, area))
    moved = np.where(shares > 0, np.maximum(to_share(to_angle(shares) + change), shares / 3), 0)
    return moved / moved.sum()
