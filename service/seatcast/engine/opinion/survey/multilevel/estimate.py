"""From a survey to an opinion: turnout, then the vote, then the errors that no regression can see."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from seatcast.engine.arrays.crew import Progress, part_of
from seatcast.engine.errors import InvalidInput
from seatcast.engine.notices import Notice, notice
from seatcast.engine.opinion.survey.anchor import USUAL_TURNOUT, expected_turnout, temper_swing, turnout_error
from seatcast.engine.opinion.survey.data import SurveyData, read_surveys
from seatcast.engine.opinion.survey.error import (
    SharedError,
    add_shared_error,
    sample_overlap,
    shrink_areas,
    unseen_swing,
)
from seatcast.engine.opinion.survey.multilevel.design import (
    MOST_COMPONENTS,
    MOST_TIME_STEPS,
    PERIOD,
    SWING,
    WEEKLY_DRIFT,
)
from seatcast.engine.opinion.survey.multilevel.fitting import (
    FittedOutcome,
    Sampler,
    fit_outcome,
    swing_spread,
)
from seatcast.engine.opinion.survey.multilevel.laplace import LaplaceFit
from seatcast.engine.opinion.survey.multilevel.options import Diagnostics, MultilevelOptions, MultilevelReport
from seatcast.engine.opinion.survey.multilevel.outcomes import (
    POINTS,
    turnout_regression,
    vote_regression,
    with_stayed_home,
)
from seatcast.engine.opinion.survey.multilevel.regression import EffectDraws, Regression
from seatcast.engine.opinion.survey.opinion import to_opinion
from seatcast.engine.opinion.survey.poststratify import GroupVotes, Poststratified, poststratify
from seatcast.engine.resolved.stages import Inputs, Opinion

DRAWS = (100, 4000)
# Cells × choices × draws.
USUAL_VALUES = 3 * 10**7
# An area takes as long to draw as this many cells.
AREA_COST = 10
RECALL_CONCENTRATION = 4
WORST_R_HAT = 1.05
FEWEST_EFFECTIVE_SAMPLES = 100
MAX_EFFECTS = 5000
MAX_AREA_VALUES = 10**8
MAX_WORK = 10**12
MAX_SAMPLED_WORK = 10**9
MAX_SAMPLED_ANSWERS = 300_000


def estimate(options: MultilevelOptions, inputs: Inputs) -> Opinion:
    data, rng = read_within_limits(options, inputs), np.random.default_rng(inputs.seed)
    draws = _draws(data)
    sampler = _sampler(options, draws, rng)

    turnout, voters = _fit_turnout(options, data, sampler, rng, part_of(inputs.progress, 0, 0.25))
    past_vote = data.past_traits.vote
    adjustments = (True, False) if past_vote and options.false_recall else (True,)
    ends = np.linspace(0.25, 0.8, len(adjustments) + 1)
    votes = [
        fit_outcome(
            *vote_regression(options, with_stayed_home(data), voters, adjust),
            sampler,
            rng,
            part_of(inputs.progress, start, end),
        )
        for adjust, start, end in zip(adjustments, ends, ends[1:], strict=False)
    ]
    # Recall drifts towards today's choice, so adjusting for it in full would hide part of the swing.
    faulty = RECALL_CONCENTRATION * options.false_recall
    unadjusted = rng.beta(faulty, RECALL_CONCENTRATION - faulty, draws).astype(np.float32) if votes[1:] else 0

    def predict(cells: slice) -> tuple[np.ndarray, np.ndarray]:
        shares = votes[0].shares(cells)
        for other in votes[1:]:
            shares += unadjusted * (other.shares(cells) - shares)
        flat = (voters[cells] / data.frame.count[cells]).astype(np.float32)[:, None]
        return turnout.shares(cells)[:, 0] if turnout else flat, shares

    tallies = poststratify(
        data.frame, data.placement.voting, predict, len(data.choices), draws, part_of(inputs.progress, 0.8, 1)
    )
    # The draws of turnout serve the groups; an area's level and error are known better from elsewhere.
    level = np.bincount(data.frame.area.codes, voters) / data.frame.adults
    areas = tallies.areas.with_rates(np.repeat(level[:, None], draws, axis=1), tallies.areas.shares)
    overlap = sample_overlap(data.frame, data.survey)
    areas, kept = _with_unseen_errors(options, data, areas, votes[0].scales, overlap, rng)

    diagnostics = _worst([fit.diagnostics for fit in (turnout, *votes) if fit and fit.diagnostics])
    report = MultilevelReport(
        method=options.method,
        overlap=overlap,
        swing_kept=kept,
        area_swing_points=POINTS * votes[0].scales[SWING],
        past_vote=past_vote,
        scales=votes[0].scales,
        diagnostics=diagnostics,
    )
    warnings = [*_anchor_warnings(data), *_sampler_warnings(diagnostics)]
    return to_opinion(
        data, Poststratified(areas, tallies.traits), warnings=warnings, report={"multilevel": report}
    )


def _draws(data: SurveyData) -> int:
    """An even number, as large as the frame's size allows."""
    rows = len(data.frame.count) + AREA_COST * len(data.frame.areas)
    return int(np.clip(USUAL_VALUES // (rows * len(data.choices)), *DRAWS)) // 2 * 2


def _sampler(options: MultilevelOptions, draws: int, rng: np.random.Generator) -> Sampler:
    def approximately(
        regression: Regression, normal: LaplaceFit, progress: Progress
    ) -> tuple[EffectDraws, None]:
        return normal.draw(draws, rng), None

    def exactly(
        regression: Regression, normal: LaplaceFit, progress: Progress
    ) -> tuple[EffectDraws, Diagnostics]:
        from seatcast.engine.opinion.survey.multilevel.nuts import sample

        seed = int(rng.integers(2**30))
        posterior, diagnostics = sample(
            regression, normal, options.chains, options.warmup, options.samples, seed, progress
        )
        picks = np.arange(draws) * posterior.scales.shape[-1] // draws
        return EffectDraws(*(part[..., picks] for part in posterior)), diagnostics

    return exactly if options.method == "nuts" else approximately


def _fit_turnout(
    options: MultilevelOptions,
    data: SurveyData,
    sampler: Sampler,
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[FittedOutcome | None, np.ndarray]:
    """The fit, moved to the turnout that is to be expected in each area, and the voters in each cell."""
    frame = data.frame
    if data.turnout_sample is None:
        return None, frame.count * expected_turnout(data, np.full(len(frame.areas), USUAL_TURNOUT))[
            frame.area.codes
        ]
    fit = fit_outcome(*turnout_regression(options, data, data.turnout_sample), sampler, rng, progress)
    expected = expected_turnout(data, fit.area_shares()[:, 0])
    fit = fit.matched_to(np.column_stack([expected, 1 - expected]))
    return fit, frame.count * fit.at_mean().shares(slice(None))[:, 0, 0]


def _with_unseen_errors(
    options: MultilevelOptions,
    data: SurveyData,
    areas: GroupVotes,
    scales: dict[str, float],
    overlap: float,
    rng: np.random.Generator,
) -> tuple[GroupVotes, float | None]:
    """Add the survey's national error and weigh its swing, then add the local swing that it cannot show."""
    drift = scales.get(PERIOD, WEEKLY_DRIFT) * (data.survey.periods.ahead or 0) ** 0.5
    nation = areas.total(data.placement.voting).shares[0].mean(axis=-1)
    national = np.hypot(options.national_error_points / POINTS, drift) * swing_spread(nation)
    areas = add_shared_error(data, areas, replace(turnout_error(data), national=national), rng)
    areas, kept = temper_swing(data, areas, rng, scales[SWING])

    unseen = unseen_swing(scales[SWING], overlap)
    areas = shrink_areas(areas, unseen)
    local = SharedError(area=unseen * swing_spread(areas.shares.mean(axis=-1)))
    return add_shared_error(data, areas, local, rng), kept


def _worst(diagnostics: list[Diagnostics]) -> Diagnostics | None:
    if not diagnostics:
        return None
    return Diagnostics(
        r_hat=max(each.r_hat for each in diagnostics),
        effective_samples=min(each.effective_samples for each in diagnostics),
        divergences=sum(each.divergences for each in diagnostics),
    )


def _anchor_warnings(data: SurveyData) -> Iterator[Notice]:
    if np.isnan(data.previous.shares).all():
        yield notice("no_previous_result")
    if data.turnout_sample is not None and np.isnan(data.previous.turnout).all():
        yield notice("turnout_guessed")


def _sampler_warnings(found: Diagnostics | None) -> list[Notice]:
    if found is None or (
        found.r_hat <= WORST_R_HAT
        and found.effective_samples >= FEWEST_EFFECTIVE_SAMPLES
        and not found.divergences
    ):
        return []
    return [
        notice(
            "sampler_unconverged",
            r_hat=found.r_hat,
            effective_samples=found.effective_samples,
            divergences=found.divergences,
        )
    ]


def read_within_limits(options: MultilevelOptions, inputs: Inputs) -> SurveyData:
    data, method = read_surveys(inputs, options.turnout_column), options.method
    survey, choices = data.survey, len(data.choices)
    variables = [*data.frame.traits.values(), *data.predictors.groupings.values()]
    # Most effects can have an error of the survey beside them.
    levels = 2 * (sum(len(variable.levels) for variable in variables) + choices + MOST_COMPONENTS)
    levels += len(survey.source.levels) + min(len(survey.periods.labels), MOST_TIME_STEPS)
    effects, areas = levels * choices, len(data.frame.areas)
    respondents = max(len(sample.area) for sample in (survey, data.turnout_sample or survey))
    fix = "Merge levels of the traits or groupings, or report small parties as `other`"
    if effects > MAX_EFFECTS:
        fault = f"It would fit {effects:,} effects, and the limit is {MAX_EFFECTS:,}. {fix}."
    elif areas * choices * effects > MAX_AREA_VALUES:
        fault = f"Areas × choices × effects is over the limit of {MAX_AREA_VALUES:,}. {fix}."
    elif respondents * effects**2 > MAX_WORK:
        fault = f"Respondents × effects² is over the limit of {MAX_WORK:,}. {fix}."
    elif method == "nuts" and (effects + areas * choices) * effects**2 > MAX_SAMPLED_WORK:
        fault = (
            f"For `nuts`, (effects + areas × choices) × effects² is over {MAX_SAMPLED_WORK:,}. Use `laplace`."
        )
    elif method == "nuts" and respondents * choices > MAX_SAMPLED_ANSWERS:
        fault = f"`nuts` takes up to {MAX_SAMPLED_ANSWERS:,} respondents × choices. Use `laplace`."
    else:
        return data
    raise InvalidInput("model", fault)
