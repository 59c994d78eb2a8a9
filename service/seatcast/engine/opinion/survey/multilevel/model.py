"""Multilevel regression and post-stratification, as a swing from the previous result.

    choice[i] ~ softmax(offset[area i] + Σ_terms β_term[level of i] + u[area i])
    β_term ~ Normal(0, scale_term · spread),   u ~ Normal(0, swing² / share + bias²),   scales ~ log-normal
    share[set] = Σ_cells N t p / Σ_cells N t

The offset makes an area's cells add up to its previous result. Terms that stand for the survey's errors, and the
bias in u, are fitted and then left out of a cell's shares p. Its turnout t is a regression of the same form, and N
counts its people. `estimate` then adds the errors that no regression can see.
"""

from dataclasses import dataclass, field
from typing import Annotated, ClassVar, Literal

from seatcast.engine.declared.options import Limits, Proportion
from seatcast.engine.notices import N_
from seatcast.engine.opinion.survey.model import Ratio, Size, SurveyModel, SurveySettings
from seatcast.engine.resolved.stages import Inputs, Opinion

POINTS = 50
"""The points by which a swing of 1 moves a party with half the vote."""
Points = Annotated[float, Limits(ge=0.01, le=25)]


@dataclass(frozen=True, kw_only=True)
class MultilevelSettings(SurveySettings):
    swing_tails: Ratio = 4
    """The degrees of freedom of the national swing's Student t."""
    remainder_swing: Ratio = 2
    """How many times further the others swing, being many lists whose number changes."""
    weekly_drift: Size = 0.015
    trait_effect: Size = 0.25
    """The prior's median of a trait's effect, in logits. So too for the past vote, a pair of traits and a source."""
    past_vote_effect: Size = 1
    pair_effect: Size = 0.06
    source_effect: Size = 0.04
    swing_log_sd: Size = 0.4
    """The prior's standard deviation of the log of the areas' swing."""
    choice_swing_log_sd: Size = 0.3
    """The same for how many times that one choice's areas swing."""
    remainder_area_swing: Ratio = 1.3
    """The prior's median of that for the others."""
    zone_swing: Ratio = 0.7
    """How far zones move areas, beside an area's own swing of 1. So too for the previous result and predictors."""
    slope_swing: Ratio = 0.5
    predicted_swing: Ratio = 0.3
    make_up_swing: Ratio = 1.2
    """The same for the kinds of people who live in an area."""
    pattern_error: Proportion = 0.12
    """The part by which a survey may misjudge how far areas are apart."""
    unanchored_swing: Ratio = 2
    """Areas differ this many times more than they swing."""
    size_power: Annotated[float, Limits(ge=-0.5, le=0)] = -0.1
    """Small areas swing further: British constituencies 1.6 times as far as regions 50 times their size."""
    most_unseen: Ratio = 2
    """The most that people whom the sample misses add to an area's swing, as a multiple of it."""


@dataclass(frozen=True)
class Diagnostics:
    r_hat: float
    """The largest split R-hat of any effect or scale. Above 1.05, the chains disagree."""
    effective_samples: float
    """The smallest effective sample size."""
    divergences: int


@dataclass(frozen=True, kw_only=True)
class MultilevelReport:
    method: str
    overlap: float
    """The part of the population that the sample mirrors on its worst trait, from 0.1 to 1."""
    swing_kept: float | None
    """The part of the survey's national swing that the forecast believes; null without a previous result."""
    area_swing_points: float
    """How far areas swing apart from the nation, as fitted."""
    past_vote: str | None
    """The trait that was read as the past vote."""
    scales: dict[str, float]
    """The fitted standard deviation of each effect on the vote; for traits, in logits."""
    diagnostics: Diagnostics | None
    """With `nuts`: the worst figures over the regressions."""


@dataclass(frozen=True, kw_only=True)
class Multilevel(SurveyModel):
    """Bayesian multilevel regression and post-stratification, as a swing from the previous result.

    Sizes in points are standard deviations for a party with half the vote; smaller parties get less.
    """

    explanation = N_(
        "A multilevel model learns from a survey how each kind of person votes, and is applied to the "
        "population of each area."
    )
    reports: ClassVar = SurveyModel.reports | {"multilevel": MultilevelReport}

    type: Literal["multilevel"] = "multilevel"
    method: Literal["laplace", "nuts"] = "laplace"
    """`laplace` approximates the posterior in seconds. `nuts` samples it and reports diagnostics."""
    chains: Annotated[int, Limits(ge=2, le=8)] = 2
    """For `nuts`."""
    warmup: Annotated[int, Limits(ge=20, le=5000)] = 100
    """For `nuts`: the steps that each chain takes before its draws are kept."""
    samples: Annotated[int, Limits(ge=20, le=5000)] = 400
    """For `nuts`: the draws from each chain."""
    area_swing_points: Points = 4
    """How far an area usually swings apart from the nation. The survey and earlier results refine it."""
    national_error_points: Points = 1.35
    """The national error that all pollsters share, and that no sample size or adjustment removes."""
    local_error_points: Points = 2
    """Its further error in one area or group. It grows as the sample differs from the frame."""
    false_recall: Annotated[float, Limits(ge=0, le=0.5)] = 0.2
    """If past vote is a trait: the expected part of the sample's gap on it that is faulty memory."""
    settings: MultilevelSettings = field(default_factory=MultilevelSettings)

    def check(self, inputs: Inputs) -> None:
        from seatcast.engine.opinion.survey.multilevel.estimate import read_within_limits

        read_within_limits(self, inputs)

    def fit(self, inputs: Inputs) -> Opinion:
        from seatcast.engine.opinion.survey.multilevel.estimate import estimate

        return estimate(self, inputs)
