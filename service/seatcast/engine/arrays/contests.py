"""A ragged table of who stands where, laid out for the kernels.

Contests of like width share a bucket, and a bucket is a dense `[width, contest]` slab of one flat candidacy
axis. Values by candidacy, with draws last, then split into slabs without a copy, and cost follows the
candidacies rather than contests × names.
"""

from collections.abc import Mapping, Sequence
from functools import cache

import jax.numpy as jnp
import numpy as np
from jax import lax

from seatcast.engine.arrays.pytrees import pytree, static
from seatcast.engine.arrays.reductions import highest, total
from seatcast.engine.arrays.shapes import Array, Bool, Int, Shaped
from seatcast.engine.arrays.size_classes import rounded_up, step_within

MOST_BUCKETS = 4
# A further bucket lengthens compiling, so it must spare this share of the slots.
BUCKET_COST = 0.2
CONTESTS_PER_SPARE, MOST_SPARE_SLOTS = 16, 4
LEAST_LEAD = 1.001


@pytree
class Contests:
    """Districts, or the constituencies of a mixed system."""

    party: Int[np.ndarray, "candidacy"]
    """The row in `Ballot.names`. Padding belongs to the last row, the others."""
    contest: Int[np.ndarray, "candidacy"]
    """The contest's position in the election."""
    real: Bool[np.ndarray, "candidacy"]
    """False for padding, whose votes must be zero."""
    votes: Shaped[np.ndarray, "candidacy"]
    """The votes that the table was laid out from."""
    order: Int[np.ndarray, "contest"]
    """The contests' positions in the election, bucket after bucket."""
    shapes: tuple[tuple[int, int], ...] = static()
    """Each bucket's width and number of contests."""

    def split(self, values: Shaped[Array, "candidacy ..."]) -> list[Shaped[Array, "width contest ..."]]:
        ends = np.cumsum([width * count for width, count in self.shapes])
        return [
            values[end - width * count : end].reshape(width, count, *values.shape[1:])
            for end, (width, count) in zip(ends, self.shapes, strict=True)
        ]

    def join(self, slabs: Sequence[Shaped[Array, "width contest ..."]]) -> Shaped[Array, "candidacy ..."]:
        return jnp.concatenate([slab.reshape(-1, *slab.shape[2:]) for slab in slabs])

    def totals(self, values: Shaped[Array, "candidacy ..."]) -> Shaped[Array, "candidacy ..."]:
        """For each candidacy, the sum over its contest."""
        sums = jnp.concatenate([total(slab) for slab in self.split(values)])
        return lax.optimization_barrier(sums)[self.order.argsort()[self.contest]]

    def put_ahead(
        self, votes: Shaped[Array, "candidacy draw"], chosen: Bool[np.ndarray, "candidacy"]
    ) -> Shaped[Array, "candidacy draw"]:
        """Raise the chosen ones just past their rivals, where they are behind."""
        pairs = zip(self.split(votes), self.split(jnp.asarray(chosen)[:, None]), strict=True)
        return self.join(
            [
                jnp.where(one, jnp.maximum(slab, LEAST_LEAD * highest(jnp.where(one, 0, slab))), slab)
                for slab, one in pairs
            ]
        )


def bucket_contests(
    tables: Sequence[Mapping[int, float]],
    others: int,
    least_widths: Sequence[int] | None = None,
    roomy: bool = False,
) -> Contests:
    """Lay out each contest's votes, given by party row. Within a contest the given order is kept."""
    widths = np.array([max(len(table), 1) for table in tables])
    widths = widths if least_widths is None else np.maximum(widths, least_widths)
    limits = np.array(bucket_widths(widths))
    ends = np.searchsorted(np.sort(widths), limits, side="right")
    if roomy:
        limits, ends = _with_room(limits, ends)
    members = [np.sort(part) for part in np.split(widths.argsort(kind="stable"), ends[:-1])]
    entries = [list(table.items()) for table in tables]
    slots = [
        (contest, *entries[contest][slot], True)
        if slot < len(entries[contest])
        else (contest, others, 0, False)
        for width, contests in zip(limits.tolist(), members, strict=True)
        for slot in range(width)
        for contest in contests
    ]
    contest, party, votes, real = zip(*slots, strict=True)
    return Contests(
        party=np.array(party, np.int32),
        contest=np.array(contest, np.int32),
        real=np.array(real),
        votes=np.array(votes, np.float64),
        order=np.concatenate(members).astype(np.int32),
        shapes=tuple(
            (width, len(contests)) for width, contests in zip(limits.tolist(), members, strict=True)
        ),
    )


def _with_room(
    limits: Int[np.ndarray, "bucket"], ends: Int[np.ndarray, "bucket"]
) -> tuple[Int[np.ndarray, "kept"], Int[np.ndarray, "kept"]]:
    """Buckets end at round numbers, so that a contest can move up; and the widest, if small, has slots to spare."""
    step = step_within(int(ends[-1]) // CONTESTS_PER_SPARE)
    ends = np.append(ends[:-1] // step * step, ends[-1])
    counts = np.diff(ends, prepend=0)
    spare = step_within(min(int(counts @ limits // (CONTESTS_PER_SPARE * counts[-1])), MOST_SPARE_SLOTS))
    return np.append(limits[:-1], rounded_up(int(limits[-1]), spare))[counts > 0], ends[counts > 0]


def bucket_widths(widths: Int[np.ndarray, "contest"], bucket_cost: float = BUCKET_COST) -> tuple[int, ...]:
    """The bucket widths, in rising order, that waste the fewest slots."""
    distinct, counts = np.unique(widths, return_counts=True)
    below = np.concatenate([[0], counts.cumsum()])
    penalty = bucket_cost * widths.sum()

    @cache
    def best(end: int, buckets: int) -> tuple[float, tuple[int, ...]]:
        if end == 0:
            return 0, ()
        width = int(distinct[end - 1])
        choices = []
        for start in range(end if buckets > 1 else 1):
            cost, narrower = best(start, buckets - 1)
            choices.append((cost + penalty + width * (below[end] - below[start]), (*narrower, width)))
        return min(choices)

    return best(len(distinct), MOST_BUCKETS)[1]
