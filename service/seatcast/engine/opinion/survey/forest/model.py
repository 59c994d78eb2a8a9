"""Forest regression and post-stratification (Cerina and Duch, 2021).

    t[cell] = forest(voted),   m[cell, choice] = forest(chose it),   p = m / Σ_choices m
    turnout[set] = Σ_cells N t / Σ_cells N,   share[set] = Σ_cells N t p / Σ_cells N t

N counts a cell's people. Draws of t and p are Betas with the forests' prediction error. Beyond the paper,
`composite` corrects the shares, and the error that all respondents share is added.
"""

from dataclasses import dataclass, fields, replace
from typing import Annotated, ClassVar, Literal

from seatcast.engine.declared.options import Limits
from seatcast.engine.notices import N_
from seatcast.engine.opinion.survey.forest.options import (
    PRESETS,
    ForestSettings,
    Hyperparameters,
    Importance,
    Importances,
    PeriodShares,
    ProjectedShares,
)
from seatcast.engine.opinion.survey.frames.options import Imputation
from seatcast.engine.opinion.survey.model import SurveyModel
from seatcast.engine.resolved.stages import Inputs, Opinion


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
