"""What the forest model adds to a forecast."""

from dataclasses import dataclass

from seatcast.engine.opinion.survey.report import ChoiceShare


@dataclass(frozen=True)
class PeriodShares:
    period: str
    respondents: int
    parties: list[ChoiceShare]
    raw_percent: dict[str, float] | None
    """The period's answers as they came, from those who mean to vote. Withheld if they are fewer than 5."""


@dataclass(frozen=True)
class ProjectedShares:
    periods_ahead: int
    parties: list[ChoiceShare]


@dataclass(frozen=True)
class FeatureImportance:
    feature: str
    importance: float
    """The rise in a tree's out-of-bag squared error when the feature is shuffled, averaged over trees."""
    p_value: float


@dataclass(frozen=True)
class Importances:
    """For each forest, its features with the most important first."""

    turnout: list[FeatureImportance] | None
    vote: dict[str, list[FeatureImportance]]
