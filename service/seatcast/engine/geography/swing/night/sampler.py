"""The kernel of election night: the votes counted, plus the swing's own draw of the rest, conditioned on them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.pytrees import pytree
from seatcast.engine.arrays.reductions import total_by
from seatcast.engine.arrays.shapes import Array, Bool, Float, Int, PRNGKeyArray
from seatcast.engine.factors.conditioning import Conditioned, Update
from seatcast.engine.factors.model import LEVEL, Factors, family, small_share_scale
from seatcast.engine.geography.swing.entries import Entries
from seatcast.engine.geography.swing.errors import squared
from seatcast.engine.geography.swing.night.count import Count, count_so_far, overturned_calls, read_count
from seatcast.engine.geography.swing.night.field import read_field
from seatcast.engine.geography.swing.night.learning import learn
from seatcast.engine.geography.swing.prior import Prior
from seatcast.engine.geography.swing.totals import Totals, prepare_totals
from seatcast.engine.outside.revising import Revised
from seatcast.engine.resolved.results import Results
from seatcast.engine.resolved.stages import Spread, Votes, VoteSampler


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
    """That it stands, if the swing's draw has it standing."""
    drawn_absent: Bool[np.ndarray, "candidacy"]
    """Whether that draw may leave it out."""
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
        stands = sampling.rough_uniform(stand_key, root.shape) < self.chance[:, None]
        stands &= (self.entry[:, None] < 0) | ~self.drawn_absent[:, None] | (before[self.entry] > 0)
        coming = self.totals.fill_districts(jnp.where(stands, squared(root, self.entrant_errors), 0))
        turnout = jnp.exp(
            self.turnout_sd[:, None] * sampling.normal(turnout_key, (len(self.turnout_sd), draws))
        )
        turnout = barrier(turnout * size[self.first_entry] / self.usual_size[:, None])
        votes = districts.put_ahead(
            barrier(self.counted[:, None] + coming * turnout[districts.contest]), self.called
        )
        parties = total_by(votes - self.counted[:, None], districts.party, len(self.by_party))
        return self.totals.publish(shares, parties, votes, self.by_party[:, None])


def spread_on_the_night(
    prior: Prior, results: Results, first_draw: Callable[[Factors, Entries | None], VoteSampler]
) -> Spread:
    """`first_draw` gives a sampler of the prior's candidacies, with the errors and entries that the count leaves."""
    election, candidacies = prior.election, prior.candidacies
    field = read_field(election, candidacies, results)
    count = read_count(election, candidacies, results, field, prior.opinion.blank_ratio)
    learned, known = learn(prior, count), count.entry >= 0
    # Where votes are in, it is known who stands. Elsewhere the first draw has all who now may.
    reported, chance = count.covered[candidacies.district] > 0, np.zeros(len(candidacies.chance))
    chance[count.entry[known]] = count.chance[known]
    first = np.where(reported, chance, np.maximum(chance, candidacies.chance))
    first[count.entry[known & count.called]] = candidacies.chance[count.entry[known & count.called]]
    entries = prior.entries and replace(
        prior.entries,
        absent=np.where(candidacies.share > 0, 1 - first, 0).astype(np.float32),
        confined=prior.entries.confined * (not reported.any()),
        usual=np.where(reported, 1, prior.entries.usual).astype(np.float32),
    )
    drawn = np.where(known & (entries is not None), first[count.entry], 1)
    swing = first_draw(learned.first_draw(prior.errors), entries)
    swing = Revised(swing, prior.shifts.less_the_learned()) if prior.shifts else swing
    sampler = _night_sampler(prior, count, swing, learned, drawn)
    report = {
        "count": count_so_far(
            election, results, count.votes.sum() / (count.votes.sum() + count.remaining.sum())
        )
    }
    return Spread(
        ballot=count.ballot, sampler=sampler, warnings=overturned_calls(election, results), report=report
    )


def _night_sampler(
    prior: Prior,
    count: Count,
    swing: VoteSampler,
    learned: Conditioned,
    drawn: Float[np.ndarray, "candidacy"],
) -> Night:
    """`drawn` is the chance that the `swing` has each candidacy standing."""
    candidacies, opinion, settings, noise = (
        prior.candidacies,
        prior.opinion,
        prior.settings.night,
        prior.noise,
    )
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
        chance=(count.chance / drawn.clip(1e-9)).astype(single),
        drawn_absent=drawn < 1,
        counted=count.votes.astype(single),
        called=count.called,
        by_party=(np.bincount(districts.party, count.votes, len(pooled)) + pooled).astype(single),
    )
