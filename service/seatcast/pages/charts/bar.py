"""Two rivals' seats as one bar, filled from either end towards the line that wins."""

from collections import Counter

from seatcast.pages.charts.canvas import SMALL, Canvas, Key, Scale
from seatcast.pages.charts.chart import Chart
from seatcast.pages.charts.hemicycle import which_draw
from seatcast.pages.colours import FAINT, INK, LOCAL, MUTED, PAPER
from seatcast.pages.night import Tally, tallies
from seatcast.pages.subject import Subject
from seatcast.wording.language import _, number

HEIGHT = 34


def bar_chart(subject: Subject, width: float) -> Chart:
    """The middle estimates where they add up to the house, as two sides' do. Otherwise the typical result."""
    held = Counter({tally.id: tally.holdovers for tally in tallies(subject)})
    seats = {side.id: side.seats.median for side in subject.sides}
    if not (middle := sum(seats.values()) == subject.document.house.seats.median):
        seats = {side.id: sum(subject.typical_seats[id] for id in side.members) for side in subject.sides}
    counts = [Tally(id, holdovers=held[id], won=count - held[id]) for id, count in seats.items()]
    canvas = draw_bar(subject, counts, width)
    canvas.keys += [Key(MUTED, _("Not up for election"), opacity=0.55)] * bool(held.total())
    told = ", ".join(f"{subject.name(id)} {number(count)}" for id, count in seats.items() if count)
    title = (
        _("The result") if subject.final else _("The middle estimate") if middle else _("A typical result")
    )
    rows = [{"id": count.id, "seats": count.sure, "holdovers": count.holdovers} for count in counts]
    return Chart(
        title,
        "" if middle else which_draw(subject),
        f"{title}: {told}. {subject.line_sentence}",
        rows,
        canvas,
    )


def draw_bar(subject: Subject, counts: list[Tally], width: float) -> Canvas:
    """The two sides that are expected to be largest take the ends, in their declared order."""
    canvas, house = Canvas(width), subject.document.house
    order = [party.id for party in subject.document.parties]
    rivals = sorted(subject.sides[:2], key=lambda side: order.index(side.members[0]))
    by_id, top = {count.id: count for count in counts}, 0.0
    ends = [
        (side.id, x, anchor) for side, x, anchor in zip(rivals, (0, width), ("start", "end"), strict=False)
    ]
    for id, x, anchor in ends:
        top = max(
            top, canvas.paragraph(0, subject.name(id), 14, INK, True, x=x, room=width / 2 - 8, anchor=anchor)
        )
    for id, x, anchor in ends:
        canvas.text(x, top + 36, number(by_id[id].sure), size=36, bold=True, anchor=anchor)
    y, scale = top + 48, Scale(0, house.seats.median, 0, width)
    canvas.add("rect", x=0, y=y, width=width, height=HEIGHT, fill=FAINT)
    for id, x, anchor in ends:
        draw_segments(
            canvas, by_id[id], subject.colour(id), x, y, HEIGHT, scale.unit * (1 if anchor == "start" else -1)
        )
    others = [
        count
        for count in counts
        if count.sure + count.leading and count.id not in {side.id for side in rivals}
    ]
    rest = Tally(
        "", *(sum(getattr(one, part) for one in others) for part in ("holdovers", "won", "called", "leading"))
    )
    first = by_id[rivals[0].id]
    gap = house.seats.median - sum(one.sure + one.leading for one in counts)
    draw_segments(canvas, rest, LOCAL, scale(first.sure + first.leading + gap / 2), y, HEIGHT, scale.unit)
    canvas.keys = [Key(LOCAL, _("Others"), number(rest.sure))] * bool(others)
    canvas.add("path", d=f"M{width / 2} {y}v{HEIGHT}", stroke=PAPER, stroke_width=4)
    canvas.add("path", d=f"M{width / 2} {y - 8}v{HEIGHT + 12}", stroke=INK, stroke_width=2)
    canvas.centred(width / 2, y - 14, _(subject.terms.line, seats=subject.majority), SMALL, INK, bold=True)
    canvas.height = y + HEIGHT + 8
    return canvas


def draw_segments(
    canvas: Canvas, tally: Tally, colour: str, x: float, y: float, height: float, unit: float
) -> None:
    """The surest seats first. A negative `unit` runs to the left."""
    for seats, opacity in (
        (tally.holdovers, 0.55),
        (tally.won, 1),
        (tally.called, None),
        (tally.leading, 0.28),
    ):
        left, length = min(x, x + seats * unit), abs(seats * unit)
        if seats and opacity:
            canvas.box(left, y, length, height, colour, opacity=opacity)
        elif seats:
            canvas.stripes(left, y, length, height, colour)
        x += seats * unit
