"""The forest model from end to end."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit, logit

from seatcast.engine.arrays.crew import Progress, part_of
from seatcast.engine.arrays.shapes import Float
from seatcast.engine.errors import InvalidInput
from seatcast.engine.notices import Notice, notice
from seatcast.engine.opinion.survey.anchor import expected_turnout, turnout_error
from seatcast.engine.opinion.survey.data import SurveyData, read_surveys
from seatcast.engine.opinion.survey.error import SharedError, add_shared_error, shift_shares
from seatcast.engine.opinion.survey.forest.composite import (
    SMALLEST_SHARE,
    ResidualEffects,
    Residuals,
    estimate_areas,
    estimate_nation,
    poststratify_residuals,
)
from seatcast.engine.opinion.survey.forest.importance import rank_features
from seatcast.engine.opinion.survey.forest.options import (
    MOST_ROWS_A_TREE,
    Hyperparameters,
    Importance,
    Importances,
)
from seatcast.engine.opinion.survey.forest.prediction import OutOfBagForest, Prediction, with_prediction_error
from seatcast.engine.opinion.survey.forest.tallying import (
    PeriodVotes,
    count_steps,
    describe_periods,
    effective_size,
    follow,
    project,
    step_size,
    tally_votes,
)
from seatcast.engine.opinion.survey.forest.training import (
    TrainingSet,
    translate,
    turnout_training_set,
    vote_training_set,
)
from seatcast.engine.opinion.survey.labels import MISSING
from seatcast.engine.opinion.survey.opinion import to_opinion
from seatcast.engine.opinion.survey.poststratify import TINY, GroupVotes, Poststratified
from seatcast.engine.resolved.stages import Inputs, Opinion

MOST_LOG_ERROR = 1.5
# Everyone keeps some chance of voting, so that no area is left without voters and no respondent without weight.
LEAST_TURNOUT = 1e-3
NEWTON_STEPS = 15


@dataclass(frozen=True, eq=False, repr=False)
class Forests:
    tallied: PeriodVotes
    turnout: TrainingSet | None
    vote: TrainingSet
    residuals: Residuals
    effects: ResidualEffects


def estimate(data: SurveyData, options: Hyperparameters, inputs: Inputs) -> Opinion:
    rng, test = np.random.default_rng(inputs.seed), options.importance_test
    fitting = 0.1 if test else 1
    forests = fit_forests(rng, data, options, part_of(inputs.progress, 0, fitting))
    opinion = conclude(rng, data, options, forests)
    if test is None:
        return opinion
    importance = _importance(rng, data, forests, test, part_of(inputs.progress, fitting, 1))
    return replace(opinion, report={**opinion.report, "importance": importance})


def conclude(
    rng: np.random.Generator, data: SurveyData, options: Hyperparameters, forests: Forests
) -> Opinion:
    if not options.turnout_weights:
        unknown = np.full(len(data.frame.areas), np.nan)
        data = replace(data, turnout_sample=None, previous=replace(data.previous, turnout=unknown))
    areas, by_period = forests.tallied.latest.areas, forests.tallied.nation
    steps = count_steps(data.survey, options.periods_ahead)

    estimate = estimate_areas(data, areas, forests.residuals, forests.effects.mean, options.anchor)
    nation = estimate_nation(data, areas, estimate, forests.effects, options.anchor)
    if options.anchor:
        areas = areas.with_rates(areas.turnout, shift_shares(areas.shares, nation.shares, 20))
    if options.shared_error:
        error = _shared_error(data, forests, areas, nation.variance, estimate.error, steps)
        areas = add_shared_error(data, areas, error, rng)
    if options.anchor or options.shared_error or not options.cell_draws:
        by_period = follow(by_period, areas.total(data.placement.voting).shares[0])

    report: dict[str, Any] = {
        "periods": describe_periods(data.survey, by_period),
        "projection": project(rng, data.survey, by_period, steps),
        "previous_result_weight": estimate.previous_weight,
    }
    tallies = Poststratified(areas, forests.tallied.latest.traits)
    opinion = to_opinion(data, tallies, warnings=_warnings(data, options), report=report)
    return opinion if options.swing_by_area else _national_only(opinion)


def _shared_error(
    data: SurveyData,
    forests: Forests,
    areas: GroupVotes,
    variance: np.ndarray,
    area_error: np.ndarray,
    steps: int,
) -> SharedError:
    nation = (
        areas.total(data.placement.voting).shares[0].mean(axis=-1).clip(SMALLEST_SHARE, 1 - SMALLEST_SHARE)
    )
    drift = steps * np.square(step_size(forests.tallied.nation.mean(axis=-1))) / (nation * (1 - nation))

    # The areas' own draws hold a part of their error already.
    shares = areas.shares
    mean = shares.mean(axis=-1)
    drawn = shares.var(axis=-1).sum(axis=1) / np.maximum((mean * (1 - mean)).sum(axis=1), TINY)
    local = np.maximum(area_error**2 - drawn[:, None], 0) / mean.clip(SMALLEST_SHARE)
    return replace(
        turnout_error(data),
        national=np.sqrt((variance + drift) / nation).clip(max=MOST_LOG_ERROR),
        area=np.sqrt(local).clip(max=MOST_LOG_ERROR),
    )


def _national_only(opinion: Opinion) -> Opinion:
    bank: Any = opinion.sampler
    sampler = replace(bank, shares=np.ascontiguousarray(bank.shares[:, :1]))
    return replace(opinion, areas=opinion.areas[:1], sampler=sampler, mean=opinion.mean[:1], weights=None)


def _warnings(data: SurveyData, options: Hyperparameters) -> list[Notice]:
    warnings = []
    if data.turnout_sample is not None and not options.anchor:
        warnings.append(notice("turnout_as_claimed"))
    elif data.turnout_sample is not None and np.isnan(data.previous.turnout).all():
        warnings.append(notice("turnout_guessed"))
    if not options.shared_error:
        warnings.append(notice("no_shared_error"))
    return warnings


def _importance(
    rng: np.random.Generator, data: SurveyData, forests: Forests, test: Importance, progress: Progress
) -> Importances:
    trainings = [forests.vote.choosing(choice) for choice in range(len(data.choices))]
    trainings += [forests.turnout] if forests.turnout else []
    ranked = [
        rank_features(
            rng, training, test, part_of(progress, done / len(trainings), (done + 1) / len(trainings))
        )
        for done, training in enumerate(trainings)
    ]
    return Importances(ranked[-1] if forests.turnout else None, dict(zip(data.choices, ranked, strict=False)))


def read_within_limits(inputs: Inputs, turnout_column: str, options: Hyperparameters) -> SurveyData:
    data = read_surveys(inputs, turnout_column)
    frame, survey = data.frame, data.survey
    cells, choices = len(frame.count), len(data.choices)
    occasions = len(survey.source.levels) * len(survey.periods.labels)
    studied = 0 if data.turnout_sample is None else len(data.turnout_sample.area)
    rows = max(len(survey.area), studied)
    bag = min(rows * options.sample_fraction, MOST_ROWS_A_TREE)
    leaves = max(bag / options.turnout_node_size * bool(studied), choices / options.vote_node_fraction)
    levels = len(frame.areas) + sum(len(trait.levels) for trait in frame.traits.values())
    fewer_cells = "Merge levels in the frame, or periods and sources in the survey."
    sizes = [
        ("frame", "Cells × choices", cells * choices, 4e7, "Merge levels or small parties."),
        ("frame", "Cells × choices × sources × periods", cells * choices * occasions, 4e9, fewer_cells),
        ("model.trees", "Trees × respondents", options.trees * rows, 5e8, "Ask for fewer trees."),
        (
            "model.trees",
            "Trees × cells × choices",
            options.trees * cells * choices,
            2e10,
            "Ask for fewer trees.",
        ),
        (
            "model.trees",
            "Trees × leaves × (areas + levels + 100)",
            options.trees * leaves * (levels + 100),
            5e9,
            "Ask for fewer trees or larger nodes.",
        ),
        (
            "model.cell_draws",
            "Draws × cells × choices × sources × periods",
            options.cell_draws * cells * choices * occasions,
            5e10,
            "Ask for fewer, or 0.",
        ),
        (
            "model.cell_draws",
            "Draws × (areas + levels) × choices",
            options.cell_draws * levels * choices,
            5e7,
            "Ask for fewer, or 0.",
        ),
    ]
    if test := options.importance_test:
        grown = test.permutations * test.trees * (choices + 1) * bag
        sizes.append(
            ("model.importance", "Permutations × trees × forests × rows a tree", grown, 5e9, "Ask for fewer.")
        )
    for field, what, size, limit, fix in sizes:
        if size > limit:
            raise InvalidInput(field, f"{what} come to {size:,.0f}. The limit is {limit:,.0f}. {fix}")
    return data


def fit_forests(
    rng: np.random.Generator, data: SurveyData, options: Hyperparameters, progress: Progress
) -> Forests:
    vote = vote_training_set(rng, data, options, part_of(progress, 0, 0.1))
    if data.turnout_sample is None:
        turnout, by_cell = None, known_turnout(data)
    else:
        turnout = turnout_training_set(rng, data, data.turnout_sample, options, part_of(progress, 0.1, 0.2))
        predictor = with_prediction_error(turnout.grow(rng, part_of(progress, 0.2, 0.5)))
        mean, error = predictor.predict(turnout.cells(data))
        by_cell = Prediction(anchor_cells(data, mean) if options.anchor else mean.clip(LEAST_TURNOUT), error)
        chance = predictor.predict(translate(rng, vote, turnout)).mean
        vote = replace(vote, weights=vote.weights * chance.clip(LEAST_TURNOUT))
    if not options.turnout_weights:
        by_cell = Prediction(np.ones_like(by_cell.mean), np.zeros_like(by_cell.error))

    edges = np.linspace(0.5, 0.7, len(data.choices) + 1)
    forests = [
        with_prediction_error(vote.choosing(choice).grow(rng, part_of(progress, *edges[choice : choice + 2])))
        for choice in range(len(data.choices))
    ]
    tallied = tally_votes(
        rng, data, by_cell, forests, vote.cells(data), options.cell_draws, part_of(progress, 0.7, 1)
    )
    residuals = _residuals(vote, forests)
    effects = poststratify_residuals(data, vote, residuals, by_cell.mean)
    return Forests(tallied, turnout, vote, _by_area(data, vote, residuals), effects)


def _residuals(vote: TrainingSet, forests: list[OutOfBagForest]) -> np.ndarray:
    """By choice and respondent."""
    codes = vote.as_features(vote.codes)
    predicted = np.stack([forest.predict(codes).mean for forest in forests]) + TINY
    return (vote.outcome == np.arange(len(forests))[:, None]) - predicted / predicted.sum(axis=0)


def _by_area(data: SurveyData, vote: TrainingSet, residuals: np.ndarray) -> Residuals:
    """The last area, which holds the respondents who gave none, is left out."""
    area, areas = vote.codes[:, 0], len(data.frame.areas) + 1
    sums = np.column_stack([np.bincount(area, vote.weights * row, areas) for row in residuals])
    mean = sums / np.maximum(np.bincount(area, vote.weights, areas), TINY)[:, None]
    return Residuals(mean[:-1], effective_size(area, vote.weights, areas)[:-1])


def known_turnout(data: SurveyData) -> Prediction:
    """Where nobody was asked about turnout: the area's previous one, or the same for all."""
    rates = data.previous.turnout
    rates = np.nan_to_num(rates, nan=1 if np.isnan(rates).all() else np.nanmean(rates)).astype(np.float32)
    return Prediction(rates[data.frame.area.codes], np.zeros(len(data.frame.count), np.float32))


def anchor_cells(data: SurveyData, claimed: Float[np.ndarray, "cell"]) -> Float[np.ndarray, "cell"]:
    """Shift the cells' log odds until each area has the turnout that is to be expected."""
    frame = data.frame

    def by_area(values: np.ndarray) -> np.ndarray:
        return np.bincount(frame.area.codes, frame.count * values) / frame.adults

    wanted = expected_turnout(data, by_area(claimed))
    odds = logit(claimed.astype(float).clip(LEAST_TURNOUT, 1 - LEAST_TURNOUT)) + _habit(data)
    for _ in range(NEWTON_STEPS):
        rates = expit(odds)
        odds += ((wanted - by_area(rates)) / by_area(rates * (1 - rates))).clip(-1, 1)[frame.area.codes]
    return expit(odds).astype(np.float32)


def _habit(data: SurveyData) -> np.ndarray | float:
    """By cell: what having voted last time adds to the log odds of voting, as the survey tells it.

    A study of that very election cannot know this, and would have past non-voters turn out like everyone else.
    """
    survey, study, trait = data.survey, data.turnout_sample, data.past_traits.turnout
    if study is None or trait is None or trait in study.traits or trait not in survey.traits:
        return 0
    rows = (survey.traits[trait] != MISSING) & ~np.isnan(survey.turnout)
    voted, intends = survey.traits[trait][rows], survey.turnout[rows]
    # Ten made-up respondents of each kind, who answer like the rest, keep a handful from deciding it.
    usual = (intends.sum() + 1) / (len(intends) + 2)
    odds = logit((np.bincount(voted, intends, 2) + 10 * usual) / (np.bincount(voted, minlength=2) + 10))
    return max(odds[1] - odds[0], 0) * data.frame.traits[trait].codes
