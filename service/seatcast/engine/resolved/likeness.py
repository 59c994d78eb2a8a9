"""How alike the districts are: the principal components of their attributes."""

import numpy as np
from scipy.special import ndtri

from seatcast.engine.arrays.codes import group_means
from seatcast.engine.arrays.shapes import Bool, Float
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import fold
from seatcast.engine.resolved.race import resolve

MOST_COMPONENTS = 10
MOST_ATTRIBUTES = 400
# The prior of a party's map on the attributes counts as this many districts that show nothing.
RIDGE = 5


def attribute_scores(election: Election) -> dict[str, Float[np.ndarray, "district"]]:
    """Normal scores, NaN where missing, of the attributes that vary. Those given most often come first."""
    columns: dict[str, dict[int, float]] = {}
    for at, district in enumerate(election.districts):
        for name, value in district.attributes.items():
            columns.setdefault(fold(name), {})[at] = value
    scores = {}
    for name in sorted(columns, key=lambda name: (-len(columns[name]), name))[:MOST_ATTRIBUTES]:
        if (given := normal_scores(np.array(list(columns[name].values())))).any():
            scores[name] = np.full(len(election.districts), np.nan)
            scores[name][list(columns[name])] = given
    return scores


def normal_scores(values: Float[np.ndarray, "value"]) -> Float[np.ndarray, "value"]:
    """Ranks make the unit, a skew or a mistyped figure matter little."""
    _, rank, ties = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray(ndtri((ties.cumsum() - ties / 2) / len(rank))[rank])


def principal_attributes(election: Election) -> Float[np.ndarray, "component district"]:
    """Within regions, the largest first. Their variances add up to at most 1."""
    region, scores = resolve(election).places.region, []
    for score in attribute_scores(election).values():
        given, score = 1.0 * ~np.isnan(score), np.nan_to_num(score)
        scores.append(given * (score - group_means(score, region, given)))
    if not np.any(scores):
        return np.zeros((0, len(region)))
    table = np.array(scores) / np.sqrt(np.sum(np.square(scores)) / len(region))
    variance, directions = np.linalg.eigh(table @ table.T)
    kept = np.argsort(-variance)[: min((variance > 1e-6).sum(), MOST_COMPONENTS)]
    components = directions[:, kept].T @ table
    # The sign is free, and must not hang on the order of the districts.
    return components * np.where((components**3).sum(1, keepdims=True) < 0, -1, 1)


def explained(
    components: Float[np.ndarray, "component district"],
    values: Float[np.ndarray, "district"],
    known: Bool[np.ndarray, "district"],
) -> Float[np.ndarray, "district"]:
    """The part of `values`, which are centred, that the attributes foretell, also where they are not known."""
    seen = components[:, known]
    return np.linalg.solve(seen @ seen.T + RIDGE * np.eye(len(seen)), seen @ values[known]) @ components
