"""The multilevel model's options."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from seatcast.engine.declared.options import Limits
from seatcast.engine.notices import N_
from seatcast.engine.opinion.survey.model import SurveyModel
from seatcast.engine.opinion.survey.multilevel.report import MultilevelReport
from seatcast.engine.resolved.stages import Inputs, Opinion

Points = Annotated[float, Limits(ge=0.01, le=25)]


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
    """For `nuts`: the steps that each chain takes before it is heard."""
    samples: Annotated[int, Limits(ge=20, le=5000)] = 400
    """For `nuts`: the draws from each chain."""
    area_swing_points: Points = 4
    """How far an area usually swings apart from the nation. The survey and earlier results refine it."""
    national_error_points: Points = 1.5
    """The survey's national error that no sample size or adjustment removes."""
    local_error_points: Points = 2
    """Its further error in one area or group. It grows as the sample differs from the frame."""
    false_recall: Annotated[float, Limits(ge=0, le=0.5)] = 0.2
    """If past vote is a trait: the expected part of the sample's gap on it that is faulty memory."""

    def check(self, inputs: Inputs) -> None:
        from seatcast.engine.opinion.survey.multilevel.limits import refuse_oversize

        refuse_oversize(self.read(inputs), self.method)

    def fit(self, inputs: Inputs) -> Opinion:
        from seatcast.engine.opinion.survey.multilevel.estimate import estimate

        return estimate(self, inputs)
