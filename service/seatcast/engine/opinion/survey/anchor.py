"""Holding a survey's estimates to the previous election, as far as its error calls for."""

from functools import partial

import numpy as np
from scipy.special import expit, logit, softmax

from seatcast.engine.arrays.scaling import scale_shares
from seatcast.engine.arrays.shapes import Float
from seatcast.engine.declared.names import is_remainder
from seatcast.engine.opinion.survey.data import SurveyData
from seatcast.engine.opinion.survey.error import SharedError
from seatcast.engine.opinion.survey.poststratify import TINY, GroupVotes

# A national swing follows a Student t on the scale of twice the root of a share, where 0.1 is 5 points at 50%.
NATIONAL_SWING = 0.12
SWING_TAILS = 4
NEW_PARTY_SWING = 10
REMAINDER_SWING = 2
ROUNDS = 12
USUAL_TURNOUT = 0.65
# On the logit scale: how far turnouts lie from the usual one, and the mean of what a survey adds.
TURNOUT_SPREAD = 0.6
OVERSTATEMENT = 0.7


def expected_turnout(data: SurveyData, claimed: Float[np.ndarray, "area"]) -> Float[np.ndarray, "area"]:
    """The previous turnout. Without one, the `claimed` turnout less what surveys add to it."""
    previous, odds = data.previous.turnout.clip(0.01, 0.99), logit(claimed.clip(1e-4, 1 - 1e-4))
    known, adults = ~np.isnan(previous), data.frame.adults
    if known.any():
        overstated = np.average((odds - logit(previous))[known], weights=adults[known])
    elif data.turnout_sample is None:
        overstated = 0
    else:
        grid = np.linspace(0, 10, 501)
        true = logit(np.average(expit(odds), weights=adults)) - grid
        chance = softmax(-grid / OVERSTATEMENT - ((true - logit(USUAL_TURNOUT)) / TURNOUT_SPREAD) ** 2 / 2)
        overstated = chance @ grid
    return np.where(known, previous, expit(odds - overstated))


def turnout_error(data: SurveyData) -> SharedError:
    """The error that is left in an anchored turnout."""
    known = ~np.isnan(data.previous.turnout)
    return SharedError(national_turnout=0.15 if known.any() else 0.3, area_turnout=np.where(known, 0.15, 0.2))


def temper_swing(
    data: SurveyData, areas: GroupVotes, rng: np.random.Generator, area_swing: float = 0
) -> tuple[GroupVotes, float | None]:
    """Weigh the national swing that the draws show against how far nations do swing.

    The draws must carry the survey's whole error. Also returns the part of the swing that is kept. Heavy tails
    let a landslide through almost whole. Where areas swing further than usual, so does the nation.
    """
    known = ~np.isnan(data.previous.shares).all(axis=1) & data.placement.voting
    if not known.any():
        return areas, None
    voters = areas.voters[known].mean(axis=-1)
    previous = voters @ data.previous.shares[known] / voters.sum()
    surveyed = areas.total(known).shares[0].astype(float)
    new = np.isnan(previous)
    previous = np.where(new, surveyed.mean(axis=-1), previous * (1 - surveyed[new].mean(axis=-1).sum()))

    roots, before = 2 * np.sqrt(surveyed), 2 * np.sqrt(previous)
    error, swing = np.cov(roots), roots.mean(axis=-1) - before
    # The others are many lists, whose number changes from one election to the next.
    ratio = np.where([is_remainder(choice) for choice in data.choices], REMAINDER_SWING, 1)
    usual = np.where(new, NEW_PARTY_SWING, ratio * max(_usual_swing(data), area_swing)) ** 2
    variance = usual
    for _ in range(ROUNDS):
        gain = error @ np.linalg.inv(error + np.diag(variance))
        square = (swing - gain @ swing) ** 2 + np.diag(error - gain @ error)
        variance = (SWING_TAILS * usual + square) / (SWING_TAILS + 1)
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
    both = np.stack([data.previous.shares, data.previous.earlier])
    known = ~np.isnan(both).all(axis=2).any(axis=0)
    if not known.any():
        return NATIONAL_SWING
    previous, earlier = np.average(both[:, known], axis=1, weights=data.frame.adults[known])
    change = 2 * (np.sqrt(previous) - np.sqrt(earlier))
    measured = np.sqrt(np.nansum(change**2) / max((~np.isnan(change)).sum() - 1, 1))
    return float(np.sqrt(NATIONAL_SWING * max(measured, NATIONAL_SWING)))
