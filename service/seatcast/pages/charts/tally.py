"""The seats won, called and leading, against the majority line."""

from dataclasses import asdict

from seatcast.pages.charts.bar import draw_bar, draw_segments
from seatcast.pages.charts.canvas import SMALL, Canvas, Key, Scale, text_width
from seatcast.pages.charts.chart import Chart
from seatcast.pages.colours import FAINT, INK, LOCAL, MUTED
from seatcast.pages.night import Tally, headline_seats, tallies
from seatcast.pages.subject import Subject
from seatcast.wording.language import _, number

FEWEST_ROWS, MOST_TOLD = 2, 10
PARTS = ("holdovers", "won", "called", "leading")


def tally_chart(subject: Subject, width: float) -> Chart:
    counts = tallies(subject)
    shown = counts[:FEWEST_ROWS] + [one for one in counts[FEWEST_ROWS:] if one.sure + one.leading]
    canvas = draw_bar(subject, counts, width) if subject.office else _draw_rows(subject, shown, width)
    keys = (
        Key(MUTED, _("Not up for election"), opacity=0.55),
        Key(MUTED, _("Won")),
        Key(MUTED, _("Called"), mark="striped"),
        Key(MUTED, _("Leading"), opacity=0.28),
    )
    canvas.keys += [
        key for key, part in zip(keys, PARTS, strict=True) if any(getattr(one, part) for one in counts)
    ]
    told = "; ".join(f"{subject.name(one.id)} {_detail(one)}" for one in shown[:MOST_TOLD])
    if subject.has_lists:
        reading = _(
            "The large figure includes leads. "
            "In a district of several seats, those that are not yet sure count as leading."
        )
    else:
        reading = _("The large figure leaves out leads.")
    return Chart(
        title=_(subject.terms.tally),
        subtitle="" if subject.final else reading,
        alt=f"{_(subject.terms.tally)}: {told}. {subject.line_sentence}",
        rows=[asdict(one) for one in shown],
        drawing=canvas,
    )


def _draw_rows(subject: Subject, counts: list[Tally], width: float) -> Canvas:
    rows = [(subject.name(one.id), subject.colour(one.id), one) for one in counts]
    most, height = (7, 24) if width > 450 else (5, 14)
    if len(rows) > most:
        rest = counts[most - 1 :]
        rows[most - 1 :] = [
            (_("Others"), LOCAL, Tally("", *(sum(getattr(one, part) for one in rest) for part in PARTS)))
        ]
    canvas, line, y = Canvas(width), subject.document.house.majority, 20.0
    left = text_width(number(max(line, headline_seats(subject, counts[0]))), 24, True) + 8
    x = Scale(0, 1.1 * max(line, *(one.sure + one.leading for *_rest, one in rows)), left, width)
    for name, colour, one in rows:
        top = canvas.caption(y, name, _detail(one), x=left) + 2
        canvas.text(
            left - 10,
            top + height - 3,
            number(headline_seats(subject, one)),
            size=24,
            bold=True,
            anchor="end",
        )
        canvas.add("rect", x=left, y=top, width=width - left, height=height, fill=FAINT)
        draw_segments(canvas, one, colour, left, top, height, x.unit)
        canvas.add("path", d=f"M{x(line):.1f} {top - 2:.1f}v{height + 4}", stroke=INK, stroke_width=2)
        y = top + height + 8
    canvas.behind(canvas.line(x(line), 17, x(line), y - 8, MUTED, dashed=True))
    canvas.centred(x(line), 12, _(subject.terms.line, seats=subject.majority), SMALL, INK, bold=True)
    canvas.height = y - 2
    return canvas


def _detail(tally: Tally) -> str:
    parts = [_("{count} won", count=tally.won)]
    parts += [_("{count} called", count=tally.called)] * bool(tally.called)
    return ", ".join(parts + [_("{count} leading", count=tally.leading)] * bool(tally.leading))
