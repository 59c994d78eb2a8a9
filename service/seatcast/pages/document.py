"""A stored forecast, read back into the types that wrote it."""

from dataclasses import dataclass, field

from seatcast.engine.arrays.estimates import Estimate
from seatcast.engine.geography.swing.night.count import CountSoFar
from seatcast.engine.opinion.survey.forest.model import PeriodShares
from seatcast.engine.opinion.survey.model import AreaEstimate, GroupEstimate
from seatcast.engine.opinion.trend.report import DailyTrend, PollWeight
from seatcast.engine.outcomes.summary import Odds
from seatcast.engine.outside.heeding import UsedEstimate
from seatcast.features.forecasts.document import Heading


@dataclass(frozen=True, kw_only=True)
class Document(Odds, Heading):
    """With those of the stages' reports that pages show."""

    trend: DailyTrend | None = None
    poll_weights: list[PollWeight] = field(default_factory=list)
    count: CountSoFar | None = None
    estimates: list[UsedEstimate] = field(default_factory=list)
    turnout: Estimate | None = None
    areas: list[AreaEstimate] = field(default_factory=list)
    breakdowns: dict[str, list[GroupEstimate]] = field(default_factory=dict)
    periods: list[PeriodShares] = field(default_factory=list)
