"""Multilevel regression and post-stratification, as a swing from the previous result.

    choice[i] ~ softmax(offset[area i] + Σ_terms β_term[level of i] + u[area i])
    β_term ~ Normal(0, scale_term · spread),   u ~ Normal(0, swing² / share + bias²),   scales ~ log-normal
    share[set] = Σ_cells N t p / Σ_cells N t

The offset makes an area's cells add up to its previous result. Terms that stand for the survey's errors, and the
bias in u, are fitted and then left out of a cell's shares p. Its turnout t is a regression of the same form, and N
counts its people. `shrinkage` then adds the errors that no regression can see.
"""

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
