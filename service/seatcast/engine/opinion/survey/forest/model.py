"""Forest regression and post-stratification (Cerina and Duch, 2021).

    t[cell] = forest(voted),   m[cell, choice] = forest(chose it),   p = m / Σ_choices m
    turnout[set] = Σ_cells N t / Σ_cells N,   share[set] = Σ_cells N t p / Σ_cells N t

N counts a cell's people. Draws of t and p are Betas with the forests' prediction error. Beyond the paper,
`composite` corrects the shares, and the error that all respondents share is added.

Two steps of the authors' code are not copied, so their published figures are not met: it splits voters by chained
binomials without conditioning the second, and its swing pairs the alliances in different orders. By default Betas
are drawn for whole groups, as draws by cell cancel in a large frame and depend on how finely it is cut.
"""

from dataclasses import dataclass, field, fields, replace
from typing import Annotated, ClassVar, Literal

from seatcast.engine.declared.options import Limits, Options, Proportion
from seatcast.engine.notices import N_
from seatcast.engine.opinion.survey.frames.options import Imputation
from seatcast.engine.opinion.survey.model import ChoiceShare, Ratio, Size, SurveyModel, SurveySettings
from seatcast.engine.resolved.stages import Inputs, Opinion

MOST_ROWS_A_TREE = 30_000
_QUICK_IMPUTATION = Imputation(trees=10, rounds=2)


@dataclass(frozen=True, kw_only=True)
class ForestSettings(SurveySettings):
    national_error: Size = 0.027
    """What all pollsters share."""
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


@dataclass(frozen=True, kw_only=True)
class Forest(SurveyModel):
    """Forests predict turnout and vote in each cell of the frame, and the cells are added up."""

    explanation = N_(
        "Random forests learn from a survey how each kind of person votes, and are applied to the "
        "population of each area."
    )
    reports: ClassVar = SurveyModel.reports | {
        "periods": list[PeriodShares],
        "projection": list[ProjectedShares],
        "previous_result_weight": float,
        "importance": Importances,
    }

    type: Literal["forest"] = "forest"
    settings: Literal["default", "paper", "paper-no-turnout"] | ForestSettings = "default"
    """`paper` follows Cerina and Duch (2021); `paper-no-turnout` is their comparison without turnout weights.
    An object is `default` with other sizes. Each option below overrides one part of the settings."""
    trees: Annotated[int, Limits(ge=10, le=5000)] | None = None
    """In each forest."""
    sample_fraction: Annotated[float, Limits(ge=0.01, le=0.9)] | None = None
    """The share of the respondents that each tree gets, without replacement."""
    turnout_node_size: Annotated[int, Limits(ge=5, le=10**6)] | None = None
    """A node of a turnout tree with this many rows, or fewer, is not split."""
    vote_node_fraction: Annotated[float, Limits(ge=0.001, le=1)] | None = None
    """The same for vote trees, as a share of the respondents."""
    turnout_weights: bool | None = None
    """Whether cells count by their chance of voting. Without that, no turnout is reported."""
    cell_draws: Annotated[int, Limits(ge=0, le=2000)] | None = None
    """Beta draws for each cell, with the Lu-Hardin error of one person. With 0 they are drawn for whole areas
    and groups, with that error divided among their respondents."""
    anchor: bool | None = None
    """Whether the previous result and turnout correct the areas' estimates."""
    shared_error: bool | None = None
    """Whether to add the national and area error that all respondents share."""
    swing_by_area: bool | None = None
    """Whether districts follow their own area's shares, rather than the nation's."""
    imputation: Imputation | Literal["paper"] | None = None
    """How blank traits are filled."""
    imputations: Annotated[int, Limits(ge=1, le=20)] | None = None
    """How many times the survey's are filled. The vote trees are shared out among them."""
    periods_ahead: Annotated[int, Limits(ge=0, le=520)] | None = None
    """Steps of the projection. By default, up to the last week before the election, if the survey tells."""
    importance: bool | Importance = False
    """Whether to test each feature's importance, which refits the forests many times."""

    @property
    def options(self) -> Hyperparameters:
        given = {field.name: getattr(self, field.name) for field in fields(Hyperparameters)}
        preset = PRESETS[given.pop("settings") if isinstance(self.settings, str) else "default"]
        return replace(preset, **{name: value for name, value in given.items() if value is not None})

    def check(self, inputs: Inputs) -> None:
        from seatcast.engine.opinion.survey.forest.estimate import read_within_limits

        read_within_limits(self, self.options, inputs)

    def fit(self, inputs: Inputs) -> Opinion:
        from seatcast.engine.opinion.survey.forest.estimate import estimate

        return estimate(self, self.options, inputs)
