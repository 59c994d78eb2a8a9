"""The parameters of the three models, and their priors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from seatcast.engine.arrays.shapes import Float
from seatcast.engine.declared.options import Limits, Options, Proportion
from seatcast.engine.errors import InvalidInput
from seatcast.engine.geography.spatial.process import SpatialType

ALPHA_RANGE = (0.01, 100_000)
Alpha = Annotated[float, Limits(ge=ALPHA_RANGE[0], le=ALPHA_RANGE[1])]
Batch = Annotated[int, Limits(ge=1, le=10_000)]
SAMPLE_SIZE = 1024
"""The rows of a fit's sample, and of any other set of uncertain parameters."""


class ByShape:
    """Reads a union of a number, an object and perhaps a list by the shape given, so a fault has one message."""

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> dict[str, Any]:
        choices = dict(zip(("(number)", "(object)", "(list)"), handler(source)["choices"], strict=False))

        def shape(value: Any) -> str:
            found = (
                "(object)" if isinstance(value, dict) else "(list)" if isinstance(value, list | tuple) else ""
            )
            return found if found in choices else "(number)"

        return {"type": "tagged-union", "choices": choices, "discriminator": shape}


@dataclass(frozen=True, kw_only=True)
class Priors(Options):
    """The lowest and highest value of each parameter. Between them it is uniform; alpha, on a log scale."""

    gamma: tuple[Proportion, Proportion] = (0.5, 1)
    eta: tuple[Proportion, Proportion] = (0.5, 1)
    alpha: tuple[Alpha, Alpha] = (1, 10**2.5)
    beta: tuple[Proportion, Proportion] = (0, 1)

    def __post_init__(self) -> None:
        for name, (low, high) in vars(self).items():
            if high - low < 1e-6:
                raise InvalidInput(
                    name, f"Give the lowest value and then a higher one, not {low:g} and {high:g}."
                )

    def of(self, kind: SpatialType) -> "Priors":
        """With the other models' priors back at their defaults."""
        return Priors(**{stem(name): getattr(self, stem(name)) for name in parameter_names(kind, [""])})


def parameter_names(kind: SpatialType, parties: Sequence[str]) -> tuple[str, ...]:
    """In the kernel's order. Each party's eta is `eta.` and the party's id."""
    if kind == "concentration":
        return tuple(f"eta.{party}" for party in parties)
    return ("gamma",) if kind == "polarization" else ("alpha", "beta")


def stem(name: str) -> str:
    """`eta` for `eta.A`."""
    return name.partition(".")[0]


@dataclass(frozen=True, eq=False)
class PriorTransform:
    """Maps the unit cube, on which the prior is uniform, to the parameters."""

    names: tuple[str, ...]
    priors: Priors

    @property
    def bounds(self) -> Float[np.ndarray, "2 parameter"]:
        """The low and the high ends. Alpha's are logarithms to base 10."""
        ends = np.array([getattr(self.priors, stem(name)) for name in self.names], float).T
        return np.log10(ends, out=ends, where=self._logarithmic)

    def values(self, unit: Float[np.ndarray, "*set parameter"]) -> Float[np.ndarray, "*set parameter"]:
        low, high = self.bounds
        scaled = low + unit * (high - low)
        return np.where(self._logarithmic, 10**scaled, scaled)

    @property
    def _logarithmic(self) -> np.ndarray:
        return np.array(self.names) == "alpha"
