"""The figures that survey models add to a forecast."""

from dataclasses import dataclass

from seatcast.engine.arrays.estimates import Estimate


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
