"""The stored joint draws, a row a draw."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from seatcast.engine.errors import InvalidInput
from seatcast.engine.outcomes.draws import Draws
from seatcast.feeds.formats import Format, encode
from seatcast.validation import to_json

MOST_VALUES = 20_000_000


@dataclass(frozen=True)
class DrawRows:
    parties: list[str]
    percent: list[list[float]]
    """A row for each draw, and in it a column for each party."""
    seats: list[list[int]]
    districts: list[str] | None = None
    winners: list[list[int]] | None = None
    """By draw and district: the position in `parties` of the one that came first, or -1 for none."""


def encode_draws(draws: Draws, format: Format, rows: slice, winners: bool) -> bytes:
    numbers = np.arange(len(draws))[rows]
    width = 2 * len(draws.parties) + winners * len(draws.districts)
    if width * len(numbers) > MOST_VALUES:
        raise InvalidInput(
            "limit",
            f"One download holds at most {MOST_VALUES:,} values. "
            f"Take {MOST_VALUES // width:,} draws at a time, with `limit` and `offset`.",
        )
    if format == "json":
        figures = {"percent": draws.percent, "seats": draws.seats} | (
            {"winners": draws.winners} if winners else {}
        )
        names = {"parties": draws.parties} | ({"districts": draws.districts} if winners else {})
        return to_json(
            names | {name: np.ascontiguousarray(part[:, rows].T) for name, part in figures.items()}
        )
    columns = {"draw": numbers}
    for kind, part in (("seats", draws.seats), ("percent", draws.percent)):
        columns |= {f"{kind}.{party}": row[rows] for party, row in zip(draws.parties, part, strict=True)}
    if winners:
        parties = pa.array(draws.parties)
        for district, row in zip(draws.districts, draws.winners[:, rows], strict=True):
            columns[f"winner.{district}"] = pa.DictionaryArray.from_arrays(row, parties, mask=row < 0)
    return encode(pa.table(columns), format)
