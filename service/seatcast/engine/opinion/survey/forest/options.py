"""The forest model's named settings, and what it adds to a forecast."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Literal

from seatcast.engine.declared.options import Limits, Options, Proportion
from seatcast.engine.opinion.survey.frames.options import Imputation
from seatcast.engine.opinion.survey.model import ChoiceShare, Ratio, Size, SurveySettings

MOST_ROWS_A_TREE = 30_000
_QUICK_IMPUTATION = Imputation(trees=10, rounds=2)


@dataclass(frozen=True, kw_only=True)
class ForestSettings(SurveySettings):
    national_error: Size = 0.04
    """Beyond sampling."""
    skew_error: Size = 1 / 3
    """Of a sample that mirrors nobody. It falls with the square of the part that is not mirrored."""
    area_error: Size = 0.05
    """Of an area's respondents beyond sampling, if the sample looks like the population."""
    missed_effect: Size = 0.14
    """What the forests usually miss in one area, or in one level of a trait."""
    least_change: Size = 0.06
    """The least that areas are expected to change apart from the nation."""
    area_spread: Size = 0.2
    """Of the areas around the nation, which stands in for the changes where no previous result is known."""
    change_log_sd: Size = 0.4
    """The prior's standard deviation of the log of the changes' size. So too for the national swing's."""
    swing_log_sd: Size = 0.7
    most_forest_weight: Proportion = 0.6
    new_choice_error: Ratio = 1.5
    """How many times the usual error a choice has, if the previous result says nothing of it."""
    borrowed_respondents: Annotated[float, Limits(ge=1, le=10**6)] = 400
    """What a forest knows of a group from everyone else is taken to be worth this many of its own members."""


@dataclass(frozen=True, kw_only=True)
class Importance(Options):
    permutations: Annotated[int, Limits(ge=1, le=1000)] = 100
    """Refits on a shuffled outcome. The smallest p-value is 1 / (1 + this)."""
    trees: Annotated[int, Limits(ge=10, le=500)] = 50
    """In each of those forests, and in the one that is held against them."""


@dataclass(frozen=True, kw_only=True)
class Hyperparameters:
    """`Forest`'s options, with nothing left open that the settings decide."""

    settings: ForestSettings = field(default_factory=ForestSettings)
    trees: int = 400
    sample_fraction: float = 1 / 3
    turnout_node_size: int = 30
    vote_node_fraction: float = 0.1
    turnout_weights: bool = True
    cell_draws: int = 0
    anchor: bool = True
    shared_error: bool = True
    swing_by_area: bool = True
    imputation: Imputation | Literal["paper"] = _QUICK_IMPUTATION
    imputations: int = 5
    periods_ahead: int | None = None
    importance: bool | Importance = False

    def fraction_of(self, rows: int) -> float:
        return min(self.sample_fraction, MOST_ROWS_A_TREE / rows)

    @property
    def importance_test(self) -> Importance | None:
        return Importance() if self.importance is True else self.importance or None


_PAPER = Hyperparameters(trees=1500, cell_draws=500, anchor=False, shared_error=False, swing_by_area=False)
PRESETS = {
    "default": Hyperparameters(),
    "paper": _PAPER,
    "paper-no-turnout": replace(_PAPER, turnout_weights=False),
}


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
