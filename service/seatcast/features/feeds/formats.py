"""Which format a caller wants, and a table in that format."""

import re
from typing import Literal

import pyarrow as pa

from seatcast.engine.errors import InvalidInput
from seatcast.platform.validation import to_json

Format = Literal["json", "csv", "parquet"]
MEDIA_TYPES: dict[Format, str] = {
    "json": "application/json",
    "csv": "text/csv",
    "parquet": "application/vnd.apache.parquet",
}
_ACCEPTED: dict[str, Format] = {media: format for format, media in MEDIA_TYPES.items()}
_ACCEPTED |= {"application/x-parquet": "parquet", "application/parquet": "parquet"}
_QUALITY = re.compile(r";\s*q=([01](?:\.\d{0,3})?)")
# Where the list separator is a semicolon, a spreadsheet starts a new cell after each one, even inside quotes.
_FORMULA = re.compile(r'(^|;)(?=[\s"]*[-=+@－＝＋＠])')


def choose_format(suffix: Format | None, option: Format | None, accept: str) -> Format:
    if suffix and option and suffix != option:
        raise InvalidInput("format", f"The path asks for {suffix}. Leave `format` out.")
    offers = [
        (float(quality[1]) if (quality := _QUALITY.search(offer)) else 1, _ACCEPTED[media])
        for offer in accept.lower().split(",")
        if (media := offer.partition(";")[0].strip()) in _ACCEPTED
    ]
    quality_wanted, best = max(offers, key=lambda offer: offer[0], default=(0, "json"))
    return suffix or option or (best if quality_wanted else "json")


def encode(table: pa.Table, format: Format) -> bytes:
    from pyarrow import parquet

    if format == "json":
        return to_json({"items": table.to_pylist(), "next": None})
    if format == "csv":
        names = [as_text(name) for name in table.column_names]
        return write_csv(pa.table([_without_formulas(column) for column in table.columns], names))
    parquet.write_table(table, sink := pa.BufferOutputStream(), compression="zstd")
    return sink.getvalue().to_pybytes()


def write_csv(table: pa.Table, header: bool = True) -> bytes:
    """Its names must have passed through `as_text`."""
    from pyarrow import csv

    csv.write_csv(table, sink := pa.BufferOutputStream(), csv.WriteOptions(include_header=header))
    return sink.getvalue().to_pybytes()


def as_text(name: str) -> str:
    """With an apostrophe wherever a spreadsheet would start a formula."""
    return _FORMULA.sub(r"\1'", name)


def _without_formulas(column: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
    if not (pa.types.is_string(column.type) or pa.types.is_dictionary(column.type)):
        return column
    coded = column.combine_chunks().dictionary_encode()
    return pa.array(map(as_text, coded.dictionary.to_pylist()), pa.string()).take(coded.indices)
