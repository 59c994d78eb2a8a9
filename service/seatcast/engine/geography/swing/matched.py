"""The usual swing: district votes that add up to the drawn totals.

Swing and errors are added to the square root of a share, where they are about as large for any party that can
win. Districts are then scaled to their size, and categories to their drawn votes.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import jax
import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays.pytrees import pytree
from seatcast.engine.arrays.reductions import total_by
from seatcast.engine.arrays.shapes import Array, Float, Int, PRNGKeyArray
from seatcast.engine.factors.model import LEVEL, Factors
from seatcast.engine.geography.categories import most_held
from seatcast.engine.geography.swing.entries import Entries
from seatcast.engine.geography.swing.errors import squared, unbiased_root
from seatcast.engine.geography.swing.totals import Totals
from seatcast.engine.geography.swing.turnout import Turnout, prepare_turnout
from seatcast.engine.geography.zones import TINY, ZoneShares
from seatcast.engine.resolved.stages import Votes

if TYPE_CHECKING:
    from seatcast.engine.geography.swing.layout import Candidacies
    from seatcast.engine.resolved.stages import Opinion

ROUNDS = 2
# Bounds the first guess of a swing for a party that has its districts nearly to itself.
MOST_CROWDING = 0.6


@pytree
class Matched:
    zones: ZoneShares
    errors: Factors
    entries: Entries | None
    turnout: Turnout
    totals: Totals
    root: Float[np.ndarray, "candidacy"]
    cell_party: Int[np.ndarray, "cell"]
    cell_category: Int[np.ndarray, "cell"]
    cell_part: Float[np.ndarray, "cell"]
    """How much of its category's votes move with the cell; zero where the category has no total to meet."""
    zone_size: Float[np.ndarray, "zone"]
    most_held: Float[np.ndarray, "zone"]
    mean: Float[np.ndarray, "zone_or_whole name"]
    gain: Float[np.ndarray, "zone_or_outside name"]
    """The change of level that would multiply the root of a category's votes by 2."""

    def draw(self, key: PRNGKeyArray, shares: Float[Array, "area name draw"]) -> Votes:
        factor_key, own_key = jax.random.split(key)
        draws, cell = shares.shape[-1], self.errors.cell
        wanted = self.zones.draw(shares)
        shift = self.shifts(wanted, shares)
        effects = self.errors.draw_effects(factor_key, draws)
        level, turnout = effects.by_covariate[LEVEL], self.turnout.draw(factor_key, draws)
        moved = self.cell_part[:, None] * level + self.turnout.pull[:, None] * turnout
        shift -= total_by(moved, self.cell_category, len(shift))
        effects.by_covariate[LEVEL] = level + shift[self.cell_category]
        votes = squared(self.root[:, None] + self.errors.errors(own_key, effects), self.errors)
        if self.entries:
            votes = self.entries.draw(jax.random.fold_in(own_key, 1), votes)
        turnout = jax.lax.optimization_barrier(jnp.exp(turnout))
        for done in range(1, ROUNDS + 1):
            votes = self.totals.fill_districts(votes)
            cells = total_by(votes, cell, len(self.cell_category)) * turnout
            got = total_by(cells, self.cell_category, len(shift))
            factor = self._factors(wanted, got)[self.cell_category]
            votes *= jax.lax.optimization_barrier(factor * turnout if done == ROUNDS else factor)[cell]
        parties = total_by(cells * factor, self.cell_party, len(self.totals.source))
        return self.totals.publish(shares, parties, votes)

    def shifts(
        self, wanted: Float[Array, "zone name draw"], shares: Float[Array, "area name draw"]
    ) -> Float[Array, "category draw"]:
        """The change of each category's level that takes it from its expected share to about the drawn one."""
        growth = (jnp.concatenate([wanted, shares[:1]]) + TINY) / self.mean[..., None]
        shift = jnp.pad((jnp.sqrt(growth) - 1) * self.gain[..., None], ((0, 0), (0, 1), (0, 0)))
        return shift.reshape(-1, shares.shape[-1])

    def _factors(
        self, wanted: Float[Array, "zone name draw"], got: Float[Array, "category draw"]
    ) -> Float[Array, "category draw"]:
        """What brings each category to its total. Those who hold their support are served from the remainder."""
        draws = got.shape[-1]
        got = got.reshape(len(wanted) + 1, -1, draws)[:-1] / self.zone_size[:, None, None]
        held = jnp.minimum(got[:, -1], self.most_held[:, None] * wanted[:, -1])[:, None]
        aim = jnp.concatenate([wanted[:, :-1], wanted[:, -1:] - held, held], axis=1)
        return jnp.pad(aim / (got + TINY**2), ((0, 1), (0, 0), (0, 0)), constant_values=1).reshape(-1, draws)


def level_gains(candidacies: Candidacies, errors: Factors) -> Float[np.ndarray, "zone_or_outside name"]:
    """`Matched.gain`. A party whose votes lie in few districts must push harder, as it crowds out itself."""
    votes = candidacies.by_category(candidacies.share) + TINY**2
    slope = candidacies.by_category(np.sqrt(candidacies.share) * errors.covariates[LEVEL]) + TINY**2
    crowding = candidacies.by_category(candidacies.share**2) / votes - votes / votes.sum(1, keepdims=True)
    gain = votes / slope / (1 - crowding.clip(0, MOST_CROWDING))
    gain[-1, -2] = 0
    return gain[:, :-1].astype(np.float32)


def matched_sampler(
    candidacies: Candidacies,
    opinion: Opinion,
    errors: Factors,
    entries: Entries | None,
    turnout_sd: Float[np.ndarray, "district"],
    totals: Totals,
) -> Matched:
    zones, gain = candidacies.zones, level_gains(candidacies, errors)
    bound = (candidacies.zone < len(zones.size)) & ~candidacies.held
    # The only candidacy of a category has no room to stray, and noise would only upset its district's size.
    alone = bound & (np.bincount(candidacies.category, candidacies.weight > 0)[candidacies.category] == 1)
    errors = replace(errors, own=errors.own * ~alone)
    moved = np.sqrt(candidacies.share) * errors.covariates[LEVEL]
    part = (
        bound
        * moved
        * candidacies.weight
        / (candidacies.by_category(moved).ravel()[candidacies.category] + TINY**2)
    )
    votes = candidacies.by_category(candidacies.share)[:-1]
    return Matched(
        zones=zones.sampler,
        errors=errors,
        entries=entries,
        turnout=prepare_turnout(candidacies, turnout_sd, gain),
        totals=totals,
        root=unbiased_root(candidacies, errors),
        cell_party=candidacies.by_cell(candidacies.party),
        cell_category=candidacies.by_cell(candidacies.category).astype(np.int32),
        cell_part=np.bincount(candidacies.cell, part).astype(np.float32),
        zone_size=zones.size.astype(np.float32),
        most_held=most_held(votes[:, -1], votes[:, -2]).astype(np.float32),
        mean=(np.concatenate([zones.mean, opinion.mean[:1]]) + TINY).astype(np.float32),
        gain=gain,
    )
