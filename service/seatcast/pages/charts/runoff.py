"""The vote between the last two: each likely pairing of a runoff, and the two-party-preferred vote."""

from collections.abc import Sequence
from dataclasses import asdict

from seatcast.engine.arrays.estimates import Estimate
from seatcast.pages import story
from seatcast.pages.charts.canvas import SMALL, Canvas
from seatcast.pages.charts.chart import Chart
from seatcast.pages.colours import INK
from seatcast.pages.figures import share, span
from seatcast.pages.subject import Subject
from seatcast.platform.problems import Refusal
from seatcast.wording.language import _

# A narrow picture has a first screen or a link's preview to fit, so it shows fewer pairings.
WIDTH_PER_PAIRING, MOST_PAIRINGS, BAR = 160, 4, 18


def runoff_chart(subject: Subject, width: float) -> Chart:
    place, canvas, told = subject.featured, Canvas(width), []
    if not (place.odds and place.odds.runoff):
        raise Refusal(404, "This chart is for a single seat under `two-round` or `instant-runoff`.")
    pairings, most = place.odds.runoff.pairings, min(int(width // WIDTH_PER_PAIRING), MOST_PAIRINGS)
    known = place.first_round_in and any(one.probability == 1 for one in pairings)
    for pairing in pairings[:1] + [one for one in pairings[1:most] if one.probability >= 0.01]:
        names = subject.names(pairing.parties)
        odds = _("{chance} chance of this pairing", chance=subject.odds(pairing.probability))
        top = canvas.caption(canvas.height, names, "" if known else odds) + 4
        figures = _draw_split(
            canvas, subject, top, pairing.parties, pairing.percent, None if place.settled else pairing.p_win
        )
        told.append(figures if known else f"{odds}: {figures}")
    if not told:
        canvas.height = canvas.paragraph(0, _("No runoff is expected."))
    title = _("The runoff") if subject.two_rounds else _("The last two")
    if known:
        reading = _("Each one's share of the vote and chance of winning.")
    else:
        reading = _("Each one's share of the vote and chance of winning, if they are the ones left.")
    return Chart(
        title=story.of_place(subject, place, title),
        subtitle="" if place.status == "declared" else reading,
        alt=f"{title}: {'; '.join(told) or '–'}.",
        rows=[
            {
                "pairing": " + ".join(pairing.parties),
                "probability": pairing.probability,
                "id": id,
                "p_win": p_win,
                **asdict(percent),
            }
            for pairing in pairings
            for id, p_win, percent in zip(pairing.parties, pairing.p_win, pairing.percent, strict=True)
        ],
        drawing=canvas,
    )


def preferred_chart(subject: Subject, width: float) -> Chart:
    if not (pair := subject.document.two_party_preferred):
        raise Refusal(404, "This chart is for an election under `instant-runoff`.")
    canvas, title = Canvas(width), _("Two-party preferred")
    told = _draw_split(canvas, subject, 4, [one.id for one in pair], [one.percent for one in pair], None)
    return Chart(
        title=title,
        subtitle=_("The national vote, once every preference has gone to one of the two largest sides."),
        alt=f"{title}: {told}.",
        rows=[{"id": one.id, **asdict(one.percent), "p_ahead": one.p_ahead} for one in pair],
        drawing=canvas,
    )


def _draw_split(
    canvas: Canvas,
    subject: Subject,
    y: float,
    ids: Sequence[str],
    shares: Sequence[Estimate],
    p_win: Sequence[float] | None,
) -> str:
    """One bar that they share, with each one's figures under it. These come back as text."""
    x, told, bottom, room = 0.0, [], y, canvas.width / len(ids)
    for position, (id, vote) in enumerate(zip(ids, shares, strict=True)):
        canvas.box(
            x, y, max(canvas.width * vote.mean / 100 - 1, 0), BAR, subject.colour(id), subject.name(id)
        )
        x += canvas.width * vote.mean / 100
        anchor = "start" if position == 0 else "end" if position == len(ids) - 1 else "middle"
        at = canvas.width * position / (len(ids) - 1 or 1)
        lines = [
            subject.name(id),
            share(vote.mean) + (f" ({span(vote, 1)})" if vote.high - vote.low >= 0.1 else ""),
        ]
        lines += [_("{chance} to win", chance=subject.odds(p_win[position]))] if p_win else []
        top = y + BAR + 6
        for number, line in enumerate(lines):
            top = canvas.paragraph(top, line, SMALL + 1, INK, number == 2, x=at, room=room - 8, anchor=anchor)
        bottom = max(bottom, top)
        told.append(" ".join(lines))
    canvas.line(canvas.width / 2, y - 3, canvas.width / 2, y + BAR + 3, INK)
    canvas.height = bottom + 14
    return ", ".join(told)
