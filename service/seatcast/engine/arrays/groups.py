"""Ragged groups of items, such as the lists of each district or the districts of each party."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from seatcast.engine.arrays.arithmetic import Arithmetic, Values
from seatcast.engine.arrays.contests import Contests, bucket_contests
from seatcast.engine.arrays.pytrees import pytree, static
from seatcast.engine.arrays.shapes import Bool, Int


@pytree
class Groups:
    group: Int[np.ndarray, "item"]
    order: Int[np.ndarray, "group"]
    """The groups, bucket after bucket."""
    place: Int[np.ndarray, "group"]
    """Its position in `order`."""
    shapes: tuple[tuple[int, int], ...] = static()
    item: Int[np.ndarray, "slot"] | None = None
    """None where the items are the slots of the slabs already."""
    real: Bool[np.ndarray, "slot 1"] | None = None
    slot: Int[np.ndarray, "item"] | None = None

    def split(self, values: Values) -> list[Values]:
        """Values by item, as a `[width, group, draw]` slab for each bucket. Padding is zero."""
        if self.item is not None:
            values = values[self.item] * self.real
        ends = np.cumsum([width * count for width, count in self.shapes])
        return [
            values[end - width * count : end].reshape(width, count, -1)
            for end, (width, count) in zip(ends, self.shapes, strict=True)
        ]

    def join(self, arith: Arithmetic, slabs: Sequence[Values]) -> Values:
        values = arith.xp.concatenate([slab.reshape(-1, slab.shape[-1]) for slab in slabs])
        return values if self.slot is None else values[self.slot]

    def split_groups(self, values: Values) -> list[Values]:
        if len(self.shapes) == 1:
            return [values]
        ends = np.cumsum([count for _, count in self.shapes])
        return [values[order] for order in (self.order[a:b] for a, b in zip([0, *ends], ends, strict=False))]

    def total(self, arith: Arithmetic, values: Values) -> Values:
        # Scattering is quickest to compile, but on a GPU it adds floats in a different order each time.
        if values.dtype.kind in "bi" and self.item is not None and self.shapes[-1][0] > 1:
            return arith.add_up(values, self.group, len(self.order))
        totals = [arith.total(slab) for slab in self.split(values)]
        return totals[0] if len(totals) == 1 else arith.keep(arith.xp.concatenate(totals)[self.place])

    def spread(self, values: Values) -> Values:
        """Values by group, for each item. A lone group's are left to broadcast."""
        return values if len(self.order) == 1 else values[self.group]


def groups_of(contests: Contests) -> Groups:
    """The candidacies of each contest."""
    return Groups(contests.contest, contests.order, contests.order.argsort(), contests.shapes)


def group_by(group: Int[np.ndarray, "item"], groups: int) -> Groups:
    """Items by their group's number. A group may be empty."""
    members: list[dict[int, float]] = [{} for _ in range(groups)]
    for item, number in enumerate(group.tolist()):
        members[number][item] = 0
    table = bucket_contests(members, others=0)
    slot = np.zeros(len(group), np.int32)
    slot[table.party[table.real]] = np.flatnonzero(table.real)
    return replace(
        groups_of(table), group=group.astype(np.int32), item=table.party, real=table.real[:, None], slot=slot
    )
