"""Growing the turnout and vote forests, and tallying their predictions."""

from dataclasses import dataclass, replace

import numpy as np

from seatcast.engine.arrays.crew import Progress, part_of
from seatcast.engine.opinion.survey.data import SurveyData
from seatcast.engine.opinion.survey.forest.area_error import Residuals
from seatcast.engine.opinion.survey.forest.groups import effective_size
from seatcast.engine.opinion.survey.forest.lessons import Lesson, translate, turnout_lesson, vote_lesson
from seatcast.engine.opinion.survey.forest.national_error import Miss, poststratify_residuals
from seatcast.engine.opinion.survey.forest.prediction import Prediction, Predictor, prepare_predictor
from seatcast.engine.opinion.survey.forest.recipe import Recipe
from seatcast.engine.opinion.survey.forest.tallying import Tallied, tally_votes
from seatcast.engine.opinion.survey.forest.turnout import LEAST_TURNOUT, anchor_cells, known_turnout
from seatcast.engine.opinion.survey.poststratify import TINY


@dataclass(frozen=True, eq=False, repr=False)
class Forests:
    tallied: Tallied
    turnout: Lesson | None
    vote: Lesson
    residuals: Residuals
    miss: Miss


def fit_forests(rng: np.random.Generator, data: SurveyData, recipe: Recipe, progress: Progress) -> Forests:
    vote = vote_lesson(rng, data, recipe, part_of(progress, 0, 0.1))
    if data.turnout_sample is None:
        turnout, by_cell = None, known_turnout(data)
    else:
        turnout = turnout_lesson(rng, data, data.turnout_sample, recipe, part_of(progress, 0.1, 0.2))
        predictor = prepare_predictor(turnout.grow(rng, part_of(progress, 0.2, 0.5)))
        mean, error = predictor.predict(turnout.cells(data))
        by_cell = Prediction(anchor_cells(data, mean) if recipe.anchor else mean.clip(LEAST_TURNOUT), error)
        chance = predictor.predict(translate(rng, vote, turnout)).mean
        vote = replace(vote, weights=vote.weights * chance.clip(LEAST_TURNOUT))
    if not recipe.turnout_weights:
        by_cell = Prediction(np.ones_like(by_cell.mean), np.zeros_like(by_cell.error))

    edges = np.linspace(0.5, 0.7, len(data.choices) + 1)
    forests = [
        prepare_predictor(vote.choosing(choice).grow(rng, part_of(progress, *edges[choice : choice + 2])))
        for choice in range(len(data.choices))
    ]
    tallied = tally_votes(
        rng, data, by_cell, forests, vote.cells(data), recipe.cell_draws, part_of(progress, 0.7, 1)
    )
    residuals = _residuals(vote, forests)
    miss = poststratify_residuals(data, vote, residuals, by_cell.mean)
    return Forests(tallied, turnout, vote, _by_area(data, vote, residuals), miss)


def _residuals(vote: Lesson, forests: list[Predictor]) -> np.ndarray:
    """By choice and respondent."""
    codes = vote.as_features(vote.codes)
    predicted = np.stack([forest.predict(codes).mean for forest in forests]) + TINY
    return (vote.outcome == np.arange(len(forests))[:, None]) - predicted / predicted.sum(axis=0)


def _by_area(data: SurveyData, vote: Lesson, residuals: np.ndarray) -> Residuals:
    """The last area, which holds the respondents who gave none, is left out."""
    area, areas = vote.codes[:, 0], len(data.frame.areas) + 1
    sums = np.column_stack([np.bincount(area, vote.weights * row, areas) for row in residuals])
    mean = sums / np.maximum(np.bincount(area, vote.weights, areas), TINY)[:, None]
    return Residuals(mean[:-1], effective_size(area, vote.weights, areas)[:-1])
