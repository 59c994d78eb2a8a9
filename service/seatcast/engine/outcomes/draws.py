"""The joint draws that a forecast keeps."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from seatcast.engine.arrays.shapes import Bool, Float, Int
from seatcast.engine.errors import InvalidInput

SHARE_PARTS = 50_000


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
    tie_goes_to: Int[np.ndarray, "tie_draw"] | None = None
    """The position of the party that controls a tied house: one for all draws, or one for each."""
    candidacies: Int[np.ndarray, "candidacy 2"] | None = None
    """The district and party of each row of `district_shares`."""
    district_shares: Int[np.ndarray, "candidacy share_draw"] | None = None
    """In parts of `SHARE_PARTS`, for the first draws. Kept only where the geography asks for it."""

    def __len__(self) -> int:
        return self.seats.shape[1]

    def seats_of(self, rows: Iterable[int]) -> Int[np.ndarray, "draw"]:
        return self.seats[list(rows)].sum(axis=0, dtype=np.int16)

    def taken_by(self, rows: Iterable[int]) -> Int[np.ndarray, "draw"]:
        """As `seats_of`, less the seats that stay empty."""
        return self.seats_of(row for row in rows if self.takes_seats[row])

    def majority_line(self) -> Int[np.ndarray, "draw"]:
        """The fewest seats that are more than half of those taken."""
        return self._sitting // 2 + 1

    def has_majority(self, rows: Iterable[int]) -> Bool[np.ndarray, "draw"]:
        """More than half of the seats taken, or half of them and the party that controls a tie."""
        rows = list(rows)
        casting = 0 if self.tie_goes_to is None else np.isin(self.tie_goes_to, rows)
        return 2 * self.taken_by(rows) + casting > self._sitting

    @cached_property
    def _sitting(self) -> Int[np.ndarray, "draw"]:
        return self.taken_by(range(len(self.parties)))

    def district_percent(
        self, candidacies: slice | list[int], draws: slice = slice(None)
    ) -> Float[np.ndarray, "row draw"]:
        assert self.district_shares is not None
        return self.district_shares[candidacies, draws] / (SHARE_PARTS / 100)

    def with_shares(self, path: str) -> "Draws":
        """The first draws, as many as have the districts' shares."""
        if self.district_shares is None:
            raise InvalidInput(path, "Districts' shares are stored only under the geography `margins`.")
        return self.first(self.district_shares.shape[1])

    def first(self, count: int) -> "Draws":
        by_draw = {name: getattr(self, name) for name in ("percent", "seats", "winners", "district_shares")}
        ties = None if self.tie_goes_to is None else self.tie_goes_to[:count]
        cut: dict[str, Any] = {name: part[:, :count] for name, part in by_draw.items() if part is not None}
        return replace(self, tie_goes_to=ties, **cut)

    def where(self, kept: Bool[np.ndarray, "draw"]) -> "Draws":
        """The national figures of the draws that a mask keeps."""
        percent, seats = (part.compress(kept, axis=1) for part in (self.percent, self.seats))
        ties = None if self.tie_goes_to is None else np.broadcast_to(self.tie_goes_to, kept.shape)[kept]
        return Draws(self.parties, (), self.takes_seats, percent, seats, seats[:0], ties)

    def seats_alone(self) -> "Draws":
        """All that charts and pages need, at a twentieth of the size."""
        return replace(
            self,
            percent=self.percent[:, :0],
            winners=self.winners[:, :0],
            candidacies=None,
            district_shares=None,
        )

    @property
    def whole(self) -> bool:
        return self.percent.shape == self.seats.shape

    @property
    def nbytes(self) -> int:
        parts = (self.percent, self.seats, self.winners, self.district_shares)
        return sum(part.nbytes for part in parts if part is not None)
