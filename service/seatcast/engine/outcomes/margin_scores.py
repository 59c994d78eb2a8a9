"""How well a forecast foretold the districts' margins."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.outcomes.area_scores import Document

Votes = Mapping[str, Mapping[str, float]]
# A table with more names than this is a first round.
MOST_FINALISTS = 4


@dataclass(frozen=True)
class MarginMiss:
    id: str
    party: str
    """Who came first."""
    actual: float
    mean: float
    low: float
    high: float
    covered: bool


@dataclass(frozen=True)
class MarginScores:
    rmse: float
    coverage: float
    """The share of margins inside their central 90% intervals."""
    districts: list[MarginMiss]
    """Those that were contested, and led by someone whom the forecast lists."""


def shows_winner(election: Election, district: str, votes: Mapping[str, float]) -> bool:
    """False for a single seat's first preferences or first round, unless they gave a majority."""
    method = election.rule.method
    if (
        not (method and method.transfers_votes)
        or election.districts[election.find_district(district, "")].seats > 1
    ):
        return True
    cast = [count for count in votes.values() if count]
    finalists = MOST_FINALISTS if method.runoff.qualifying_electors_percent else method.runoff.qualifiers
    return len(cast) <= finalists or 2 * max(cast) > sum(cast)


def leaders(election: Election, votes: Votes) -> dict[str, str]:
    """By district, unless first place is tied."""
    ranked = {district: _ranked(election, table) for district, table in votes.items()}
    return {
        district: names[0]
        for district, names in ranked.items()
        if len(names) == 1 or (names and votes[district][names[0]] > votes[district][names[1]])
    }


def score_margins(election: Election, districts: Sequence[Document], votes: Votes) -> MarginScores | None:
    misses = []
    for district in districts:
        table = votes.get(district["id"], {})
        names, margins = (
            _ranked(election, table),
            {one["id"]: one.get("margin") for one in district["parties"]},
        )
        if len(names) > 1 and (margin := margins.get(names[0])):
            actual = 100 * (table[names[0]] - table[names[1]]) / sum(table.values())
            low, high = margin["low"], margin["high"]
            # A declared margin can miss itself by float32's rounding.
            covered = low - 1e-4 <= actual <= high + 1e-4
            misses.append(MarginMiss(district["id"], names[0], actual, margin["mean"], low, high, covered))
    if not misses:
        return None
    squared, coverage = np.mean([((one.mean - one.actual) ** 2, one.covered) for one in misses], axis=0)
    return MarginScores(float(squared**0.5), float(coverage), misses)


def _ranked(election: Election, table: Mapping[str, float]) -> list[str]:
    return sorted(
        (name for name in table if table[name] and election.can_win(name)), key=lambda name: -table[name]
    )
