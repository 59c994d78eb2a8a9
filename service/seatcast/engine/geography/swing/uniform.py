"""Plain uniform swing: a party's change in points is added in every district where it stands."""

from __future__ import annotations

from typing import TYPE_CHECKING

import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays.codes import distinct_rows
from seatcast.engine.arrays.pytrees import pytree
from seatcast.engine.arrays.reductions import total_by
from seatcast.engine.arrays.shapes import Array, Float, Int, PRNGKeyArray
from seatcast.engine.factors.model import Factors
from seatcast.engine.geography.swing.errors import squared
from seatcast.engine.geography.swing.totals import Totals
from seatcast.engine.geography.zones import TINY, ZoneShares
from seatcast.engine.resolved.stages import Votes

if TYPE_CHECKING:
    from seatcast.engine.declared.election import Election
    from seatcast.engine.geography.swing.layout import Candidacies
    from seatcast.engine.resolved.stages import Opinion


@pytree
class Uniform:
    zones: ZoneShares
    errors: Factors | None
    totals: Totals
    start: Float[np.ndarray, "candidacy"]
    """The share once the expected swing is added, which may be below zero."""
    row: Int[np.ndarray, "candidacy"]
    """The zone and name whose swing it takes."""
    part: Float[np.ndarray, "candidacy"]
    mean: Float[np.ndarray, "zone_or_whole name"]

    def draw(self, key: PRNGKeyArray, shares: Float[Array, "area name draw"]) -> Votes:
        draws, parties = shares.shape[-1], len(self.totals.source)
        surprise = jnp.concatenate([self.zones.draw(shares), shares[:1]]) - self.mean[..., None]
        votes = jnp.maximum(
            self.start[:, None] + self.part[:, None] * surprise.reshape(-1, draws)[self.row], 0
        )
        if self.errors is not None:
            votes = squared(jnp.sqrt(votes) + self.errors.draw(key, draws), self.errors)
        votes = self.totals.fill_districts(votes)
        summed = total_by(votes, self.totals.districts.party, parties)
        return self.totals.publish(shares, summed, votes)


def uniform_sampler(
    election: Election, candidacies: Candidacies, opinion: Opinion, errors: Factors | None, totals: Totals
) -> Uniform:
    zones = candidacies.zones
    before = candidacies.by_category(candidacies.previous)[:-1]
    wanted = zones.mean * zones.size[:, None]
    # Those who hold their support take no swing, so their votes count as part of the remainder's.
    change = wanted - before[:, :-1]
    change[:, -1] -= before[:, -1]
    swing = np.vstack([change / zones.size[:, None], change.sum(0) / zones.size.sum()])
    # Districts may list only their leading candidates, so a stated national result is the better base.
    stated = {party.id: party.previous_percent for party in election.parties}
    for column, name in enumerate(opinion.names[:-1] if opinion.areas[0] is None else ()):
        percents = [stated[member] for member in election.groups.get(name, (name,))]
        if None not in percents and before[:, column].any():
            swing[:, column] += before[:, column].sum() / zones.size.sum() - sum(filter(None, percents)) / 100
    # The members of a category share its swing by their strength in the district.
    strength = (candidacies.share + TINY) * (candidacies.weight > 0) * ~candidacies.held
    rivals = distinct_rows([candidacies.district, candidacies.category])
    part = strength / (np.bincount(rivals, strength)[rivals] + TINY**2)
    row = candidacies.zone * swing.shape[1] + candidacies.source[candidacies.party]
    return Uniform(
        zones=zones.sampler,
        errors=errors,
        totals=totals,
        start=(candidacies.previous + part * swing.ravel()[row]).astype(np.float32),
        row=row.astype(np.int32),
        part=part.astype(np.float32),
        mean=np.concatenate([zones.mean, opinion.mean[:1]]).astype(np.float32),
    )
