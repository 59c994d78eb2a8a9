"""Each region's turnout, against the rest of its zone's.

It matters to a regional party. Its national share is its share at home times its region's part of the vote, so even
the true national result leaves its share at home uncertain: by a seventh in Scotland in 2015 and in 2017.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import jax
import numpy as np

from seatcast.engine.arrays.codes import distinct_rows, example_rows, group_means
from seatcast.engine.arrays.pytrees import pytree, static
from seatcast.engine.arrays.reductions import total_by
from seatcast.engine.arrays.shapes import Array, Float, Int, PRNGKeyArray
from seatcast.engine.factors.model import Family, family
from seatcast.engine.geography.zones import TINY

if TYPE_CHECKING:
    from seatcast.engine.geography.swing.layout import Candidacies


@pytree
class Turnout:
    """An area is what a region has in one zone."""

    regions: Family
    zone: Int[np.ndarray, "area"]
    weight: Float[np.ndarray, "area"]
    """Its part of its zone's votes."""
    area: Int[np.ndarray, "cell"]
    pull: Float[np.ndarray, "cell"]
    """How far its category's level must fall to keep its total, for each unit of the log of the cell's turnout."""
    slack: Float[np.ndarray, "category"]
    """The SD of all those falls together."""
    zones: int = static()

    def draw(self, key: PRNGKeyArray, draws: int) -> Float[Array, "cell draw"]:
        """In logs."""
        turnout = jax.lax.optimization_barrier(self.regions.effect(self.regions.draw(key, draws)))
        turnout -= total_by(self.weight[:, None] * turnout, self.zone, self.zones)[self.zone]
        return jax.lax.optimization_barrier(turnout)[self.area]


def prepare_turnout(
    candidacies: Candidacies,
    sd: Float[np.ndarray, "district"],
    gain: Float[np.ndarray, "zone_or_outside name"],
) -> Turnout:
    """`gain` is as in `Matched`."""
    category, votes = candidacies.category, candidacies.share * candidacies.weight
    area = distinct_rows([candidacies.zone, candidacies.region])
    first, own_sd = example_rows(area), group_means(sd[candidacies.district], area, candidacies.weight)
    weight = np.bincount(area, votes / (np.bincount(candidacies.zone, votes) + TINY)[candidacies.zone])
    part = votes / (np.bincount(category, votes) + TINY)[category]
    # Those outside the polls, and those who hold their support, have no total to keep.
    half_gain = np.pad(gain[:-1] / 2, ((0, 1), (0, 1))).ravel()
    home = distinct_rows([category, area])
    rows = example_rows(home)
    exposed = (np.bincount(home, part) - weight[area[rows]]) * own_sd[rows]
    return Turnout(
        regions=family("turnout", candidacies.region[first], own_sd[first], heavy_tails=False),
        zone=candidacies.zone[first].astype(np.int32),
        weight=weight.astype(np.float32),
        area=candidacies.by_cell(area).astype(np.int32),
        pull=np.bincount(candidacies.cell, part * half_gain[category]).astype(np.float32),
        slack=(half_gain * np.sqrt(np.bincount(category[rows], exposed**2, len(half_gain)))).astype(
            np.float32
        ),
        zones=len(gain),
    )
