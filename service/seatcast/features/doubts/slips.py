"""Whether some figures are likelier to be a slip than the truth.

    odds = (sum over slips s of P(s) f(figures with s undone) + P(garbled) g(figures)) / f(figures)

A slip is a dropped or added digit, or two parties swapped. g is flat, and f is a Student t in the square roots of
the shares and the log of the total.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np

from seatcast.engine.arrays.shapes import Float

Cause = Literal["digit", "swap", "total", "shares", "fall"]
MOST_PARTIES = 6
SURE_ODDS = 50
# A garbled total may be anything over a range of 150 to 1.
LOG_TOTAL_RANGE = 5


@dataclass(frozen=True)
class Doubt:
    cause: Cause
    reason: str
    odds: float
    could_be_true: bool
    """An upset looks just like a swap. No upset explains a total that is surely off."""
    surprise: Mapping[str | None, float] = field(default_factory=dict)
    """How far off each root share is, and under None the total. Empty if it is evidence for nothing."""
    as_slip: float = 0
    """The numerator of the odds."""


class Belief(NamedTuple):
    """Figures, and what was expected of them. The last term is the total's."""

    names: Sequence[str]
    figures: Float[np.ndarray, " party"]
    total: float
    mean: Float[np.ndarray, " term"]
    variance: Float[np.ndarray, " term"]
    tails: float
    """The degrees of freedom."""

    def squares(
        self, figures: Float[np.ndarray, "case party"], totals: Float[np.ndarray, " case"]
    ) -> Float[np.ndarray, "case term"]:
        terms = np.column_stack([np.sqrt(figures / totals[:, None]), np.log(totals)])
        return (terms - self.mean) ** 2 / self.variance

    def density(self, squares: Float[np.ndarray, "case term"]) -> Float[np.ndarray, " case"]:
        """Of as many terms as are given. The shares add up to 1, which takes one dimension away."""
        free, tails = squares.shape[1] - 1, self.tails
        height = math.gamma((tails + free) / 2) / math.gamma(tails / 2)
        width = (tails * math.pi * math.exp(np.log(self.variance[: free + 1]).mean())) ** (free / 2)
        return height / width * (1 + squares.sum(axis=1) / tails) ** (-(tails + free) / 2)

    def density_as_sent(self) -> float:
        return float(self.density(self.squares(self.figures[None], np.array([self.total])))[0])


def weigh(
    belief: Belief, slip: float, garbled: float, unlike: float = 0, least_odds: float = 1, unit: str = ""
) -> Doubt | None:
    """Given the chances of a slip, that the figures mean nothing, and that the belief does."""
    names, figures, count = belief.names, belief.figures, len(belief.names)
    squares = belief.squares(figures[None], np.array([belief.total]))
    if squares.sum() < belief.tails:
        return None
    tried, chance = _undone(figures)
    totals = belief.total + (tried - figures).sum(axis=1)
    # From the density of root shares and log total to that of the figures themselves.
    stretch = np.sqrt(((figures + 1) / (tried + 1)).prod(axis=1) * (belief.total / totals) ** count)
    slips = slip * chance * stretch * belief.density(belief.squares(tried, totals))
    any_total = belief.density(squares[:, :-1])[0] / LOG_TOTAL_RANGE
    # Root shares lie on one orthant of a sphere.
    anything = 2 ** (count - 1) * math.gamma(count / 2) / math.pi ** (count / 2) / LOG_TOTAL_RANGE
    flat = any_total + anything
    as_slip = slips.sum() + garbled * flat
    odds = as_slip / (belief.density(squares)[0] + unlike * flat)
    if odds < least_odds:
        return None
    total, moved = math.exp(belief.mean[-1]), np.flatnonzero(tried[slips.argmax()] != figures)
    cause: Cause = "swap" if len(moved) == 2 else "digit"
    if slips.sum() < garbled * flat or not len(moved):
        moved, cause = squares[0, :-1].argsort()[:-3:-1], "total" if any_total > anything else "shares"
    seen = "; ".join(
        f"{names[at]} has {figures[at]:,.10g}{unit}, where about {belief.mean[at] ** 2 * total:,.0f}{unit} was expected"
        for at in moved.tolist()
    )
    reason = {
        "digit": f"{seen}. A digit may be missing or one too many.",
        "swap": f"{seen}. The two may be swapped.",
        "total": f"The figures add up to {belief.total:,.0f}{unit}, where about {total:,.0f}{unit} was expected.",
        "shares": f"{seen}.",
    }[cause]
    # That the whole election is unlike the belief is for other results to show, and not for the clock.
    sure = as_slip >= SURE_ODDS * belief.density(squares)[0]
    could_be_true = bool(cause == "swap" or squares[0, -1] < 4 or not sure)
    # Dropped digits are alike without being true. A total that is off by itself may be so everywhere.
    if cause == "digit" or not (could_be_true or odds < SURE_ODDS or cause == "total"):
        return Doubt(cause, reason, odds, could_be_true)
    missed = np.sqrt(figures / belief.total) - belief.mean[:-1]
    surprise = dict(zip((*names, None), (*missed, math.log(belief.total / total) / 2), strict=True))
    return Doubt(cause, reason, odds, could_be_true, surprise, as_slip)


def _undone(
    figures: Float[np.ndarray, " party"],
) -> tuple[Float[np.ndarray, "slip party"], Float[np.ndarray, " slip"]]:
    """The figures as they would be without each possible slip, and the chance that a slip turns them into these."""
    count, digit = len(figures), np.arange(10)
    tried, chances = [], []
    for at, figure in enumerate(figures.tolist()):
        length = len(str(int(figure)))
        lead, rest = divmod(figure, place := 10 ** (length - 1))
        # A digit dropped after the second leaves about a tenth, whichever it was.
        wholes = [*(figure + digit[1:] * 10 * place), *((10 * lead + digit) * place + rest), 10 * figure]
        ways = np.array([1] * 19 + [10 * (length - 1)]) / (length + 1)
        tried.append(np.where(np.arange(count) == at, np.array([*wholes, figure / 10])[:, None], figures))
        # Four slips in ten drop a digit, one adds any of ten, and five are swaps.
        chances.append(np.append(0.4 * ways, 0.1 / 10) / count)
    for pair in combinations(range(count), 2):
        tried.append(swapped := figures.copy())
        swapped[list(pair)] = figures[list(pair[::-1])]
        chances.append(np.array([0.5 / math.comb(count, 2)]))
    return np.vstack(tried), np.concatenate(chances)
