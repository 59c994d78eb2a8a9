"""A multilevel categorical regression, as data that both ways of fitting it read.

A row's logits are the sum of the effects of its levels, one from each term, and of its area's own effect.
Level effects are `lookup @ coefficients`. Each coefficient is normal around zero, with a standard deviation of
its `spread` times its term's scale, and the scales are log-normal.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse


class Scale(NamedTuple):
    name: str
    median: float
    log_sd: float


@dataclass(frozen=True, eq=False, repr=False)
class Regression:
    """The first levels are the areas, with one more for respondents who gave none."""

    levels: np.ndarray
    """By row and term; the first term is the area."""
    counts: np.ndarray
    """By row and choice."""
    lookup: np.ndarray
    """By level and coefficient."""
    spread: np.ndarray
    """By coefficient and choice."""
    scale_of: np.ndarray
    """By coefficient: its position in `scales`, or -1 where the spread stands alone."""
    scales: tuple[Scale, ...]
    """The first is that of the areas' own effects."""
    offset: np.ndarray
    """By area and choice."""
    area_spread: np.ndarray
    """By area and choice."""
    area_bias: np.ndarray
    """By area and choice: the standard deviation of an error of the survey, which adds to the area's effect."""

    @property
    def scale_priors(self) -> tuple[np.ndarray, np.ndarray]:
        """The medians, and the standard deviations of the logs."""
        return np.array([s.median for s in self.scales]), np.array([s.log_sd for s in self.scales])

    def coefficient_sd(self, scales: Any) -> Any:
        return self.spread * scales[self.scale_of, None] ** (self.scale_of >= 0)[:, None]

    def area_sd(self, scales: Any) -> Any:
        return ((scales[0] * self.area_spread) ** 2 + self.area_bias**2) ** 0.5


class Posterior(NamedTuple):
    """Draws are the last axis."""

    coefficients: np.ndarray
    """By coefficient and choice."""
    areas: np.ndarray
    """By area and choice: the area's own effect together with the survey's error there."""
    scales: np.ndarray


@dataclass(frozen=True)
class Diagnostics:
    r_hat: float
    """The largest split R-hat of any effect or scale. Above 1.05, the chains disagree."""
    effective_samples: float
    """The smallest effective sample size."""
    divergences: int


def indicators(levels: np.ndarray, size: int) -> sparse.csr_array:
    """By row and level: 1 where the row has the level."""
    rows, terms = levels.shape
    entries = (np.ones(levels.size, np.float32), levels.ravel(), np.arange(0, levels.size + 1, terms))
    return sparse.csr_array(entries, shape=(rows, size))
