"""The joint draws that a forecast keeps."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Draws:
    parties: tuple[str, ...]
    """The declared parties, then the local names that came first or won a seat in some draw."""
    districts: tuple[str, ...]
    takes_seats: np.ndarray
    """By party."""
    percent: np.ndarray
    """By party and draw."""
    seats: np.ndarray
    """By party and draw."""
    winners: np.ndarray
    """By district and draw: the position in `parties` of the one that came first, or -1 for none."""

    def __len__(self) -> int:
        return self.seats.shape[1]
