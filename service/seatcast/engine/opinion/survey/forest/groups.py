"""Beta draws for whole areas and groups.

Drawing each cell with the error of one person makes an interval depend on how finely the frame is cut:
40 cells in an area give it about ±15 points, whatever the survey's size.
"""

import numpy as np

from seatcast.engine.opinion.survey.data import SurveyData
from seatcast.engine.opinion.survey.forest.beta import draw_rates, draw_shares
from seatcast.engine.opinion.survey.forest.prediction import Prediction
from seatcast.engine.opinion.survey.labels import MISSING
from seatcast.engine.opinion.survey.poststratify import TINY, Tallies, Tally, poststratify
from seatcast.engine.opinion.survey.samples import Sample
from seatcast.engine.opinion.survey.shared_error import shift_shares, shift_turnout

GROUP_DRAWS = 500
GROUP_VALUES = 2**23
BORROWED_RESPONDENTS = 400
"""What a forest knows of a group from everyone else is taken to be worth this many of its own members."""


def draw_groups(rng: np.random.Generator, data: SurveyData, point: Tallies, turnout: Prediction) -> Tallies:
    """The error of a group's share is that of one member, divided among its respondents."""

    def turnout_error(cells: slice) -> tuple[np.ndarray, np.ndarray]:
        return turnout.error[cells, None], np.ones((len(turnout.error[cells]), 1, 1), np.float32)

    survey, choices = data.survey, len(data.choices)
    errors = poststratify(data.frame, data.placement.voting, turnout_error, 1, 1)
    draws = int(np.clip(GROUP_VALUES // (len(data.frame.areas) * choices), 40, GROUP_DRAWS))

    def draw(name: str | None, tally: Tally, error: Tally) -> Tally:
        groups, voters = len(tally.adults), np.maximum(tally.voters[:, :1], TINY)
        answered = _respondents(survey, name, survey.vote != MISSING, groups)
        vote = Prediction(tally.shares[..., 0], tally.votes[..., 1] / voters / answered[:, None])
        sample = data.turnout_sample or survey
        rate = Prediction(
            tally.turnout[:, 0],
            error.turnout[:, 0] / _respondents(sample, name, ~np.isnan(sample.turnout), groups),
        )
        rates = shift_turnout(draw_rates(rng, rate, draws).clip(max=1), rate.mean.clip(max=1))
        return tally.with_rates(rates, shift_shares(draw_shares(rng, vote, draws), vote.mean))

    traits = {name: draw(name, tally, errors.traits[name]) for name, tally in point.traits.items()}
    return Tallies(draw(None, point.areas, errors.areas), traits)


def _respondents(sample: Sample, trait: str | None, answered: np.ndarray, levels: int) -> np.ndarray:
    """By area or by level of a trait: its own effective number, and those borrowed."""
    codes = sample.area if trait is None else sample.traits.get(trait, np.full(len(answered), MISSING))
    rows = answered & (codes != MISSING)
    return effective_size(codes[rows], sample.weight[rows], levels) + BORROWED_RESPONDENTS


def effective_size(group: np.ndarray, weights: np.ndarray, groups: int) -> np.ndarray:
    """By group: Kish's effective number of respondents."""
    total, squares = (np.bincount(group, weights**power, groups) for power in (1, 2))
    return total**2 / np.maximum(squares, TINY)
