"""The `fixed` model: the national vote is given.

share[party] = percent[party] / max(100, Σ percent), in every draw
"""

from dataclasses import dataclass
from typing import Literal

import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays.pytrees import pytree
from seatcast.engine.arrays.shapes import Array, Float, PRNGKeyArray
from seatcast.engine.declared.names import OTHERS
from seatcast.engine.declared.options import Name, Percent
from seatcast.engine.declared.polls import by_party
from seatcast.engine.errors import InvalidInput
from seatcast.engine.notices import N_
from seatcast.engine.resolved.stages import Inputs, Opinion, OpinionModel

MOST_ROUNDING = 1


@pytree
class FixedShares:
    shares: Float[np.ndarray, "area name"]

    def draw(self, key: PRNGKeyArray, draws: int) -> Float[Array, "area name draw"]:
        return jnp.broadcast_to(self.shares[..., None], (*self.shares.shape, draws))


@dataclass(frozen=True, kw_only=True)
class Fixed(OpinionModel):
    """A what-if: the national vote is taken as given, and only the districts vary."""

    explanation = N_(
        "The national vote shares were given, not forecast. The ranges show only how those votes could turn "
        "into seats."
    )
    is_what_if = True

    type: Literal["fixed"] = "fixed"
    percent: dict[Name, Percent]
    """By party or group. What they leave of 100 goes to the parties not named and to others."""

    def __post_init__(self) -> None:
        total = sum(self.percent.values())
        if not 0 < total <= 100 + MOST_ROUNDING:
            raise InvalidInput(
                "percent", f"The shares add up to {total:g}. Make that above 0 and at most 100."
            )

    def check(self, inputs: Inputs) -> None:
        self.fit(inputs)

    def fit(self, inputs: Inputs) -> Opinion:
        percent = by_party(inputs.election, self.percent, "model.percent")
        whole = max(sum(percent.values()), 100)
        percent.pop(OTHERS, None)
        shares = [figure / whole for figure in percent.values()]
        rest = 1 - sum(shares)
        mean = np.array([[*shares, rest if rest > 1e-9 else 0]])
        return Opinion(
            names=(*percent, OTHERS),
            areas=(None,),
            sampler=FixedShares(mean.astype(np.float32)),
            mean=mean,
            certain=True,
        )
