"""The stored joint draws, a row a draw."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from seatcast.engine.errors import InvalidInput
from seatcast.engine.outcomes.draws import Draws
from seatcast.features.feeds.formats import as_text, encode, write_csv
from seatcast.platform.validation import to_json

MOST_VALUES = 20_000_000
PIECE_VALUES = 2**17


@dataclass(frozen=True)
class DrawRows:
    parties: list[str]
    percent: list[list[float]]
    """A row for each draw, and in it a column for each party."""
    seats: list[list[int]]
    districts: list[str] | None = None
    winners: list[list[int]] | None = None
    """By draw and district: the position in `parties` of the one that came first, or -1 for none."""
    candidacies: list[tuple[str, str]] | None = None
    """The district and party of each column of `district_percent`."""
    district_percent: list[list[float]] | None = None


def as_asked(draws: Draws, shares: bool) -> Draws:
    """With the districts' shares only if they are wanted."""
    return draws.with_shares("shares") if shares else replace(draws, candidacies=None, district_shares=None)


def rows_wanted(draws: Draws, offset: int, limit: int, winners: bool) -> range:
    rows, width = range(len(draws))[offset : offset + limit], _width(draws, winners)
    if width * len(rows) > MOST_VALUES:
        raise InvalidInput(
            "limit",
            f"One download holds at most {MOST_VALUES:,} values. "
            f"Take {MOST_VALUES // width:,} draws at a time, with `limit` and `offset`.",
        )
    return rows


def as_parquet(draws: Draws, rows: range, winners: bool) -> bytes:
    """Whole, as it is no larger than the stored draws."""
    return encode(_table(draws, slice(rows.start, rows.stop), winners, pa.array(draws.parties)), "parquet")


def csv_pieces(draws: Draws, rows: range, winners: bool) -> Iterator[bytes]:
    names = pa.array(map(as_text, draws.parties), pa.string())
    yield encode(_table(draws, slice(0), winners, names), "csv")
    for piece in _pieces(rows, _width(draws, winners)):
        yield write_csv(_table(draws, piece, winners, names), header=False)


def json_pieces(draws: Draws, rows: range, winners: bool) -> Iterator[bytes]:
    yield to_json({"parties": draws.parties} | ({"districts": draws.districts} if winners else {}))[:-1]
    for name in ("percent", "seats", "winners")[: 2 + winners]:
        yield b',"%s":[' % name.encode()
        figures = getattr(draws, name)
        for piece in _pieces(rows, len(figures)):
            yield b"," * (piece.start > rows.start) + to_json(np.ascontiguousarray(figures[:, piece].T))[1:-1]
        yield b"]"
    if candidacies := _candidacies(draws):
        yield b',"candidacies":%s,"district_percent":[' % to_json(candidacies)
        for piece in _pieces(rows, len(candidacies)):
            percent = np.ascontiguousarray(draws.district_percent(slice(None), piece).T)
            yield b"," * (piece.start > rows.start) + to_json(percent)[1:-1]
        yield b"]"
    yield b"}"


def _width(draws: Draws, winners: bool) -> int:
    return 2 * len(draws.parties) + winners * len(draws.districts) + len(_candidacies(draws))


def _candidacies(draws: Draws) -> list[tuple[str, str]]:
    pairs = [] if draws.candidacies is None else draws.candidacies.tolist()
    return [(draws.districts[district], draws.parties[party]) for district, party in pairs]


def _pieces(rows: range, width: int) -> Iterator[slice]:
    step = max(PIECE_VALUES // width, 1)
    return (slice(start, min(start + step, rows.stop)) for start in rows[::step])


def _table(draws: Draws, rows: slice, winners: bool, names: pa.Array) -> pa.Table:
    columns = {"draw": np.arange(len(draws))[rows]}
    for kind, part in (("seats", draws.seats), ("percent", draws.percent)):
        columns |= {f"{kind}.{party}": row[rows] for party, row in zip(draws.parties, part, strict=True)}
    if winners:
        # One array that is then sliced, as making hundreds takes longer than writing them.
        codes = draws.winners[:, rows].ravel()
        named, count = pa.DictionaryArray.from_arrays(codes, names, mask=codes < 0), len(columns["draw"])
        for position, district in enumerate(draws.districts):
            columns[f"winner.{district}"] = named.slice(position * count, count)
    if candidacies := _candidacies(draws):
        for (district, party), percent in zip(
            candidacies, draws.district_percent(slice(None), rows), strict=True
        ):
            columns[f"percent.{district}.{party}"] = percent
    return pa.table(columns)
