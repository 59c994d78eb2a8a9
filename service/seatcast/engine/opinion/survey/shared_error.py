"""The error that a survey's respondents share, which no number of them averages away."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, softmax

from seatcast.engine.arrays.scaling import scale_shares
from seatcast.engine.opinion.survey.data import SurveyData
from seatcast.engine.opinion.survey.poststratify import TINY, Tally

BANK = 4000
BANK_VALUES = 2**24
ZONE_PART = 0.25
"""The part of an area's error variance that it shares with its zone."""


@dataclass(frozen=True, kw_only=True)
class SharedError:
    """Standard deviations of each choice's log share, and of the logit of turnout."""

    national: float | np.ndarray = 0
    """One, or by choice."""
    area: float | np.ndarray = 0
    """One, or by area and choice."""
    national_turnout: float = 0
    area_turnout: float | np.ndarray = 0


def add_shared_error(data: SurveyData, areas: Tally, error: SharedError, rng: np.random.Generator) -> Tally:
    """A bank of draws that cycles through the model's own, each with fresh errors. Means stay as they are."""
    count, choices, draws = areas.votes.shape
    bank = draws * max(min(BANK, BANK_VALUES // (count * choices)) // draws, 1)
    cycle = np.arange(bank) % draws

    def noise(national: float | np.ndarray, local: np.ndarray) -> np.ndarray:
        own = rng.standard_normal((*local.shape, bank), np.float32)
        if (zone := data.predictors.zone) is not None:
            # The extra row serves the areas that are in no zone.
            by_zone = rng.standard_normal((len(zone.levels) + 1, *own.shape[1:]), np.float32)
            own = ZONE_PART**0.5 * by_zone[zone.codes] + (1 - ZONE_PART) ** 0.5 * own
        shared = rng.standard_normal(own.shape[1:], np.float32)
        return np.asarray(national, np.float32)[..., None] * shared + local[..., None] * own

    shares, turnout = areas.shares, areas.turnout
    vote_noise = noise(error.national, np.full((count, choices), error.area, np.float32))
    noisy = softmax(np.log(shares + TINY)[..., cycle] + vote_noise, axis=1)
    turnout_noise = noise(error.national_turnout, np.full(count, error.area_turnout, np.float32))
    noisy_turnout = expit(logit(turnout.clip(1e-6, 1 - 1e-6))[:, cycle] + turnout_noise)
    return areas.with_rates(
        shift_turnout(noisy_turnout, turnout.mean(axis=-1)), shift_shares(noisy, shares.mean(axis=-1))
    )


def shift_shares(shares: np.ndarray, mean: np.ndarray, rounds: int = 8) -> np.ndarray:
    """Draws by group, choice and draw, moved on the log scale until they have this mean."""
    return scale_shares(shares, mean[..., None], lambda drawn: drawn.mean(axis=-1, keepdims=True), rounds)


def shift_turnout(turnout: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Draws by group and draw, moved on the logit scale until they have this mean."""
    return shift_shares(np.stack([turnout, 1 - turnout], axis=1), np.stack([mean, 1 - mean], axis=1))[:, 0]
