"""Filling in the traits that respondents left blank."""

import numpy as np

from seatcast.engine.opinion.survey.labels import MISSING

COPIES = 5
MOST_COPIED_ROWS = 100_000
PRIOR_ROWS = 10
BLOCK_VALUES = 2**21


def impute(
    traits: np.ndarray, sizes: list[int], area: np.ndarray, outcome: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Complete rows of traits, the respondent behind each, and the part of that respondent that it carries.

    A blank is drawn from the answers of people with the same area and outcome. Leaving the outcome out would
    weaken the trait's effect; treating blank as a level would let it give the outcome away.
    """
    incomplete = (traits == MISSING).any(axis=1)
    copies = np.where(incomplete, np.clip(MOST_COPIED_ROWS // max(incomplete.sum(), 1), 1, COPIES), 1)
    origin = np.repeat(np.arange(len(traits)), copies)
    filled = traits[origin]
    pair = np.unique(area * (outcome.max() + 1) + outcome, return_inverse=True)[1]
    for column, size in enumerate(sizes):
        blanks = np.flatnonzero(filled[:, column] == MISSING)
        if not len(blanks):
            continue
        answer = traits[:, column]
        by_area, by_outcome, by_pair = (_counts(group, answer, size) for group in (area, outcome, pair))
        overall = _smoothed(by_outcome.sum(axis=0), np.ones(size))
        by_area, by_outcome = _smoothed(by_area, overall), _smoothed(by_outcome, overall)
        for block in np.array_split(blanks, len(blanks) * size // BLOCK_VALUES + 1):
            who = origin[block]
            chances = _smoothed(by_pair[pair[who]], by_area[area[who]] * by_outcome[outcome[who]] / overall)
            filled[block, column] = (chances.cumsum(axis=1)[:, :-1] < rng.random((len(block), 1))).sum(axis=1)
    return filled, origin, 1 / copies[origin]


def _counts(group: np.ndarray, answer: np.ndarray, size: int) -> np.ndarray:
    known = answer != MISSING
    return np.bincount(group[known] * size + answer[known], minlength=(group.max() + 1) * size).reshape(
        -1, size
    )


def _smoothed(counts: np.ndarray, prior: np.ndarray) -> np.ndarray:
    total = counts + PRIOR_ROWS * prior / prior.sum(axis=-1, keepdims=True)
    return total / total.sum(axis=-1, keepdims=True)
