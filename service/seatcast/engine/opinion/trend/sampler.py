"""Draws of every area's shares. In each cell,

share ∝ (√mean + loading · mix (size × z) + own × size × e)², where log size ~ N(-tails², tails²)

So an error grows with the root of a party's share, and one party's gain is the others' loss: through `mix`, most of
all its allies', and that of the parties whose polls have moved against its own. An area is the sum of its cells.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import jax
import numpy as np
from jax import lax

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.pytrees import pytree
from seatcast.engine.arrays.shapes import Array, Float, Int, PRNGKeyArray
from seatcast.engine.opinion.trend.areas import ratio
from seatcast.engine.opinion.trend.joint import Belief
from seatcast.engine.opinion.trend.settings import TrendSettings, to_angle

# A tiny party's error is held to this part of its share, or its draws could not average that share.
MOST_VARIANCE = 0.8
# Paths that move by less than this show no correlation.
LEAST_MOVE = 0.005
# No correlation at all counts as this many elections of the record.
UNTIED_ELECTIONS = 1.5
# Parties of no bloc are a way out for voters. So large a share of them leaves a bloc only this part of its trade.
UNALIGNED_SHARE, LOOSE_TRADE = 0.1, 0.25


@pytree
class TrendSampler:
    root: Float[np.ndarray, "cell name"]
    loading: Float[np.ndarray, "name cell factor"]
    mix: Float[np.ndarray, "name name"]
    tails: Float[np.ndarray, "name"]
    shared_tails: Float[np.ndarray, ""]
    narrowing: Float[np.ndarray, "prior factor name"] | None = None
    own: Float[np.ndarray, "cell name"] | None = None
    """This and the rest are None where the one cell is the whole."""
    part: Float[np.ndarray, "wide cell"] | None = None
    row: Int[np.ndarray, "area"] | None = None

    def noise_shape(self, draws: int) -> tuple[int, int, int]:
        names, cells, factors = self.loading.shape
        return factors + cells * (self.own is not None) + 1, names + 1, draws

    def draw(self, key: PRNGKeyArray, draws: int) -> Float[Array, "area name draw"]:
        return self.shares(lax.optimization_barrier(sampling.normal(key, self.noise_shape(draws))))

    def draw_whole(self, random: np.random.Generator, draws: int) -> Float[np.ndarray, "name draw"]:
        """In NumPy, so that a backtest of shares compiles nothing."""
        return self.shares(random.standard_normal(self.noise_shape(draws), np.float32))[0]

    def shares(self, noise: Any) -> Any:
        """For standard normal noise, in JAX or NumPy."""
        xp, factors = noise.__array_namespace__(), self.loading.shape[2]
        exactly = {} if xp is np else {"precision": "highest"}
        surprise = self.shared_tails * noise[-1:, -1:] + (1 - self.shared_tails**2) ** 0.5 * noise[-1:, :-1]
        tails = self.tails[None, :, None]
        errors = xp.exp(tails * (surprise - tails)) * noise[:-1, :-1]
        common = errors[:factors]
        if self.narrowing is not None:
            along = xp.tensordot(self.narrowing, common, 2, **exactly)
            common = common - xp.tensordot(self.narrowing, along, (0, 0), **exactly)
        traded = xp.matmul(self.mix, common, **exactly)
        if self.own is None:
            votes = (self.root[..., None] + self.loading[None, :, 0] * traded) ** 2
            return votes * (1 / votes.sum(axis=1, keepdims=True))
        shared = xp.matmul(self.loading, traded.swapaxes(0, 1), **exactly).swapaxes(0, 1)
        votes = (self.root[..., None] + shared + self.own[..., None] * errors[factors:]) ** 2
        cells = votes * (1 / votes.sum(axis=1, keepdims=True))
        return xp.concatenate([cells, xp.tensordot(self.part, cells, 1, **exactly)])[self.row]


def centred_on(
    belief: Belief,
    mix: Float[np.ndarray, "name name"],
    narrowing: Float[np.ndarray, "prior factor name"] | None,
    tails: Float[np.ndarray, "name"],
    settings: TrendSettings,
) -> TrendSampler:
    """The sampler whose draws average the believed shares."""
    shares, cells = belief.cell_shares, belief.areas.cells
    common, own = (belief.loading**2).sum(2).T * cells.contested, belief.own.T * cells.contested
    kept = np.minimum(ratio(MOST_VARIANCE * shares, common + own), 1)
    loading = belief.loading * np.sqrt(kept * cells.contested).T[..., None]
    # To second order, rescaling takes this much from each share's mean.
    correlation, spread = mix @ mix.T, np.sqrt(shares * kept * common)
    variance = kept * (common * correlation.diagonal() + own)
    along = spread * (spread @ correlation) + shares * kept * own
    squared = shares * (1 + (variance - 4 * along).sum(1, keepdims=True)) + 4 * along - variance
    sampler = TrendSampler(
        np.sqrt(squared.clip(0)), loading, mix, tails, np.array(settings.shared_tails), narrowing
    )
    if len(cells.row) > 1:
        sampler = replace(sampler, own=np.sqrt(kept * own), part=cells.part, row=cells.row)
    return jax.tree.map(lambda array: array.astype(np.float32 if array.dtype == float else np.int32), sampler)


def mix_errors(
    belief: Belief,
    path: Float[np.ndarray, "day name"],
    misses: Float[np.ndarray, "miss name"],
    blocs: Sequence[str | None],
    moving: Float[np.ndarray, "name"],
    settings: TrendSettings,
) -> Float[np.ndarray, "name name"]:
    """A root of the errors' correlation, scaled so that each party's own share errs about as it would without.

    It is in part that of the polls' moves and of the record's misses. Then each bloc's total is narrowed, in the
    part of the variance that is `moving` voters: what all pollsters miss, they miss for allies alike.
    """
    shares = belief.shares[0]
    sd = np.sqrt(np.minimum(belief.variance[:, 0] * belief.areas.contested[0], MOST_VARIANCE * shares))
    moves = to_angle(path) - to_angle(path).mean(0)
    moves /= np.sqrt((moves**2).sum(0) + len(moves) * LEAST_MOVE**2)
    misses = misses / np.sqrt((misses**2).sum(0) + UNTIED_ELECTIONS)
    moves *= np.sqrt(settings.inferred_trade * (1 - (misses**2).sum(0)))
    correlation = moves.T @ moves + misses.T @ misses
    np.fill_diagonal(correlation, 1)
    sizes, directions = np.linalg.eigh(correlation)
    mix = directions * np.sqrt(sizes) @ directions.T
    firm = np.exp(-shares @ [not bloc for bloc in blocs] / UNALIGNED_SHARE)
    trade = settings.bloc_trade * (LOOSE_TRADE + (1 - LOOSE_TRADE) * firm) * moving
    for bloc in sorted(set(filter(None, blocs))):
        total = np.sqrt(shares) * sd * [one == bloc for one in blocs]
        if np.count_nonzero(total) > 1:
            mix -= np.average(trade, weights=total**2) * np.outer(total, total @ mix) / (total @ total)
    rescaled = (np.eye(len(sd)) - np.sqrt(np.outer(shares, shares))) * sd
    for _ in range(3):
        wanted, got = ((one**2).sum(1) + 1e-30 for one in (rescaled, rescaled @ mix))
        mix *= np.sqrt(wanted / got).clip(0.8, 1.25)[:, None]
    return mix
