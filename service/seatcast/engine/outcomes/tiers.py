"""The odds inside each district: of a mixed system's constituencies, and of an open list's candidates."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from seatcast.engine.outcomes.tally import Events
from seatcast.engine.resolved.ballot import Ballot


@dataclass(frozen=True)
class ConstituencyParty:
    id: str
    p_win: float


@dataclass(frozen=True)
class ConstituencyOdds:
    id: str
    parties: list[ConstituencyParty]
    """Those with any chance, the likeliest first."""


@dataclass(frozen=True)
class CandidateOdds:
    id: str
    party: str
    p_elected: float


def constituency_odds(ballot: Ballot, events: Events, total: int) -> dict[int, list[ConstituencyOdds]]:
    """By the district's position."""
    found: dict[int, list[ConstituencyOdds]] = defaultdict(list)
    if (table := ballot.constituencies) is None or events.constituencies is None:
        return found
    odds = [ConstituencyOdds(constituency.id, []) for _, constituency in ballot.constituency_labels]
    wins = events.constituencies * table.real
    for slot in np.argsort(-wins, kind="stable")[: np.count_nonzero(wins)]:
        odds[table.contest[slot]].parties.append(
            ConstituencyParty(ballot.names[table.party[slot]], int(wins[slot]) / total)
        )
    for (position, _), constituency in zip(ballot.constituency_labels, odds, strict=True):
        found[position].append(constituency)
    return found


def candidate_odds(ballot: Ballot, events: Events, total: int) -> dict[int, list[CandidateOdds]]:
    """By the district's position, the likeliest first."""
    found: dict[int, list[CandidateOdds]] = defaultdict(list)
    if events.candidates is not None:
        for row in np.argsort(-events.candidates, kind="stable").tolist():
            position, person = ballot.candidates[row]
            found[position].append(
                CandidateOdds(person.id, person.party, int(events.candidates[row]) / total)
            )
    return found
