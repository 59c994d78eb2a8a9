"""A spatial model on election night: the swing's own night, with the urns' tables as its first draws.

The night weighs results against errors of known size, so the model is first simulated at the expected shares, for each
candidacy's mean and each party's spread s over its districts. Results show that spread too:

    log s′ = (1 − w) · log s + w · log s_seen        w = v / (v + 1 / 2n)

for n results, and the variance v of log s before them. Each draw is stretched from its own s to its s′.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

import jax
import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.codes import distinct_rows, group_means, sum_by
from seatcast.engine.arrays.contests import Contests
from seatcast.engine.arrays.devices import compiled
from seatcast.engine.arrays.pytrees import pytree
from seatcast.engine.arrays.reductions import total_by
from seatcast.engine.arrays.shapes import Array, Float, Int, PRNGKeyArray
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS
from seatcast.engine.factors.model import LEVEL, Factors
from seatcast.engine.geography.categories import find_categories
from seatcast.engine.geography.spatial.placement import SpatialSampler
from seatcast.engine.geography.spatial.process import BLOCK
from seatcast.engine.geography.swing.errors import swing_errors
from seatcast.engine.geography.swing.layout import Candidacies, arrange
from seatcast.engine.geography.swing.night.sampler import spread_on_the_night
from seatcast.engine.geography.swing.prior import Prior
from seatcast.engine.geography.swing.settings import DEFAULTS
from seatcast.engine.resolved.ballot import Ballot
from seatcast.engine.resolved.baseline import read_baseline
from seatcast.engine.resolved.results import Results
from seatcast.engine.resolved.stages import Opinion, Spread, Votes

PILOT_BLOCKS = 2
# The model knows no regions, but results that come by region must not pass for the nation's. This part of a
# party's spread may be its regions'.
REGIONAL_PART = 0.7
# The SD of the log of the true spread around that of a model whose parameters are known.
MISFIT = 0.3
LEAST_SPREAD, LEAST_SHARE = 1e-3, 1e-6


@pytree
class Stretched:
    """The urns' votes on the night's ballot, with each party's spread moved towards that of the results."""

    urns: SpatialSampler
    districts: Contests
    slot: Int[np.ndarray, "candidacy"]
    """Its position on the urns' ballot."""
    size: Float[np.ndarray, "candidacy 1"]
    """Its district's votes; zero for padding."""
    root: Float[np.ndarray, "candidacy 1"]
    """The mean."""
    line: Int[np.ndarray, "candidacy"]
    """Its party in its stratum, whose total the urns take as given."""
    line_part: Float[np.ndarray, "candidacy 1"]
    party_part: Float[np.ndarray, "candidacy 1"]
    """Its weight in a mean over its party."""
    seen: Float[np.ndarray, "party 1"]
    trust: Float[np.ndarray, "party 1"]

    def draw(self, key: PRNGKeyArray, shares: Float[Array, "area name draw"]) -> Votes:
        votes, party = jax.lax.optimization_barrier(self.urns.draw(key, shares)), self.districts.party
        root = jnp.sqrt(votes.lists[self.slot] / (self.size + 1))
        gap = root - self.root
        gap -= total_by(gap * self.line_part, self.line, len(party))[self.line]
        spread = jnp.sqrt(total_by(gap**2 * self.party_part, party, len(self.seen)))
        stretch = jax.lax.optimization_barrier((self.seen / spread.clip(LEAST_SPREAD)) ** self.trust)
        stretched = (root + (stretch[party] - 1) * gap).clip(LEAST_SPREAD) ** 2 * self.size
        # A wider spread raises the mean of the squares, so each line gets its votes back.
        before, after = (total_by(each, self.line, len(party)) for each in (root**2 * self.size, stretched))
        return Votes(votes.shares, stretched * (before / (after + 1e-20))[self.line])


@dataclass(frozen=True, eq=False, kw_only=True)
class SpatialPrior(Prior):
    """What the swing's night needs to know of the urns."""

    urns: SpatialSampler
    ballot: Ballot
    """The urns' own."""
    pilot: Float[np.ndarray, "slot draw"]
    """Simulated shares on that ballot."""
    results: Results

    @cached_property
    def candidacies(self) -> Candidacies:
        baseline, mean = self.baseline, self.pilot.mean(1)
        places = zip(baseline.district.tolist(), baseline.party.tolist(), strict=True)
        share = mean[[self.ballot.candidacies[at, baseline.names[row]] for at, row in places]].clip(
            LEAST_SHARE
        )
        parts = (self.election, baseline, self.categories, self.zones)
        laid = arrange(*parts, share, np.ones(len(share), bool), self.opinion.blank_ratio)
        # No previous map enters.
        nowhere = np.zeros(len(laid.share), bool)
        return replace(laid, previous=laid.share, known=~nowhere, first=nowhere, second=nowhere)

    @cached_property
    def components(self) -> Float[np.ndarray, "component district"]:
        return np.zeros((0, len(self.baseline.size)))

    @cached_property
    def entries(self) -> None:
        return None

    @cached_property
    def errors(self) -> Factors:
        """The swing's for those who keep their map, and the urns' spread for the rest."""
        candidacies, stretched = self.candidacies, self.stretched
        errors = swing_errors(candidacies, self.volatility, self.components, self.settings)
        trust, seen = stretched.trust[:, 0], stretched.seen[:, 0]
        spread = self._spread.mean(1) ** (1 - trust) * seen**trust
        own = np.where(self._placed, spread[candidacies.party], errors.own)
        unpolled, region = errors.families[:2]
        regional = REGIONAL_PART * group_means(
            own / errors.covariates[LEVEL].clip(1e-6), errors.cell, candidacies.weight
        )
        regional = candidacies.by_cell(regional * self._placed) * candidacies.region.any()
        region = replace(region, sd=np.maximum(region.sd, regional).astype(np.float32))
        return replace(errors, families=(unpolled, region), own=own.astype(np.float32))

    @cached_property
    def stretched(self) -> Stretched:
        candidacies, names = self.candidacies, self.candidacies.ballot.names
        reports = [self.results.districts.get(district) for district in candidacies.district.tolist()]
        votes, total, weight = np.array(
            [
                (one.votes.get(names[row], 0), one.total, one.counted)
                if one and not one.unopposed
                else (0, 0, 0)
                for one, row in zip(reports, candidacies.party, strict=True)
            ],
            float,
        ).T
        weight, root = weight * (votes > 0) * self._placed, self._roots.mean(1)
        gap = np.sqrt(votes / total.clip(1e-30)) - root
        gap -= group_means(gap, self._line, weight)
        # Each line's mean takes one degree of freedom.
        left = 1 - weight / np.bincount(self._line, weight).clip(1e-30)[self._line]
        freedom = np.bincount(candidacies.party, weight * left, len(names))
        seen = np.sqrt(np.bincount(candidacies.party, weight * gap**2, len(names)) / freedom.clip(1e-9))
        doubt = 2 * freedom * (np.log(self._spread).var(1) + MISFIT**2)
        return Stretched(
            urns=self.urns,
            districts=candidacies.ballot.districts,
            slot=self._slot,
            size=_column(candidacies.weight),
            root=_column(root),
            line=self._line.astype(np.int32),
            line_part=_column(self._part_of(self._line)),
            party_part=_column(self._part_of(candidacies.party)),
            seen=_column(seen.clip(LEAST_SPREAD)),
            trust=_column(doubt / (doubt + 1)),
        )

    @cached_property
    def _slot(self) -> Int[np.ndarray, "candidacy"]:
        names, table = self.candidacies.ballot.names, self.candidacies
        places = zip(table.district.tolist(), table.party.tolist(), strict=True)
        return np.array([self.ballot.candidacies.get((at, names[row]), 0) for at, row in places], np.int32)

    @cached_property
    def _roots(self) -> np.ndarray:
        return np.sqrt(self.pilot[self._slot]) * (self.candidacies.share > 0)[:, None]

    @cached_property
    def _placed(self) -> np.ndarray:
        return (self.urns.part[self._slot] > 0) & (self.candidacies.share > 0)

    @cached_property
    def _line(self) -> np.ndarray:
        return distinct_rows(
            [self.candidacies.party, self.urns.strata.of_district[self.candidacies.district]]
        )

    def _part_of(self, group: np.ndarray) -> np.ndarray:
        return self._placed / np.bincount(group, self._placed).clip(1)[group]

    @cached_property
    def _spread(self) -> np.ndarray:
        """By party and draw of the pilot."""
        party, roots = self.candidacies.party, self._roots
        squares = (roots - roots.mean(1, keepdims=True)) ** 2 * self._part_of(party)[:, None]
        return np.sqrt(sum_by(squares, (party, len(self.candidacies.ballot.names)))).clip(LEAST_SPREAD)


def read_the_count(election: Election, opinion: Opinion, spread: Spread, results: Results) -> Spread:
    """`spread` is that of the eve."""
    urns, ballot, table = spread.sampler, spread.ballot, spread.ballot.districts
    assert isinstance(urns, SpatialSampler)
    # The pilot only weighs the results, so the forecast's seed has no part in it.
    mean = opinion.mean.astype(np.float32)
    pilot = np.hstack([compiled(_pilot)(urns, mean, np.uint32(block)) for block in range(PILOT_BLOCKS)])
    stands = {place for place, slot in ballot.candidacies.items() if table.votes[slot]}
    standing = defaultdict(list)
    for district, name in stands:
        standing[name].append(district)
    standing.pop(OTHERS, None)
    baseline = read_baseline(election, standing)
    places = zip(baseline.district.tolist(), baseline.party.tolist(), strict=True)
    chance = np.array([(at, baseline.names[row]) in stands for at, row in places], float)
    baseline = replace(baseline.with_chances(chance), size=urns.size.astype(float))
    prior = SpatialPrior(
        election,
        opinion,
        baseline,
        find_categories(election, baseline, opinion),
        DEFAULTS,
        urns=urns,
        ballot=ballot,
        pilot=pilot / urns.size[table.contest, None].astype(float),
        results=results,
    )
    tonight = spread_on_the_night(prior, results, lambda *_: prior.stretched)
    assumptions = spread.warnings if tonight.report["count"].declared < len(election.districts) else ()
    return replace(tonight, block=spread.block, cost=spread.cost, warnings=assumptions + tonight.warnings)


def _pilot(urns: SpatialSampler, mean: Array, block: Array) -> Array:
    return urns.draw(sampling.seeded(block), jnp.broadcast_to(mean[..., None], (*mean.shape, BLOCK))).lists


def _column(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float32)[:, None]
