"""Ragged groups of items, such as the lists of each district or the districts of each party."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from seatcast.engine.arrays.clerk import Clerk, Values
from seatcast.engine.arrays.contests import Contests, lay_out_contests
from seatcast.engine.arrays.pytrees import pytree, static


@pytree
class Groups:
    group: np.ndarray
    """By item."""
    order: np.ndarray
    """The groups, bucket after bucket."""
    place: np.ndarray
    """By group: its position in `order`."""
    shapes: tuple[tuple[int, int], ...] = static()
    item: np.ndarray | None = None
    """By slot of the slabs; None where the items are the slots already."""
    real: np.ndarray | None = None
    """By slot."""
    slot: np.ndarray | None = None
    """By item."""

    def split(self, values: Values) -> list[Values]:
        """Values by item, as a `[width, group, draw]` slab for each bucket. Padding is zero."""
        if self.item is not None:
            values = values[self.item] * self.real
        ends = np.cumsum([width * count for width, count in self.shapes])
        return [
            values[end - width * count : end].reshape(width, count, -1)
            for end, (width, count) in zip(ends, self.shapes, strict=True)
        ]

    def join(self, clerk: Clerk, slabs: Sequence[Values]) -> Values:
        values = clerk.xp.concatenate([slab.reshape(-1, slab.shape[-1]) for slab in slabs])
        return values if self.slot is None else values[self.slot]

    def split_groups(self, values: Values) -> list[Values]:
        if len(self.shapes) == 1:
            return [values]
        ends = np.cumsum([count for _, count in self.shapes])
        return [values[order] for order in (self.order[a:b] for a, b in zip([0, *ends], ends, strict=False))]

    def total(self, clerk: Clerk, values: Values) -> Values:
        # Scattering is quickest to compile, but on a GPU it adds floats in a different order each time.
        if values.dtype.kind in "bi" and self.item is not None and self.shapes[-1][0] > 1:
            return clerk.add_up(values, self.group, len(self.order))
        totals = [clerk.total(slab) for slab in self.split(values)]
        return totals[0] if len(totals) == 1 else clerk.keep(clerk.xp.concatenate(totals)[self.place])

    def spread(self, values: Values) -> Values:
        """Values by group, for each item. A lone group's are left to broadcast."""
        return values if len(self.order) == 1 else values[self.group]


def groups_of(contests: Contests) -> Groups:
    """The candidacies of each contest."""
    return Groups(contests.contest, contests.order, contests.order.argsort(), contests.shapes)


def group_by(group: np.ndarray, groups: int) -> Groups:
    """Items by their group's number. A group may be empty."""
    members: list[dict[int, float]] = [{} for _ in range(groups)]
    for item, number in enumerate(group.tolist()):
        members[number][item] = 0
    table = lay_out_contests(members, others=0)
    slot = np.zeros(len(group), np.int32)
    slot[table.party[table.real]] = np.flatnonzero(table.real)
    return Groups(
        group.astype(np.int32),
        table.order,
        table.order.argsort(),
        table.shapes,
        item=table.party,
        real=table.real[:, None],
        slot=slot,
    )


def number_pairs(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A number for each item's pair of labels, and one item for each distinct pair."""
    pair = first.astype(np.int64) * (int(second.max()) + 1) + second
    _, example, number = np.unique(pair, return_index=True, return_inverse=True)
    return number, example
