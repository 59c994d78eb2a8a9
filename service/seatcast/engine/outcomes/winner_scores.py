"""How well a forecast's district odds foretold who came first."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.errors import InvalidInput
from seatcast.engine.outcomes.actual import Names

BANDS = 10


@dataclass(frozen=True)
class DistrictMiss:
    id: str
    winner: str
    p_win: float
    """That was given to the winner."""
    favourite: str | None
    brier: float


@dataclass(frozen=True)
class Band:
    """The candidacies whose `p_win` was from `low` to `high`."""

    low: float
    high: float
    candidacies: int
    p_win: float
    won: float
    """The share of them that came first."""


@dataclass(frozen=True)
class WinnerScores:
    brier: float
    right_favourites: float
    """The share of districts in which the favourite came first."""
    reliability: list[Band]
    districts: list[DistrictMiss]


def score_winners(
    election: Election, districts: Sequence[Mapping[str, Any]], names: Names, winners: Mapping[str, str]
) -> WinnerScores:
    odds = {row["id"]: {party["id"]: party["p_win"] for party in row["parties"]} for row in districts}
    rows: dict[str, DistrictMiss] = {}
    pairs: list[tuple[float, bool]] = []
    for label, name in winners.items():
        path = f"winners.{label}"
        district = election.districts[election.find_district(label, path)].id
        if district in rows:
            raise InvalidInput(path, f"This names {district!r} a second time. Give it once.")
        winner, chances = names.find(name, path), dict(odds[district])
        if winner not in chances:
            chances[winner] = sum(chances.pop(member, 0) for member in election.groups.get(winner, ()))
        pairs += [(chance, party == winner) for party, chance in chances.items()]
        brier = sum((chance - (party == winner)) ** 2 for party, chance in chances.items())
        favourite = max(chances, key=chances.__getitem__) if any(chances.values()) else None
        rows[district] = DistrictMiss(district, winner, chances[winner], favourite, brier)
    return WinnerScores(
        brier=float(np.mean([row.brier for row in rows.values()])),
        right_favourites=float(np.mean([row.favourite == row.winner for row in rows.values()])),
        reliability=reliability(*np.array(pairs).T),
        districts=list(rows.values()),
    )


def reliability(chances: np.ndarray, won: np.ndarray) -> list[Band]:
    band = np.minimum(chances * BANDS, BANDS - 1).astype(int)
    return [
        Band(
            at / BANDS,
            (at + 1) / BANDS,
            int(rows.sum()),
            float(chances[rows].mean()),
            float(won[rows].mean()),
        )
        for at in range(BANDS)
        if (rows := band == at).any()
    ]
