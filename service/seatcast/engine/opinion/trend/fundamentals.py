"""What a party is expected to win before any poll is read: as given, or by ridge regression on earlier elections."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated

import numpy as np

from seatcast.engine.declared.election import Figure
from seatcast.engine.declared.options import Limits, Name, Options, Percent
from seatcast.engine.errors import InvalidInput

LEAST_ELECTIONS = 4
RIDGES = (0.1, 0.3, 1, 3, 10, 30, 1000)
# A history never shows that a regression is surer than this: it counts as one more election, missed by so much.
USUAL_MISS = 5
Indicators = Annotated[dict[Name, Figure], Limits(max_length=30)]


@dataclass(frozen=True, kw_only=True)
class Precedent(Options):
    percent: Percent
    indicators: Indicators = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Fundamentals(Options):
    """Give `percent` and `sd`, or a `history` and today's `indicators`."""

    percent: Percent | None = None
    sd: Annotated[float, Limits(ge=0.1, le=100)] | None = None
    """In points."""
    indicators: Indicators = field(default_factory=dict)
    """Any numbers, such as approval or growth."""
    history: Annotated[tuple[Precedent, ...], Limits(max_length=300)] = ()
    """Earlier results of the party in the same position, each with the same indicators."""

    def __post_init__(self) -> None:
        if {self.percent is None, self.sd is None} != {bool(self.history or self.indicators)}:
            raise InvalidInput("percent", "Give either `percent` and `sd`, or `history` and `indicators`.")
        if self.percent is None and len(self.history) < LEAST_ELECTIONS:
            raise InvalidInput(
                "history", f"Give at least {LEAST_ELECTIONS} elections, or `percent` and `sd`."
            )
        for position, past in enumerate(self.history):
            if odd := sorted(past.indicators.keys() ^ self.indicators.keys()):
                raise InvalidInput(
                    f"history[{position}].indicators",
                    f"Give {odd[0]!r} for every election and for today, or for none.",
                )

    @cached_property
    def expected(self) -> tuple[float, float]:
        """The percent and its SD. The ridge is the one that best foretells each election from the others."""
        if self.percent is not None and self.sd is not None:
            return self.percent, self.sd
        result = np.array([past.percent for past in self.history])
        tables = [*(past.indicators for past in self.history), self.indicators]
        rows: np.ndarray = np.array([[table[name] for name in self.indicators] for table in tables], float)
        spread = rows[:-1].std(0)
        rows = np.column_stack(
            [np.ones(len(rows)), (rows - rows[:-1].mean(0)) / np.where(spread > 0, spread, np.inf)]
        )
        fits = []
        for ridge in RIDGES:
            hat = rows @ np.linalg.solve(
                rows[:-1].T @ rows[:-1] + ridge * np.diag(np.arange(rows.shape[1]) > 0), rows.T
            )
            fitted, leverage = hat[:, :-1] @ result, hat.diagonal()
            squares = (((result - fitted[:-1]) / (1 - leverage[:-1])) ** 2).sum()
            # A day unlike any in the history is foretold less well.
            unlike = max((1 + leverage[-1]) / (1 + leverage[:-1].mean()), 1)
            fits.append(
                (squares, fitted[-1].clip(0, 100), np.sqrt(unlike * (squares + USUAL_MISS**2) / len(result)))
            )
        return float(min(fits)[1]), float(min(fits)[2])
