"""Fits the transfers of one forecast, once the geography has said who stands where."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from seatcast.engine.counting.transfers.counter import TransferCounter
from seatcast.engine.counting.transfers.habits import HABITS
from seatcast.engine.counting.transfers.kinds import Kinds, find_kinds, label_of
from seatcast.engine.counting.transfers.layout import Lineup
from seatcast.engine.counting.transfers.published import Transfer, is_polled, read_transfers
from seatcast.engine.counting.transfers.qualifying import pacts_have_lapsed
from seatcast.engine.counting.transfers.readings import heed, read_polls, read_second_rounds
from seatcast.engine.counting.transfers.slates import find_runners
from seatcast.engine.counting.transfers.table import fit_transfers
from seatcast.engine.declared.election import Candidate
from seatcast.engine.declared.polls import Poll
from seatcast.engine.notices import Notice, notice
from seatcast.engine.resolved.ballot import Ballot
from seatcast.engine.resolved.results import read_results
from seatcast.engine.resolved.stages import Inputs

NOTABLE_SHARE = 0.04


@dataclass(frozen=True, eq=False)
class FittedTransfers:
    counter: TransferCounter
    ballot: Ballot
    """Its candidates are the runners who have names."""
    warnings: tuple[Notice, ...]
    lineup: Lineup
    trial: TransferCounter
    """For counts outside the simulation, as `lineup` lays them out."""


def fit_count(inputs: Inputs, ballot: Ballot) -> FittedTransfers:
    election, method = inputs.election, inputs.election.rule.method
    assert method is not None
    habits, rows = HABITS[method.type], read_transfers(inputs.tables.get("transfers"), inputs.as_of)
    results = read_results(election, inputs.tables.get("results"))
    kinds = find_kinds(election, ballot, {label for row in rows for label in row[:2] if label})
    lapsed = pacts_have_lapsed(election, results, inputs.as_of)
    lineup = Lineup(election, ballot, results, kinds, find_runners(election, ballot, results), lapsed)
    usual, votes = _sizes(lineup)
    named = [
        (at, Candidate(id=runner.person or runner.name, party=runner.name), slot)
        for at, runners in enumerate(lineup.runners)
        if any(runner.person for runner in runners)
        for runner, slot in zip(runners, lineup.slots[at].tolist(), strict=True)
        if runner.person or [mate.name for mate in runners].count(runner.name) == 1
    ]
    outside = replace(lineup, one_bucket=True)
    trial = outside.counter(fit_transfers(kinds, habits, rows, usual, votes), habits)
    polled = list(read_polls(inputs, outside, trial, habits))
    trial = heed(trial, [*(one for one, _ in polled), *read_second_rounds(outside, trial, habits)])
    # On the night there is room for every runner to gain a name, which leaves the kernel's shape as it is.
    room = (lineup.size - len(named)) * bool(results and (named or election.rule.has_slates))
    slots = np.array([slot for *_, slot in named] + [lineup.size] * room, np.int32)
    counter = replace(lineup.counter(trial.transfers, habits), candidates=slots if len(slots) else None)
    warnings = _warnings(inputs, lineup, rows, votes, [poll for _, polls in polled for poll in polls])
    ballot = replace(ballot, candidates=tuple((at, person) for at, person, _ in named))
    return FittedTransfers(counter, ballot, tuple(warnings), outside, trial)


def _sizes(lineup: Lineup) -> tuple[np.ndarray, np.ndarray]:
    """By kind: the first preferences of its candidates who matter, in quotas, and its share of all votes."""
    table, kinds = lineup.ballot.districts, lineup.kinds
    kind = np.array([kinds.of_name(name) for name in lineup.ballot.names])[table.party]
    seats = np.array([district.seats for district in lineup.election.districts])
    slate = (lineup.slots_by_candidacy < lineup.size).sum(0).clip(1)
    quotas = table.votes * ((seats + 1) / lineup.valid.clip(1e-30))[table.contest] / slate
    votes = np.bincount(kind, table.votes, len(kinds))
    usual = np.exp(np.bincount(kind, table.votes * np.log(quotas + 1e-6), len(kinds)) / votes.clip(1e-30))
    return usual, votes / votes.sum()


def _warnings(
    inputs: Inputs, lineup: Lineup, rows: Sequence[Transfer], votes: np.ndarray, polls: Sequence[Poll]
) -> Iterator[Notice]:
    election, method = inputs.election, inputs.election.rule.method
    assert method is not None
    if unmatched := [
        one.id for one, known in zip(election.districts, lineup.settled, strict=True) if known.unmatched
    ]:
        yield notice("later_rounds_unmatched", districts=unmatched)
    if all(one.counted == 1 for one in lineup.settled):
        return
    if election.pacts and lineup.pacts_lapsed:
        yield notice("pacts_lapsed")
    if not (rows or polls):
        has_blocs = any(party.bloc for party in election.parties)
        yield notice("transfers_from_blocs") if has_blocs else notice("transfers_unknown")
    elif not rows and len(election.districts) > 1:
        yield notice("transfers_from_head_to_heads")
    elif method.type == "two-round" and not (polls or any(is_polled(election, row) for row in rows)):
        yield notice("transfers_old")
    if rows and not polls and (unseen := _unseen(lineup.kinds, rows, votes)):
        yield notice("transfers_of_new_parties", parties=unseen)
    rated = {label for row in rows if row.percent is not None for label in row[:2] if label}
    known = {*lineup.kinds.names, *(label_of(election, name) for name in lineup.ballot.names if rated)}
    if strange := sorted(
        x for x in rated if label_of(election, x) not in known and not election.members_of(x)
    ):
        yield notice("transfers_of_strangers", names=strange)
    if local := [poll.label for poll in inputs.runoff_polls if poll.area not in (None, election.poll_area)]:
        yield notice("runoff_polls_of_areas", polls=local)
    guessed = [
        district.id
        for district, runners in zip(election.districts, lineup.runners, strict=True)
        if not district.candidates and any(runner.guessed for runner in runners)
    ]
    if guessed:
        yield notice("slates_guessed", districts=guessed)


def _unseen(kinds: Kinds, rows: Sequence[Transfer], votes: np.ndarray) -> list[str]:
    seen = {kind for label in {x for row in rows for x in row[:2] if x} for kind in kinds.of_label(label)}
    return [
        name
        for kind, name in enumerate(kinds.names)
        if kind not in seen and votes[kind] > NOTABLE_SHARE
        if (party := kinds.election.roster.parties.get(name)) and not party.like
    ]
