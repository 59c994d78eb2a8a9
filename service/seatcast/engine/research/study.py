"""How well polls of each size would have foreseen a known result, after Brunello and Nakano (2015).

Each district is polled on its own. A poll's counts c give the shares θ ~ Dirichlet(prior + c), and the rule turns
each draw of θ into seats. With y_l the seats that list l really won, a poll scores

    performance rate  = mean over lists of P(seats_l = y_l)
    right predictions = share of lists with argmax_y P(seats_l = y) = y_l
"""

from dataclasses import dataclass
from typing import Annotated, Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.contests import Contests
from seatcast.engine.arrays.crew import Progress
from seatcast.engine.arrays.devices import compiled, find_hardware, map_in_threads
from seatcast.engine.arrays.estimates import Estimate, estimate_rows
from seatcast.engine.arrays.pytrees import pytree, static
from seatcast.engine.arrays.reductions import total_by
from seatcast.engine.arrays.sampling import Gamma, prepare_gamma
from seatcast.engine.arrays.shapes import Array, Float, Int, PRNGKeyArray
from seatcast.engine.counting.counter import prepare_counter
from seatcast.engine.counting.exact import count_exactly
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.options import Limits, Options, Seed
from seatcast.engine.errors import InvalidInput
from seatcast.engine.geography.tiers import Tiers, lay_tiers
from seatcast.engine.resolved.ballot import Ballot, lay_out
from seatcast.engine.resolved.stages import SeatCounter
from seatcast.engine.run.simulate import block_size

# Polls × draws × candidacies.
MOST_WORK = 2 * 10**10
# NumPy draws without replacement from no more ballots than this.
MOST_BALLOTS = 10**9 - 1


@dataclass(frozen=True, kw_only=True)
class StudyOptions(Options):
    sample_sizes: Annotated[
        tuple[Annotated[int, Limits(ge=0, le=10**7)], ...], Limits(min_length=1, max_length=100)
    ] = (0, 100, 250, 500, 1000, 1500, 2000)
    """Ballots sampled in each district, blank ones included."""
    random_samples: Annotated[int, Limits(ge=1, le=1000)] = 20
    """How many random samples are drawn at each size."""
    draws: Annotated[int, Limits(ge=1, le=10**7)] = 10_000
    """For each sample; rounded up to whole blocks."""
    prior: Annotated[float, Limits(ge=0.5, le=1e6)] = 1
    seed: Seed = 0


@dataclass(frozen=True)
class PerfectScores:
    performance_rate: float
    """The mean over lists of the probability given to the seats really won."""
    right_predictions: float | None
    """The share of lists whose most probable number of seats is the real one; null with no sample."""


@dataclass(frozen=True)
class RandomScores:
    performance_rate: Estimate
    """Over the random samples."""
    right_predictions: Estimate | None


@dataclass(frozen=True)
class StudyPoint:
    sample_size: int
    perfect: PerfectScores
    random: RandomScores


@dataclass(frozen=True)
class DistrictStudy:
    id: str
    seats: int
    lists: int
    curve: list[StudyPoint]


@dataclass(frozen=True)
class Study:
    curve: list[StudyPoint]
    """The mean over districts."""
    districts: list[DistrictStudy]


@pytree
class _Kernel:
    districts: Contests
    tiers: Tiers
    counter: SeatCounter
    names: int = static()
    block: int = static()
    bins: int = static()

    def histogram(
        self, posterior: Gamma, seed: Any, number: Any, blocks: Any
    ) -> Int[Array, "candidacy seats"]:
        key = jax.random.fold_in(sampling.seeded(seed), number)
        rows = np.arange(len(self.districts.party))[:, None]

        def add_block(block: Any, counts: Array) -> Array:
            seats = self._seats(jax.random.fold_in(key, block), posterior)
            return counts.at[rows, seats].add(1, mode="clip")

        return lax.fori_loop(0, blocks, add_block, jnp.zeros((len(rows), self.bins), np.int32))

    def _seats(self, key: PRNGKeyArray, posterior: Gamma) -> Int[Array, "candidacy draw"]:
        share_key, tier_key, lot_key = jax.random.split(key, 3)
        table = self.districts
        slabs = zip(
            table.split(lax.optimization_barrier(posterior.draw(share_key, self.block))),
            table.split(jnp.asarray(table.votes)),
            strict=True,
        )
        lists = table.join([slab * (real.sum(axis=0)[:, None] / slab.sum(axis=0)) for slab, real in slabs])
        shares = total_by(lists, table.party, self.names) / lists.sum(axis=0)
        return self.counter.count(
            lot_key, lax.optimization_barrier(self.tiers.draw(tier_key, shares, lists))
        ).lists


def check_study(election: Election, options: StudyOptions) -> None:
    for position, district in enumerate(election.districts):
        ballots = sum(map(round, district.votes.values())) + round(district.blank)
        if not max(*options.sample_sizes, 1) <= ballots <= MOST_BALLOTS:
            raise InvalidInput(
                f"election.districts[{position}].votes",
                f"{district.id!r} has {ballots:,} ballots. Give its real result, as counts of at least the "
                f"largest sample size, {max(options.sample_sizes):,}, and under a billion.",
            )
    polls = len(options.sample_sizes) * (options.random_samples + 1)
    candidacies = sum(len(district.votes) for district in election.districts)
    if polls * max(options.draws, 1000) * candidacies > MOST_WORK:
        raise InvalidInput(
            "draws", "This is too much work. Ask for fewer draws, sample sizes or random samples."
        )


def run_study(election: Election, options: StudyOptions, progress: Progress) -> Study:
    ballot = lay_out(election, [district.votes for district in election.canonical.districts])
    table = ballot.districts
    official = count_exactly(election, options.seed).districts
    truth = np.array(
        [
            official[election.districts[at].id].get(ballot.names[row], 0)
            for at, row in zip(table.contest, table.party, strict=True)
        ]
    )
    seats = np.bincount(table.contest, truth).astype(int)
    scored = table.real & ballot.can_win[table.party]
    lists = np.bincount(table.contest, scored).astype(int)
    block = block_size(len(truth))
    counter = prepare_counter(election, ballot)
    kernel = _Kernel(
        table, lay_tiers(election, ballot), counter, len(ballot.names), block, counter.most_seats + 1
    )
    blocks = -(-options.draws // block)
    sizes = np.repeat(options.sample_sizes, options.random_samples + 1).tolist()

    def score(number: int) -> Float[np.ndarray, "score district"]:
        """Of the polls of each size, the first is the perfect one."""
        if (size := sizes[number]) == 0:
            # As the paper has it: a blind guess among the district's seats.
            return np.array([1 / np.maximum(seats, 2), np.full(len(seats), np.nan)])
        random = (
            np.random.default_rng([options.seed, number]) if number % (options.random_samples + 1) else None
        )
        posterior = prepare_gamma(options.prior + _sample(election, ballot, size, random), table.real)
        counts = np.asarray(
            compiled(_Kernel.histogram)(kernel, posterior, np.uint32(options.seed), number, blocks)
        )
        marks = (counts[np.arange(len(truth)), truth] / (blocks * block), counts.argmax(axis=1) == truth)
        return np.array([np.bincount(table.contest, mark * scored) / np.maximum(lists, 1) for mark in marks])

    polls = map_in_threads(score, range(len(sizes)), progress, len(find_hardware().streams))
    scores = np.reshape(polls, (len(options.sample_sizes), -1, 2, len(seats)))
    return Study(
        curve=_curve(options, scores.mean(axis=-1)),
        districts=[
            DistrictStudy(district.id, int(seats[at]), int(lists[at]), _curve(options, scores[..., at]))
            for at, district in enumerate(election.districts)
        ],
    )


def _sample(
    election: Election, ballot: Ballot, size: int, random: np.random.Generator | None
) -> Float[np.ndarray, "candidacy"]:
    """Ballots drawn without replacement or, with no generator, in proportion to the result."""
    table = ballot.districts
    counts = np.zeros(len(table.party))
    for at, district in enumerate(election.districts):
        rows = np.flatnonzero(table.contest == at)
        ballots = np.rint([*table.votes[rows], district.blank]).astype(np.int64)
        drawn = (
            random.multivariate_hypergeometric(ballots, size) if random else ballots * size / ballots.sum()
        )
        counts[rows] = np.rint(drawn[:-1])
    return counts


def _curve(options: StudyOptions, scores: Float[np.ndarray, "size sample score"]) -> list[StudyPoint]:
    points = []
    for size, (perfect, *random) in zip(options.sample_sizes, scores, strict=True):
        rate, right = estimate_rows(np.transpose(random))
        points.append(
            StudyPoint(
                size,
                PerfectScores(float(perfect[0]), float(perfect[1]) if size else None),
                RandomScores(rate, right if size else None),
            )
        )
    return points
