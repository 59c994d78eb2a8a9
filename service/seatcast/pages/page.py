"""The pages, each one file that needs no other."""

import base64
import hashlib
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, get_args

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from seatcast.features.forecasts.rows import ForecastRow
from seatcast.features.questions.changes import Changes
from seatcast.pages import gallery, story
from seatcast.pages.charts.chart import USUAL_WIDTH, inline_svg
from seatcast.pages.subject import Entry, Subject, counted, long_date, seat_range
from seatcast.platform.problems import Refusal
from seatcast.platform.web.links import link
from seatcast.platform.web.readers import Content
from seatcast.wording.chances import as_percent

Section = Literal[
    "headline",
    "hemicycle",
    "seats",
    "parties",
    "coalitions",
    "builder",
    "trend",
    "history",
    "districts",
    "contests",
    "survey",
    "method",
]
SECTIONS = get_args(Section)
NARROW_WIDTH = 340
MOST_IN_BUILDER = 24


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    subtitle: str
    wide: Markup
    narrow: Markup


def forecast_page(subject: Subject, changes: Changes | None, only: Collection[str], follows: bool) -> Content:
    """A page that `follows` an election offers its reader each newer forecast."""
    wanted = set(only or SECTIONS)
    wanted -= {"history"} if len(subject.history) < 2 else set()
    wanted -= {"districts"} if len(subject.document["districts"]) < 2 and not only else set()
    wanted -= {"seats"} if subject.final and not only else set()
    if subject.document["house"]["seats"]["high"] <= 1 and not only:
        wanted -= {"hemicycle", "seats", "coalitions", "builder"}
    try:
        builder = _builder(subject)
    except Refusal:
        # Format 1 kept nothing of pruned draws. All else is in the document.
        builder, wanted = None, wanted - {"hemicycle", "builder"}
    classes = {id: f"p{position}" for position, id in enumerate(subject.entries)}
    return _page(
        "forecast.html",
        colours="".join(f".{name}{{--party:{subject.colour(id)}}}" for id, name in classes.items()),
        headers={"X-Forecast": subject.document["id"]},
        classes=classes,
        subject=subject,
        forecast=subject.document,
        story=story,
        wanted=wanted,
        embedded=bool(only),
        follows=follows,
        figures={name: _figure(name, subject) for name in get_args(gallery.ChartName) if name in wanted},
        builder=builder,
        changes=changes,
    )


def index_page(entries: Sequence[tuple[Any, ForecastRow | None]], following: str | None) -> Content:
    """`entries` are elections, each with its latest forecast."""
    return _page(
        "index.html",
        colours="",
        headers={},
        entries=entries,
        following=following,
        follows=False,
        embedded=False,
    )


def _figure(name: gallery.ChartName, subject: Subject) -> Figure:
    wide, narrow = (gallery.draw(name, subject, width) for width in (USUAL_WIDTH, NARROW_WIDTH))
    return Figure(name, wide.title, wide.subtitle, Markup(inline_svg(wide)), Markup(inline_svg(narrow)))


def _builder(subject: Subject) -> Entry:
    """The parties on offer, and for the script their seats in each draw, then the majority line."""
    draws = subject.draws()
    rows = {party: row for row, party in enumerate(draws.parties) if draws.takes_seats[row]}
    parties = [one for one in subject.ranked if one["id"] in rows and one["p_any_seat"] >= 0.05][
        :MOST_IN_BUILDER
    ]
    table = np.vstack([draws.seats[[rows[party["id"]] for party in parties]], draws.majority_line()])
    packed = base64.b64encode(zlib.compress(table.astype("<i2").tobytes(), 3)).decode()
    return {"parties": parties, "draws": table.shape[1], "packed": packed}


def _page(template: str, colours: str, headers: dict[str, str], **context: Any) -> Content:
    style, script = _asset("page.css") + colours, _asset("page.js")
    html = (
        _templates()
        .get_template(template)
        .render(style=Markup(style), script=Markup(script), root=link(""), **context)
        .encode()
    )
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; img-src data:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'"
    )
    headers = {"Content-Security-Policy": policy, **headers}
    return Content(html, "text/html", headers)


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


@cache
def _asset(name: str) -> str:
    return PackageLoader(__package__).get_source(_templates(), name)[0]


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "date": long_date,
        "counted": counted,
        "range": seat_range,
        "odds": as_percent,
        "signed": lambda number, digits=0: (
            f"{number:+.{digits}f}".replace("-", "−") if round(number, digits) else "0"
        ),
    }
    return templates
