"""The forest model from end to end."""

from dataclasses import replace
from typing import Any

import numpy as np

from seatcast.engine.arrays.crew import Progress, part_of
from seatcast.engine.notices import Notice, notice
from seatcast.engine.opinion.survey.anchor import turnout_error
from seatcast.engine.opinion.survey.data import SurveyData
from seatcast.engine.opinion.survey.forest import timeline
from seatcast.engine.opinion.survey.forest.area_error import SMALLEST_SHARE, estimate_areas
from seatcast.engine.opinion.survey.forest.fitting import Forests, fit_forests
from seatcast.engine.opinion.survey.forest.importance import rank_features
from seatcast.engine.opinion.survey.forest.national_error import estimate_nation
from seatcast.engine.opinion.survey.forest.recipe import Importance, Recipe
from seatcast.engine.opinion.survey.forest.report import Importances
from seatcast.engine.opinion.survey.opinion import to_opinion
from seatcast.engine.opinion.survey.poststratify import TINY, Tallies, Tally
from seatcast.engine.opinion.survey.shared_error import SharedError, add_shared_error, shift_shares
from seatcast.engine.resolved.stages import Inputs, Opinion

MOST_LOG_ERROR = 1.5


def estimate(data: SurveyData, recipe: Recipe, inputs: Inputs) -> Opinion:
    rng, test = np.random.default_rng(inputs.seed), recipe.importance_test
    fitting = 0.1 if test else 1
    forests = fit_forests(rng, data, recipe, part_of(inputs.progress, 0, fitting))
    opinion = conclude(rng, data, recipe, forests)
    if test is None:
        return opinion
    importance = _importance(rng, data, forests, test, part_of(inputs.progress, fitting, 1))
    return replace(opinion, report={**opinion.report, "importance": importance})


def conclude(rng: np.random.Generator, data: SurveyData, recipe: Recipe, forests: Forests) -> Opinion:
    if not recipe.turnout_weights:
        unknown = np.full(len(data.frame.areas), np.nan)
        data = replace(data, turnout_sample=None, previous=replace(data.previous, turnout=unknown))
    areas, by_period = forests.tallied.latest.areas, forests.tallied.nation
    steps = timeline.count_steps(data.survey, recipe.periods_ahead)

    estimate = estimate_areas(data, areas, forests.residuals, forests.miss.mean, recipe.anchor)
    nation = estimate_nation(data, areas, estimate, forests.miss, recipe.anchor)
    if recipe.anchor:
        areas = areas.with_rates(areas.turnout, shift_shares(areas.shares, nation.shares, 20))
    if recipe.shared_error:
        error = _shared_error(data, forests, areas, nation.variance, estimate.error, steps)
        areas = add_shared_error(data, areas, error, rng)
    if recipe.anchor or recipe.shared_error or not recipe.cell_draws:
        by_period = timeline.follow(by_period, areas.total(data.placement.voting).shares[0])

    report: dict[str, Any] = {
        "periods": timeline.describe_periods(data.survey, by_period),
        "projection": timeline.project(rng, data.survey, by_period, steps),
        "previous_result_weight": estimate.previous_weight,
    }
    tallies = Tallies(areas, forests.tallied.latest.traits)
    opinion = to_opinion(data, tallies, warnings=_warnings(data, recipe), report=report)
    return opinion if recipe.swing_by_area else _national_only(opinion)


def _shared_error(
    data: SurveyData, forests: Forests, areas: Tally, variance: np.ndarray, area_error: np.ndarray, steps: int
) -> SharedError:
    nation = (
        areas.total(data.placement.voting).shares[0].mean(axis=-1).clip(SMALLEST_SHARE, 1 - SMALLEST_SHARE)
    )
    drift = (
        steps * np.square(timeline.step_size(forests.tallied.nation.mean(axis=-1))) / (nation * (1 - nation))
    )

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


def _warnings(data: SurveyData, recipe: Recipe) -> list[Notice]:
    warnings = []
    if data.turnout_sample is not None and not recipe.anchor:
        warnings.append(notice("turnout_as_claimed"))
    elif data.turnout_sample is not None and np.isnan(data.previous.turnout).all():
        warnings.append(notice("turnout_guessed"))
    if not recipe.shared_error:
        warnings.append(notice("no_shared_error"))
    return warnings


def _importance(
    rng: np.random.Generator, data: SurveyData, forests: Forests, test: Importance, progress: Progress
) -> Importances:
    lessons = [forests.vote.choosing(choice) for choice in range(len(data.choices))]
    lessons += [forests.turnout] if forests.turnout else []
    ranked = [
        rank_features(rng, lesson, test, part_of(progress, done / len(lessons), (done + 1) / len(lessons)))
        for done, lesson in enumerate(lessons)
    ]
    return Importances(ranked[-1] if forests.turnout else None, dict(zip(data.choices, ranked, strict=False)))
