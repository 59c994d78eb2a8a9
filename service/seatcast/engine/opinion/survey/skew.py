"""How far a sample is from the population, and what that costs its estimates.

People who answer although few of their kind do are the least typical of it. So a sample's error on what it
cannot observe is taken to grow with its skew on what it can.
"""

from collections.abc import Iterator

import numpy as np

from seatcast.engine.opinion.survey.frame import Frame
from seatcast.engine.opinion.survey.labels import MISSING
from seatcast.engine.opinion.survey.poststratify import TINY, Tally
from seatcast.engine.opinion.survey.samples import Sample

LEAST_OVERLAP = 0.1
MOST_UNSEEN = 2
CHANCE_ROWS = 5
PRESENT_SHARE = 0.005


def shortfalls(frame: Frame, sample: Sample) -> dict[str, np.ndarray]:
    """By trait and level: how many times commoner it is in the frame than in the sample."""
    return {name: people / sampled for name, people, sampled in _margins(frame, sample)}


def area_shortfalls(frame: Frame, sample: Sample) -> np.ndarray:
    """The same by area, and last 1, for respondents who gave none."""
    sampled = np.bincount(sample.area[sample.area != MISSING], minlength=len(frame.areas))
    due = sampled.sum() * frame.adults / frame.adults.sum()
    return np.append((due + CHANCE_ROWS) / (sampled + CHANCE_ROWS), 1)


def overlap(frame: Frame, sample: Sample) -> float:
    """The part of the population that the sample mirrors, on the trait where it does worst."""
    overlaps = [np.minimum(people, sampled).sum() for _, people, sampled in _margins(frame, sample)]
    return max(float(min(overlaps, default=1)), LEAST_OVERLAP)


def unseen_swing(swing: float, overlap: float) -> float:
    """The local swing among the kinds of people whom the sample misses, given the swing that it shows."""
    return swing * min(max(1 - overlap, 0) / overlap, MOST_UNSEEN)


def shrink_areas(areas: Tally, error: float) -> Tally:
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


def _margins(frame: Frame, sample: Sample) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Counts are unweighted, since weights add nobody. A few made-up rows keep chance from passing for skew."""
    for name, codes in sample.traits.items():
        people = frame.shares_of(name)
        sampled = np.bincount(codes[codes != MISSING], minlength=len(people)) + 1.0
        yield name, people, sampled / sampled.sum()
