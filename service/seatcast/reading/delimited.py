"""Delimited text as a table, with its rows numbered as a spreadsheet would number them."""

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
    text, start = source.text, layout.first_byte
    lines = max(text.count(b"\n", start), text.count(b"\r", start))
    check_size(lines, max_rows, "rows")
    check_size(lines * layout.width, limits.MAX_CELLS, "cells")
    cells, uneven = _parse(pa.py_buffer(text)[start:], layout)
    check_size(len(cells[0]), max_rows, "rows")
    numbers = np.arange(len(cells[0])) + layout.first_row
    headers = layout.header + [""] * layout.width
    unclosed = np.zeros(len(numbers), bool)
    for position, column in enumerate(cells):
        _check_lengths(column, position, numbers)
        # An unclosed quote swallows the rows below it.
        swallowed = rf"[\r\n]([^\r\n]*?[{layout.separator}]){{{min(max(layout.width - 1, 1), 5)}}}"
        if (
            source.format == "text"
            and b'"' in text
            and (found := matches(column.dictionary, swallowed)).any()
        ):
            unclosed |= found[column.indices.to_numpy()]
    columns = [column_of(position, headers[position], column) for position, column in enumerate(cells)]
    table = Table(
        source, options, private, columns, numbers, layout.separator if source.format == "text" else None
    )
    above = np.array(layout.above, bool)
    table.record_skipped(np.flatnonzero(above) + 1, "It is above the header.")
    table.record_skipped(np.flatnonzero(~above) + 1, "It is empty.")
    table.fault(unclosed, None, "A quote opens here and runs on into the next rows. Close or remove it.")
    skip_what_is_not_data(table)
    _fault_uneven(table, layout, {layout.first_row + place: row for place, row in uneven.items()})
    return table


def _parse(body: pa.Buffer, layout: Layout) -> tuple[list[pa.DictionaryArray], dict[int, list[str]]]:
    """The columns, and by their place the rows that have another number of cells than most."""
    if not body.size:
        return [encode([])] * layout.width, {}
    uneven: dict[int, list[str]] = {}

    def set_aside(row: csv.InvalidRow) -> str:
        check = row.actual_columns <= 2 * limits.MAX_COLUMNS
        uneven[row.number - 1] = split(row.text, layout.separator) if check else ["…"] * (layout.width + 1)
        return "skip" if len(uneven) <= limits.MAX_UNEVEN_ROWS else "error"

    names = [str(position) for position in range(layout.width)]
    try:
        parsed = csv.read_csv(
            body,
            # Rows are numbered only when one thread reads them.
            csv.ReadOptions(use_threads=False, block_size=body.size + 1, column_names=names),
            csv.ParseOptions(
                delimiter=layout.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(names, _TEXT), check_utf8=False),
        )
    except pa.ArrowInvalid:
        place = f"row {layout.first_row + min(uneven)}" if uneven else "body"
        raise InvalidInput(place, f"The rows do not have the header's number of cells. {_QUOTE_IT}") from None
    if not uneven:
        return [column.combine_chunks() for column in parsed.columns], uneven
    is_uneven = np.zeros(len(parsed) + len(uneven), bool)
    is_uneven[list(uneven)] = True
    order = np.where(is_uneven, len(parsed) + is_uneven.cumsum(), (~is_uneven).cumsum()) - 1
    columns = []
    for position, column in enumerate(parsed.columns):
        extra = encode([row[position] if position < len(row) else "" for row in uneven.values()])
        columns.append(pa.chunked_array([*column.chunks, extra], _TEXT).combine_chunks().take(order))
    return columns, uneven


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
