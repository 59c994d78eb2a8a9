"""Results that have no lawful count, and why."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from seatcast.engine.arrays.clerk import Values
from seatcast.engine.counting.biproportional import Table
from seatcast.engine.counting.exact_clerk import ExactClerk
from seatcast.engine.counting.explain import Explainer
from seatcast.engine.counting.layout import Layout
from seatcast.engine.counting.methods import Unrounded
from seatcast.engine.counting.thresholds import Screening
from seatcast.engine.declared.election import District, Election
from seatcast.engine.declared.names import fold, is_remainder
from seatcast.engine.declared.rule_checks import absent_parties, lacks_candidates
from seatcast.engine.errors import InvalidInput, listed
from seatcast.engine.notices import Notice, notice
from seatcast.engine.resolved.ballot import Ballot

MOST_ENTRIES = 50_000
"""Lists and candidates in one exact count."""
LEAST_VOTES = 1e-12


def check_votes(election: Election) -> None:
    districts = election.districts
    entries = sum(
        len(d.votes) + len(d.candidates) + sum(len(c.votes) for c in d.constituencies) for d in districts
    )
    if entries > MOST_ENTRIES:
        raise InvalidInput(
            "districts",
            f"They hold {entries:,} lists and candidates, and an exact count takes {MOST_ENTRIES:,}. Put the "
            "smallest lists under `others`.",
        )
    if not any(any(district.votes.values()) for district in districts):
        raise InvalidInput("districts[0].votes", "There are no votes at all. Give each list's votes.")
    for position, district in enumerate(districts):
        if district.seats and not any(n and election.can_win(name) for name, n in district.votes.items()):
            raise InvalidInput(
                f"districts[{position}].votes",
                "No list that can win has a vote here. Give each list's votes.",
            )
        tables = (district.votes, *(constituency.votes for constituency in district.constituencies))
        counts = (*(n for table in tables for n in table.values()), *(c.votes for c in district.candidates))
        if any(0 < count < LEAST_VOTES for count in counts):
            raise InvalidInput(
                f"districts[{position}]", f"A figure is below {LEAST_VOTES:g} votes. Make it 0."
            )
        _check_personal_votes(f"districts[{position}].candidates", district)


def _check_personal_votes(path: str, district: District) -> None:
    personal: dict[str, float] = defaultdict(float)
    for candidate in district.candidates:
        personal[candidate.party] += candidate.votes
    for party, votes in personal.items():
        # The margin is for decimals, whose floats need not add up exactly.
        if votes > district.votes.get(party, 0) * (1 + 1e-12):
            raise InvalidInput(
                path,
                f"Those of {party!r} have {votes:,.10g} votes, more than the list. A list's `votes` are its "
                "candidates' plus those for the list alone.",
            )


def check_outcome(
    election: Election, ballot: Ballot, layout: Layout, explainer: Explainer, votes: Values
) -> None:
    clerk, rule = explainer.clerk, election.rule
    for test in clerk.records(Screening):
        qualifies = test.passed & (votes > 0)
        if test.step == "district":
            empty = (layout.districts.total(clerk, qualifies) == 0) & (layout.seats > 0)
            place = " in " + listed(election.districts[at].id for at in np.flatnonzero(empty))
        else:
            assert rule.compensation is not None
            pools = layout.scopes[rule.compensation.scope]
            empty, place = pools.areas.total(clerk, pools.total(clerk, qualifies)) == 0, " for compensation"
        if empty.any():
            raise InvalidInput(
                "rules", f"No list passes the threshold{place}. Lower it, or give the threshold a `fallback`."
            )
    if rule.method and rule.method.quota.if_none_reach == "top-candidates":
        stranded = set(explainer.stranded_districts())
        if bare := [d.id for d in election.districts if d.id in stranded and lacks_candidates(election, d)]:
            raise InvalidInput(
                "districts",
                f"No list reaches the quota in {listed(bare)}, so the seats go to the candidates with most votes. "
                "Give every list's `candidates`, or set the quota's `if_none_reach`.",
            )
    for table in clerk.records(Table):
        if len(short := np.flatnonzero(table.seats.sum(axis=1) < table.due[:, 0])):
            raise InvalidInput(
                "districts",
                f"No table of seats exists: {listed(ballot.names[row] for row in short)} cannot get the seats "
                "due from the districts in which they stand. Check the votes and `votes_per_seat`.",
            )


def count_warnings(
    election: Election, ballot: Ballot, clerk: ExactClerk, seats: list[dict[str, int]]
) -> Iterator[Notice]:
    if any(record.contests.any() for record in clerk.records(Unrounded)):
        yield notice("quota_unrounded")
    if election.rule.compensation and election.rule.compensation.sets_aside_second_votes:
        lists = {name for district in election.districts for name, votes in district.votes.items() if votes}
        if unknown := [
            name
            for district, won in zip(election.districts, seats, strict=True)
            for name in won
            if won[name] and name not in lists and name not in district.second_votes_of
        ]:
            yield notice("second_votes_not_set_aside", names=unknown)
    if absent := absent_parties(election):
        yield notice("parties_without_votes", parties=[party.id for party in absent])
    spellings = defaultdict(list)
    for name in sorted(ballot.names):
        spellings[fold(name)].append(name)
    for same in spellings.values():
        if len(same) > 1 and not is_remainder(same[0]):
            yield notice("spellings_counted_apart", names=same)
