"""The forecast as it is published."""

import datetime
from dataclasses import dataclass
from typing import Any

from seatcast.engine.arrays.estimates import Estimate
from seatcast.engine.geography.spatial.statistics import Statistics
from seatcast.engine.geography.swing.night.progress import CountSoFar
from seatcast.engine.geography.swing.volatility import SwingErrors
from seatcast.engine.opinion.survey.forest.report import Importances, PeriodShares, ProjectedShares
from seatcast.engine.opinion.survey.multilevel.report import MultilevelReport
from seatcast.engine.opinion.survey.report import AreaEstimate, GroupEstimate
from seatcast.engine.opinion.trend.report import DailyTrend, HouseEffect, PollWeight
from seatcast.engine.outcomes.summary import Odds
from seatcast.wording import Warned


@dataclass(frozen=True, kw_only=True)
class Heading(Warned):
    id: str
    election: str | None
    """The stored election's id; null for one that was given inline."""
    name: str | None
    date: datetime.date | None
    as_of: datetime.date
    rehearsal: bool = False
    created_at: datetime.datetime
    model: dict[str, Any]
    geography: dict[str, Any]
    draws: int
    effective_draws: int
    """Fewer than `draws` where the model resamples a bank of its own draws."""
    stored_draws: int
    standard_error: float
    """The largest Monte Carlo error of any probability here."""
    seed: int
    polls_used: int
    device: str
    version: str


@dataclass(frozen=True, kw_only=True)
class Forecast(Odds, Heading):
    """The optional fields come from the model or geography that gives them."""

    trend: DailyTrend | None = None
    house_effects: list[HouseEffect] | None = None
    poll_weights: list[PollWeight] | None = None
    turnout: Estimate | None = None
    areas: list[AreaEstimate] | None = None
    breakdowns: dict[str, list[GroupEstimate]] | None = None
    """By trait or grouping of areas: its levels."""
    multilevel: MultilevelReport | None = None
    periods: list[PeriodShares] | None = None
    projection: list[ProjectedShares] | None = None
    previous_result_weight: float | None = None
    importance: Importances | None = None
    statistics: Statistics | None = None
    swing: SwingErrors | None = None
    count: CountSoFar | None = None
    """Once results come in."""
