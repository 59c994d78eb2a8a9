"""The `trend` model: many polls to an election-day forecast that knows its own error."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import ClassVar, Literal

import numpy as np

from seatcast.engine.declared.polls import USUAL_SAMPLE
from seatcast.engine.notices import N_, Notice, notice
from seatcast.engine.opinion.trend import report
from seatcast.engine.opinion.trend.fitting import conclude, pool
from seatcast.engine.opinion.trend.readings import (
    BEFORE_PREVIOUS,
    EARLY_EXIT_POLL,
    NO_WHOLE_PARTY,
    TOO_OLD,
    UNDATED,
    WINDOW_DAYS,
    Evidence,
    check_polls,
    read,
)
from seatcast.engine.opinion.trend.report import DailyTrend, HouseEffect, PollWeight
from seatcast.engine.opinion.trend.sampler import centred_on
from seatcast.engine.opinion.trend.settings import Settings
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
        "trend": DailyTrend,
        "house_effects": list[HouseEffect],
        "poll_weights": list[PollWeight],
    }
    uses_polls = True

    type: Literal["trend"] = "trend"
    election_today: bool = False
    """Forecast an election held on `as_of`, with no campaign still to come."""
    settings: Settings = field(default_factory=Settings)
    """The sizes of errors and pulls. A backtest with `refit` gives those of your own history."""

    def check(self, inputs: Inputs) -> None:
        check_polls(inputs)

    def fit(self, inputs: Inputs) -> Opinion:
        evidence = read(inputs)
        standing = pool(inputs, evidence, self.settings, self.election_today)
        belief, influence = conclude(standing, self.settings)
        blank = np.array([poll.blank_ratio for poll in inputs.polls])
        until = min(inputs.as_of.toordinal(), standing.day)
        return Opinion(
            names=evidence.names,
            areas=evidence.places.areas,
            sampler=centred_on(belief),
            mean=belief.shares,
            blank_ratio=float(influence.weight @ blank),
            warnings=tuple(_warnings(inputs, evidence, influence)),
            report={
                "trend": report.daily_trend(evidence, standing.whole, self.settings, until),
                "house_effects": report.house_effects(evidence, standing.whole),
                "poll_weights": report.poll_weights(inputs.polls, evidence, influence),
            },
        )


def _warnings(inputs: Inputs, evidence: Evidence, influence: report.Influence) -> Iterator[Notice]:
    def labels(positions: list[int] | np.ndarray) -> list[str]:
        return [inputs.polls[position].label for position in positions]

    def left_out(reason: str) -> list[str]:
        return labels([position for position, why in evidence.left_out.items() if why.startswith(reason)])

    readings = evidence.readings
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
    if unsized := [row for row in readings.position if inputs.polls[row].valid_respondents is None]:
        yield notice("polls_unsized", respondents=USUAL_SAMPLE, polls=labels(unsized))
    if influence.outlier.any():
        outliers = labels(np.flatnonzero(influence.outlier)[::-1])
        yield notice("polls_outlying", polls=outliers)
    if readings.area.all():
        yield notice("only_local_polls")
    age = min(inputs.as_of, inputs.election.date or inputs.as_of).toordinal() - readings.day.max()
    if age > STALE_DAYS:
        yield notice("polls_stale", days=age)
