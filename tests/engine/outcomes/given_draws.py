import numpy as np

from seatcast.engine.outcomes.draws import Draws


def draws_of(seats, absent=()):
    """Draws of one district, D, from seats by party (P0, P1...) and draw."""
    seats = np.array(seats, np.int16)
    return Draws(
        parties=tuple(f"P{row}" for row in range(len(seats))),
        districts=("D",),
        takes_seats=~np.isin(np.arange(len(seats)), absent),
        percent=(100 * seats / np.maximum(seats.sum(axis=0), 1)).astype(np.float32),
        seats=seats,
        winners=seats.argmax(axis=0)[None].astype(np.int16),
    )
