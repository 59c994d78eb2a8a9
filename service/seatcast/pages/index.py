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
    leaders: list[tuple[str, Side]]
    """Each with its name."""
    terms: Terms
    one_seat: bool
    final: bool


@dataclass(frozen=True)
class Entry:
    election: ElectionRow
    latest: ForecastRow | None
    outline: Outline | None


def index_page(db: Session, rows: list[store.Listed], following: str | None, look: Look) -> Content:
    entries = [Entry(row, latest, _outline(db, latest) if latest else None) for row, latest in rows]
    with speaking(look.language):
        return html.render("index.html", look, entries=entries, following=following, embedded=False)


@cached(LRUCache(8 * store.INDEX_LENGTH), key=lambda db, forecast: forecast.id, lock=Lock())
def _outline(db: Session, forecast: ForecastRow) -> Outline:
    """From the same sides as its page, so that the two tell one story."""
    subject = store.load_subject(db, forecast, House())
    leaders = [(subject.name(side.id), side) for side in subject.sides[:MOST_LEADERS]]
    return Outline(leaders, subject.terms, subject.one_seat, subject.final)
