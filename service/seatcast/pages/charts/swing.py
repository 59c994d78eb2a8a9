"""How each party's share has changed, in the places that have declared."""

from seatcast.pages.charts.canvas import Canvas, Scale, text_width
from seatcast.pages.charts.chart import Chart
from seatcast.pages.colours import RULE
from seatcast.pages.figures import share
from seatcast.pages.night import swings
from seatcast.pages.subject import Subject
from seatcast.wording.language import _, ngettext, signed

MOST_ROWS, LEAST_PERCENT = 7, 1


def swing_chart(subject: Subject, width: float) -> Chart:
    found, places = swings(subject)
    shown = [one for one in found if max(one.percent, one.previous_percent) >= LEAST_PERCENT][:MOST_ROWS]
    canvas, y, names = Canvas(width), 0.0, 0.46 * width
    room = max((text_width(signed(one.points, 1), bold=True) for one in shown), default=0) + 8
    points = [one.points for one in shown]
    x = Scale(min([-1, *points]), max([1, *points]), names + room, width - room)
    for one in shown:
        bottom = canvas.caption(
            y + 4, subject.name(one.id), share(one.percent, subject.threshold_of(one.id)), room=names
        )
        canvas.box(x(min(one.points, 0)), y + 5, x.unit * abs(one.points), 16, subject.colour(one.id))
        rose = one.points >= 0
        canvas.text(
            x(one.points) + (5 if rose else -5),
            y + 17,
            signed(one.points, 1),
            bold=True,
            anchor="start" if rose else "end",
        )
        y = bottom + 8
    canvas.line(x(0), 0, x(0), y, RULE)
    canvas.height = y + 1
    title = _("The swing") if subject.final else _("The swing so far")
    told = "; ".join(f"{subject.name(one.id)} {signed(one.points, 1)}" for one in shown)
    return Chart(
        title=title,
        subtitle=ngettext(
            "Vote share, and its change in points since last time, in {count} fully counted place.",
            "Vote share, and its change in points since last time, in {count} fully counted places.",
            places,
        ),
        alt=f"{title}: {told or '–'}.",
        rows=[
            {
                "id": one.id,
                "percent": one.percent,
                "previous_percent": one.previous_percent,
                "points": one.points,
            }
            for one in found
        ],
        drawing=canvas,
    )
