"""The joint draws that a forecast keeps."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from seatcast.engine.arrays.shapes import Bool, Float, Int


@dataclass(frozen=True, eq=False)
class Draws:
    parties: tuple[str, ...]
    """The declared parties, then the local names that won a district or a seat in some draw."""
    districts: tuple[str, ...]
    takes_seats: Bool[np.ndarray, "party"]
    percent: Float[np.ndarray, "party percent_draw"]
    seats: Int[np.ndarray, "party draw"]
    winners: Int[np.ndarray, "district winner_draw"]
    """Positions in `parties`, or -1 for none."""

    def __len__(self) -> int:
        return self.seats.shape[1]

    def seats_of(self, rows: Iterable[int]) -> Int[np.ndarray, "draw"]:
        return self.seats[list(rows)].sum(axis=0, dtype=np.int16)

    def taken_by(self, rows: Iterable[int]) -> Int[np.ndarray, "draw"]:
        """As `seats_of`, less the seats that stay empty."""
        return self.seats_of(row for row in rows if self.takes_seats[row])

    def majority_line(self) -> Int[np.ndarray, "draw"]:
        """The fewest seats that are more than half of those taken."""
        return self.taken_by(range(len(self.parties))) // 2 + 1

    def where(self, kept: Bool[np.ndarray, "draw"]) -> "Draws":
        """The national figures of the draws that a mask keeps."""
        percent, seats = (part.compress(kept, axis=1) for part in (self.percent, self.seats))
        return replace(self, percent=percent, seats=seats, districts=(), winners=seats[:0])

    def seats_alone(self) -> "Draws":
        """All that charts and pages need, at a twentieth of the size."""
        return replace(self, percent=self.percent[:, :0], winners=self.winners[:, :0])

    @property
    def whole(self) -> bool:
        return self.percent.shape == self.seats.shape

    @property
    def nbytes(self) -> int:
        return self.percent.nbytes + self.seats.nbytes + self.winners.nbytes

    def typical(self) -> int:
        """The draw whose seats are nearest to the mean."""
        seats = self.seats[self.seats.any(axis=1)].astype(np.float32)
        return int(np.square(seats - seats.mean(axis=1, keepdims=True)).sum(axis=0).argmin())
