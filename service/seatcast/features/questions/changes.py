"""What changed between two forecasts."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy.orm import Session

from seatcast.features.forecasts.rows import ForecastRow
from seatcast.features.forecasts.views import Document, read_document, read_snapshot
from seatcast.features.questions.causes import Causes, find_causes
from seatcast.features.questions.evidence import (
    PollChanges,
    PollCounts,
    ResultChange,
    compare_polls,
    compare_results,
    other_changes,
)

# A probability has moved if it did so by this many of the two forecasts' joint standard errors.
NOISE_ERRORS = 3


@dataclass(frozen=True)
class Move:
    before: float
    after: float
    change: float


@dataclass(frozen=True)
class OddsMove(Move):
    beyond_noise: bool
    """False where Monte Carlo error alone could account for the change."""


@dataclass(frozen=True)
class PartyMoves:
    id: str
    percent: Move
    """Of the mean, as for `seats`."""
    seats: Move
    p_any_seat: OddsMove
    p_largest: OddsMove
    p_majority: OddsMove


@dataclass(frozen=True)
class CoalitionMoves:
    id: str
    seats: Move
    p_majority: OddsMove


@dataclass(frozen=True)
class NewFavourite:
    id: str
    before: str
    after: str
    p_win: OddsMove
    """Of the new favourite."""


@dataclass(frozen=True)
class Changes:
    before: str
    after: str
    poll_counts: PollCounts
    polls: PollChanges | None
    """Null for a caller with no key."""
    causes: Causes | None
    """What moved the shares of `trend`, or of a survey with polls. Null otherwise, and for a caller with no key."""
    results: list[ResultChange] | None
    """Null if either forecast's results have since been deleted."""
    other_inputs: list[str]
    parties: list[PartyMoves]
    """Those in both forecasts, the largest change in seats first."""
    coalitions: list[CoalitionMoves]
    p_hung: OddsMove
    districts: list[NewFavourite]


def compare(db: Session, before: ForecastRow, after: ForecastRow, with_polls: bool) -> Changes:
    old, new = read_document(db, before), read_document(db, after)
    snapshots = (read_snapshot(db, before), read_snapshot(db, after))
    polls = compare_polls(*(one.screened.polls for one in snapshots))

    def odds(was: float, now: float) -> OddsMove:
        variance = was * (1 - was) / old["effective_draws"] + now * (1 - now) / new["effective_draws"]
        return OddsMove(was, now, now - was, abs(now - was) > NOISE_ERRORS * variance**0.5)

    parties = [
        PartyMoves(
            id=now["id"],
            percent=_mean_move(was["percent"], now["percent"]),
            seats=_mean_move(was["seats"], now["seats"]),
            **{name: odds(was[name], now[name]) for name in ("p_any_seat", "p_largest", "p_majority")},
        )
        for was, now in _in_both(old, new, "parties")
    ]
    favourites = []
    for was, now in _in_both(old, new, "districts"):
        if (
            was["parties"]
            and now["parties"]
            and was["parties"][0]["id"] != (first := now["parties"][0])["id"]
        ):
            chance = sum(party["p_win"] for party in was["parties"] if party["id"] == first["id"])
            favourites.append(
                NewFavourite(now["id"], was["parties"][0]["id"], first["id"], odds(chance, first["p_win"]))
            )
    return Changes(
        before=before.id,
        after=after.id,
        poll_counts=PollCounts(len(polls.added), len(polls.corrected), len(polls.removed)),
        polls=polls if with_polls else None,
        causes=find_causes(snapshots, (old, new), polls) if with_polls else None,
        results=compare_results(db, before, after),
        other_inputs=other_changes(db, before, after),
        parties=sorted(parties, key=lambda party: -abs(party.seats.change)),
        coalitions=[
            CoalitionMoves(
                now["id"], _mean_move(was["seats"], now["seats"]), odds(was["p_majority"], now["p_majority"])
            )
            for was, now in _in_both(old, new, "coalitions")
        ],
        p_hung=odds(old["house"]["p_hung"], new["house"]["p_hung"]),
        districts=favourites,
    )


def _mean_move(was: dict[str, Any], now: dict[str, Any]) -> Move:
    return Move(was["mean"], now["mean"], now["mean"] - was["mean"])


def _in_both(old: Document, new: Document, section: str) -> list[tuple[Any, Any]]:
    earlier = {entry["id"]: entry for entry in old[section]}
    return [(earlier[entry["id"]], entry) for entry in new[section] if entry["id"] in earlier]
