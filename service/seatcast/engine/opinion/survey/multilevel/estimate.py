"""From a survey to an opinion: turnout, then the vote, then the errors that no regression can see.

    swing ~ Student t, on the scale of twice the root of a share;   surveyed swing = swing + the survey's error

Each draw of the nation becomes a draw of this posterior. Areas are then drawn together by their reliability.
"""

from collections.abc import Iterator
from dataclasses import astuple, replace

import numpy as np

from seatcast.engine.arrays.crew import Progress, in_steps, part_of
from seatcast.engine.declared.options import without_effect
from seatcast.engine.notices import Notice, notice
from seatcast.engine.opinion.survey.data import SurveyData, read_surveys
from seatcast.engine.opinion.survey.error import (
    add_turnout_error,
    add_vote_error,
    campaign_drift,
    expected_turnout,
    fieldwork_error,
    sample_overlap,
    swing_spread,
)
from seatcast.engine.opinion.survey.frame import PERIOD, refuse_over
from seatcast.engine.opinion.survey.multilevel.design import (
    MOST_COMPONENTS,
    MOST_TIME_STEPS,
    SWING,
    turnout_regression,
    vote_regression,
    with_stayed_home,
)
from seatcast.engine.opinion.survey.multilevel.fitting import FittedOutcome, fit_outcome
from seatcast.engine.opinion.survey.multilevel.model import (
    POINTS,
    Diagnostics,
    Multilevel,
    MultilevelReport,
    MultilevelSettings,
)
from seatcast.engine.opinion.survey.opinion import to_opinion
from seatcast.engine.opinion.survey.poststratify import TINY, GroupVotes, poststratify
from seatcast.engine.opinion.survey.previous import with_new_choices
from seatcast.engine.opinion.survey.squeeze import squeeze_minor_choices
from seatcast.engine.opinion.survey.standing import infer_standing
from seatcast.engine.resolved.stages import Inputs, Opinion

DRAWS = (100, 4000)
# Cells × choices × draws.
USUAL_VALUES = 3 * 10**7
# An area takes as long to draw as this many cells.
AREA_COST = 10
RECALL_CONCENTRATION = 4
WORST_R_HAT = 1.05
FEWEST_EFFECTIVE_SAMPLES = 100
NEW_PARTY_SWING = 10
ROUNDS = 12
PRESENT_SHARE = 0.005


def read_within_limits(options: Multilevel, inputs: Inputs) -> SurveyData:
    data = read_surveys(inputs, options, options.settings)
    survey, choices = data.survey, len(data.choices)
    variables = [*data.frame.traits.values(), *data.predictors.groupings.values()]
    # Most effects can have an error of the survey beside them.
    levels = 2 * (sum(len(variable.levels) for variable in variables) + choices + MOST_COMPONENTS)
    levels += MOST_COMPONENTS + choices
    levels += len(survey.source.levels) + min(len(survey.period.levels), MOST_TIME_STEPS)
    effects, areas = levels * choices, len(data.frame.areas)
    respondents = max(len(sample.area) for sample in (survey, data.turnout_sample or survey))
    fix = "Merge levels of the traits or groupings, or report small parties as `other`."
    refuse_over("model", "Its effects", effects, 5000, fix)
    refuse_over("model", "Areas × choices × effects", areas * choices * effects, 1e8, fix)
    refuse_over("model", "Respondents × effects²", respondents * effects**2, 1e12, fix)
    if options.method == "nuts":
        work, fix = (effects + areas * choices) * effects**2, "Use `laplace`."
        refuse_over("model", "For `nuts`, (effects + areas × choices) × effects²", work, 1e9, fix)
        refuse_over("model", "For `nuts`, respondents × choices", respondents * choices, 300_000, fix)
    return data


def estimate(options: Multilevel, inputs: Inputs) -> Opinion:
    data, rng = read_within_limits(options, inputs), np.random.default_rng(inputs.seed)
    frame, draws = data.frame, _draws(data)

    turnout, voters = _fit_turnout(rng, options, data, part_of(inputs.progress, 0, 0.25))
    past_vote, standing = data.past_traits.vote, infer_standing(data)
    adjustments = (True, False) if past_vote and options.false_recall else (True,)
    votes = [
        fit_outcome(
            rng,
            options,
            *vote_regression(options, with_stayed_home(data), standing, voters, adjust),
            draws,
            step,
        )
        for adjust, step in zip(
            adjustments, in_steps(inputs.progress, len(adjustments), 0.25, 0.8), strict=True
        )
    ]
    # Recall drifts towards today's choice, so adjusting for it in full would hide part of the swing.
    faulty = RECALL_CONCENTRATION * options.false_recall
    unadjusted = rng.beta(faulty, RECALL_CONCENTRATION - faulty, draws).astype(np.float32) if votes[1:] else 0

    def predict(cells: slice) -> tuple[np.ndarray, np.ndarray]:
        shares = votes[0].shares(cells)
        for other in votes[1:]:
            shares += unadjusted * (other.shares(cells) - shares)
        flat = (voters[cells] / frame.count[cells]).astype(np.float32)[:, None]
        return turnout.shares(cells)[:, 0] if turnout else flat, shares

    progress = part_of(inputs.progress, 0.8, 1)
    tallies = poststratify(frame, data.placement.voting, predict, len(data.choices), draws, progress)
    # The draws of turnout serve the groups; an area's level and error are known better from elsewhere.
    level = np.bincount(frame.area.codes, voters) / frame.adults
    areas = tallies.pop("area")
    areas = standing.applied(rng, areas.with_rates(level[:, None], areas.shares))
    areas, kept = add_unseen_errors(rng, data, options, areas, votes[0].scales)
    areas = squeeze_minor_choices(rng, data, areas)

    diagnostics = _worst([fit.diagnostics for fit in (turnout, *votes) if fit and fit.diagnostics])
    report = MultilevelReport(
        method=options.method,
        overlap=sample_overlap(frame, data.survey),
        swing_kept=kept,
        area_swing_points=POINTS * votes[0].scales[SWING],
        past_vote=past_vote,
        scales=votes[0].scales,
        diagnostics=diagnostics,
    )
    data = replace(data, warnings=(*data.warnings, *_warnings(options, data, diagnostics)))
    return to_opinion(rng, inputs, options, data, areas, tallies, multilevel=report)


def _draws(data: SurveyData) -> int:
    """An even number, as large as the frame's size allows."""
    rows = len(data.frame.count) + AREA_COST * len(data.frame.areas)
    return int(np.clip(USUAL_VALUES // (rows * len(data.choices)), *DRAWS)) // 2 * 2


def _fit_turnout(
    rng: np.random.Generator, options: Multilevel, data: SurveyData, progress: Progress
) -> tuple[FittedOutcome | None, np.ndarray]:
    """The fit, moved to the turnout that is to be expected in each area, and the voters in each cell."""
    frame, sample = data.frame, data.turnout_sample
    if sample is None:
        expected = expected_turnout(data, np.full(len(frame.areas), options.settings.usual_turnout))
        return None, frame.count * expected[frame.area.codes]
    fit = fit_outcome(rng, options, *turnout_regression(options, data, sample), _draws(data), progress)
    expected = expected_turnout(data, fit.area_shares()[:, 0])
    fit = fit.matched_to(np.column_stack([expected, 1 - expected]))
    return fit, frame.count * fit.at_mean().shares(slice(None))[:, 0, 0]


def _worst(diagnostics: list[Diagnostics]) -> Diagnostics | None:
    if not diagnostics:
        return None
    return Diagnostics(
        r_hat=max(each.r_hat for each in diagnostics),
        effective_samples=min(each.effective_samples for each in diagnostics),
        divergences=sum(each.divergences for each in diagnostics),
    )


def _warnings(options: Multilevel, data: SurveyData, found: Diagnostics | None) -> Iterator[Notice]:
    if not data.previous.known.any():
        yield notice("no_previous_result")
    if data.turnout_sample is not None and np.isnan(data.previous.turnout).all():
        yield notice("turnout_guessed")
    if not data.past_traits.vote:
        yield from without_effect(options, "a trait for past vote", "false_recall")
    if found is None:
        yield from without_effect(options, "the method `nuts`", "chains", "warmup", "samples")
        return
    r_hat, samples, divergences = astuple(found)
    if not (r_hat <= WORST_R_HAT and samples >= FEWEST_EFFECTIVE_SAMPLES) or divergences:
        yield notice("sampler_unconverged", r_hat=r_hat, effective_samples=samples, divergences=divergences)


def add_unseen_errors(
    rng: np.random.Generator,
    data: SurveyData,
    options: Multilevel,
    areas: GroupVotes,
    scales: dict[str, float],
) -> tuple[GroupVotes, float | None]:
    """Add the survey's national error and weigh its swing, then add the local swing that it cannot show."""
    settings, overlap = options.settings, sample_overlap(data.frame, data.survey)
    # A campaign that has moved more than most is expected to go on doing so, by half as much in logs.
    drift = campaign_drift(data) * max(scales.get(PERIOD, 0) / settings.weekly_drift, 1) ** 0.5
    nation = areas.total(data.placement.voting).shares[0].mean(axis=-1)
    national = np.hypot(fieldwork_error(data, options.national_error_points / POINTS), drift) * swing_spread(
        nation
    )
    areas = add_vote_error(rng, data, areas, national, np.zeros(areas.votes.shape[:2]))
    areas, kept = temper_swing(rng, data, settings, add_turnout_error(rng, data, areas), scales[SWING])

    # The kinds of people whom the sample misses swing locally too, in step with those whom it shows.
    unseen = scales[SWING] * min(max(1 - overlap, 0) / overlap, settings.most_unseen)
    areas = shrink_areas(areas, unseen)
    local = unseen * swing_spread(areas.shares.mean(axis=-1))
    return add_vote_error(rng, data, areas, 0 * national, local), kept


def temper_swing(
    rng: np.random.Generator,
    data: SurveyData,
    settings: MultilevelSettings,
    areas: GroupVotes,
    area_swing: float,
) -> tuple[GroupVotes, float | None]:
    """Weigh the national swing that the draws show against how far nations do swing.

    The draws must carry the survey's whole error. Also returns the part of the swing that is kept. Heavy tails
    let a landslide through almost whole. Where areas swing further than usual, so does the nation.
    """
    known = data.previous.known & data.placement.voting
    if not known.any():
        return areas, None
    voters = areas.voters[known].mean(axis=-1)
    previous = voters @ data.previous.shares[known] / voters.sum()
    surveyed = areas.total(known).shares[0].astype(float)
    new = np.isnan(previous)
    previous = with_new_choices(previous, surveyed.mean(axis=-1))

    roots, before = 2 * np.sqrt(surveyed), 2 * np.sqrt(previous)
    error, swing = np.cov(roots), roots.mean(axis=-1) - before
    ratio = np.where(data.is_sum, settings.remainder_swing, 1)
    usual = np.where(new, NEW_PARTY_SWING, ratio * max(_usual_swing(data), area_swing)) ** 2
    variance = usual
    for _ in range(ROUNDS):
        gain = error @ np.linalg.inv(error + np.diag(variance))
        square = (swing - gain @ swing) ** 2 + np.diag(error - gain @ error)
        variance = (settings.swing_tails * usual + square) / (settings.swing_tails + 1)
    prior_draws = before[:, None] + np.sqrt(variance)[:, None] * rng.standard_normal(roots.shape)
    tempered = np.maximum(roots + gain @ (prior_draws - roots), roots / 2) ** 2
    tempered /= tempered.sum(axis=0)

    kept = 1 - swing @ gain @ swing / max(swing @ swing, TINY)
    return areas.with_total(known, tempered), float(np.clip(kept, 0, 1))


def _usual_swing(data: SurveyData) -> float:
    """A nation that swung far at the previous election is expected to swing further than most again."""
    both, usual = np.stack([data.previous.shares, data.previous.earlier]), data.settings.national_swing
    known = ~np.isnan(both).all(axis=2).any(axis=0)
    if not known.any():
        return usual
    previous, earlier = np.average(both[:, known], axis=1, weights=data.frame.adults[known])
    change = 2 * (np.sqrt(previous) - np.sqrt(earlier))
    measured = np.sqrt(np.nansum(change**2) / max((~np.isnan(change)).sum() - 1, 1))
    return float(np.sqrt(usual * max(measured, usual)))


def shrink_areas(areas: GroupVotes, error: float) -> GroupVotes:
    """Draw each party's areas together by the reliability that an error of this size leaves them.

    An area that stands out does so partly by error. Areas where a party is all but absent take no part.
    """
    shares = areas.shares
    mean = shares.mean(axis=-1, dtype=float)
    present = mean > PRESENT_SHARE

    def over_areas(values: np.ndarray) -> np.ndarray:
        return (values * present).sum(axis=0) / np.maximum(present.sum(axis=0), 1)

    roots, logs = 2 * np.sqrt(mean), np.log(mean + TINY)
    variance = over_areas((roots - over_areas(roots)) ** 2) / (1 - over_areas(mean) + TINY)
    pull = error**2 / (variance + error**2 + TINY) * present
    shares *= np.exp(pull * (over_areas(logs) - logs))[..., None]
    return areas.with_rates(areas.turnout, shares / shares.sum(axis=1, keepdims=True))
