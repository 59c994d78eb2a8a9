"""The kernel of election night: the votes counted, plus the swing's own draw of the rest, conditioned on them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import jax
import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.pytrees import pytree
from seatcast.engine.arrays.reductions import highest
from seatcast.engine.arrays.shapes import Array, Bool, Float, Int, PRNGKeyArray
from seatcast.engine.factors.model import LEVEL, Factors, family, small_share_scale
from seatcast.engine.geography.swing.errors import squared
from seatcast.engine.geography.swing.totals import Totals, prepare_totals
from seatcast.engine.resolved.stages import Opinion, Votes, VoteSampler

if TYPE_CHECKING:
    from seatcast.engine.factors.conditioning import Conditioned, Update
    from seatcast.engine.geography.swing.layout import Candidacies
    from seatcast.engine.geography.swing.night.count import Count
    from seatcast.engine.geography.swing.settings import NightSettings

# A called candidate leads by at least this ratio.
CALLED_LEAD = 1.001


@pytree
class Night:
    """Candidacies are those of the night's ballot, which has room for entrants that the swing did not expect."""

    swing: VoteSampler
    opinion_mean: Float[np.ndarray, "area name"]
    opinion_drawn: Float[np.ndarray, ""]
    """How much of the drawn shares' error goes into the swing's draw. The update draws the rest."""
    update: Update
    totals: Totals
    """Its sizes are the votes still to come."""
    entry: Int[np.ndarray, "candidacy"]
    """Its position on the swing's ballot, or -1."""
    entrant_root: Float[np.ndarray, "candidacy"]
    entrant_errors: Factors
    first_entry: Int[np.ndarray, "district"]
    usual_size: Float[np.ndarray, "district"]
    turnout_sd: Float[np.ndarray, "district"]
    chance: Float[np.ndarray, "candidacy"]
    """That it stands."""
    counted: Float[np.ndarray, "candidacy"]
    called: Bool[np.ndarray, "candidacy"]
    by_party: Float[np.ndarray, "party"]
    """The counted votes under their own names, even where a district has them among the others."""

    def draw(self, key: PRNGKeyArray, shares: Float[Array, "area name draw"]) -> Votes:
        # The swing takes the key as it would with no results, so that only they move the draws.
        *_, update_key, entrant_key, stand_key, turnout_key = jax.random.split(key, 7)
        barrier, districts, draws = jax.lax.optimization_barrier, self.totals.districts, shares.shape[-1]
        shares = shares + (1 - self.opinion_drawn) * (self.opinion_mean[..., None] - shares)
        before = barrier(self.swing.draw(key, shares).lists)
        size = self.update.contests.totals(before) + 1e-20
        root = barrier(self.update.apply(update_key, jnp.sqrt(before / size)))
        # Results fix only the ratios in a district, and an entrant's share is of the whole.
        root = barrier(root * jax.lax.rsqrt(self.update.contests.totals(root.clip(0) ** 2) + 1e-20))
        entrants = self.entrant_root[:, None] + self.entrant_errors.draw(entrant_key, draws)
        root = jnp.where(self.entry[:, None] < 0, entrants, root[self.entry])
        stands = sampling.uniform(stand_key, root.shape) < self.chance[:, None]
        coming = self.totals.fill_districts(jnp.where(stands, squared(root, self.entrant_errors), 0))
        turnout = jnp.exp(
            self.turnout_sd[:, None] * sampling.normal(turnout_key, (len(self.turnout_sd), draws))
        )
        turnout = barrier(turnout * size[self.first_entry] / self.usual_size[:, None])
        votes = self._with_calls(barrier(self.counted[:, None] + coming * turnout[districts.contest]))
        parties = jax.ops.segment_sum(votes - self.counted[:, None], districts.party, len(self.by_party))
        return self.totals.publish(shares, parties, votes, self.by_party[:, None])

    def _with_calls(self, votes: Float[Array, "candidacy draw"]) -> Float[Array, "candidacy draw"]:
        districts = self.totals.districts
        return districts.join(
            [
                jnp.where(called, jnp.maximum(slab, CALLED_LEAD * highest(jnp.where(called, 0, slab))), slab)
                for slab, called in zip(
                    districts.split(votes), districts.split(jnp.asarray(self.called)[:, None]), strict=True
                )
            ]
        )


def night_sampler(
    candidacies: Candidacies,
    count: Count,
    opinion: Opinion,
    swing: VoteSampler,
    learned: Conditioned,
    settings: NightSettings,
    noise: float,
) -> Night:
    ballot, single = count.ballot, np.float32
    districts, exposure = ballot.districts, small_share_scale(count.share)
    # An entrant that has reported is expected to go on as it began.
    reported = count.counted[districts.contest] > 0
    sightings = np.bincount(
        districts.party, reported & (count.entry < 0) & (count.share > 0), len(ballot.names)
    )
    shared = noise * settings.entrant / np.sqrt(sightings.clip(1))
    entrants = Factors(
        cell=districts.party,
        covariates={LEVEL: exposure.astype(single), "unreported": (exposure * ~reported).astype(single)},
        families=(family("entrant", np.arange(len(ballot.names)), shared, covariate="unreported"),),
        own=(noise * exposure * np.where(reported, 2 * settings.own_order, settings.entrant)).astype(single),
        size_sd=np.zeros((), single),
    )
    pooled = np.array([count.pooled.get(name, 0) for name in ballot.names], float)
    pooled[-1] = -pooled.sum()
    # Until counts begin, turnout is taken to be as the swing has it.
    begun = np.maximum(count.counted > 0, min(3 * np.sqrt(count.counted.mean()), 1))
    return Night(
        swing=swing,
        opinion_mean=opinion.mean.astype(single),
        opinion_drawn=np.asarray(learned.drawn["opinion"][0], single),
        update=learned.update,
        totals=prepare_totals(ballot, count.remaining, candidacies, national=False),
        entry=count.entry.astype(np.int32),
        entrant_root=np.sqrt(count.share).astype(single),
        entrant_errors=entrants,
        first_entry=np.unique(candidacies.district, return_index=True)[1].astype(np.int32),
        usual_size=candidacies.size.astype(single),
        turnout_sd=(noise * settings.turnout * begun).astype(single),
        chance=count.chance.astype(single),
        counted=count.votes.astype(single),
        called=count.called,
        by_party=(np.bincount(districts.party, count.votes, len(pooled)) + pooled).astype(single),
    )
