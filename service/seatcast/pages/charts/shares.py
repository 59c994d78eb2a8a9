"""The forecast vote shares with their ranges."""

from dataclasses import asdict

from seatcast.pages.charts.canvas import Canvas, Scale
from seatcast.pages.charts.chart import Chart
from seatcast.pages.colours import FAINT, INK, edge
from seatcast.pages.figures import share, span
from seatcast.pages.subject import Subject
from seatcast.wording.language import _, digits_of, number, percent

MOST_ROWS = 12


def shares_chart(subject: Subject, width: float) -> Chart:
    largest = sorted(subject.document.parties, key=lambda party: -party.percent.mean)
    shown = [party for party in largest if party.id in subject.chosen] or largest[:MOST_ROWS]
    canvas, y, told, level = Canvas(width), 0.0, [], threshold_level(subject)
    x = Scale(0, 1.04 * max(1, *(party.percent.high for party in shown)), 8, width - 16)
    y += 18 * bool(level)
    for party in shown:
        vote, colour, name = party.percent, edge(subject.colour(party.id)), subject.name(party.id)
        figures = share(vote.mean, subject.threshold_of(party.id))
        figures += f" ({span(vote, 1)})" if number(vote.low, 1) != number(vote.high, 1) else ""
        y = canvas.caption(y + 2, name, figures) + 2
        length = x(vote.high) - x(vote.low)
        canvas.add("rect", x=x(vote.low), y=y, width=length, height=8, rx=4, fill=colour, fill_opacity=0.45)
        canvas.dots([(x(vote.mean), y + 4)], 5, fill=colour)
        told.append(f"{name} {figures}")
        y += 14
    if level:
        canvas.behind(canvas.line(x(level[0]), 16, x(level[0]), y, INK, dashed=True))
        canvas.centred(x(level[0]), 12, level[1], colour=INK, bold=True)
    for tick in x.ticks(56):
        canvas.behind(canvas.line(x(tick), 18 * bool(level), x(tick), y, FAINT))
        canvas.centred(x(tick), y + 16, percent(tick))
    canvas.height = y + 22
    return Chart(
        title=_("Share of the vote"),
        subtitle=_("The average of the simulated elections, and the range of the middle 90% of them."),
        alt=_("Chart of vote shares with their 90% ranges: {figures}.", figures="; ".join(told)),
        rows=[{"id": party.id, **asdict(party.percent)} for party in shown],
        drawing=canvas,
    )


def threshold_level(subject: Subject) -> tuple[float, str] | None:
    if (level := subject.threshold) is None:
        return None
    return level, _("Threshold: {share}", share=percent(level, digits_of(level)))
