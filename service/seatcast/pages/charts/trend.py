"""Support over time with its polls, or the nearest thing that the forecast's model gives."""

import datetime
from dataclasses import dataclass

import numpy as np

from seatcast.engine.declared.names import OTHERS
from seatcast.pages.charts.chart import Chart
from seatcast.pages.charts.lines import MOST_LINES, Series, date_ticks, draw_lines
from seatcast.pages.charts.periods import periods_chart
from seatcast.pages.charts.shares import shares_chart, threshold_level
from seatcast.pages.figures import share
from seatcast.pages.subject import Subject
from seatcast.wording.language import _, long_date, ngettext, percent

MOST_DOTS = 2400


@dataclass(frozen=True)
class Row:
    kind: str
    id: str
    date: str
    percent: float
    low: float | None = None
    high: float | None = None
    pollster: str | None = None


def trend_chart(subject: Subject, width: float) -> Chart:
    if len(subject.document.periods) > 1:
        return periods_chart(subject, width)
    trend = subject.document.trend
    ids = (
        [id for id in subject.polled if id in subject.chosen]
        if subject.chosen
        else subject.polled[:MOST_LINES]
    )
    if not trend or len(trend.dates) < 2 or not ids:
        return shares_chart(subject, width)
    parties = [party for id in ids for party in trend.parties if party.id == id]
    polls = [
        (poll.end_date, poll)
        for poll in subject.document.poll_weights
        if poll.area_weight is None and poll.end_date and not poll.left_out
    ]
    drawn = polls[:: -(-len(polls) * len(parties) // MOST_DOTS) or 1]
    days = np.array([date.toordinal() for date in trend.dates])
    # Two-sided races are polled as shares of the two sides, and their lines leave room for others.
    both = np.sum([party.mean for party in trend.parties if party.id != OTHERS], axis=0) / 100

    def scale(end: datetime.date) -> float:
        return (
            float(np.interp(end.toordinal(), days, both)) if subject.document.model["type"] == "races" else 1
        )

    series = [
        Series(
            name=subject.name(party.id),
            figure=share(party.mean[-1], subject.threshold_of(party.id)),
            colour=subject.colour(party.id),
            x=days,
            y=np.array(party.mean),
            band=(np.array(party.low), np.array(party.high)),
            dots=np.reshape(
                [
                    (end.toordinal(), poll.percent[party.id] * scale(end))
                    for end, poll in drawn
                    if party.id in poll.percent
                ],
                (-1, 2),
            ).clip((days[0], 0), (days[-1], 100)),
        )
        for party in parties
    ]
    told = "; ".join(
        _("{name} from {first} to {last}", name=one.name, first=percent(one.y[0], 1), last=one.figure)
        for one in series
    )
    rows = [
        Row("trend", party.id, str(date), mean, low, high)
        for party in parties
        for date, mean, low, high in zip(trend.dates, party.mean, party.low, party.high, strict=True)
    ]
    rows += [
        Row("poll", party.id, str(end), poll.percent[party.id], pollster=poll.pollster)
        for end, poll in polls
        for party in parties
        if party.id in poll.percent
    ]
    if len(drawn) == len(polls):
        reading = _("The average of the polls, with a 90% band. Each dot is a poll.")
    else:
        reading = _(
            "The average of the polls, with a 90% band. Each dot is a poll ({shown} of {count} are drawn).",
            shown=len(drawn),
            count=len(polls),
        )
    return Chart(
        title=_("Support over time in {area}", area=trend.area) if trend.area else _(subject.terms.trend),
        subtitle=" ".join([reading, *[_("The undecided are left out.")] * bool(subject.office)]),
        alt=ngettext(
            "Line chart of support from {first} to {last}, from {count} poll: {figures}.",
            "Line chart of support from {first} to {last}, from {count} polls: {figures}.",
            len(polls),
            first=long_date(trend.dates[0]),
            last=long_date(trend.dates[-1]),
            figures=told,
        ),
        rows=[dict(vars(row)) for row in rows],
        drawing=draw_lines(
            width,
            series,
            date_ticks,
            "%",
            threshold_level(subject),
            lambda day: long_date(datetime.date.fromordinal(int(day))),
        ),
    )
