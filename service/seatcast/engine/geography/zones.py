"""Cuts the country into zones that do not overlap, each with one set of drawn shares.

A district belongs to the smallest of the opinion's areas that holds it. An area with polled areas inside it
is left with a zone of the rest, whose shares are what those areas leave of its own.
"""

from dataclasses import dataclass

import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays.pytrees import pytree, static
from seatcast.engine.arrays.reductions import total_by
from seatcast.engine.arrays.shapes import Array, Bool, Float, Int
from seatcast.engine.declared.election import Election
from seatcast.engine.geography.categories import Categories, area_districts
from seatcast.engine.notices import Notice, notice
from seatcast.engine.resolved.baseline import Baseline
from seatcast.engine.resolved.stages import Opinion

TINY = 1e-12
RAKING_ROUNDS = 4
# A rest that holds less of its area than this is too small to take up every disagreement between the polls.
FULL_PULL_SHARE = 0.3


@pytree
class ZoneShares:
    area: Int[np.ndarray, "zone"]
    """Each zone's area in the opinion."""
    parent: Int[np.ndarray, "area"]
    """The zone that is left of the area around it; one past the last if there is none."""
    pull: Float[np.ndarray, "area"]
    """How far that zone moves the other way when the area differs from the one around it."""
    offset: Float[np.ndarray, "zone name"]
    floor: Float[np.ndarray, "zone name"]
    stands: Float[np.ndarray, "zone name"]
    weight: Float[np.ndarray, "zone"]
    """Its share of the votes of the whole area."""
    pinned: Bool[np.ndarray, "zone name"]
    """Whether it is scaled, so that the zones add up to the whole area."""
    nested: bool = static()
    raked: bool = static()
    whole: bool = static()
    """Whether the one zone is the whole area, and every name stands in it."""

    def draw(self, shares: Float[Array, "area name draw"]) -> Float[Array, "zone name draw"]:
        if self.whole:
            return shares[:1]
        zones = shares[self.area]
        if self.nested:
            count = len(self.area)
            inner = total_by(self.pull[:, None, None] * shares, self.parent, count)
            zones += total_by(self.pull, self.parent, count)[:, None, None] * zones - inner
        zones = jnp.maximum(zones + self.offset[..., None], self.floor[..., None]) * self.stands[..., None]
        zones /= zones.sum(1, keepdims=True) + TINY
        for done in range(RAKING_ROUNDS if self.raked else 0):
            if done:
                zones /= zones.sum(1, keepdims=True) + TINY
            summed = (self.weight[:, None, None] * zones).sum(0)
            zones *= jnp.where(self.pinned[..., None], shares[0] / (summed + TINY), 1)
        return zones


@dataclass(frozen=True, eq=False)
class Zones:
    of_district: Int[np.ndarray, "district"]
    """Districts outside all the opinion's areas have the number after the last zone."""
    size: Float[np.ndarray, "zone"]
    """Valid votes."""
    mean: Float[np.ndarray, "zone name"]
    """The expected shares."""
    national: bool
    """Whether the one zone is the nation, with the very shares that were drawn."""
    sampler: ZoneShares
    warnings: tuple[Notice, ...]


def cut_zones(election: Election, opinion: Opinion, baseline: Baseline, categories: Categories) -> Zones:
    districts = area_districts(election, opinion)
    areas = len(districts)
    home, around = np.full(len(baseline.size), areas), np.full(areas, areas)
    for area in sorted(range(areas), key=lambda area: -len(districts[area])):
        if districts[area]:
            around[area] = np.bincount(home[districts[area]]).argmax()
            home[districts[area]] = area
    used = np.unique(home[home < areas])
    zone_of_area = np.full(areas + 1, len(used))
    zone_of_area[used] = np.arange(len(used))
    of_district, parent = zone_of_area[home], zone_of_area[around]

    votes = np.zeros((len(used) + 1, len(opinion.names)))
    cells = (of_district[baseline.district], categories.source[baseline.party])
    np.add.at(votes, cells, baseline.share * baseline.weight)
    size, stands = votes[:-1].sum(1), votes[:-1] > 0
    # A frame's areas speak for themselves, and its nation may reach beyond the election's districts.
    from_frame = opinion.weights is not None or not all(districts)
    inner_size = np.array([baseline.size[members].sum() for members in districts]) * (not from_frame)
    inside = np.bincount(parent, inner_size, len(used) + 1)[:-1]
    meant = opinion.adds_up and not opinion.uncovered
    trust = np.clip(size / (size + inside) / FULL_PULL_SHARE, meant, 1)
    pull = inner_size * np.append(trust / size, 0)[parent]

    mean = opinion.mean[used].astype(float)
    linear = mean.copy()
    for zone in np.flatnonzero(inside):
        children = parent == zone
        linear[zone] += pull[children] @ (mean[zone] - opinion.mean[children])
        before = votes[np.unique(of_district[districts[used[zone]]])].sum(0)
        alike = votes[zone] * (mean[zone] + TINY) / (before + TINY)
        rest = linear[zone] + (1 - trust[zone]) * (alike / alike.sum() - mean[zone])
        mean[zone] = np.maximum(rest, 0.1 * alike / alike.sum())
    offset = mean - linear
    floor = 0.02 * mean * (inside > 0)[:, None]

    # The polls of an area know a party that stands only there better than the nation's do.
    within = np.isin(np.arange(len(used)), of_district[districts[0]])
    pinned = np.outer(within, stands[used == 0].any(0))
    weight = size * within / (size @ within + TINY)
    raked = bool(within.sum() > 1 and pinned.any() and not from_frame)
    whole = used.tolist() == [0] and bool(stands.all())
    mean = mean * stands + TINY
    mean /= mean.sum(1, keepdims=True)
    for _ in range(RAKING_ROUNDS if raked else 0):
        mean *= np.where(pinned, (opinion.mean[0] + TINY) / (weight @ mean + TINY), 1)
        mean /= mean.sum(1, keepdims=True)
    sampler = ZoneShares(
        area=used.astype(np.int32),
        parent=parent.astype(np.int32),
        pull=pull.astype(np.float32),
        offset=offset.astype(np.float32),
        floor=floor.astype(np.float32),
        stands=stands.astype(np.float32),
        weight=weight.astype(np.float32),
        pinned=pinned,
        nested=bool(inside.any()),
        raked=raked,
        whole=whole,
    )
    outside = list(
        dict.fromkeys(
            d.region if d.region and (home[list(election.areas[d.region])] == areas).all() else d.id
            for d, area in zip(election.districts, home, strict=True)
            if area == areas
        )
    )
    warning = notice("unpolled_areas_follow", areas=outside)
    return Zones(of_district, size, mean, whole and not outside, sampler, (warning,) if outside else ())
