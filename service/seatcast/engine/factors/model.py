"""Errors as named families of shared factors, plus each unit's own.

    error[i] = s · Σ_f  x_f[i] · sd_f[cell(i)] · z_f[factor_f[cell(i)]]  +  s · own[i] · e[i]

A unit i is whatever errs, such as a party in a district. Family f has independent factors z_f of unit variance, such
as one for each party in each region, and acts through a covariate x_f. The units of a cell take the same factors,
so that families are added up once a cell. The size s is log-normal with mean 1, as the SDs are not known exactly.
"""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.pytrees import pytree, static
from seatcast.engine.arrays.reductions import total_by
from seatcast.engine.arrays.shapes import Array, Float, Int, PRNGKeyArray

LEVEL = "level"
SMALL_SHARE = 0.04


def small_share_scale(share: Float[np.ndarray, "*unit"]) -> Float[np.ndarray, "*unit"]:
    """Errors in the root of a share are about as large for any party that can win, but shrink for a small one."""
    return np.sqrt(share / (share + SMALL_SHARE))


@pytree
class Family:
    factor: Int[np.ndarray, "cell"]
    sd: Float[np.ndarray, "cell"]
    name: str = static()
    """Families of one name draw the same factors from the same key."""
    count: int = static()
    covariate: str = static(default=LEVEL)
    mix: Float[np.ndarray, "row factor"] | None = None
    """For correlated effects: a root of their covariance. `factor` then names a row of it."""
    heavy_tails: bool = static(default=True)
    """Laplace, or else normal."""

    def draw(self, key: PRNGKeyArray, draws: int) -> Float[Array, "factor draw"]:
        return draw_factors([self], key, draws)[0]

    def effect(self, factors: Float[Array, "factor draw"]) -> Float[Array, "cell draw"]:
        rows = factors if self.mix is None else jnp.matmul(self.mix, factors, precision="highest")
        return self.sd[:, None] * rows[self.factor]

    def pull(self, cells: Float[Array, "cell draw"]) -> Float[Array, "factor draw"]:
        """The transpose of `effect`."""
        rows = total_by(
            self.sd[:, None] * cells, self.factor, self.count if self.mix is None else len(self.mix)
        )
        return rows if self.mix is None else jnp.matmul(self.mix.T, rows, precision="highest")

    def leading(self, count: int) -> Family:
        """Without the factors from `count` on."""
        kept = self.factor < count
        return replace(self, factor=self.factor * kept, sd=self.sd * kept, count=min(self.count, count))


def draw_factors(
    families: Sequence[Family], key: PRNGKeyArray, draws: int, size: Float[Array, "1 draw"] | float = 1
) -> list[Float[Array, "_ draw"]]:
    """All families with the same tails in one pass, as each pass is compiled by itself."""
    drawn: dict[int, Array] = {}
    for heavy_tails, shaped in ((True, sampling.as_laplace), (False, sampling.as_normal)):
        alike = {at: one for at, one in enumerate(families) if one.heavy_tails == heavy_tails}
        if labels := [zlib.crc32(one.name.encode()) + np.arange(one.count) for one in alike.values()]:
            words = sampling.labelled_bits(key, np.concatenate(labels).astype(np.uint32), draws)
            factors = jax.lax.optimization_barrier(size * shaped(words))
            ends = np.cumsum([one.count for one in alike.values()])
            drawn |= {
                at: factors[end - one.count : end] for (at, one), end in zip(alike.items(), ends, strict=True)
            }
    return [drawn[at] for at in range(len(families))]


class Effects(NamedTuple):
    """What the families add up to in each cell."""

    by_covariate: dict[str, Float[Array, "cell draw"]]
    size: Float[Array, "1 draw"]


@pytree
class Factors:
    cell: Int[np.ndarray, "unit"]
    covariates: dict[str, Float[np.ndarray, "unit"]]
    families: tuple[Family, ...]
    own: Float[np.ndarray, "unit"]
    size_sd: Float[np.ndarray, ""]
    """The SD of the log of the errors' size."""

    def draw(self, key: PRNGKeyArray, draws: int) -> Float[Array, "unit draw"]:
        shared_key, own_key = jax.random.split(key)
        return self.errors(own_key, self.draw_effects(shared_key, draws))

    def draw_effects(self, key: PRNGKeyArray, draws: int) -> Effects:
        """The first half of `draw`, for a caller that adds to the effects."""
        size = jnp.exp(self.size_sd * sampling.normal(key, (1, draws)) - self.size_sd**2 / 2)
        size = jax.lax.optimization_barrier(size)
        return Effects(self.effects(draw_factors(self.families, key, draws, size)), size)

    def errors(self, key: PRNGKeyArray, effects: Effects) -> Float[Array, "unit draw"]:
        by_covariate, size = jax.lax.optimization_barrier(effects)
        own = self.own[:, None] * size * sampling.laplace(key, (len(self.own), size.shape[-1]))
        return self.shared(by_covariate) + own

    def effects(self, factors: list[Float[Array, "_ draw"]]) -> dict[str, Float[Array, "cell draw"]]:
        sums: dict[str, Array] = {}
        for family, z in zip(self.families, factors, strict=True):
            sums[family.covariate] = sums.get(family.covariate, 0) + family.effect(z)
        return sums

    def shared(self, effects: dict[str, Float[Array, "cell draw"]]) -> Float[Array, "unit draw"]:
        first, *rest = (
            x[:, None] * effects[name][self.cell] for name, x in self.covariates.items() if name in effects
        )
        return sum(rest, first)

    def pulls(self, values: Float[Array, "unit draw"]) -> list[Float[Array, "_ draw"]]:
        """The transpose of `shared` after `effects`: by family, how far the values lie along each factor."""
        cells = len(self.families[0].factor)
        by_covariate = {
            name: total_by(x[:, None] * values, self.cell, cells) for name, x in self.covariates.items()
        }
        none = jnp.zeros((cells, values.shape[-1]), values.dtype)
        return [family.pull(by_covariate.get(family.covariate, none)) for family in self.families]

    def variance(self) -> Float[np.ndarray, "unit"]:
        shared = 0
        for family in self.families:
            rows = 1 if family.mix is None else (family.mix**2).sum(axis=1)[family.factor]
            shared += self.covariates[family.covariate] ** 2 * (family.sd**2 * rows)[self.cell]
        return self.own**2 + shared


def family(
    name: str, factor: Int[np.ndarray, "cell"], sd: Float[np.ndarray, "cell"] | float, **options: Any
) -> Family:
    """With as many factors as `factor` names, unless a `count` is given."""
    sd = np.broadcast_to(sd, factor.shape).astype(np.float32)
    options.setdefault("count", int(factor.max()) + 1)
    return Family(factor.astype(np.int32), sd, name, **options)
