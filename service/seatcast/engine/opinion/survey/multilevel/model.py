"""The multilevel model's options."""

from dataclasses import dataclass
from typing import ClassVar

from seatcast.engine.notices import N_
from seatcast.engine.opinion.survey.multilevel.options import MultilevelOptions, MultilevelReport
from seatcast.engine.resolved.stages import Inputs, Opinion


@dataclass(frozen=True, kw_only=True)
class Multilevel(MultilevelOptions):
    """Bayesian multilevel regression and post-stratification, as a swing from the previous result.

    Sizes in points are standard deviations for a party with half the vote; smaller parties get less.
    """

    explanation = N_(
        "A multilevel model learns from a survey how each kind of person votes, and is applied to the "
        "population of each area."
    )
    reports: ClassVar = MultilevelOptions.reports | {"multilevel": MultilevelReport}

    def check(self, inputs: Inputs) -> None:
        from seatcast.engine.opinion.survey.multilevel.estimate import read_within_limits

        read_within_limits(self, inputs)

    def fit(self, inputs: Inputs) -> Opinion:
        from seatcast.engine.opinion.survey.multilevel.estimate import estimate

        return estimate(self, inputs)
