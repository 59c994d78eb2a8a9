"""The list of elections, each with its leaders."""

from dataclasses import dataclass
from threading import Lock

from cachetools import LRUCache, cached
from sqlalchemy.orm import Session

from seatcast.features.elections.rows import ElectionRow
from seatcast.features.forecasts.rows import ForecastRow
from seatcast.pages import html, store
from seatcast.pages.look import House, Look
from seatcast.pages.sides import Side
from seatcast.pages.terms import Terms
from seatcast.platform.web.readers import Content
from seatcast.wording.language import speaking

MOST_LEADERS = 3


@dataclass(frozen=True)
class Outline:
    leaders: list[tuple[str, str, Side]]
    """Each with its name and colour."""
    terms: Terms
    one_seat: bool
    final: bool
    live: bool


@dataclass(frozen=True)
class Entry:
    election: ElectionRow
    latest: ForecastRow | None
    outline: Outline | None


def index_page(db: Session, rows: list[store.Listed], following: str | None, look: Look) -> Content:
    entries = [Entry(row, latest, _outline(db, latest) if latest else None) for row, latest in rows]
    colours = [colour for one in entries if one.outline for _name, colour, _side in one.outline.leaders]
    with speaking(look.language):
        return html.render("index.html", look, colours, entries=entries, following=following, embedded=False)


@cached(LRUCache(8 * store.INDEX_LENGTH), key=lambda db, forecast: forecast.id, lock=Lock())
def _outline(db: Session, forecast: ForecastRow) -> Outline:
    """From the same sides as its page, so that the two tell one story."""
    subject = store.load_subject(db, forecast, House())
    sides = [side for at, side in enumerate(subject.sides) if at < 2 or side.seats.mean]
    leaders = [(subject.name(side.id), subject.colour(side.id), side) for side in sides[:MOST_LEADERS]]
    return Outline(leaders, subject.terms, subject.one_seat, subject.final, subject.live)
