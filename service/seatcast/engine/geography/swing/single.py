"""An election of one district has no geography: shares become votes."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from seatcast.engine.arrays.pytrees import pytree, static
from seatcast.engine.arrays.reductions import total
from seatcast.engine.arrays.shapes import Array, Float, Int, PRNGKeyArray
from seatcast.engine.geography.categories import area_districts
from seatcast.engine.resolved.ballot import lay_out
from seatcast.engine.resolved.stages import Spread, Votes

if TYPE_CHECKING:
    from seatcast.engine.declared.election import Election
    from seatcast.engine.geography.categories import Categories
    from seatcast.engine.resolved.baseline import Baseline
    from seatcast.engine.resolved.stages import Opinion


@pytree
class OneDistrict:
    """A field is None where its step would change nothing."""

    source: Int[np.ndarray, "party"] | None
    """By name of the ballot: its row in the opinion."""
    part: Float[np.ndarray, "party"] | None
    """Its part of that row."""
    party: Int[np.ndarray, "candidacy"] | None
    """By candidacy."""
    size: Float[np.ndarray, ""] | None
    """The valid votes."""
    area: int = static()
    withdrawn: bool = static()
    """Whether a polled party does not stand, so that the rest share its votes."""

    def draw(self, key: PRNGKeyArray, shares: Float[Array, "area name draw"]) -> Votes:
        parties = shares[self.area] if self.source is None else shares[self.area][self.source]
        if self.part is not None:
            parties *= self.part[:, None]
        if self.withdrawn:
            parties /= total(parties) + 1e-20
        lists = parties if self.party is None else parties[self.party]
        return Votes(parties, lists if self.size is None else lists * self.size)


def spread_one(election: Election, opinion: Opinion, baseline: Baseline, categories: Categories) -> Spread:
    area = max(area for area, districts in enumerate(area_districts(election, opinion)) if districts)
    category = categories.source[baseline.party]
    parts = baseline.share / np.bincount(category, baseline.share)[category]
    ballot = lay_out(election, baseline.tables(opinion.mean[area, category] * parts), opinion.blank_ratio)
    rows = [ballot.names.index(baseline.names[party]) for party in baseline.party]
    source, part = np.zeros(len(ballot.names), np.int32), np.zeros(len(ballot.names), np.float32)
    source[rows], part[rows] = category, parts
    party, size = ballot.districts.party, baseline.size[0]
    sampler = OneDistrict(
        source=None if np.array_equal(source, np.arange(len(opinion.names))) else source,
        part=None if (part == 1).all() else part,
        party=None if np.array_equal(party, np.arange(len(ballot.names))) else party,
        size=None if size == 1 else np.asarray(size, np.float32),
        area=area,
        withdrawn=len(set(category)) < len(opinion.names),
    )
    return Spread(ballot=ballot, sampler=sampler)
