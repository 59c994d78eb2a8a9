"""One district or constituency in full: odds, shares, last time and status."""

from dataclasses import dataclass
from urllib.parse import quote, urlencode

from seatcast.engine.arrays.estimates import Estimate
from seatcast.engine.declared.names import OTHERS
from seatcast.pages.places import LEAST_CHANCE, LEAST_SEATS, Place, as_shares
from seatcast.wording.language import _, percent

# A name below this share, now and last time, is left off a card unless it might win.
LEAST_PERCENT, MOST_LINES = 1, 14


@dataclass(frozen=True)
class Line:
    id: str
    p_win: float
    seats: float
    forecast: Estimate | None
    votes: float | None
    counted: float | None
    """Its percent of the votes that are in."""
    previous: float | None

    @property
    def percent(self) -> float | None:
        return self.forecast.mean if self.counted is None and self.forecast else self.counted


def lines(place: Place) -> list[Line]:
    counted, previous = as_shares(place.votes), place.previous
    contenders = {one.id: one for one in place.contenders}
    found = [
        Line(
            id=id,
            p_win=one.p_win if (one := contenders.get(id)) else 0,
            seats=one.seats if one else 0,
            forecast=one.percent if one else None,
            votes=place.votes.get(id, 0) if counted else None,
            counted=counted.get(id, 0) if counted else None,
            previous=previous.get(id),
        )
        for id in contenders | counted | {id: share for id, share in previous.items() if id == place.holder}
    ]
    found.sort(key=lambda line: (line.id == OTHERS, 0 if place.shared else -line.p_win, -(line.percent or 0)))
    return [
        line
        for line in found
        if line.p_win >= LEAST_CHANCE
        or line.seats >= LEAST_SEATS
        or max(line.percent or 0, line.previous or 0) >= LEAST_PERCENT
    ][:MOST_LINES]


def status(place: Place) -> str:
    """Empty before any result."""
    if place.status == "counting" and place.rounds and place.counted_percent == 100:
        return _("First round counted")
    if place.status == "counting":
        return _(
            "{share} counted",
            share=percent(min(place.counted_percent, 100 if place.counted_percent == 100 else 99)),
        )
    return {"declared": _("Declared"), "called": _("Called"), "waiting": ""}[place.status]


def path(place: Place) -> str:
    """Its address under an election's or a forecast's page."""
    district, constituency = place.key
    return f"/districts/{quote(district, safe='')}" + (
        f"?{urlencode({'constituency': constituency})}" if constituency else ""
    )
