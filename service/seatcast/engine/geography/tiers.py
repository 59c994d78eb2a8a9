"""The votes below the lists: first votes in constituencies, and candidates' personal votes."""

from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.arithmetic import FloatArithmetic
from seatcast.engine.arrays.contests import Contests
from seatcast.engine.arrays.groups import Groups, group_by, groups_of
from seatcast.engine.arrays.pytrees import pytree
from seatcast.engine.arrays.shapes import Array, Float, Int, PRNGKeyArray
from seatcast.engine.declared.election import Election
from seatcast.engine.resolved.ballot import Ballot
from seatcast.engine.resolved.race import resolve
from seatcast.engine.resolved.stages import Spread, Votes, VoteSampler

# Candidates hold most of their lists' votes. Figures far below that are a poll's, on a scale of their own.
LEAST_PERSONAL_SHARE = 0.5
# With this share of a constituency counted, its votes so far say as much of the rest as the last election does.
EVEN_TRUST = 0.1


def _scattered(key: PRNGKeyArray, weights: Array | np.ndarray, scatter: np.ndarray, draws: int) -> Array:
    noise = sampling.normal(key, (len(weights), draws))
    return jax.lax.optimization_barrier(weights * jnp.exp(scatter * noise - scatter**2 / 2))


@pytree
class FirstVoteSampler:
    """A first vote's share moves in proportion to its party's list share in the district."""

    districts: Groups
    constituencies: Groups
    candidacy: Int[np.ndarray, "first_vote"]
    per_list_share: Float[np.ndarray, "first_vote 1"]
    steady: Float[np.ndarray, "first_vote 1"]
    """The share of a name that follows no list."""
    scatter: Float[np.ndarray, ""]
    counted: Float[np.ndarray, "first_vote 1"]
    """The votes that are in already, as a share of all that the constituency will have."""
    uncounted: Float[np.ndarray, "first_vote 1"]

    def draw(
        self, key: PRNGKeyArray, lists: Float[Array, "candidacy draw"]
    ) -> Float[Array, "first_vote draw"]:
        arith = FloatArithmetic(key, (), False)
        shares = arith.divide(lists, self.districts.spread(self.districts.total(arith, lists)))
        expected = shares[self.candidacy] * self.per_list_share + self.steady
        weights = _scattered(key, expected, self.scatter, lists.shape[-1])
        totals = self.constituencies.spread(self.constituencies.total(arith, weights))
        return self.counted + self.uncounted * arith.divide(weights, totals)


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
        weights = _scattered(key, self.weight, self.scatter, lists.shape[-1])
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


def with_tiers(election: Election, spread: Spread) -> Spread:
    """A geography's spread of the list votes, with the votes below them."""
    if spread.ballot.constituencies is None and not spread.ballot.candidates:
        return spread
    return replace(spread, sampler=Tiered(spread.sampler, lay_tiers(election, spread.ballot)))


def lay_tiers(election: Election, ballot: Ballot) -> Tiers:
    table = ballot.constituencies
    return Tiers(
        None if table is None else _first_vote_sampler(election, ballot, table),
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


def _previous_shares(election: Election, ballot: Ballot, table: Contests, first: np.ndarray) -> np.ndarray:
    """By candidacy: the list share that went with the previous first votes.

    A district without list votes goes by the parties' `previous_percent`, or else by the first votes' mean.
    """
    district, lists = ballot.districts.contest, ballot.first_vote_lists
    has_lists = np.array([any(d.votes.values()) for d in election.districts])[district]
    counts = np.array([max(len(d.constituencies), 1) for d in election.districts])[district]
    follows = (lists >= 0) & table.real
    mean = np.bincount(lists[follows], first[follows], len(district)) / counts
    stated = np.zeros(len(ballot.names))
    if len(election.districts) == 1:
        stated[: len(election.parties)] = [(party.previous_percent or 0) / 100 for party in election.parties]
    stated = stated[ballot.districts.party]
    return np.where(has_lists, _previous_lists(election, ballot), np.where(stated > 0, stated, mean))


def _first_vote_sampler(election: Election, ballot: Ballot, table: Contests) -> FirstVoteSampler:
    previous = [votes for inside in resolve(election).past.first_votes for votes in inside]
    entries = [(int(at), ballot.names[party]) for at, party in zip(table.contest, table.party, strict=True)]
    first = _shares_within(table.contest, table.real * [previous[at].get(name, 0) for at, name in entries])
    so_far, done = _counted_so_far(ballot, table, entries)
    has_past = np.bincount(table.contest, first)[table.contest] > 0
    trust = np.where(has_past, done * (1 + EVEN_TRUST) / (done + EVEN_TRUST), 1)

    candidacy = ballot.first_vote_lists.clip(0)
    has_list = (ballot.first_vote_lists >= 0) & table.real & (ballot.districts.votes[candidacy] > 0)
    before = _previous_shares(election, ballot, table, first)[candidacy]
    swings = has_list & (before > 0)
    newcomer = has_list & (before == 0) & (first == 0)
    return FirstVoteSampler(
        districts=groups_of(ballot.districts),
        constituencies=groups_of(table),
        candidacy=candidacy,
        per_list_share=_column((1 - trust) * np.where(swings, first / np.where(swings, before, 1), newcomer)),
        steady=_column((1 - trust) * first * ~swings + trust * so_far),
        scatter=np.array(election.first_vote_scatter, np.float32),
        counted=_column(so_far * done),
        uncounted=_column(1 - done),
    )


def _counted_so_far(
    ballot: Ballot, table: Contests, entries: list[tuple[int, str]]
) -> tuple[np.ndarray, np.ndarray]:
    """By first-vote candidacy: its share so far, and how much is counted. A call counts as a result."""
    constituencies = [constituency for _, constituency in ballot.constituency_labels]
    done = np.array([c.counted_percent / 100 * any(c.votes.values()) for c in constituencies])[table.contest]
    is_called = table.real & [constituencies[at].called == name for at, name in entries]
    decided = (np.bincount(table.contest, is_called)[table.contest] > 0) & (done < 1)
    so_far = np.where(decided, is_called, _shares_within(table.contest, table.votes))
    return so_far, np.where(decided, 1, done)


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
