"""The votes below the lists: first votes in constituencies, and candidates' personal votes."""

from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.arithmetic import FloatArithmetic
from seatcast.engine.arrays.groups import Groups, group_by
from seatcast.engine.arrays.pytrees import pytree
from seatcast.engine.arrays.shapes import Array, Float, Int, PRNGKeyArray
from seatcast.engine.declared.election import Election
from seatcast.engine.geography.constituencies.model import FirstVotes
from seatcast.engine.geography.constituencies.sampler import FirstVoteSampler, first_vote_sampler
from seatcast.engine.geography.swing.settings import DEFAULTS, SwingSettings
from seatcast.engine.resolved.ballot import Ballot
from seatcast.engine.resolved.race import resolve
from seatcast.engine.resolved.stages import Spread, Votes, VoteSampler

# Candidates hold most of their lists' votes. Figures far below that are a poll's, on a scale of their own.
LEAST_PERSONAL_SHARE = 0.5


@pytree
class CandidateSampler:
    """Candidates share out the part of their list's vote that is personal."""

    lists: Groups
    candidacy: Int[np.ndarray, "candidate"]
    weight: Float[np.ndarray, "candidate 1"]
    personal: Float[np.ndarray, "candidate 1"]
    """The share of its list's vote that goes to candidates at all."""
    scatter: Float[np.ndarray, ""]

    def draw(
        self, key: PRNGKeyArray, lists: Float[Array, "candidacy draw"]
    ) -> Float[Array, "candidate draw"]:
        arith = FloatArithmetic(key, (), False)
        noise = sampling.normal(key, (len(self.weight), lists.shape[-1]))
        weights = jax.lax.optimization_barrier(
            self.weight * jnp.exp(self.scatter * noise - self.scatter**2 / 2)
        )
        shares = arith.divide(weights, self.lists.spread(self.lists.total(arith, weights)))
        return lists[self.candidacy] * self.personal * shares


@pytree
class Tiers:
    first_votes: FirstVoteSampler | None
    candidates: CandidateSampler | None

    def draw(
        self, key: PRNGKeyArray, shares: Float[Array, "party draw"], lists: Float[Array, "candidacy draw"]
    ) -> Votes:
        # A rule has constituencies or open lists and never both, so one key serves.
        first, personal = jax.tree.map(jnp.asarray, (self.first_votes, self.candidates))
        lists = jax.lax.optimization_barrier(lists)
        return Votes(shares, lists, first and first.draw(key, lists), personal and personal.draw(key, lists))


@pytree
class Tiered:
    lists: VoteSampler
    tiers: Tiers

    def draw(self, key: PRNGKeyArray, shares: Float[Array, "area name draw"]) -> Votes:
        list_key, tier_key = jax.random.split(key)
        votes = self.lists.draw(list_key, shares)
        return self.tiers.draw(tier_key, votes.shares, votes.lists)


def with_tiers(
    election: Election,
    spread: Spread,
    settings: SwingSettings = DEFAULTS,
    noise: float = 1,
    night: bool = False,
) -> Spread:
    """A geography's spread of the list votes, with the votes below them."""
    # Where votes transfer, the count shares them among running mates.
    if election.rule.transfers_votes or (
        spread.ballot.constituencies is None and not spread.ballot.candidates
    ):
        return spread
    return replace(
        spread, sampler=Tiered(spread.sampler, lay_tiers(election, spread.ballot, settings, noise, night))
    )


def lay_tiers(
    election: Election,
    ballot: Ballot,
    settings: SwingSettings = DEFAULTS,
    noise: float = 1,
    night: bool = False,
) -> Tiers:
    table, scale = ballot.constituencies, noise * election.first_vote_scatter / Election.first_vote_scatter
    return Tiers(
        None
        if table is None
        else first_vote_sampler(FirstVotes(election, ballot, table), settings, scale, night),
        _candidate_sampler(election, ballot) if ballot.candidates else None,
    )


def _shares_within(group: np.ndarray, votes: np.ndarray) -> np.ndarray:
    totals = np.bincount(group, votes)[group]
    return votes / np.where(totals > 0, totals, 1)


def _previous_lists(election: Election, ballot: Ballot) -> np.ndarray:
    """By candidacy: the list's previous share, or zero."""
    shares, by_name = np.zeros(len(ballot.districts.party)), resolve(election).past.by_name
    for (at, name), candidacy in ballot.candidacies.items():
        shares[candidacy] = by_name.get(name, {}).get(at, 0)
    return shares


def _candidate_sampler(election: Election, ballot: Ballot) -> CandidateSampler:
    candidacy = ballot.candidate_lists
    _, number = np.unique(candidacy, return_inverse=True)
    votes = np.array([person.votes for _, person in ballot.candidates], float)
    of_list = np.bincount(number, votes)[number]
    race, district = resolve(election), ballot.districts.contest[candidacy]
    given = np.array([sum(table.values()) for table in race.past.votes])
    # Personal votes may be counts where the lists' are shares.
    valid = np.where(np.bincount(district, votes, len(given)) > given, race.places.size, given)
    previous = _previous_lists(election, ballot)[candidacy] * valid[district]
    size = np.bincount(number)[number]
    on_scale = np.bincount(district, votes) >= LEAST_PERSONAL_SHARE * np.bincount(district, previous / size)
    known = on_scale[district] & (previous > of_list) & (of_list > 0)
    return CandidateSampler(
        lists=group_by(number, number.max() + 1),
        candidacy=candidacy,
        weight=_column(np.where(of_list > 0, _shares_within(number, votes), 1)),
        personal=_column(np.where(known, of_list / np.where(known, previous, 1), 1)),
        scatter=np.array(election.candidate_scatter, np.float32),
    )


def _column(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float32)[:, None]
