"""A fit and a comparison, as they are reported."""

from dataclasses import dataclass

from seatcast.engine.arrays.estimates import Estimate
from seatcast.engine.geography.spatial.process import Kind
from seatcast.engine.geography.spatial.statistics import Statistics
from seatcast.engine.notices import Notice
from seatcast.engine.research.fits.options import Method


@dataclass(frozen=True)
class Parameter(Estimate):
    map: float
    """The mode of the kept draws; for `bisection` and `network`, the regression's estimate."""
    opt: float
    """The value whose simulations come nearest to the result."""
    identified: bool
    """False where the result leaves more than half of the prior's range open."""
    prior: tuple[float, float]


@dataclass(frozen=True)
class Simulated(Statistics):
    distance: float
    """The mean distance of these simulations from the result."""


@dataclass(frozen=True, kw_only=True)
class Fit:
    geography: Kind
    batch: int
    method: Method
    seed: int
    parties: tuple[str, ...]
    """The parties and groups that the model places."""
    parameters: dict[str, Parameter | dict[str, Parameter]]
    """`gamma`; or `alpha` and `beta`; or `eta`, by party."""
    observed: Statistics
    simulated: Simulated
    """With parameters drawn from the fit, as a forecast draws them."""
    simulated_map: Simulated
    simulated_opt: Simulated
    p_as_unusual: float
    """The share of the fitted model's elections that lie as far from its average one as the result does."""
    simulations: int
    effective_draws: int
    """How many independent draws the intervals rest on."""
    warnings: tuple[Notice, ...]


@dataclass(frozen=True)
class Contender:
    geography: Kind
    probability: float
    """Its share of the nearest simulations from the three priors: the chance that it made the result, if one did."""
    distance: float
    """That of `fit.simulated`."""
    fit: Fit


@dataclass(frozen=True, kw_only=True)
class Comparison:
    best: Kind
    """The model whose fitted simulations come nearest."""
    observed: Statistics
    models: list[Contender]
    """The nearest first."""
