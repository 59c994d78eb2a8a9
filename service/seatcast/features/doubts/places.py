"""The table of results as each place's rows, which is how they are doubted and undone."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from sqlalchemy.orm import Session

from seatcast.engine.declared.election import Election
from seatcast.features.elections import store as elections
from seatcast.features.elections.rows import ElectionRow
from seatcast.features.tables import store as tables
from seatcast.platform import parquet

if TYPE_CHECKING:
    import pandas as pd

Rows = list[dict[str, Any]]
"""As JSON, without the place. `reported_at` is in microseconds, and least where there is none."""
UNDATED = np.iinfo(np.int64).min


def place_of(id: str) -> tuple[str, str | None]:
    """A district, and perhaps one of its constituencies."""
    district, _, constituency = id.partition("\n")
    return district, constituency or None


def id_of(district: str, constituency: str | None) -> str:
    return f"{district}\n{constituency}" if constituency else district


def label(id: str) -> str:
    district, constituency = place_of(id)
    return f"{constituency} ({district})" if constituency else district


def renamed(election: Election, id: str) -> str:
    """Under its district's id of today."""
    district, constituency = place_of(id)
    return (
        id if district in election.areas else id_of(election.district_id(district) or district, constituency)
    )


def split(election: Election, table: pd.DataFrame) -> dict[str, Rows]:
    columns = {
        str(name): table[name].tolist() for name in table if name not in ("constituency", "reported_at")
    }
    columns["reported_at"] = table["reported_at"].dt.as_unit("us").array.asi8.tolist()
    columns.setdefault("called", [False] * len(table))
    where = zip(columns.pop("district"), table["constituency"].fillna("").tolist(), strict=True)
    found: dict[tuple[str, str], Rows] = {}
    for place, values in zip(where, zip(*columns.values(), strict=True), strict=True):
        found.setdefault(place, []).append(dict(zip(columns, values, strict=True)))
    return {renamed(election, id_of(*place)): rows for place, rows in found.items()}


def join(places: Mapping[str, Rows | None]) -> pd.DataFrame | None:
    import pandas as pd

    records = [
        {"district": district, "constituency": constituency, **row}
        for id, rows in places.items()
        for district, constituency in [place_of(id)]
        for row in rows or ()
    ]
    if not records:
        return None
    table = pd.DataFrame(records).astype(dict.fromkeys(("district", "constituency", "party"), "str"))
    table["reported_at"] = pd.to_datetime(table["reported_at"].to_numpy().view("M8[us]"), utc=True)
    return table if table["called"].any() else table.drop(columns="called")


def stored(db: Session, election: ElectionRow) -> dict[str, Rows]:
    table = tables.current(db, election.id, "results")
    return split(elections.definition(election), parquet.decode(table.parquet)) if table else {}


def save(db: Session, election: ElectionRow, places: Mapping[str, Rows | None]) -> None:
    if (table := join(places)) is None:
        tables.retire(db, election, "results")
    else:
        tables.replace(db, election, "results", parquet.encode(table), len(table))


def newest(rows: Rows) -> int:
    return max(row["reported_at"] for row in rows)
