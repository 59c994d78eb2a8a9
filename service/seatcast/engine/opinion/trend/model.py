"""The `trend` model: many polls to an election-day forecast that knows its own error."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from seatcast.engine.declared.polls import USUAL_SAMPLE
from seatcast.engine.errors import listed
from seatcast.engine.opinion.trend import report
from seatcast.engine.opinion.trend.fitting import conclude, pool
from seatcast.engine.opinion.trend.readings import Evidence, check_polls, read
from seatcast.engine.opinion.trend.sampler import centred_on
from seatcast.engine.opinion.trend.settings import Settings
from seatcast.engine.resolved.stages import Inputs, Opinion, OpinionModel

STALE_DAYS = 60


@dataclass(frozen=True, kw_only=True)
class Trend(OpinionModel):
    """Pools polls over time, less house effects, and adds the errors that no number of polls removes."""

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


def _warnings(inputs: Inputs, evidence: Evidence, influence: report.Influence) -> Iterator[str]:
    def labels(positions: list[int] | np.ndarray) -> str:
        return listed((f"({inputs.polls[position].label})" for position in positions), 5)

    readings = evidence.readings
    if inputs.election.date is None:
        yield f"The election has no `date`, so this is a forecast of one held on {inputs.as_of}."
    for reason in dict.fromkeys(evidence.left_out.values()):
        left_out = [position for position, why in evidence.left_out.items() if why == reason]
        yield f"Polls left out: {labels(left_out)}. {reason}"
    if unsized := [row for row in readings.position if inputs.polls[row].valid_respondents is None]:
        yield f"Polls with no sample size count as {USUAL_SAMPLE} respondents: {labels(unsized)}."
    if influence.outlier.any():
        outliers = labels(np.flatnonzero(influence.outlier)[::-1])
        yield f"Polls far from the rest count for less; check their figures: {outliers}."
    if readings.area.all():
        yield "No poll covers the whole area, so its shares rest on local polls and any previous result."
    age = min(inputs.as_of, inputs.election.date or inputs.as_of).toordinal() - readings.day.max()
    if age > STALE_DAYS:
        yield f"The newest poll is {age} days old."
