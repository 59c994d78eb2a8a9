"""The forest model from end to end: turnout, the vote, the composite estimates and their shared error."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit, logit

from seatcast.engine.arrays.crew import Progress, in_steps, part_of
from seatcast.engine.arrays.shapes import Float
from seatcast.engine.declared.options import without_effect
from seatcast.engine.notices import Notice, notice
from seatcast.engine.opinion.survey.data import SurveyData, read_surveys
from seatcast.engine.opinion.survey.error import (
    add_turnout_error,
    add_vote_error,
    campaign_drift,
    expected_turnout,
    swing_spread,
)
from seatcast.engine.opinion.survey.forest import tallying, training
from seatcast.engine.opinion.survey.forest.composite import (
    Composite,
    Residuals,
    bernoulli_sd,
    combine,
    poststratify_residuals,
)
from seatcast.engine.opinion.survey.forest.importance import rank_features
from seatcast.engine.opinion.survey.forest.model import ForestSettings, Hyperparameters, Importances
from seatcast.engine.opinion.survey.forest.prediction import Prediction, with_prediction_error
from seatcast.engine.opinion.survey.forest.training import TrainingSet
from seatcast.engine.opinion.survey.frame import refuse_over
from seatcast.engine.opinion.survey.labels import MISSING
from seatcast.engine.opinion.survey.model import SurveyModel
from seatcast.engine.opinion.survey.opinion import to_opinion
from seatcast.engine.opinion.survey.poststratify import TINY, GroupVotes, shift_shares
from seatcast.engine.opinion.survey.squeeze import squeeze_minor_choices
from seatcast.engine.opinion.survey.standing import infer_standing
from seatcast.engine.resolved.stages import Inputs, Opinion

MOST_LOG_ERROR = 1.5
# Everyone keeps some chance of voting, so that no area is left without voters and no respondent without weight.
LEAST_TURNOUT = 1e-3
NEWTON_STEPS = 15


def read_within_limits(model: SurveyModel, options: Hyperparameters, inputs: Inputs) -> SurveyData:
    data = read_surveys(inputs, model, options.settings)
    frame, survey = data.frame, data.survey
    cells, choices = len(frame.count), len(data.choices)
    occasions = len(survey.source.levels) * len(survey.period.levels)
    studied = 0 if data.turnout_sample is None else len(data.turnout_sample.area)
    rows = max(len(survey.area), studied)
    bag = rows * options.fraction_of(rows)
    leaves = max(bag / options.turnout_node_size * bool(studied), choices / options.vote_node_fraction)
    levels = len(frame.areas) + sum(len(trait.levels) for trait in frame.traits.values())
    values, trees, draws = cells * choices, options.trees, options.cell_draws
    refuse_over("frame", "Cells × choices", values, 4e7, "Merge levels or small parties.")
    fix = "Merge levels in the frame, or periods and sources in the survey."
    refuse_over("frame", "Cells × choices × sources × periods", values * occasions, 4e9, fix)
    for option, what, size, limit in [
        ("trees", "Trees × respondents", trees * rows, 5e8),
        ("trees", "Trees × cells × choices", trees * values, 2e10),
        ("trees", "Trees × leaves × (areas + levels + 100)", trees * leaves * (levels + 100), 5e9),
        ("cell_draws", "Draws × cells × choices × sources × periods", draws * values * occasions, 5e10),
        ("cell_draws", "Draws × (areas + levels) × choices", draws * levels * choices, 5e7),
    ]:
        refuse_over(f"model.{option}", what, size, limit, f"Ask for fewer {option.replace('_', ' ')}.")
    if test := options.importance_test:
        grown, fix = test.permutations * test.trees * (choices + 1) * bag, "Ask for fewer."
        refuse_over("model.importance", "Permutations × trees × forests × rows a tree", grown, 5e9, fix)
    return data


def estimate(model: SurveyModel, options: Hyperparameters, inputs: Inputs) -> Opinion:
    data, rng = read_within_limits(model, options, inputs), np.random.default_rng(inputs.seed)
    fitting = 0.1 if options.importance_test else 1
    progress, choices = part_of(inputs.progress, 0, fitting), range(len(data.choices))
    vote, turnout, by_cell = _fit_turnout(rng, data, options, progress)
    growing = in_steps(progress, len(choices), 0.5, 0.7)
    forests = [with_prediction_error(vote.choosing(at).grow(rng, growing[at])) for at in choices]
    latest, by_period = tallying.tally_votes(
        rng, data, by_cell, forests, vote, options, part_of(progress, 0.7, 1)
    )
    residuals = poststratify_residuals(data, vote, forests, by_cell.mean, options.settings.missed_effect)

    idle = tuple(_idle_options(model, options, data))
    if not options.turnout_weights:
        unknown = np.full(len(data.frame.areas), np.nan)
        data = replace(data, turnout_sample=None, previous=replace(data.previous, turnout=unknown))
    areas, steps = latest.pop("area"), tallying.count_steps(data.survey, options.periods_ahead)
    drift = steps**0.5 * tallying.step_size(by_period.mean(axis=-1))
    areas, composite = _with_corrections(rng, data, options, areas, residuals, drift)
    if options.anchor or options.shared_error or not options.cell_draws:
        by_period = tallying.follow(by_period, areas.total(data.placement.voting).shares[0])

    report: dict[str, Any] = {
        "periods": tallying.describe_periods(data.survey, by_period),
        "projection": tallying.project(rng, data.survey, by_period, steps),
        "previous_result_weight": composite.previous_weight,
    }
    # A stream of its own keeps the forecast the same with and without the test of importance.
    stream = rng.spawn(1)[0]
    if test := options.importance_test:
        sets = [*map(vote.choosing, choices), *filter(None, [turnout])]
        spans = in_steps(inputs.progress, len(sets), fitting)
        ranked = [rank_features(stream, each, test, span) for each, span in zip(sets, spans, strict=True)]
        by_choice = dict(zip(data.choices, ranked, strict=False))
        report["importance"] = Importances(ranked[-1] if turnout else None, by_choice)
    data = replace(data, warnings=(*data.warnings, *_warnings(data, options), *idle))
    opinion = to_opinion(rng, inputs, model, data, areas, latest, **report)
    return opinion if options.swing_by_area else _national_only(opinion)


def _with_corrections(
    rng: np.random.Generator,
    data: SurveyData,
    options: Hyperparameters,
    areas: GroupVotes,
    residuals: Residuals,
    drift: Float[np.ndarray, "choice"],
) -> tuple[GroupVotes, Composite]:
    """The forests' draws, moved to the composite estimates and given the shared error."""
    standing = infer_standing(data)
    composite = combine(data, standing, areas, residuals, options)
    if options.anchor:
        shares = composite.shares / np.maximum(standing.chance, TINY) * (standing.chance > 0)
        shares /= shares.sum(axis=1, keepdims=True)
        # The forests' draws are of their own shares. The composite has an error of its own, if that is wanted.
        drawn = shares[..., None] if options.shared_error else shift_shares(areas.shares, shares, 20)
        areas = areas.with_rates(areas.turnout, drawn)
    if options.shared_error:
        areas = add_vote_error(rng, data, areas, *_error_sizes(data, areas, composite, drift))
        areas = add_turnout_error(rng, data, areas)
    if options.anchor:
        areas = standing.applied(rng, areas)
        areas = areas.with_rates(areas.turnout, shift_shares(areas.shares, composite.shares))
        areas = squeeze_minor_choices(rng, data, areas)
    return areas, composite


def _fit_turnout(
    rng: np.random.Generator, data: SurveyData, options: Hyperparameters, progress: Progress
) -> tuple[TrainingSet, TrainingSet | None, Prediction]:
    """The vote's rows, weighted by their chance of voting; turnout's rows; and turnout by cell."""
    vote, turnout = training.vote_set(rng, data, options, part_of(progress, 0, 0.1)), None
    if data.turnout_sample is None:
        # Nobody was asked, so an area has its previous turnout, or all have the same.
        rates = data.previous.turnout
        rates = np.nan_to_num(rates, nan=1 if np.isnan(rates).all() else np.nanmean(rates)).astype(np.float32)
        mean, error = rates[data.frame.area.codes], np.zeros(len(data.frame.count), np.float32)
    else:
        turnout = training.turnout_set(rng, data, data.turnout_sample, options, part_of(progress, 0.1, 0.2))
        forest = with_prediction_error(turnout.grow(rng, part_of(progress, 0.2, 0.5)))
        mean, error = forest.predict(turnout.cells(data))
        mean = _anchor_cells(data, mean) if options.anchor else mean.clip(LEAST_TURNOUT)
        chance = forest.predict(training.translate(rng, vote, turnout)).mean
        vote = replace(vote, weights=vote.weights * chance.clip(LEAST_TURNOUT))
    if not options.turnout_weights:
        mean, error = np.ones_like(mean), np.zeros_like(error)
    return vote, turnout, Prediction(mean, error)


def _anchor_cells(data: SurveyData, claimed: Float[np.ndarray, "cell"]) -> Float[np.ndarray, "cell"]:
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


def _error_sizes(
    data: SurveyData, areas: GroupVotes, composite: Composite, drift: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The standard deviations of the log shares, national and local."""
    shares, nation = areas.shares, areas.total(data.placement.voting).shares[0].mean(axis=-1)
    drift = np.maximum(drift / bernoulli_sd(nation), campaign_drift(data))
    national = np.hypot(composite.national_error, drift) * swing_spread(nation)
    # Any draws of the areas' own hold a part of their error already.
    mean = shares.mean(axis=-1)
    drawn = shares.var(axis=-1).sum(axis=1) / np.maximum((mean * (1 - mean)).sum(axis=1), TINY)
    local = np.sqrt(np.maximum(composite.area_error**2 - drawn[:, None], 0)) * swing_spread(mean)
    return national.clip(max=MOST_LOG_ERROR), local.clip(max=MOST_LOG_ERROR)


def _national_only(opinion: Opinion) -> Opinion:
    bank: Any = opinion.sampler
    sampler = replace(bank, shares=np.ascontiguousarray(bank.shares[:, :1]))
    return replace(opinion, areas=opinion.areas[:1], sampler=sampler, mean=opinion.mean[:1], weights=None)


def _warnings(data: SurveyData, options: Hyperparameters) -> Iterator[Notice]:
    if data.turnout_sample is not None and not options.anchor:
        yield notice("turnout_as_claimed")
    elif data.turnout_sample is not None and np.isnan(data.previous.turnout).all():
        yield notice("turnout_guessed")
    if not options.shared_error:
        yield notice("no_shared_error")


def _idle_options(model: SurveyModel, options: Hyperparameters, data: SurveyData) -> Iterator[Notice]:
    samples = (data.survey, data.turnout_sample or data.survey)
    if data.turnout_sample is None:
        yield from without_effect(model, "answers on turnout", "turnout_node_size")
    if len(data.survey.period.levels) == 1:
        yield from without_effect(model, "several periods", "periods_ahead")
    if not any((codes == MISSING).any() for sample in samples for codes in sample.traits.values()):
        yield from without_effect(model, "blank traits", "imputation", "imputations")
    if options.settings != ForestSettings() and not (options.anchor or options.shared_error):
        yield from without_effect(model, "`anchor` or `shared_error`", "settings")
