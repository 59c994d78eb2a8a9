"""What the models that post-stratify a survey have in common: options, settings and published figures.

`benchmarks.survey_errors` measures the national error, `house_effect`, `remainder_error` and `campaign_drift` on
polls of 44 elections, none in India, the US, Canada or the UK; and `squeeze` and `minor_share` on 137 US races,
none of 2016. The error for skew is a judgement, with India as its only real check.
"""

import datetime
from dataclasses import dataclass
from typing import Annotated, ClassVar

from seatcast.engine.arrays.estimates import Estimate
from seatcast.engine.declared.options import Limits, Name, Options, Proportion
from seatcast.engine.declared.polls import Poll
from seatcast.engine.opinion.trend.model import Trend
from seatcast.engine.resolved.stages import OpinionModel

MAX_RESPONDENTS = 1_000_000
Size = Annotated[float, Limits(ge=0.001, le=2)]
Ratio = Annotated[float, Limits(ge=0.01, le=20)]


@dataclass(frozen=True, kw_only=True)
class SurveySettings(Options):
    """A size s is a standard deviation of s √(p (1 − p)) for a share p: 0.1 is 5 points at 50%."""

    national_swing: Size = 0.12
    """How far a nation usually swings."""
    house_effect: Size = 0.021
    """The national error of one source, beyond sampling and what all pollsters share."""
    remainder_error: Ratio = 1.85
    """How many times further surveys miss the others."""
    squeeze: Annotated[float, Limits(ge=0, le=0.95)] = 0.43
    """In a duel for first place: the part of a minor choice's rise that does not turn into votes."""
    minor_share: Proportion = 0.02
    """The share that such a choice rises from, where its previous one is less or unknown."""
    campaign_drift: Size = 0.042
    """How far the nation moves in the week before an election."""
    zone_part: Proportion = 0.25
    """The part of an area's error variance that it shares with its zone."""
    turnout_error: tuple[Size, Size] = (0.15, 0.15)
    """National and by area, in logits, where the previous turnout is known."""
    guessed_turnout_error: tuple[Size, Size] = (0.3, 0.2)
    usual_turnout: Annotated[float, Limits(ge=0.05, le=0.99)] = 0.65
    turnout_spread: Size = 0.6
    """How far turnouts lie from the usual one, in logits."""
    overstatement: Size = 0.7
    """What a survey adds to turnout on average, in logits."""
    unnamed_error: tuple[Size, Size] = (0.6, 0.25)
    """National and by area, in the log share of a party that no respondent names."""
    outside_error: tuple[Size, Size] = (0.08, 0.2)
    """The least error of a place outside the frame, with and without a previous result."""


@dataclass(frozen=True)
class ChoiceShare:
    id: str
    """A party, a group or `others`, as the survey measured it."""
    percent: Estimate


@dataclass(frozen=True)
class GroupEstimate:
    """The vote in a zone, or among the people with one level of a trait."""

    id: str
    population: float
    turnout: Estimate | None
    """In percent; null where neither a survey nor the previous election tells of turnout."""
    parties: list[ChoiceShare]


@dataclass(frozen=True)
class AreaEstimate(GroupEstimate):
    respondents: int
    groupings: dict[str, str]
    """The zones that the area lies in, by column of `areas`."""


THE_SURVEY = "the survey"


@dataclass(frozen=True)
class SurveyReading:
    """The survey's estimate for the whole or a polled area, as the poll that it counts as."""

    area: str | None
    end_date: datetime.date
    counts: dict[str, float]

    def as_poll(self) -> Poll:
        return Poll(pollster=THE_SURVEY, **vars(self))


@dataclass(frozen=True)
class Level:
    """What set the overall level of each party."""

    polls: int
    """How many polls joined the survey. With none, the survey stands alone."""
    copies: list[str]
    """The polls that were taken for the survey itself, and left out."""
    areas: list[str]
    """The places whose own polls set their level."""
    survey_percent: dict[str, float]
    """The nation as the survey alone has it."""
    survey_worth: float | None
    """The size of the poll that the survey counted as."""
    readings: tuple[SurveyReading, ...] = ()


@dataclass(frozen=True, kw_only=True)
class SurveyModel(OpinionModel):
    reports: ClassVar = {
        "turnout": Estimate,
        "areas": list[AreaEstimate],
        "breakdowns": dict[str, list[GroupEstimate]],
        "level": Level,
    }
    tables: ClassVar[tuple[str, ...]] = ("frame", "survey", "turnout-survey", "areas")
    slow: ClassVar[bool] = True

    turnout_column: Name = "turnout"
    """The column of the turnout survey that holds its outcome, and is then no predictor."""
    polls: bool | Trend = True
    """Whether the election's polls set the level, and if an object, the options of `trend` to pool them with."""

    @property
    def uses_polls(self) -> bool:
        return self.polls is not False

    @property
    def trend(self) -> Trend:
        return self.polls if isinstance(self.polls, Trend) else Trend()
