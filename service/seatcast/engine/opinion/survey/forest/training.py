"""The rows, features and case weights that the turnout and vote forests learn from."""

from dataclasses import dataclass, replace

import numpy as np

from seatcast.engine.arrays.crew import Progress, in_steps, no_progress
from seatcast.engine.arrays.scaling import Margin, rake
from seatcast.engine.arrays.shapes import Float, Int
from seatcast.engine.opinion.survey.data import SurveyData
from seatcast.engine.opinion.survey.forest.model import Hyperparameters
from seatcast.engine.opinion.survey.frame import PERIOD, SOURCE, Predictors
from seatcast.engine.opinion.survey.frames.imputation import THRESHOLDS, impute, list_features
from seatcast.engine.opinion.survey.frames.options import spell_out
from seatcast.engine.opinion.survey.frames.plan import MAX_LEVELS
from seatcast.engine.opinion.survey.labels import MISSING, Coded
from seatcast.engine.opinion.survey.samples import Respondents
from seatcast.engine.opinion.survey.trees.ensemble import Bagging, Ensemble, grow_ensemble
from seatcast.engine.opinion.survey.trees.growth import MOST_THRESHOLDS, Feature, Splits, categorical, numeric

WEIGHT_CAP = 10
# With fewer than this share of the answers blank, it hardly matters how they are filled.
FEW_GAPS = 0.002


@dataclass(frozen=True, eq=False, repr=False)
class TrainingSet:
    columns: tuple[str, ...]
    """The area, the traits that the sample asked and, for the vote, `SOURCE` and `PERIOD`."""
    splits: Splits
    versions: Int[np.ndarray, "imputation row column"]
    outcome: Int[np.ndarray, "row"]
    """0 or 1, or the choice."""
    weights: Float[np.ndarray, "row"]
    bagging: Bagging
    stayed_home: tuple[int, int, int] | None = None
    """The columns of past turnout and past vote, and the level that non-voters get in the second."""

    @property
    def codes(self) -> Int[np.ndarray, "row column"]:
        return self.versions[0]

    def choosing(self, choice: int) -> "TrainingSet":
        return replace(self, outcome=(self.outcome == choice).astype(np.int8))

    def grow(self, rng: np.random.Generator, progress: Progress = no_progress) -> Ensemble:
        codes = self.as_features(self.versions)
        return grow_ensemble(rng, self.splits, codes, self.outcome, 2, self.bagging, self.weights, progress)

    def cells(self, data: SurveyData) -> Int[np.ndarray, "cell column"]:
        """The frame in this set's columns, with the first source and period."""
        coded, first = data.frame.variables, np.zeros(len(data.frame.count), np.int16)
        cells = np.stack(
            [coded[name].codes if name in coded else first for name in self.columns], 1, dtype=np.int16
        )
        return self.as_features(cells)

    def as_features(self, codes: Int[np.ndarray, "*row column"]) -> Int[np.ndarray, "*row column"]:
        """The party that a non-voter would have chosen is a guess, and often an imputed one."""
        if self.stayed_home:
            (turnout, vote, level), codes = self.stayed_home, codes.copy()
            codes[codes[..., turnout] == 0, vote] = level
        return codes


def turnout_set(
    rng: np.random.Generator,
    data: SurveyData,
    sample: Respondents,
    options: Hyperparameters,
    progress: Progress,
) -> TrainingSet:
    rows = np.flatnonzero(~np.isnan(sample.turnout))
    # A stated chance of voting becomes a vote with that chance.
    voted = (rng.random(len(rows)) < sample.turnout[rows]).astype(np.int8)
    traits, (codes,) = _complete(rng, data, sample, rows, voted, replace(options, imputations=1), progress)

    frame = data.frame
    people = frame.count * data.placement.voting[frame.area.codes]
    margins = [
        _with_spare_levels(Margin(codes[:, column], np.bincount(coded.codes, people, len(coded.levels) + 1)))
        for column, coded in enumerate([frame.area, *(frame.traits[name] for name in traits)])
    ]
    if (rate := _past_turnout(data, sample, people)) is not None:
        margins.append(Margin(voted, np.array([1 - rate, rate]).clip(1e-3)))
    weights = rake(margins, WEIGHT_CAP, sample.weight[rows]).weights
    bagging = Bagging(options.trees, options.fraction_of(len(rows)), options.turnout_node_size)
    return TrainingSet(
        ("area", *traits), Splits(_features(data, traits)), codes[None], voted, weights, bagging
    )


def vote_set(
    rng: np.random.Generator, data: SurveyData, options: Hyperparameters, progress: Progress
) -> TrainingSet:
    """The case weights are the survey's own, before any turnout."""
    survey = data.survey
    rows = np.flatnonzero(survey.vote != MISSING)
    traits, versions = _complete(rng, data, survey, rows, survey.vote[rows], options, progress)
    given = survey.period.codes
    period = np.where(given[rows] == MISSING, rng.choice(given[given != MISSING], len(rows)), given[rows])
    features = _features(data, traits)
    past, stayed_home = data.past_traits, None
    if past.turnout in traits and past.vote in traits:
        turnout, vote = 1 + traits.index(past.turnout), 1 + traits.index(past.vote)
        stayed_home = turnout, vote, len(data.frame.traits[past.vote].levels)
        merged = categorical(past.vote, vote, stayed_home[-1] + 1)
        features = [merged, *(f for f in features if f.column not in (turnout, vote))]
    if (sources := len(survey.source.levels)) > 1:
        features.append(categorical(SOURCE, len(traits) + 1, sources))
    if len(survey.period.time) > 1:
        features.append(numeric(PERIOD, len(traits) + 2, survey.period.time))
    fraction = options.fraction_of(len(rows))
    node_size = options.vote_node_fraction * len(rows) * fraction / options.sample_fraction
    return TrainingSet(
        columns=("area", *traits, SOURCE, PERIOD),
        splits=Splits(features),
        versions=np.array([np.c_[codes, survey.source.codes[rows], period] for codes in versions], np.int16),
        outcome=survey.vote[rows],
        weights=survey.weight[rows],
        bagging=Bagging(options.trees, fraction, node_size),
        stayed_home=stayed_home,
    )


def translate(
    rng: np.random.Generator, rows: TrainingSet, into: TrainingSet
) -> Int[np.ndarray, "row column"]:
    """One set's rows in the columns of another, which lends random values for the traits that they lack."""
    codes = into.codes[rng.choice(len(into.codes), len(rows.codes), p=into.weights / into.weights.sum())]
    for position, name in enumerate(into.columns):
        if name in rows.columns:
            codes[:, position] = rows.codes[:, rows.columns.index(name)]
    return codes


def _complete(
    rng: np.random.Generator,
    data: SurveyData,
    sample: Respondents,
    rows: np.ndarray,
    outcome: np.ndarray,
    options: Hyperparameters,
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
    imputation, weights = spell_out(options.imputation), sample.weight[rows]
    steps = in_steps(progress, options.imputations if (codes == MISSING).mean() > FEW_GAPS else 1)
    filled = [impute(rng, codes, features, imputation, weights, step) for step in steps]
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
    target = np.where(margin.target > 0, margin.target / margin.target.sum(), margin.shares(margin.count()))
    return Margin(margin.level, target)


def _past_turnout(data: SurveyData, sample: Respondents, people: np.ndarray) -> float | None:
    """By the frame's own record of who voted, or else by the previous result."""
    # A sample that has the trait beside its outcome is asking about another election.
    if (name := data.past_traits.turnout) and name not in sample.traits:
        return float(np.average(data.frame.traits[name].codes, weights=people))
    if not (known := ~np.isnan(data.previous.turnout)).any():
        return None
    return float(np.average(data.previous.turnout[known], weights=data.frame.adults[known]))
