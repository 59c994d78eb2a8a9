"""How far a sample is from the population, and what that costs its estimates.

People who answer although few of their kind do are the least typical of it. So a sample's error on what it
cannot observe is taken to grow with its skew on what it can.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, softmax

from seatcast.engine.arrays.scaling import scale_shares
from seatcast.engine.arrays.shapes import Float
from seatcast.engine.opinion.survey.data import SurveyData
from seatcast.engine.opinion.survey.frame import Frame
from seatcast.engine.opinion.survey.labels import MISSING
from seatcast.engine.opinion.survey.poststratify import TINY, GroupVotes
from seatcast.engine.opinion.survey.samples import Respondents

LEAST_OVERLAP = 0.1
MOST_UNSEEN = 2
CHANCE_ROWS = 5
PRESENT_SHARE = 0.005
BANK = 4000
BANK_VALUES = 2**24
ZONE_PART = 0.25
"""The part of an area's error variance that it shares with its zone."""


def shortfalls(frame: Frame, sample: Respondents) -> dict[str, Float[np.ndarray, "level"]]:
    """How many times commoner it is in the frame than in the sample."""
    return {name: people / sampled for name, people, sampled in _margins(frame, sample)}


def area_shortfalls(frame: Frame, sample: Respondents) -> Float[np.ndarray, "area_or_none"]:
    """The same by area, and last 1, for respondents who gave none."""
    sampled = np.bincount(sample.area[sample.area != MISSING], minlength=len(frame.areas))
    due = sampled.sum() * frame.adults / frame.adults.sum()
    return np.append((due + CHANCE_ROWS) / (sampled + CHANCE_ROWS), 1)


def sample_overlap(frame: Frame, sample: Respondents) -> float:
    """The part of the population that the sample mirrors, on the trait where it does worst."""
    overlaps = [np.minimum(people, sampled).sum() for _, people, sampled in _margins(frame, sample)]
    return max(float(min(overlaps, default=1)), LEAST_OVERLAP)


def unseen_swing(swing: float, overlap: float) -> float:
    """The local swing among the kinds of people whom the sample misses, given the swing that it shows."""
    return swing * min(max(1 - overlap, 0) / overlap, MOST_UNSEEN)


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


def _margins(frame: Frame, sample: Respondents) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Counts are unweighted, since weights add nobody. A few made-up rows keep chance from passing for skew."""
    for name, codes in sample.traits.items():
        people = frame.shares_of(name)
        sampled = np.bincount(codes[codes != MISSING], minlength=len(people)) + 1.0
        yield name, people, sampled / sampled.sum()


@dataclass(frozen=True, kw_only=True)
class SharedError:
    """Standard deviations of each choice's log share, and of the logit of turnout."""

    national: float | Float[np.ndarray, "choice"] = 0
    area: float | Float[np.ndarray, "area choice"] = 0
    national_turnout: float = 0
    area_turnout: float | Float[np.ndarray, "area"] = 0


def add_shared_error(
    data: SurveyData, areas: GroupVotes, error: SharedError, rng: np.random.Generator
) -> GroupVotes:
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


def shift_shares(
    shares: Float[np.ndarray, "group choice draw"], mean: Float[np.ndarray, "group choice"], rounds: int = 8
) -> Float[np.ndarray, "group choice draw"]:
    """The draws, moved on the log scale until they have this mean."""
    return scale_shares(shares, mean[..., None], lambda drawn: drawn.mean(axis=-1, keepdims=True), rounds)


def shift_turnout(
    turnout: Float[np.ndarray, "group draw"], mean: Float[np.ndarray, "group"]
) -> Float[np.ndarray, "group draw"]:
    """The draws, moved on the logit scale until they have this mean."""
    return shift_shares(np.stack([turnout, 1 - turnout], axis=1), np.stack([mean, 1 - mean], axis=1))[:, 0]
