"""The odds of a majority, for the election's coalitions and the likeliest minimal ones."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from seatcast.engine.arrays.estimates import estimate_seats
from seatcast.pages.charts.canvas import Canvas, Scale, paint, text_width
from seatcast.pages.charts.chart import Chart
from seatcast.pages.colours import FAINT, INK, MUTED, PAPER
from seatcast.pages.sides import Side
from seatcast.pages.subject import Subject
from seatcast.wording.language import _

MOST_DECLARED, MOST_FOUND, MOST_SWATCHES = 12, 6, 8


@dataclass(frozen=True)
class Row:
    name: str
    parties: Sequence[str]
    mean_seats: float
    p_majority: float


def coalitions_chart(subject: Subject, width: float) -> Chart:
    declared = [one for one in subject.coalitions if not subject.chosen or one.id in subject.chosen]
    alone = [side for side in subject.sides if side.p_majority >= 0.01][:MOST_FOUND]
    listed = {frozenset(one.members) for one in declared}
    found = [] if subject.chosen and declared else _combinations(subject, listed)
    sections = {
        _("Alone"): [_row(subject, side) for side in alone],
        _("Coalitions"): [_row(subject, side) for side in declared],
        _("Other combinations, by arithmetic alone")
        if alone or declared
        else _("Combinations, by arithmetic alone"): found,
    }
    canvas = Canvas(width)
    rows: list[Row] = []
    for heading, entries in sections.items():
        if entries:
            canvas.height = canvas.paragraph(canvas.height + 4, heading, 12, MUTED, bold=True) + 4
        for row in sorted(entries, key=lambda row: -row.p_majority)[:MOST_DECLARED]:
            middle = _middle(subject, row)
            if subject.final:
                _draw_seats(canvas, subject, row, middle)
            else:
                sides = list(dict.fromkeys(subject.side_of[id] for id in row.parties))
                draw_odds(canvas, subject, sides, row.name, subject.terms.about_seats(middle), row.p_majority)
            rows.append(row)
    told = "; ".join(f"{row.name} {subject.odds(row.p_majority)}" for row in rows)
    reading = "" if subject.final else _("The chance of holding more than half of the seats.")
    return Chart(
        title=_("Who has a majority") if subject.final else _("Who could reach a majority"),
        subtitle=f"{reading} {subject.line_sentence}".strip(),
        alt=_("Bar chart of the chance of a majority: {figures}.", figures=told or "–"),
        rows=[asdict(row) | {"parties": " + ".join(row.parties)} for row in rows],
        drawing=canvas,
    )


def draw_odds(
    canvas: Canvas, subject: Subject, parties: Sequence[str], name: str, detail: str, probability: float
) -> None:
    """A named bar for one chance, under all that the canvas holds."""
    y, members = canvas.height, parties[:MOST_SWATCHES]
    track = canvas.width - 8 - max(text_width(subject.odds(extreme), 15, True) for extreme in (0, 0.999, 1))
    for position, party in enumerate(members):
        canvas.dots([(5.5 + 9 * position, y + 8.5)], 5, subject.name(party), **paint(subject.colour(party)))
    y = canvas.caption(y, name, detail, x=9 * len(members) + 9) + 4
    canvas.add("rect", name, x=0, y=y, width=track, height=12, fill=FAINT)
    if members:
        canvas.box(0, y, track * probability, 12, subject.colour(members[0]), name)
    canvas.text(canvas.width, y + 11.5, subject.odds(probability), size=15, anchor="end", bold=True)
    canvas.height = y + 24


def _draw_seats(canvas: Canvas, subject: Subject, row: Row, seats: int) -> None:
    """Once all is counted there is no chance to show, so the bar is the members' seats against the line."""
    house = subject.document.house
    verdict = _("A majority") if row.p_majority else _("No majority")
    y = canvas.caption(canvas.height, row.name, f"{subject.terms.seats(seats)} · {verdict}") + 4
    x, before = Scale(0, house.seats.median, 0, canvas.width), 0
    canvas.add("rect", row.name, x=0, y=y, width=canvas.width, height=12, fill=FAINT)
    for id in (id for side in subject.sides for id in side.members if id in row.parties):
        own = subject.parties[id].seats.median
        canvas.box(x(before), y, own * x.unit, 12, subject.colour(subject.side_of[id]), subject.name(id))
        before += own
    canvas.add("path", d=f"M{x(house.majority - 0.5):.1f} {y - 3:.1f}v18", stroke=PAPER, stroke_width=4)
    canvas.add("path", d=f"M{x(house.majority - 0.5):.1f} {y - 3:.1f}v18", stroke=INK, stroke_width=2)
    canvas.height = y + 24


def _middle(subject: Subject, row: Row) -> int:
    """The median, as everywhere else on a page."""
    for side in (*subject.sides, *subject.coalitions):
        if {*side.members} == {*row.parties}:
            return side.seats.median
    if (draws := subject.kept_draws) is None:
        return round(row.mean_seats)
    return estimate_seats(np.bincount(draws.seats_of(map(draws.parties.index, row.parties)))).median


def _row(subject: Subject, side: Side) -> Row:
    return Row(subject.name(side.id), subject.by_size(side.members), side.seats.mean, side.p_majority)


def _combinations(subject: Subject, listed: set[frozenset[str]]) -> list[Row]:
    """Less those that would split a group."""
    side_of = {party: side for side in subject.sides for party in side.members}
    rows = []
    for one in subject.document.majorities:
        sides = {side_of[party].id: side_of[party] for party in one.parties}
        whole = sum(len(side.members) for side in sides.values()) == len(one.parties)
        if whole and len(sides) > 1 and frozenset(one.parties) not in listed:
            rows.append(
                Row(" + ".join(map(subject.name, sides)), one.parties, one.mean_seats, one.p_majority)
            )
    return rows[:MOST_FOUND]
