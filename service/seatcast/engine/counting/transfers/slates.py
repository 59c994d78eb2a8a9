"""Who runs: each candidacy of the ballot as one candidate, or as a slate that shares its votes."""

import math
from dataclasses import dataclass

from seatcast.engine.counting.transfers.kinds import INDEPENDENTS, label_of
from seatcast.engine.declared.election import District, Election
from seatcast.engine.declared.names import UNLISTED, fold
from seatcast.engine.resolved.ballot import Ballot
from seatcast.engine.resolved.race import resolve
from seatcast.engine.resolved.results import Person, Results

# A party that names no slate runs a candidate for each quota that it has or hopes for, and one for this much more.
HOPED_QUOTAS = 0.25
# Independents who are given as one party are so many to a quota, and differ this much more than running mates.
INDEPENDENTS_A_QUOTA, INDEPENDENTS_SCATTER = 4, 2
# Running mates' given votes foretell theirs to this power, and one with none has this part of their mean.
KEPT_POWER, NEWCOMER_PART = 0.65, 0.55
# They differ less than an open list's candidates, as parties share out the district between them.
MATES_SCATTER = 0.7


@dataclass(frozen=True)
class Runner:
    candidacy: int
    name: str
    """On the ballot."""
    person: str = ""
    weight: float = 1
    """Against the running mates', for the votes still to come."""
    scatter: float = 0
    counted: float = 0
    guessed: bool = False
    """Whether the length of the slate is."""


def find_runners(election: Election, ballot: Ballot, results: Results) -> list[list[Runner]]:
    """By district. Those who cannot win are left out."""
    table, past = ballot.districts, resolve(election).past
    valid = [0.0] * len(election.districts)
    for (at, _), candidacy in ballot.candidacies.items():
        valid[at] += table.votes[candidacy]
    runners: list[list[Runner]] = [[] for _ in election.districts]
    for (at, name), candidacy in ballot.candidacies.items():
        if not ballot.can_win[table.party[candidacy]]:
            continue
        district, report = election.districts[at], results.districts.get(at)
        first = report.rounds.counts.get(1) if report and report.rounds else None
        counted = (
            {one[1]: votes for one, votes in first.votes.items() if is_of(election, one, name)}
            if first
            else {}
        )
        if any(counted):
            scatter = election.candidate_scatter / 2
            runners[at] += [
                Runner(candidacy, name, _as_declared(district, name, person), votes, scatter, votes)
                for person, votes in counted.items()
            ]
        else:
            share = max(table.votes[candidacy] / (valid[at] or 1), past.by_name.get(name, {}).get(at, 0))
            runners[at] += _slate(election, district, Runner(candidacy, name), share * (district.seats + 1))
    return runners


def is_of(election: Election, person: Person, name: str) -> bool:
    """Results may name a group, where one of its members stands."""
    return name == person[0] or name in election.groups.get(person[0], ())


def find_person(election: Election, runners: list[Runner], person: Person) -> int | None:
    """The runner of that name or, if the results name only the party, its strongest."""
    own = [at for at, runner in enumerate(runners) if is_of(election, person, runner.name)]
    named = [at for at in own if fold(runners[at].person) == fold(person[1])]
    return max(named or own, key=lambda at: runners[at].weight, default=None)


def _as_declared(district: District, party: str, person: str) -> str:
    declared = (one.id for one in district.candidates if one.party == party and fold(one.id) == fold(person))
    return next(declared, person)


def _slate(election: Election, district: District, sole: Runner, quotas: float) -> list[Runner]:
    candidacy, name = sole.candidacy, sole.name
    pooled = election.declares(name) and label_of(election, name) == INDEPENDENTS
    scatter = election.candidate_scatter * (INDEPENDENTS_SCATTER if pooled else MATES_SCATTER)
    if people := [one for one in district.candidates if one.party == name]:
        given = [one.votes for one in people if one.votes]
        weights = [
            (one.votes * len(given) / sum(given)) ** KEPT_POWER if one.votes else NEWCOMER_PART
            for one in people
        ]
        return [
            Runner(candidacy, name, one.id, weight, scatter)
            for one, weight in zip(people, weights, strict=True)
        ]
    if name in district.list_lengths:
        return [Runner(candidacy, name, scatter=scatter)] * district.list_lengths[name]
    if (
        district.seats == 1
        or name == UNLISTED
        or label_of(election, name) not in (name, INDEPENDENTS if pooled else name)
    ):
        return [sole]
    if pooled:
        length = math.ceil(INDEPENDENTS_A_QUOTA * quotas)
    elif election.declares(name) or len(resolve(election).past.by_name.get(name, ())) > 1:
        length = min(math.ceil(quotas + HOPED_QUOTAS), district.seats)
    else:
        return [sole]
    return [Runner(candidacy, name, scatter=scatter, guessed=True)] * max(length, 1)
