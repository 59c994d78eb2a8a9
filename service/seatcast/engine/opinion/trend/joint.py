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
NEW_PARTY = 6
# An area's swing has heavy tails: what its polls show beyond so many of their SDs widens it.
UPSET = 2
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
        # One cell needs one factor, which keeps its draws cheap.
        loading = self.loading if len(self.areas.ids) > 1 else np.sqrt(variance)[..., None]
        return replace(self, mean=angle_where_standing(shares.round(14), contested).T, loading=loading)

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
    """Where only the whole is polled, it does not matter who stands where."""
    mean, everywhere = to_angle(pooled.shares[-1:].T), np.ones(areas.contested.shape)
    areas = replace(areas, contested=everywhere, cells=replace(areas.cells, contested=everywhere))
    return Belief(areas, mean, np.sqrt(pooled.variance[-1])[:, None, None], 0 * mean)


def believe_areas(
    areas: PolledAreas,
    pooled: PollAverage,
    read: Float[np.ndarray, "name area"],
    noise: Float[np.ndarray, "name area"],
    national: Float[np.ndarray, "name"],
    drift: Float[np.ndarray, "name"],
    settings: TrendSettings,
) -> tuple[Conditioned, Float[np.ndarray, "district name"]]:
    """The cells, given what each area's polls `read`; and how the districts move within them.

    `national` is the variance of what polls of the whole say, and `drift` that of the whole's move to come.
    """
    cells, contested, previous = areas.cells, areas.contested[0], areas.previous[0]
    # Where no poll of the whole asks, the previous result is the whole's reading.
    anchored, local = ~pooled.direct & ~np.isnan(previous), np.arange(len(areas.ids)) > 0
    level = angle_where_standing(np.where(anchored, previous, pooled.shares[-1]), contested)
    traits = np.tile(np.sqrt(settings.area_likeness) * cells.traits, (len(level), 1, 1))
    start = Belief(areas, (level + cells.offset).T, traits, np.zeros(traits.shape[:2]))
    # A party that is new to a cell takes from the others there, and one that is absent leaves them its share.
    fresh = ~(pooled.direct | anchored) * start.cell_shares
    old = start.cell_shares - fresh
    room = ratio(1 - fresh.sum(1, keepdims=True), old.sum(1, keepdims=True)).clip(0.1)
    filled = angle_where_standing(fresh + old * room, cells.contested).T
    start = replace(start, mean=np.where(start.mean > 0, filled, start.mean))
    miss = np.where(local, read, level[:, None]) - angle_where_standing(start.shares, areas.contested).T

    new = np.isnan(areas.previous.T) & ~np.isnan(areas.previous).all(1)
    new[-1] = False
    error = np.where(new, NEW_PARTY, 1) * angle_variance(settings.area_poll_error)
    error += settings.area_error * drift[:, None]
    likeness = start.by_area(traits)
    noise = noise + error * _unshared(likeness, settings)
    unread = np.where(anchored, angle_variance(settings.national_swing), UNKNOWN)
    noise[:, 0] = np.where(pooled.direct, national, unread) / np.where(contested > 0, contested, 1)
    # If areas that make up most of the whole disagree with its polls, those may be of another electorate or contest.
    single, polled = 1 + np.flatnonzero(cells.row[1:] < len(cells.own)), np.zeros((*start.mean.shape, 2))
    seen = np.isfinite(noise)
    polled[:, cells.row[single]] = np.stack([seen, seen * (miss - miss[:, :1])], 2)[:, single]
    covered, gap = start.by_area(polled)[:, 0].T
    noise[:, 0] += (covered**2 * gap) ** 2
    errors = [np.sqrt(error)[..., None] * likeness, np.full((*miss.shape, 1), settings.level_error / 100)]

    prior = _with_swings(start, miss, np.where(local, noise, np.inf), settings)
    found = prior.given(miss, noise, np.concatenate(errors, 2) * local[:, None])
    unlike = (cells.district_traits - cells.traits[cells.of_district]) * (cells.of_district >= 0)[:, None]
    swings = np.sqrt(settings.area_likeness) * settings.area_swing / 100 * found.factors[:, : unlike.shape[1]]
    return found._replace(belief=found.belief.balanced()), unlike @ swings.T


def _with_swings(start: Belief, miss: np.ndarray, noise: np.ndarray, settings: TrendSettings) -> Belief:
    """The prior. Its first factors are the traits', whose loadings `start` has."""
    cells, swing, seen = start.areas.cells, angle_variance(settings.area_swing), np.isfinite(noise)
    # Where an area's polls are far from its old map, and from the other areas' move, it is the map that is doubted.
    elsewhere = ((miss * seen).sum(1, keepdims=True) - miss * seen) / seen.sum(1, keepdims=True).clip(1)
    apart = ((miss - elsewhere) ** 2 - swing - UPSET**2 * noise).clip(0)
    apart += (NEW_PARTY - 1) * swing * np.isnan(start.areas.previous.T)
    own, count = swing * cells.own * _unshared(start.loading, settings), len(cells.own)
    single, wide = (1 + np.flatnonzero(kind) for kind in (cells.row[1:] < count, cells.row[1:] >= count))
    own[:, cells.row[single]] += apart[:, single]
    large = (cells.part > LARGE_CELL).any(0)
    loading = [
        np.sqrt(swing) * start.loading,
        np.sqrt(own)[..., None] * (np.arange(count)[:, None] == np.flatnonzero(large)),
        # The cells of one polled area swing together, whether or not it is a region.
        np.sqrt(apart[:, None, wide] + swing / 4) * (cells.part > 0)[cells.row[wide] - count].T,
    ]
    prior = replace(start, loading=np.concatenate(loading, 2), own=own * ~large)
    return prior.with_factor(np.full(len(own), VAGUE))


def _unshared(traits: np.ndarray, settings: TrendSettings) -> np.ndarray:
    """An area of many districts averages their traits, but swings and errs as much as any other."""
    return (1 - (traits**2).sum(2)).clip(1 - settings.area_likeness)
