"""Delimited text as a table, with its rows numbered as a spreadsheet would number them."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from seatcast.engine.errors import InvalidInput
from seatcast.reading import limits
from seatcast.reading.columns import column_of, encode, matches
from seatcast.reading.layout import Layout, split
from seatcast.reading.limits import TooLarge, check_size
from seatcast.reading.options import ReadOptions
from seatcast.reading.source import Source
from seatcast.reading.table import Table
from seatcast.reading.tidying import skip_what_is_not_data

_TEXT = pa.dictionary(pa.int32(), pa.string())
_QUOTE_IT = "Put quotes around a cell that holds the separator, and keep the separators of empty cells."


def read_delimited(
    source: Source, layout: Layout, options: ReadOptions, private: bool, max_rows: int
) -> Table:
    body = pa.py_buffer(source.text)[layout.first_byte :]
    lines = _count_lines(body, source.text)
    check_size(lines, max_rows, "rows")
    check_size(lines * layout.width, limits.MAX_CELLS, "cells")
    cells, uneven = _parse(body, layout)
    check_size(len(cells[0]), max_rows, "rows")
    numbers = np.arange(layout.first_row, layout.first_row + len(cells[0]))
    for position, column in enumerate(cells):
        _check_lengths(column, position, numbers)
    headers = layout.header + [""] * layout.width
    columns = [column_of(position, headers[position], column) for position, column in enumerate(cells)]
    table = Table(source, options, private, columns, numbers)
    if source.format == "text":
        table.separator = layout.separator
        if layout.quoted:
            _fault_unclosed_quotes(table, cells, layout)
    table.remarks = [title[:300] for title in layout.above if title]
    for column, levels in zip(columns, layout.levels, strict=False):
        column.levels = levels
    above = np.array([bool(title) for title in layout.above], bool)
    table.record_skipped(np.flatnonzero(above) + 1, "It is above the header.")
    table.record_skipped(np.flatnonzero(~above) + 1, "It is empty.")
    if source.hidden_rows:
        table.skip(np.isin(table.numbers - 1, source.hidden_rows), "It is hidden.")
    skip_what_is_not_data(table)
    _fault_uneven(table, layout, {layout.first_row + place: row for place, row in uneven.items()})
    return table


def _count_lines(body: pa.Buffer, text: bytes) -> int:
    pieces = np.array_split(np.frombuffer(body, np.uint8), body.size // limits.MAX_ROW_BYTES + 1)
    ends = b"\n\r" if b"\r" in text else b"\n"
    return max(sum(int(np.count_nonzero(piece == end)) for piece in pieces) for end in ends)


def _parse(body: pa.Buffer, layout: Layout) -> tuple[list[pa.DictionaryArray], dict[int, list[str]]]:
    """The columns, and by their place the rows that have another number of cells than most."""
    if not body.size:
        return [encode([])] * layout.width, {}
    try:
        return _columns(_read_csv(body, layout, None)), {}
    except pa.ArrowInvalid:
        return _parse_uneven(body, layout)


def _parse_uneven(body: pa.Buffer, layout: Layout) -> tuple[list[pa.DictionaryArray], dict[int, list[str]]]:
    uneven: dict[int, list[str]] = {}
    cells = 0

    def set_aside(row: csv.InvalidRow) -> str:
        nonlocal cells
        uneven[row.number - 1] = split(row.text, layout.separator)
        cells += max(row.actual_columns, layout.width, 20)
        return "skip" if cells <= limits.MAX_UNEVEN_CELLS else "error"

    try:
        parsed = _read_csv(body, layout, set_aside)
    except pa.ArrowInvalid:
        if cells <= limits.MAX_UNEVEN_CELLS:
            limit = f"{limits.MAX_ROW_BYTES:,} characters"
            raise TooLarge("body", f"A row is over the limit of {limit}. Close any open quote.") from None
        raise InvalidInput(
            f"row {layout.first_row + min(uneven)}",
            f"This and many later rows do not have the header's number of cells. {_QUOTE_IT}",
        ) from None
    is_uneven = np.zeros(len(parsed) + len(uneven), bool)
    is_uneven[list(uneven)] = True
    order = np.where(is_uneven, len(parsed) + is_uneven.cumsum(), (~is_uneven).cumsum()) - 1
    padded = [[*row, *[""] * layout.width][: layout.width] for row in uneven.values()]
    extra = pa.table([pa.array(texts) for texts in zip(*padded, strict=True)], parsed.column_names)
    return [
        cells.take(order) for cells in _columns(pa.concat_tables([parsed, extra.cast(parsed.schema)]))
    ], uneven


def _read_csv(body: pa.Buffer, layout: Layout, on_uneven: Callable[[csv.InvalidRow], str] | None) -> pa.Table:
    types = {str(place): pa.string() if place in layout.measured else _TEXT for place in range(layout.width)}
    return csv.read_csv(
        body,
        # Rows are numbered only when one thread reads them.
        csv.ReadOptions(
            use_threads=on_uneven is None, block_size=limits.MAX_ROW_BYTES, column_names=list(types)
        ),
        csv.ParseOptions(
            delimiter=layout.separator,
            newlines_in_values=layout.quoted,
            ignore_empty_lines=False,
            invalid_row_handler=on_uneven,
        ),
        csv.ConvertOptions(column_types=types, check_utf8=False),
    )


def _columns(parsed: pa.Table) -> list[pa.DictionaryArray]:
    each_its_own = np.arange(len(parsed), dtype=np.int32)
    return [
        cells if cells.type == _TEXT else pa.DictionaryArray.from_arrays(each_its_own, cells, safe=False)
        for cells in (column.combine_chunks() for column in parsed.columns)
    ]


def _fault_unclosed_quotes(table: Table, cells: list[pa.DictionaryArray], layout: Layout) -> None:
    """An unclosed quote swallows the rows below it, separators and all."""
    marks = max(layout.width - 1, 1)

    def swallows(text: str) -> bool:
        """The next line is a whole row, or is one together with the first, if a stray quote ends it."""
        counts = [line.count(layout.separator) for line in text.splitlines() if line.strip()]
        return marks in counts[1:3] or (len(counts) == 2 and sum(counts) == marks)

    for column in cells:
        if (found := matches(column.dictionary, r"[\r\n]")).any():
            found[found] = list(map(swallows, column.dictionary.filter(found).to_pylist()))
            message = "A quote opens here and runs on into the next rows. Close or remove it."
            table.fault(found[column.indices.to_numpy()], None, message)


def _check_lengths(cells: pa.DictionaryArray, position: int, numbers: np.ndarray) -> None:
    if (long := pc.utf8_length(cells.dictionary).to_numpy() > limits.MAX_CELL_LENGTH).any():
        raise TooLarge(
            f"row {numbers[long[cells.indices.to_numpy()].argmax()]}",
            f"Cell {position + 1} is over the limit of {limits.MAX_CELL_LENGTH:,} characters. "
            "Shorten it, or close the quote that it opens.",
        )


def _fault_uneven(table: Table, layout: Layout, uneven: dict[int, list[str]]) -> None:
    """One cell too few or too many shifts the figures into other columns, so neither is let through."""
    named = max(place for place, name in enumerate(layout.header) if name) + 1
    sound = (named, len(layout.header), layout.width)
    counts = {number: len(row) for number, row in uneven.items() if len(row) not in sound}
    faulty = np.isin(table.numbers, list(counts))
    for column in table.columns[len(layout.header) :]:
        faulty |= column.filled()
    table.fault(
        faulty,
        None,
        lambda row: (
            f"It has {counts.get(table.numbers[row], layout.width)} cells, "
            f"and the header has {len(layout.header)}. {_QUOTE_IT}"
        ),
    )
