"""The `trend` model: many polls to an election-day forecast that knows its own error.

For each party, on the angular scale arcsin √share:

    poll = level[day] + house effect + noise                    pooling.py
    level[day] = level[day - 1] + step                          smoother.py
    area = level + previous offset + the area's own walk        areas.py
    result = level[last] + pulls + shared poll error + drift    projection.py
    exit poll = result + shared exit error + noise              projection.py
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal

import numpy as np

from seatcast.engine.arrays.crew import Progress
from seatcast.engine.declared.polls import USUAL_SAMPLE
from seatcast.engine.notices import N_, Notice, notice
from seatcast.engine.opinion.trend import report
from seatcast.engine.opinion.trend.polls import (
    BEFORE_PREVIOUS,
    EARLY_EXIT_POLL,
    NO_WHOLE_PARTY,
    TOO_OLD,
    UNDATED,
    WINDOW_DAYS,
    Polling,
    check_polls,
    read_polling,
)
from seatcast.engine.opinion.trend.pooling import pool_area
from seatcast.engine.opinion.trend.projection import add_exit_polls, centred_on, look_ahead, project
from seatcast.engine.opinion.trend.refit import refit_trend
from seatcast.engine.opinion.trend.settings import TrendSettings
from seatcast.engine.resolved.history import PastElection, Refit
from seatcast.engine.resolved.stages import Inputs, Opinion, OpinionModel

STALE_DAYS = 60


@dataclass(frozen=True, kw_only=True)
class Trend(OpinionModel):
    """Pools polls over time, less house effects, and adds the errors that no number of polls removes."""

    explanation = N_(
        "Polls are pooled over time, allowing for each pollster's lean. The forecast adds the error that "
        "all polls can share, and the change that can come before election day."
    )
    reports: ClassVar = {
        "trend": report.DailyTrend,
        "house_effects": list[report.HouseEffect],
        "poll_weights": list[report.PollWeight],
    }
    uses_polls = True

    type: Literal["trend"] = "trend"
    election_today: bool = False
    """Forecast an election held on `as_of`, with no campaign still to come."""
    settings: TrendSettings = field(default_factory=TrendSettings)
    """The sizes of errors and pulls. A backtest with `refit` gives those of your own history."""

    def check(self, inputs: Inputs) -> None:
        check_polls(inputs)

    def fit(self, inputs: Inputs) -> Opinion:
        polling, settings = read_polling(inputs), self.settings
        areas, campaign, exits = polling.areas, polling.campaign, polling.table[polling.table.exit]
        whole, outlook, day = look_ahead(inputs, polling, settings, self.election_today)
        local = [
            pool_area(campaign[campaign.area == area], areas, area, whole, settings)
            for area in range(1, len(areas.ids))
        ]
        projection = project(outlook, local, areas, settings)
        influence = report.weigh_polls(len(inputs.polls), campaign, whole, local)
        if len(exits):
            projection, in_whole, in_area = add_exit_polls(
                projection, exits, polling.borrowed, areas, settings, day
            )
            influence.add_exit_polls(campaign, exits, in_whole, in_area)
        opinion = Opinion(
            names=polling.names,
            areas=areas.ids,
            sampler=centred_on(projection, settings),
            mean=projection.shares,
            blank_ratio=float(influence.weight @ [poll.blank and poll.blank_ratio for poll in inputs.polls]),
        )
        if not inputs.reporting:
            return opinion
        shown = {
            "trend": report.daily_trend(polling, whole, settings, min(inputs.as_of.toordinal(), day)),
            "house_effects": report.house_effects(polling, whole),
            "poll_weights": report.poll_weights(inputs.polls, polling, influence),
        }
        return replace(opinion, warnings=tuple(_warnings(inputs, polling, influence)), report=shown)

    def refit(self, history: Sequence[PastElection], general: bool, progress: Progress) -> Refit | None:
        return refit_trend(history, self.settings, self.election_today, general, progress)


def _warnings(inputs: Inputs, polling: Polling, influence: report.Influence) -> Iterator[Notice]:
    def labels(positions: list[int] | np.ndarray) -> list[str]:
        return [inputs.polls[position].label for position in positions]

    def left_out(reason: str) -> list[str]:
        return labels([position for position, why in polling.left_out.items() if why.startswith(reason)])

    table = polling.table
    if inputs.election.date is None:
        yield notice("no_election_date", day=inputs.as_of)
    if polls := left_out(BEFORE_PREVIOUS):
        yield notice("polls_before_previous_election", polls=polls, day=inputs.election.previous_date)
    if polls := left_out(TOO_OLD):
        yield notice("polls_too_old", polls=polls, days=WINDOW_DAYS)
    if polls := left_out(EARLY_EXIT_POLL):
        yield notice("exit_polls_undated", polls=polls)
    if polls := left_out(UNDATED):
        yield notice("polls_undated", polls=polls)
    if polls := left_out(NO_WHOLE_PARTY):
        yield notice("polls_of_no_whole_party", polls=polls)
    if unsized := [row for row in table.position if inputs.polls[row].valid_respondents is None]:
        yield notice("polls_unsized", respondents=USUAL_SAMPLE, polls=labels(unsized))
    if influence.outlier.any():
        outliers = labels(np.flatnonzero(influence.outlier)[::-1])
        yield notice("polls_outlying", polls=outliers)
    if table.area.all():
        yield notice("only_local_polls")
    age = min(inputs.as_of, inputs.election.date or inputs.as_of).toordinal() - table.day.max()
    if age > STALE_DAYS:
        yield notice("polls_stale", days=age)
