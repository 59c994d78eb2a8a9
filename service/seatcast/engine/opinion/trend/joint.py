"""One Gaussian belief about every cell, of which polls, exit polls and a prior are all readings. For each party,

cell = mean + loading · z + √own × e                 z and e standard normal
reading = the area's mean over its cells + its errors' loading · z′ + noise

A poll of the whole is one more reading, with an error of its own, so no cell has to make up a total.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from seatcast.engine.arrays.shapes import Float
from seatcast.engine.opinion.trend.areas import PolledAreas, angle_where_standing, ratio
from seatcast.engine.opinion.trend.pooling import UNKNOWN, PollAverage, balance
from seatcast.engine.opinion.trend.settings import TrendSettings, angle_variance, to_angle, to_share

# A cell with this part of an area's voters has its own error among the factors, where the area's readings reach it.
LARGE_CELL = 0.1
# Where a party is new, the variance of its swing and of its polls' error is this many times larger.
NEW_PARTY = 4
# The whole's level before any reading. It is vague, but small enough to keep the sums exact.
VAGUE = angle_variance(100)


@dataclass(frozen=True, eq=False)
class Belief:
    """Of angles where the party stands."""

    areas: PolledAreas
    mean: Float[np.ndarray, "name cell"]
    loading: Float[np.ndarray, "name cell factor"]
    own: Float[np.ndarray, "name cell"]

    @property
    def cell_shares(self) -> Float[np.ndarray, "cell name"]:
        return to_share(self.mean.T) * self.areas.cells.contested

    @property
    def shares(self) -> Float[np.ndarray, "area name"]:
        cells = self.areas.cells
        return np.concatenate([self.cell_shares, cells.part @ self.cell_shares])[cells.row]

    @property
    def variance(self) -> Float[np.ndarray, "name area"]:
        return (self.by_area(self.loading) ** 2).sum(2) + self.by_area(self.own[..., None], 2)[..., 0]

    def by_area(
        self, values: Float[np.ndarray, "name cell any"], power: int = 1
    ) -> Float[np.ndarray, "name area any"]:
        """Means over each party's possible voters; with a power of 2, of independent variances."""
        cells = self.areas.cells
        voters = cells.part * cells.contested.T[:, None]
        return np.concatenate([values, ratio(voters, voters.sum(2, keepdims=True)) ** power @ values], 1)[
            :, cells.row
        ]

    def with_factor(self, variance: Float[np.ndarray, "name"]) -> "Belief":
        """With a further error, which all cells share."""
        shared = np.broadcast_to(np.sqrt(variance)[:, None, None], (*self.mean.shape, 1))
        return replace(self, loading=np.concatenate([self.loading, shared], 2))

    def balanced(self) -> "Belief":
        variance, contested = (self.loading**2).sum(2) + self.own, self.areas.cells.contested
        shares = np.minimum(balance(self.cell_shares + 1e-12 * contested, variance.T + 1e-12)[0], contested)
        shares[:, -1] = 1 - shares[:, :-1].sum(1)
        return replace(self, mean=angle_where_standing(shares.round(14), contested).T)

    def given(
        self,
        miss: Float[np.ndarray, "name area"],
        noise: Float[np.ndarray, "name area"],
        errors: Float[np.ndarray, "#name area error"],
    ) -> "Conditioned":
        """`miss` is each reading less what is expected. Its `noise` is infinite where there is none."""
        row, (names, cells) = self.areas.cells.row, self.mean.shape
        errors = np.broadcast_to(errors, (names, *errors.shape[1:]))
        design = np.concatenate([self.by_area(self.loading), errors], 2)
        precision = 1 / (noise + self.by_area(self.own[..., None], 2)[..., 0])
        weighted, miss = design.mT * precision[:, None], np.where(precision > 0, miss, 0)
        sizes, directions = np.linalg.eigh(np.eye(design.shape[2]) + weighted @ design)
        # The symmetric root keeps each factor's meaning from party to party.
        root = directions / np.sqrt(sizes.clip(1))[:, None] @ directions.mT
        slopes = root @ root @ weighted
        factors, single = np.matvec(slopes, miss), np.flatnonzero(row < cells)
        gain, moved = np.zeros(self.mean.shape), np.zeros(self.mean.shape)
        gain[:, row[single]] = self.own[:, row[single]] * precision[:, single]
        moved[:, row[single]] = gain[:, row[single]] * miss[:, single]
        loading = np.concatenate([self.loading, np.zeros((names, cells, errors.shape[2]))], 2)
        loading[:, row[single]] -= gain[:, row[single], None] * design[:, single]
        after = Belief(
            self.areas, self.mean + moved + np.matvec(loading, factors), loading @ root, self.own * (1 - gain)
        )
        whole = np.vecmat(self.by_area(loading)[:, 0], slopes)
        voters = np.concatenate([np.eye(1, cells), self.areas.cells.part])[max(row[0] - cells + 1, 0)]
        whole[:, single] += (voters * gain)[:, row[single]]
        return Conditioned(after, factors, whole.clip(0))


class Conditioned(NamedTuple):
    belief: Belief
    factors: Float[np.ndarray, "name factor"]
    weights: Float[np.ndarray, "name area"]
    """Each reading's part in the whole."""


def believe_whole(areas: PolledAreas, pooled: PollAverage) -> Belief:
    """Where only the whole is polled."""
    mean = to_angle(pooled.shares[-1:].T)
    areas = replace(
        areas,
        contested=np.ones((1, len(mean))),
        cells=replace(areas.cells, contested=np.ones((1, len(mean)))),
    )
    return Belief(areas, mean, np.sqrt(pooled.variance[-1])[:, None, None], 0 * mean)


def believe_areas(
    areas: PolledAreas,
    pooled: PollAverage,
    read: Float[np.ndarray, "name area"],
    noise: Float[np.ndarray, "name area"],
    drift: Float[np.ndarray, "name"],
    settings: TrendSettings,
) -> tuple[Conditioned, Float[np.ndarray, "district name"]]:
    """The cells, given what each area's polls `read` before it drifts apart; and the districts' moves within them."""
    cells, contested, previous = areas.cells, areas.contested[0], areas.previous[0]
    anchored = ~pooled.direct & ~np.isnan(previous)
    level = angle_where_standing(np.where(anchored, previous, pooled.shares[-1]), contested)
    traits = np.sqrt(settings.area_likeness) * cells.traits
    # A cell of many districts averages their traits, but swings as much as any area does.
    unshared = (1 - (traits**2).sum(1)).clip(1 - settings.area_likeness)
    swing, names = angle_variance(settings.area_swing), len(level)
    start = Belief(
        areas, (level + cells.offset).T, np.zeros((names, len(traits), 0)), np.zeros(cells.offset.T.shape)
    )
    miss = read - angle_where_standing(start.shares, areas.contested).T
    miss[:, 0] = level - angle_where_standing(start.shares[0], contested)
    stated = np.where(anchored, angle_variance(settings.national_swing), UNKNOWN)
    national = np.where(pooled.direct, pooled.variance[-1] + angle_variance(settings.level_error), stated)
    new = np.isnan(areas.previous.T) & (np.arange(names)[::-1, None] > 0) & ~np.isnan(areas.previous).all(1)
    error = (
        np.where(new, NEW_PARTY, 1) * angle_variance(settings.area_poll_error)
        + settings.area_error * drift[:, None]
    )
    local, likeness = np.arange(len(areas.ids)) > 0, start.by_area(np.tile(traits, (names, 1, 1)))
    noise = noise + error * (1 - (likeness**2).sum(2)).clip(1 - settings.area_likeness)
    noise[:, 0] = national / np.where(contested > 0, contested, 1)

    # Where an area's polls are far from its old map, and from the other areas' move, it is the map that is doubted.
    seen = np.isfinite(noise) & local
    others = ((miss * seen).sum(1, keepdims=True) - miss * seen) / seen.sum(1, keepdims=True).clip(1)
    apart = (seen * (miss - others) ** 2 - swing - noise).clip(0) + (NEW_PARTY - 1) * swing * np.isnan(
        areas.previous.T
    )
    own, single = np.tile(swing * unshared * cells.own, (names, 1)), cells.row < len(traits)
    own[:, cells.row[single & local]] += apart[:, single & local]
    large = (cells.part > LARGE_CELL).any(0)
    wide = (cells.part > 0)[cells.row[~single & local] - len(traits)].T * np.sqrt(
        apart[:, None, ~single & local] + swing / 4
    )
    loading = [
        np.tile(np.sqrt(swing) * traits, (names, 1, 1)),
        np.sqrt(own)[..., None] * np.eye(len(large))[:, large],
        wide,
    ]
    prior = replace(start, loading=np.concatenate(loading, 2), own=own * ~large).with_factor(
        np.full(names, VAGUE)
    )
    shared = np.full((names, len(local), 1), settings.level_error / 100)
    found = prior.given(
        miss, noise, np.concatenate([np.sqrt(error)[..., None] * likeness, shared], 2) * local[:, None]
    )
    within = (np.sqrt(settings.area_likeness) * cells.district_traits - traits[cells.of_district]) * (
        cells.of_district >= 0
    )[:, None]
    return found._replace(belief=found.belief.balanced()), np.sqrt(swing) * within @ found.factors[
        :, : traits.shape[1]
    ].T
