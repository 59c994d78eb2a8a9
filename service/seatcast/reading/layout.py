"""Where the header of a delimited text is, and what separates its cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice, zip_longest

from seatcast.engine.errors import InvalidInput
from seatcast.reading.columns import clean
from seatcast.reading.limits import MAX_CELL_LENGTH, MAX_COLUMNS, check_size
from seatcast.reading.options import SEPARATORS, ReadOptions
from seatcast.reading.source import SEND_WHOLE, Source

HEAD_BYTES = 2**18
HEAD_ROWS = 120
Knows = Callable[[str], object]
"""Whether a text is the name of a column that the table may have."""
_LONG_DECIMAL = re.compile(r"-?\d+[.,]\d{4,}")
_FIGURE = re.compile(r"[-+\d.,/:% ]*\d[-+\d.,/:% ]*")


@dataclass(frozen=True)
class Layout:
    separator: str
    header: list[str]
    above: list[bool]
    """For each row above the header, whether it holds anything."""
    first_row: int
    """The number of the row below the header."""
    first_byte: int
    """Where that row starts."""
    width: int
    """How many cells most rows have."""
    quoted: bool
    measured: set[int]
    """The columns of long decimals, whose cells are too unlike for sharing their texts to pay."""
    merit: tuple[int, int]


def find_layout(source: Source, options: ReadOptions, knows: Knows) -> Layout:
    if b"\n" not in source.text and b"\r" not in source.text:
        raise InvalidInput("body", f"A table needs a header and rows, but this is one line. {SEND_WHOLE}")
    head = source.text[:HEAD_BYTES].decode(errors="ignore")
    name = "comma" if source.format == "workbook" else options.separator
    separators = [SEPARATORS[name]] if name else SEPARATORS.values()
    knows, quoted = cache(knows), b'"' in source.text
    layouts = [
        found for mark in separators if (found := _layout(head, mark, options.header_row, knows, quoted))
    ]
    if not layouts:
        raise InvalidInput(
            "header_row" if options.header_row else "body",
            "No row of column names was found. Put one above the data, and close any open quote.",
        )
    layout = max(layouts, key=lambda layout: layout.merit)
    check_size(max(layout.width, len(layout.header)), MAX_COLUMNS, "columns")
    check_size(max(map(len, layout.header)), MAX_CELL_LENGTH, "characters in a cell")
    return layout


def split(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return [line]


def _layout(head: str, separator: str, header_row: int | None, knows: Knows, quoted: bool) -> Layout | None:
    lines = io.StringIO(head, newline="")
    rows, ends = [], []
    # What could be read before a cell of unreasonable length is enough to find the header.
    with suppress(csv.Error):
        for row in islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), HEAD_ROWS):
            rows.append([clean(cell) for cell in row[: MAX_COLUMNS + 1]])
            ends.append(lines.tell())
    places = range(len(rows))[header_row - 1 : header_row] if header_row else range(len(rows))
    if not (candidates := [place for place in places if any(rows[place])]):
        return None
    first = last = max(candidates, key=lambda place: _merit(rows[place], knows))
    header = rows[first]
    for upper in (first - 1, first):
        if header_row is None and 0 <= upper < len(rows) - 1 and _is_lower_half(*rows[upper : upper + 2]):
            joined = [low or high for high, low in zip_longest(*rows[upper : upper + 2], fillvalue="")]
            if _merit(joined, knows)[0] > _merit(header, knows)[0]:
                header, first, last = joined, upper, upper + 1
    named = max(place for place, name in enumerate(header) if name) + 1
    widths = Counter(
        len(row) for row in rows[last + 1 :] if len(row) >= named and not any(row[len(header) :])
    )
    width = max(widths, key=lambda width: (widths[width], width == len(header)), default=len(header))
    above = [any(row) for row in rows[:first]]
    first_byte = len(head[: ends[last]].encode())
    cells = zip(*(row for row in rows[last + 1 :] if len(row) == width), strict=True)
    measured = {
        place for place, texts in enumerate(cells) if len(set(filter(_LONG_DECIMAL.fullmatch, texts))) > 50
    }
    return Layout(
        separator, header, above, last + 2, first_byte, width, quoted, measured, _merit(header, knows)
    )


def _merit(row: list[str], knows: Knows) -> tuple[int, int]:
    """How many known names a row holds, and how many words."""
    cells = {cell for cell in row if 0 < len(cell) <= 700}
    return sum(bool(knows(cell)) for cell in cells), sum(not _FIGURE.fullmatch(cell) for cell in cells)


def _is_lower_half(upper: list[str], lower: list[str]) -> bool:
    """A header whose cells are merged across two rows leaves gaps in the lower one, and no figures."""
    gaps = any(high and not low for high, low in zip(upper, lower, strict=False))
    return gaps and not any(_FIGURE.fullmatch(cell[:50]) for cell in lower)
