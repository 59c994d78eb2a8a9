"""What a multilevel forecast says of its own fit."""

from dataclasses import dataclass

from seatcast.engine.opinion.survey.multilevel.regression import Diagnostics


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
