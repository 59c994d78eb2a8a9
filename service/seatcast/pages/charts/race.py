"""Each contender's chance of coming first."""

from seatcast.pages.charts.canvas import Canvas
from seatcast.pages.charts.chart import Chart
from seatcast.pages.charts.coalitions import draw_odds
from seatcast.pages.figures import share
from seatcast.pages.subject import Subject
from seatcast.wording.language import _

FEWEST_ROWS, MOST_ROWS = 2, 8


def race_chart(subject: Subject, width: float) -> Chart:
    ranked = sorted(subject.sides, key=lambda side: -side.p_largest)
    shown = ranked[:FEWEST_ROWS] + [side for side in ranked[FEWEST_ROWS:MOST_ROWS] if side.p_largest >= 0.01]
    canvas = Canvas(width)
    for side in shown:
        first_round = subject.election.rule.transfers_votes
        votes = (
            _("{share} in the first round", share=share(side.percent))
            if first_round
            else _("{share} of the vote", share=share(side.percent))
        )
        detail = votes if subject.one_seat else subject.terms.seats(side.seats.median)
        draw_odds(
            canvas, subject, subject.by_size(side.members), subject.name(side.id), detail, side.p_largest
        )
    told = "; ".join(f"{subject.name(side.id)} {subject.odds(side.p_largest)}" for side in shown)
    title = (
        _("The chance of winning")
        if subject.one_seat or subject.office == "president"
        else _("The chance of most seats")
    )
    return Chart(
        title=title,
        subtitle="",
        alt=f"{title}: {told}.",
        rows=[
            {
                "id": side.id,
                "percent": side.percent,
                **{f"seats_{name}": getattr(side.seats, name) for name in ("mean", "median", "low", "high")},
                "p_largest": side.p_largest,
                "p_majority": side.p_majority,
            }
            for side in subject.sides
        ],
        drawing=canvas,
    )
