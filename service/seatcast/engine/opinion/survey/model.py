"""What the models that post-stratify a survey have in common: options, settings and published figures."""

from dataclasses import dataclass
from typing import ClassVar

from seatcast.engine.arrays.estimates import Estimate
from seatcast.engine.declared.options import Name
from seatcast.engine.resolved.stages import OpinionModel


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


@dataclass(frozen=True, kw_only=True)
class SurveyModel(OpinionModel):
    reports: ClassVar = {
        "turnout": Estimate,
        "areas": list[AreaEstimate],
        "breakdowns": dict[str, list[GroupEstimate]],
    }
    tables: ClassVar[tuple[str, ...]] = ("frame", "survey", "turnout-survey", "areas")
    slow: ClassVar[bool] = True

    turnout_column: Name = "turnout"
    """The column of the turnout survey that holds its outcome, and is then no predictor."""
