"""The parts of a forecast's document as flat tables, whose columns depend on no election."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal

import pyarrow as pa

from seatcast.features.forecasts.views import Document

TableName = Literal[
    "parties",
    "coalitions",
    "majorities",
    "distributions",
    "districts",
    "constituencies",
    "candidates",
    "pairings",
    "rounds",
    "areas",
    "breakdowns",
    "trend",
    "district-trends",
]
Row = dict[str, Any]
Columns = list[tuple[str, pa.DataType]]
TEXT, NUMBER, WHOLE = pa.string(), pa.float64(), pa.int64()
_LATER = {"districts": ("margin", "p_runoff", "p_outright")}


def flatten(document: Document, name: TableName) -> pa.Table:
    """A part that the forecast's model does not give is a table with no rows."""
    rows, columns = _TABLES[name]
    flat = [_flat(row) for row in rows(document)]
    # A forecast that was made before a field existed keeps the table that it was published with.
    lacking = tuple(field for field in _LATER.get(name, ()) if flat and field not in flat[0])
    return pa.Table.from_pylist(flat, pa.schema([one for one in columns if not one[0].startswith(lacking)]))


def _flat(row: Row) -> Row:
    nested = {
        f"{key}_{part}": value
        for key, held in row.items()
        if type(held) is dict
        for part, value in held.items()
    }
    return row | nested


def _typed(kind: pa.DataType, *names: str) -> Columns:
    return [(name, kind) for name in names]


def _estimate(prefix: str, kind: pa.DataType = NUMBER) -> Columns:
    return [(f"{prefix}_mean", NUMBER), *_typed(kind, f"{prefix}_median", f"{prefix}_low", f"{prefix}_high")]


def _with_members(entries: Iterable[Row]) -> Iterator[Row]:
    return (entry | {"parties": " + ".join(entry["parties"])} for entry in entries)


def _distributions(document: Document) -> Iterator[Row]:
    for kind, section in (("party", "parties"), ("coalition", "coalitions")):
        for entry in document[section]:
            for seats, probability in enumerate(entry["seats"]["distribution"]):
                if probability:
                    yield {"kind": kind, "id": entry["id"], "seats": seats, "probability": probability}


def _by_party(places: Sequence[Row], **labels: str) -> Iterator[Row]:
    for place in places:
        shared = place | labels | {"size": place.get("seats")}
        for party in place["parties"]:
            yield shared | party | {"id": place["id"], "party": party["id"]}


def _constituencies(document: Document) -> Iterator[Row]:
    for district in document["districts"]:
        yield from _by_party(district["constituencies"], district=district["id"])


def _candidates(document: Document) -> Iterator[Row]:
    return (
        one | {"district": district["id"]}
        for district in document["districts"]
        for one in district["candidates"]
    )


def _pairings(document: Document) -> Iterator[Row]:
    for district in document["districts"]:
        for pairing in (district.get("runoff") or {}).get("pairings", ()):
            shared = {"district": district["id"], "pairing": " v ".join(pairing["parties"]), **pairing}
            for party, p_win, percent in zip(
                pairing["parties"], pairing["p_win"], pairing["percent"], strict=True
            ):
                yield shared | {"party": party, "p_win": p_win, "percent": percent}


def _rounds(document: Document) -> Iterator[Row]:
    for district in document["districts"]:
        for number, step in enumerate(district.get("rounds", ()), 1):
            for name, percent in step["percent"].items():
                marks = {outcome: name in step[outcome] for outcome in ("elected", "excluded")}
                yield {"district": district["id"], "round": number, "id": name, "percent": percent, **marks}


def _breakdowns(document: Document) -> Iterator[Row]:
    for trait, levels in document.get("breakdowns", {}).items():
        yield from _by_party(levels, trait=trait)


def _trend(document: Document) -> Iterator[Row]:
    trend = document.get("trend") or {"parties": []}
    for party in trend["parties"]:
        for date, mean, low, high in zip(
            trend["dates"], party["mean"], party["low"], party["high"], strict=True
        ):
            yield {"date": date, "party": party["id"], "percent": {"mean": mean, "low": low, "high": high}}


def _district_trends(document: Document) -> Iterator[Row]:
    trends = document.get("district_trends") or {"districts": []}
    for race in trends["districts"]:
        for date, mean, low, high in zip(
            trends["dates"], race["mean"], race["low"], race["high"], strict=True
        ):
            yield race | {"date": date, "margin": {"mean": mean, "low": low, "high": high}}


_SEATS = [*_estimate("seats", WHOLE), ("seats_mode", WHOLE)]
_SURVEYED = [
    *_typed(TEXT, "id", "party"),
    *_estimate("percent"),
    ("population", NUMBER),
    *_estimate("turnout"),
]
_TABLES: dict[TableName, tuple[Callable[[Document], Iterable[Row]], Columns]] = {
    "parties": (
        lambda document: document["parties"],
        [
            *_typed(TEXT, "id", "name", "color"),
            ("local", pa.bool_()),
            *_estimate("percent"),
            *_SEATS,
            *_typed(
                NUMBER, "p_any_seat", "p_largest", "p_joint_largest", "p_majority", "p_half", "p_threshold"
            ),
            ("previous_seats", WHOLE),
            *_estimate("seat_change", WHOLE),
            *_typed(NUMBER, "first_places_holds", "first_places_gains", "first_places_losses"),
        ],
    ),
    "coalitions": (
        lambda document: _with_members(document["coalitions"]),
        [*_typed(TEXT, "id", "parties"), *_SEATS, *_typed(NUMBER, "p_majority", "p_half")],
    ),
    "majorities": (
        lambda document: _with_members(document["majorities"]),
        [("parties", TEXT), *_typed(NUMBER, "mean_seats", "p_majority", "p_minimal")],
    ),
    "distributions": (
        _distributions,
        [*_typed(TEXT, "kind", "id"), ("seats", WHOLE), ("probability", NUMBER)],
    ),
    "districts": (
        lambda document: _by_party(document["districts"]),
        [
            *_typed(TEXT, "id", "name", "region"),
            ("size", WHOLE),
            *_typed(TEXT, "holder", "party"),
            *_estimate("percent"),
            *_typed(NUMBER, "seats_mean", "p_win"),
            *_estimate("margin"),
            *_typed(NUMBER, "p_runoff", "p_outright"),
        ],
    ),
    "constituencies": (_constituencies, [*_typed(TEXT, "district", "id", "party"), ("p_win", NUMBER)]),
    "candidates": (_candidates, [*_typed(TEXT, "district", "id", "party"), ("p_elected", NUMBER)]),
    "pairings": (
        _pairings,
        [
            *_typed(TEXT, "district", "pairing", "party"),
            *_typed(NUMBER, "probability", "p_win"),
            *_estimate("percent"),
        ],
    ),
    "rounds": (
        _rounds,
        [
            ("district", TEXT),
            ("round", WHOLE),
            ("id", TEXT),
            ("percent", NUMBER),
            *_typed(pa.bool_(), "elected", "excluded"),
        ],
    ),
    "areas": (lambda document: _by_party(document.get("areas", [])), _SURVEYED),
    "breakdowns": (_breakdowns, [("trait", TEXT), *_SURVEYED]),
    "district-trends": (
        _district_trends,
        [
            *_typed(TEXT, "date", "id", "party", "rival"),
            *_typed(NUMBER, "margin_mean", "margin_low", "margin_high"),
        ],
    ),
    "trend": (
        _trend,
        [*_typed(TEXT, "date", "party"), *_typed(NUMBER, "percent_mean", "percent_low", "percent_high")],
    ),
}
