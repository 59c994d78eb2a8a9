"""An election of one district has no geography: shares become votes."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from seatcast.engine.ballot import lay_out
from seatcast.engine.geography.blocs import Split, split_nation
from seatcast.engine.geography.support import area_districts
from seatcast.engine.geography.tiers import Tiers, lay_tiers
from seatcast.engine.pytrees import pytree, static
from seatcast.engine.stages import Spread, Votes

if TYPE_CHECKING:
    from jaxtyping import Array, Float, PRNGKeyArray

    from seatcast.engine.election import Election
    from seatcast.engine.geography.baseline import Baseline
    from seatcast.engine.geography.blocs import Blocs
    from seatcast.engine.stages import Opinion


@pytree
class OneDistrict:
    split: Split
    tiers: Tiers
    party: np.ndarray | None
    """By candidacy; None if the candidacies are the ballot's names, in order."""
    size: Float[np.ndarray, ""] | None
    """The valid votes; None if the election does not say."""
    area: int = static()

    def draw(self, key: PRNGKeyArray, shares: Float[Array, "area name draw"]) -> Votes:
        parties = self.split.apply(shares[self.area])
        lists = parties if self.party is None else parties[self.party]
        return self.tiers.draw(key, parties, lists if self.size is None else lists * self.size)


def spread_one(election: Election, opinion: Opinion, baseline: Baseline, blocs: Blocs) -> Spread:
    area = max(area for area, districts in enumerate(area_districts(election, opinion)) if districts)
    source = blocs.source[baseline.party]
    share = opinion.mean[area, source] * baseline.share / np.bincount(source, baseline.share)[source]
    ballot = lay_out(election, baseline.tables(share), opinion.blank_ratio)
    party, size = ballot.districts.party, baseline.size[0]
    sampler = OneDistrict(
        split=split_nation(baseline, blocs, opinion.names, ballot.names),
        tiers=lay_tiers(election, ballot),
        party=None if np.array_equal(party, np.arange(len(ballot.names))) else party,
        size=None if size == 1 else np.asarray(size, np.float32),
        area=area,
    )
    return Spread(ballot=ballot, sampler=sampler)
