"""What the coalition builder's script needs: the sides on offer, their seats in each draw, and its sentences."""

import zlib
from dataclasses import dataclass

import numpy as np

from seatcast.engine.declared.names import UNLISTED
from seatcast.pages.figures import chance
from seatcast.pages.sides import Side
from seatcast.pages.subject import Subject
from seatcast.wording.language import _, spoken

MOST_SIDES = 24
LEAST_CHANCE_OF_A_SEAT = 0.05


@dataclass(frozen=True)
class Choice:
    side: Side
    seats: int
    """In the typical result, as the hemicycle has them."""


def choices(subject: Subject) -> list[Choice]:
    sitting = dict(zip(subject.draws().parties, subject.draws().takes_seats, strict=True))
    sides = [
        side
        for side in subject.sides
        if side.id != UNLISTED
        and all(sitting[id] for id in side.members)
        and 1 - side.seats.distribution[0] >= LEAST_CHANCE_OF_A_SEAT
    ]
    return [
        Choice(side, sum(subject.typical_seats[id] for id in side.members)) for side in sides[:MOST_SIDES]
    ]


def packed_draws(subject: Subject) -> bytes:
    """Deflated 16-bit rows: each choice's seats, all that are taken, and the choice that wins a tie."""
    draws = subject.draws()
    members = [[draws.parties.index(id) for id in choice.side.members] for choice in choices(subject)]
    casting = np.full(len(draws), -1)
    if draws.tie_goes_to is not None:
        for position, rows in enumerate(members):
            casting = np.where(np.isin(draws.tie_goes_to, rows), position, casting)
    table = np.vstack([*map(draws.seats_of, members), draws.taken_by(range(len(draws.parties))), casting])
    return zlib.compress(table.astype("<i2").tobytes(), 3)


def words(subject: Subject) -> dict[str, object]:
    """The script fills the blanks. It takes a plural's form by the name that CLDR gives it."""
    form = spoken().locale.plural_form
    samples = {form(count): count for count in reversed(range(200))}
    return {
        "seats": {name: subject.terms.seats(count, "{count}") for name, count in samples.items()},
        "chances": [chance(0), *(chance(percent / 100) for percent in range(1, 100)), chance(1)],
        "chance": _("{chance} chance of a majority", chance="{chance}"),
        "majority": _("A majority"),
        "none": _("No majority"),
        "sure": _("{verdict}, with {seats} together.", verdict="{verdict}", seats="{seats}"),
        "range": _(
            "{verdict}, with {seats} together (likely range {low} to {high}).",
            verdict="{verdict}",
            seats="{seats}",
            low="{low}",
            high="{high}",
        ),
    }
