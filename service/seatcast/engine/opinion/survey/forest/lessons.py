"""The rows, features and case weights that the turnout and vote forests learn from."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from seatcast.engine.arrays.crew import Progress, no_progress, part_of
from seatcast.engine.arrays.scaling import Margin, rake
from seatcast.engine.opinion.survey.areas import Predictors
from seatcast.engine.opinion.survey.data import SurveyData
from seatcast.engine.opinion.survey.forest.past_vote import PastVote, find_past_vote
from seatcast.engine.opinion.survey.forest.recipe import MOST_ROWS_A_TREE, Recipe
from seatcast.engine.opinion.survey.frames.features import list_features
from seatcast.engine.opinion.survey.frames.imputation import THRESHOLDS, impute
from seatcast.engine.opinion.survey.frames.options import spell_out
from seatcast.engine.opinion.survey.frames.sources import MAX_LEVELS
from seatcast.engine.opinion.survey.labels import MISSING, Coded
from seatcast.engine.opinion.survey.samples import Sample
from seatcast.engine.opinion.survey.trees.ensemble import Bagging, Ensemble, grow_ensemble
from seatcast.engine.opinion.survey.trees.features import (
    MOST_THRESHOLDS,
    Feature,
    Questions,
    categorical,
    numeric,
)

WEIGHT_CAP = 10
# With fewer than this share of the answers blank, it hardly matters how they are filled.
FEW_GAPS = 0.002
SOURCE, PERIOD = "source", "period"


@dataclass(frozen=True, eq=False, repr=False)
class Lesson:
    columns: tuple[str, ...]
    """The area, the traits that the sample asked and, for the vote, `SOURCE` and `PERIOD`."""
    questions: Questions
    versions: np.ndarray
    """Codes by imputation, row and column."""
    outcome: np.ndarray
    """By row: 0 or 1, or the choice."""
    weights: np.ndarray
    bagging: Bagging
    past_vote: PastVote | None = None

    @property
    def codes(self) -> np.ndarray:
        return self.versions[0]

    def choosing(self, choice: int) -> "Lesson":
        return replace(self, outcome=(self.outcome == choice).astype(np.int8))

    def grow(self, rng: np.random.Generator, progress: Progress = no_progress) -> Ensemble:
        codes = self.as_features(self.versions)
        return grow_ensemble(
            rng, self.questions, codes, self.outcome, 2, self.bagging, self.weights, progress
        )

    def cells(self, data: SurveyData) -> np.ndarray:
        """The frame in this lesson's columns, with the first source and period."""
        coded = {"area": data.frame.area, **data.frame.traits}
        cells = np.zeros((len(data.frame.count), len(self.columns)), np.int16)
        for position, name in enumerate(self.columns):
            if name in coded:
                cells[:, position] = coded[name].codes
        return self.as_features(cells)

    def as_features(self, codes: np.ndarray) -> np.ndarray:
        return self.past_vote.merge(codes) if self.past_vote else codes


def turnout_lesson(
    rng: np.random.Generator, data: SurveyData, sample: Sample, recipe: Recipe, progress: Progress
) -> Lesson:
    rows = np.flatnonzero(~np.isnan(sample.turnout))
    # A stated chance of voting becomes a vote with that chance.
    voted = (rng.random(len(rows)) < sample.turnout[rows]).astype(np.int8)
    traits, (codes,) = _complete(rng, data, sample, rows, voted, replace(recipe, imputations=1), progress)

    frame = data.frame
    people = frame.count * data.placement.voting[frame.area.codes]
    margins = [
        _with_spare_levels(Margin(codes[:, column], np.bincount(coded.codes, people, len(coded.levels) + 1)))
        for column, coded in enumerate([frame.area, *(frame.traits[name] for name in traits)])
    ]
    if (rate := _past_turnout(data, sample, people)) is not None:
        margins.append(Margin(voted, np.array([1 - rate, rate]).clip(1e-3)))
    weights = rake(margins, WEIGHT_CAP, sample.weight[rows]).weights
    bagging = _bagging(recipe, len(rows), recipe.turnout_node_size)
    return Lesson(("area", *traits), Questions(_features(data, traits)), codes[None], voted, weights, bagging)


def vote_lesson(rng: np.random.Generator, data: SurveyData, recipe: Recipe, progress: Progress) -> Lesson:
    """The case weights are the survey's own, before any turnout."""
    survey = data.survey
    rows = np.flatnonzero(survey.vote != MISSING)
    traits, versions = _complete(rng, data, survey, rows, survey.vote[rows], recipe, progress)
    period = survey.period[rows]
    period = np.where(
        period == MISSING, rng.choice(survey.period[survey.period != MISSING], len(rows)), period
    )
    features = _features(data, traits)
    if past := find_past_vote(data, ("area", *traits)):
        merged = categorical(traits[past.vote - 1], past.vote, past.stayed_home + 1)
        features = [merged, *(f for f in features if f.column not in (past.turnout, past.vote))]
    if (sources := len(survey.source.levels)) > 1:
        features.append(categorical(SOURCE, len(traits) + 1, sources))
    if len(survey.periods.time) > 1:
        features.append(numeric(PERIOD, len(traits) + 2, survey.periods.time))
    bagging = _bagging(recipe, len(rows), 0)
    node_size = recipe.vote_node_fraction * len(rows) * bagging.fraction / recipe.sample_fraction
    return Lesson(
        columns=("area", *traits, SOURCE, PERIOD),
        questions=Questions(features),
        versions=np.array([np.c_[codes, survey.source.codes[rows], period] for codes in versions], np.int16),
        outcome=survey.vote[rows],
        weights=survey.weight[rows],
        bagging=replace(bagging, node_size=node_size),
        past_vote=past,
    )


def translate(rng: np.random.Generator, rows: Lesson, into: Lesson) -> np.ndarray:
    """One lesson's rows in the columns of another, which lends random values for the traits that they lack."""
    codes = into.codes[rng.choice(len(into.codes), len(rows.codes), p=into.weights / into.weights.sum())]
    for position, name in enumerate(into.columns):
        if name in rows.columns:
            codes[:, position] = rows.codes[:, rows.columns.index(name)]
    return codes


def _complete(
    rng: np.random.Generator,
    data: SurveyData,
    sample: Sample,
    rows: np.ndarray,
    outcome: np.ndarray,
    recipe: Recipe,
    progress: Progress,
) -> tuple[list[str], np.ndarray]:
    """The traits that anyone gave, and the rows' codes with the gaps filled, once for each imputation.

    A gap must not become a level of its own: where only voters are asked for their party, it gives away
    the outcome.
    """
    traits = [name for name, codes in sample.traits.items() if (codes[rows] != MISSING).any()]
    area = np.where(sample.area == MISSING, len(data.frame.areas), sample.area)[rows]
    codes = np.column_stack([area, *(sample.traits[name][rows] for name in traits), outcome]).astype(np.int16)
    for name, column in zip(traits, codes.T[1:], strict=False):
        if len(data.frame.traits[name].levels) > MAX_LEVELS:
            blank = column == MISSING
            column[blank] = rng.choice(column[~blank], blank.sum())
    # Filled without the outcome, a trait would seem to have less to do with it than it has.
    features = [*_features(data, traits, THRESHOLDS), categorical("", len(traits) + 1, outcome.max() + 1)]
    options, weights = spell_out(recipe.imputation), sample.weight[rows]
    edges = np.linspace(0, 1, 1 + (recipe.imputations if (codes == MISSING).mean() > FEW_GAPS else 1))
    filled = [
        impute(rng, codes, features, options, weights, part_of(progress, *span)) for span in pairwise(edges)
    ]
    return traits, np.stack([each.codes[:, :-1] for each in filled])


def _features(data: SurveyData, traits: list[str], thresholds: int = MOST_THRESHOLDS) -> list[Feature]:
    """With one more area, of which nothing is known, for the respondents who gave none."""
    padded = Predictors(
        {name: np.append(values, np.nan) for name, values in data.predictors.numbers.items()},
        {name: Coded(g.levels, np.append(g.codes, MISSING)) for name, g in data.predictors.groupings.items()},
    )
    sizes = {name: len(data.frame.traits[name].levels) for name in traits}
    return list_features(len(data.frame.areas) + 1, sizes, padded, thresholds)


def _with_spare_levels(margin: Margin) -> Margin:
    """Levels that have rows but no target keep their share of the sample, so that no row is dropped."""
    return Margin(
        margin.level,
        np.where(margin.target > 0, margin.target / margin.target.sum(), margin.shares(margin.count())),
    )


def _past_turnout(data: SurveyData, sample: Sample, people: np.ndarray) -> float | None:
    """By the frame's own record of who voted, or else by the previous result."""
    # A sample that has the trait beside its outcome is asking about another election.
    if (name := data.past_traits.turnout) and name not in sample.traits:
        return float(np.average(data.frame.traits[name].codes, weights=people))
    known = ~np.isnan(data.previous.turnout)
    return (
        float(np.average(data.previous.turnout[known], weights=data.frame.adults[known]))
        if known.any()
        else None
    )


def _bagging(recipe: Recipe, rows: int, node_size: float) -> Bagging:
    return Bagging(
        trees=recipe.trees, fraction=min(recipe.sample_fraction, MOST_ROWS_A_TREE / rows), node_size=node_size
    )
