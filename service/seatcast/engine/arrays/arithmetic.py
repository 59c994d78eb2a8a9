"""The two arithmetics that the counting kernels are written against.

A kernel takes its loops, its lots and the few operations in which number types differ from an `Arithmetic`. So
the same code is compiled in float32 for a simulation, and runs at once on fractions for an exact count.
"""

from __future__ import annotations

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache, reduce
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from seatcast.engine.arrays import reductions, sampling
from seatcast.engine.arrays.codes import sum_by
from seatcast.engine.arrays.shapes import PRNGKeyArray
from seatcast.engine.errors import InvalidInput

State = TypeVar("State")
Values = Any
"""An array of the arithmetic's kind, with draws on the last axis."""

FOLDS = 8
"""A slab too wide to add row by row is first added up in this many parts."""
Record = TypeVar("Record")
# Figures handled in seat-by-seat loops: some seconds' work, and far more than a real election takes.
MOST_WORK = 1_000_000


class Arithmetic(ABC):
    xp: Any
    slack: float
    """The relative difference below which two figures are equal."""

    def __init__(self, ties: Sequence[str], whole_votes: bool) -> None:
        self.ties = tuple(tie for tie in ties if tie != "lot")
        self.whole_votes = whole_votes

    @abstractmethod
    def number(self, value: Any) -> Values:
        """A figure of the rule, or an array of them, fit to compute with."""

    @abstractmethod
    def rough(self, values: Values) -> Values:
        """Floats, for a search that only needs to come close."""

    @abstractmethod
    def floor(self, values: Values) -> Values:
        """Rounded down, in a type that is quick to go on with."""

    @abstractmethod
    def root(self, whole: Values) -> Values:
        """The square roots of whole numbers."""

    @abstractmethod
    def add_up(self, values: Values, group: Values, groups: int) -> Values: ...

    @abstractmethod
    def lots(self, shape: tuple[int, ...], turn: Any) -> Values:
        """Random positive integers, all different within a draw."""

    @abstractmethod
    def choose(self, tied: Values, keys: Sequence[Values], wanted: Values, turn: Any) -> Values:
        """Those of `tied` with the highest keys, then by lot: at least one, and at most `wanted`."""

    @abstractmethod
    def repeat(self, times: int, step: Callable[[Any, State], State], state: State) -> State: ...

    @abstractmethod
    def loop(
        self, going: Callable[[State], Any], step: Callable[[Any, State], State], state: State, most: int
    ) -> State:
        """Step while `going` holds in any draw, and never more than `most` times."""

    def note(self, record: object) -> None:
        """Only an exact count keeps records, from which it explains itself."""

    def at_least(self, values: Values, bound: Values) -> Values:
        return values >= (bound * (1 - self.slack) if self.slack else bound)

    def keep(self, values: State) -> State:
        """Values that are worked out once, however many times they are read."""
        return values

    def total(self, slab: Values) -> Values:
        return slab.sum(axis=0)

    def highest(self, slab: Values) -> Values:
        return slab.max(axis=0)

    def total_of(self, figure: Callable[[State], Values], slabs: State) -> Values:
        """The total of a figure that is worked out row by row from a tree of slabs."""
        return figure(slabs).sum(axis=0)

    def divide(self, values: Values, by: Values) -> Values:
        """For ratios whose top is zero wherever their bottom is."""
        return values / self.xp.where(by > 0, by, 1)


class FloatArithmetic(Arithmetic):
    xp = jnp
    slack = 5e-7

    def __init__(self, key: PRNGKeyArray, ties: Sequence[str], whole_votes: bool) -> None:
        super().__init__(ties, whole_votes)
        self._key = key
        self._urns = itertools.count()

    def keep(self, values: State) -> State:
        return lax.optimization_barrier(values)

    def total(self, slab: Values) -> Values:
        return reductions.total(slab)

    def highest(self, slab: Values) -> Values:
        return reductions.highest(slab)

    def total_of(self, figure: Callable[[State], Values], slabs: State) -> Values:
        def rows(start: int, stop: int) -> Values:
            # Slicing the inputs, and not the figures, spares writing the figures to memory.
            return figure(jax.tree.map(lambda slab: lax.slice_in_dim(slab, start, stop), slabs))

        width = len(jax.tree.leaves(slabs)[0])
        height = 1 if width <= reductions.MOST_UNROLLED else -(-width // FOLDS)
        folded = reduce(
            lax.add, (rows(start, start + height) for start in range(0, width - height + 1, height))
        )
        total = folded[0] if height == 1 else self.total(self.keep(folded))
        return total + self.total(rows(width - width % height, width)) if width % height else total

    def number(self, value: Any) -> Values:
        return value

    def rough(self, values: Values) -> Values:
        return values.astype(np.float32)

    def floor(self, values: Values) -> Values:
        return jnp.floor(values)

    def root(self, whole: Values) -> Values:
        return jnp.sqrt(whole.astype(np.float32))

    def add_up(self, values: Values, group: Values, groups: int) -> Values:
        return jax.ops.segment_sum(values.astype(np.int32), group, groups, mode="promise_in_bounds")

    def lots(self, shape: tuple[int, ...], turn: Any) -> Values:
        rows = math.prod(shape[:-1])
        row = lax.iota(np.uint32, rows).reshape(*shape[:-1], 1)
        urn = jax.random.fold_in(self._key, jnp.uint32(turn) + np.uint32(next(self._urns) << 20))
        random = sampling.rough_bits(urn, shape)
        return (((random >> (rows.bit_length() + 1)) << rows.bit_length()) + row + 1).astype(np.int32)

    def choose(self, tied: Values, keys: Sequence[Values], wanted: Values, turn: Any) -> Values:
        for key in keys:
            key = jnp.where(tied, key, -np.inf)
            tied &= key == self.highest(key)
        lots = self.keep(self.lots(tied.shape, turn) * tied)
        return lots == jnp.maximum(self.highest(lots), 1)

    def repeat(self, times: int, step: Callable[[Any, State], State], state: State) -> State:
        return lax.fori_loop(0, times, step, state)

    def loop(
        self, going: Callable[[State], Any], step: Callable[[Any, State], State], state: State, most: int
    ) -> State:
        return lax.while_loop(
            lambda carry: (carry[0] < most) & jnp.any(going(carry[1])),
            lambda carry: (carry[0] + 1, step(*carry)),
            (0, state),
        )[1]


def exactly(value: Any) -> Fraction:
    """The decimal that was written, not the binary float nearest to it."""
    if isinstance(value, float):
        return Fraction(int(value)) if value.is_integer() else Fraction(str(value))
    return Fraction(value)


@cache
def _root(number: int) -> Fraction:
    """To 60 places. Squares are taken out first, so that roots in a rational ratio keep it, and ties stay ties."""
    factors = np.arange(1, math.isqrt(number) + 1)
    whole = int(factors[number % factors**2 == 0].max(initial=1))
    return whole * Fraction(math.isqrt(number // whole**2 * 10**120), 10**60)


class ExactArithmetic(Arithmetic):
    """NumPy arrays of fractions, nothing compiled, and a record of every step."""

    xp = np
    slack = 0

    def __init__(self, seed: int, ties: Sequence[str], whole_votes: bool) -> None:
        super().__init__(ties, whole_votes)
        self._random = np.random.default_rng(seed)
        self._records: list[object] = []
        self._work = 0

    def records(self, kind: type[Record]) -> list[Record]:
        return [record for record in self._records if isinstance(record, kind)]

    def note(self, record: object) -> None:
        self._records.append(record)

    def number(self, value: Any) -> Values:
        return np.frompyfunc(exactly, 1, 1)(value)

    def rough(self, values: Values) -> Values:
        return values.astype(float)

    def floor(self, values: Values) -> Values:
        return values // 1

    def root(self, whole: Values) -> Values:
        return np.frompyfunc(lambda number: _root(int(number)), 1, 1)(whole)

    def add_up(self, values: Values, group: Values, groups: int) -> Values:
        return sum_by(values.astype(np.int64), (group, groups))

    def lots(self, shape: tuple[int, ...], turn: Any) -> Values:
        return self._random.permutation(np.prod(shape)).reshape(shape) + 1

    def choose(self, tied: Values, keys: Sequence[Values], wanted: Values, turn: Any) -> Values:
        chosen, wanted = tied.copy(), np.broadcast_to(wanted, tied.shape[1:])
        lots = self.lots(tied.shape, turn)
        if "alternating" in self.ties:
            # The lot is that of the first tie, and its winner loses every second one.
            lots = lots * -np.sign(keys[self.ties.index("alternating")])
        keys = [np.broadcast_to(key, tied.shape) for key in (*keys, lots)]
        for contest in np.argwhere(tied.sum(axis=0) > wanted):
            cells = [(row, *contest) for row in np.flatnonzero(tied[:, *contest])]
            cells.sort(key=lambda cell: [key[cell] for key in keys], reverse=True)
            for cell in cells[wanted[*contest] :]:
                chosen[cell] = False
        return chosen

    def repeat(self, times: int, step: Callable[[Any, State], State], state: State) -> State:
        for turn in range(times):
            state = step(turn, state)
        return state

    def loop(
        self, going: Callable[[State], Any], step: Callable[[Any, State], State], state: State, most: int
    ) -> State:
        for turn in range(most):
            if not np.any(going(state)):
                break
            parts: tuple[Values, ...] = state if isinstance(state, tuple) else (state,)
            self._work += max(part.size for part in parts)
            if self._work > MOST_WORK:
                raise InvalidInput(
                    "districts",
                    "This count is too long to do at once. Put the smallest lists under `others`.",
                )
            state = step(turn, state)
        return state
