"""The clerk of an exact count: NumPy arrays of fractions, nothing compiled, and a record of every step."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, TypeVar

import numpy as np

from seatcast.engine.arrays.clerk import Clerk, State, Values
from seatcast.engine.errors import InvalidInput

Record = TypeVar("Record")

# Figures handled in seat-by-seat loops: some seconds' work, and far more than a real election takes.
MOST_WORK = 1_000_000


def exactly(value: Any) -> Fraction:
    """The decimal that was written, not the binary float nearest to it."""
    if isinstance(value, float):
        return Fraction(int(value)) if value.is_integer() else Fraction(str(value))
    return Fraction(value)


class ExactClerk(Clerk):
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

    def add_up(self, values: Values, group: Values, groups: int) -> Values:
        totals = np.zeros((groups, *values.shape[1:]), np.int64)
        np.add.at(totals, group, values)
        return totals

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
