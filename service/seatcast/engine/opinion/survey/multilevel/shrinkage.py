"""The errors that no regression can see, and how far they draw its estimates back.

    swing ~ Student t, on the scale of twice the root of a share;   surveyed swing = swing + the survey's error

Each draw of the nation becomes a draw of this posterior. Areas are then drawn together by their reliability.
"""

from functools import partial

import numpy as np

from seatcast.engine.arrays.scaling import scale_shares
from seatcast.engine.opinion.survey.data import SurveyData
from seatcast.engine.opinion.survey.error import (
    add_turnout_error,
    add_vote_error,
    sample_overlap,
    swing_spread,
)
from seatcast.engine.opinion.survey.frame import PERIOD
from seatcast.engine.opinion.survey.multilevel.design import SWING
from seatcast.engine.opinion.survey.multilevel.model import POINTS, Multilevel, MultilevelSettings
from seatcast.engine.opinion.survey.poststratify import TINY, GroupVotes
from seatcast.engine.opinion.survey.previous import with_new_choices

NEW_PARTY_SWING = 10
ROUNDS = 12
PRESENT_SHARE = 0.005


def add_unseen_errors(
    rng: np.random.Generator,
    data: SurveyData,
    options: Multilevel,
    areas: GroupVotes,
    scales: dict[str, float],
) -> tuple[GroupVotes, float | None]:
    """Add the survey's national error and weigh its swing, then add the local swing that it cannot show."""
    settings, overlap = options.settings, sample_overlap(data.frame, data.survey)
    drift = scales.get(PERIOD, settings.weekly_drift) * (data.survey.period.ahead or 0) ** 0.5
    nation = areas.total(data.placement.voting).shares[0].mean(axis=-1)
    national = np.hypot(options.national_error_points / POINTS, drift) * swing_spread(nation)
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
    # The others are many lists, whose number changes from one election to the next.
    ratio = np.where([*map(data.placement.race.roster.is_sum, data.choices)], settings.remainder_swing, 1)
    usual = np.where(new, NEW_PARTY_SWING, ratio * max(_usual_swing(data), area_swing)) ** 2
    variance = usual
    for _ in range(ROUNDS):
        gain = error @ np.linalg.inv(error + np.diag(variance))
        square = (swing - gain @ swing) ** 2 + np.diag(error - gain @ error)
        variance = (settings.swing_tails * usual + square) / (settings.swing_tails + 1)
    prior_draws = before[:, None] + np.sqrt(variance)[:, None] * rng.standard_normal(roots.shape)
    tempered = np.maximum(roots + gain @ (prior_draws - roots), roots / 2) ** 2
    tempered /= tempered.sum(axis=0)

    weights = areas.voters * known[:, None]
    weights /= weights.sum(axis=0)
    shares = scale_shares(areas.shares, tempered, partial(np.einsum, "ad,acd->cd", weights), ROUNDS)
    kept = 1 - swing @ gain @ swing / max(swing @ swing, TINY)
    return areas.with_rates(areas.turnout, shares), float(np.clip(kept, 0, 1))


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
