"""The `trend` model: many polls to an election-day forecast that knows its own error."""

from dataclasses import dataclass, field
from typing import ClassVar, Literal

import numpy as np

from seatcast.engine.opinion.trend.pooling import pool_area, pool_whole
from seatcast.engine.opinion.trend.readings import read
from seatcast.engine.opinion.trend.sampler import centred_on
from seatcast.engine.opinion.trend.scale import angle_variance
from seatcast.engine.opinion.trend.settings import Settings
from seatcast.engine.stages import Inputs, Opinion, OpinionModel


@dataclass(frozen=True, kw_only=True)
class Trend(OpinionModel):
    """Pools polls over time, less house effects, and adds the errors that no number of polls removes."""

    type: Literal["trend"] = "trend"
    election_today: bool = False
    """Forecast an election held on `as_of`, with no further drift."""
    settings: Settings = field(default_factory=Settings)
    """The error sizes. A backtest with `refit` gives those of your own history."""

    uses_polls: ClassVar[bool] = True

    def fit(self, inputs: Inputs) -> Opinion:
        evidence = read(inputs)
        readings, places = evidence.readings, evidence.places
        whole = pool_whole(readings, places, len(evidence.pollsters))
        pooled = [whole] + [
            pool_area(readings[readings.area == area], places, area, whole)
            for area in range(1, len(places.areas))
        ]
        day = inputs.election.date or inputs.as_of
        if self.election_today:
            day = min(day, inputs.as_of)
        ahead = min(max(day.toordinal() - whole.days[-1], 0), 1500)
        shares = np.array([part.shares[-1] for part in pooled])
        variance = np.array([part.variance[-1] for part in pooled])
        variance += angle_variance(self.settings.poll_error)
        variance += angle_variance(self.settings.drift) * (ahead / 30) ** 0.7
        correlation = np.full(shares.shape, 0.7)
        correlation[0] = 1
        return Opinion(
            names=evidence.names,
            areas=places.areas,
            sampler=centred_on(shares, variance, correlation),
            mean=shares,
            blank_ratio=float(np.mean([inputs.polls[row].blank_ratio for row in readings.position])),
        )
