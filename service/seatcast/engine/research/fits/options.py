"""What a caller can ask of a fit."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

import numpy as np

from seatcast.engine.arrays.shapes import Float
from seatcast.engine.declared.options import Limits, Options, Seed, Shorthand
from seatcast.engine.errors import InvalidInput
from seatcast.engine.geography.spatial.parameters import Batch, Priors, PriorTransform
from seatcast.engine.geography.spatial.placement import MOST_PLACED
from seatcast.engine.geography.spatial.process import SpatialType

Regression = Literal["bisection", "network"]
Method = Literal["sequential", "rejection", "explore-exploit", "bisection", "network", "hybrid"]
SIMULATIONS_PER_PARAMETER, MOST_USUAL_SIMULATIONS = 2048, 8192
EXPLOIT_SD = 0.05
MOST_WORK = 2 * 10**9
"""Simulations × districts × parties."""
_ACCEPTING = ("rejection", "explore-exploit", "hybrid")
_READ_BY = {
    "keep": _ACCEPTING,
    "tolerance": _ACCEPTING,
    "covariance": _ACCEPTING[1:],
    "regression": ("hybrid",),
}
Row = Annotated[tuple[Annotated[float, Limits(ge=-100, le=100)], ...], Limits(max_length=MOST_PLACED)]


@dataclass(frozen=True, kw_only=True)
class Model(Options):
    type: SpatialType
    batch: Batch = 1
    """For `polarization`: the electors who decide at once."""

    def __post_init__(self) -> None:
        if self.batch != 1 and self.type != "polarization":
            raise InvalidInput("batch", "Only `polarization` has a batch. Leave it out.")


@dataclass(frozen=True, kw_only=True)
class Fitting(Options):
    method: Method = "sequential"
    simulations: Annotated[int, Limits(ge=256, le=200_000)] | None = None
    """By default 2,048 for each parameter, and at most 8,192."""
    priors: Priors = field(default_factory=Priors)
    seed: Seed = 0


@dataclass(frozen=True, kw_only=True)
class FitOptions(Fitting):
    geography: Annotated[Model, Shorthand("type")] = field(default_factory=lambda: Model(type="polarization"))
    keep: Annotated[float, Limits(gt=0, le=0.5)] | None = None
    """For `rejection`, `explore-exploit` and `hybrid`: the nearest share of the simulations to keep (0.02)."""
    tolerance: Annotated[float, Limits(gt=0)] | None = None
    """In place of `keep`: the distance within which to keep them. The nearest 20 are always kept."""
    regression: Regression | None = None
    """For `hybrid`: what gives its seed (`network`)."""
    covariance: Annotated[tuple[Row, ...], Limits(max_length=MOST_PLACED)] | None = None
    """For `explore-exploit` and `hybrid`: that of the draws around a seed, with alpha as its logarithm to base
    10. By default they are independent, with an SD of 5% of each prior's range."""

    def __post_init__(self) -> None:
        for name, methods in _READ_BY.items():
            if getattr(self, name) is not None and self.method not in methods:
                raise InvalidInput(
                    name, f"`{self.method}` does not read this. Remove it, or use `{methods[0]}`."
                )
        if self.keep is not None and self.tolerance is not None:
            raise InvalidInput("tolerance", "Give either `keep` or `tolerance`.")

    def budget(self, parameters: int, table_size: int) -> int:
        """The number of simulations, each of `table_size` districts × parties."""
        simulations = self.simulations or min(SIMULATIONS_PER_PARAMETER * parameters, MOST_USUAL_SIMULATIONS)
        if simulations > (most := MOST_WORK // table_size):
            raise InvalidInput(
                "simulations", f"An election of this size takes at most {most:,}. Ask for fewer."
            )
        return simulations

    def unit_covariance(self, prior: PriorTransform) -> Float[np.ndarray, "parameter parameter"]:
        size = len(prior.names)
        if self.covariance is None:
            return EXPLOIT_SD**2 * np.eye(size)
        if [len(row) for row in self.covariance] != [size] * size:
            raise InvalidInput(
                "covariance", f"Give a {size} by {size} matrix, in the order {', '.join(prior.names)}."
            )
        ranges = np.ptp(prior.bounds, axis=0)
        matrix = np.array(self.covariance) / np.outer(ranges, ranges)
        scales = np.linalg.eigvalsh(matrix)
        if not np.allclose(matrix, matrix.T) or scales[0] < 1e-8 * max(scales[-1], 1e-4):
            raise InvalidInput("covariance", "Make it symmetric and positive definite.")
        return matrix
