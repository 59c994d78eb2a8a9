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
from seatcast.reading.columns import NO_VALUE, clean
from seatcast.reading.limits import MAX_CELL_LENGTH, MAX_COLUMNS, check_size
from seatcast.reading.options import SEPARATORS, ReadOptions
from seatcast.reading.source import SEND_WHOLE, Source

HEAD_BYTES = 2**18
HEAD_ROWS = 120
MOST_HEADER_ROWS = 4
LEVEL = " | "
"""Between the names that a header of several rows gives one column."""
Knows = Callable[[str], object]
"""Whether a text is the name of a column that the table may have."""
YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_LONG_DECIMAL = re.compile(r"-?\d+[.,]\d{4,}")
_FIGURE = re.compile(r"[-+\d.,/:% ]*\d[-+\d.,/:% ]*")


@dataclass(frozen=True)
class Layout:
    separator: str
    header: list[str]
    levels: list[list[str]]
    """Each column's names in the rows of the header."""
    above: list[str]
    """The text of each row above the header."""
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
    separators = (
        [SEPARATORS[name]] if name else [mark for mark in SEPARATORS.values() if mark in head] or [","]
    )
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
    first = last = max(_not_data(rows, candidates), key=lambda place: _merit(rows[place], knows))
    if header_row is None:
        first, last = _header_rows(rows, first, knows)
    header = _joined(rows[first : last + 1], knows)
    named = max(place for place, name in enumerate(header) if name) + 1
    widths = Counter(
        len(row) for row in rows[last + 1 :] if len(row) >= named and not any(row[len(header) :])
    )
    width = max(widths, key=lambda width: (widths[width], width == len(header)), default=len(header))
    above = [" ".join(filter(None, row)) for row in rows[:first]]
    levels = _levels(rows[first : last + 1])
    first_byte = len(head[: ends[last]].encode())
    cells = zip(*(row for row in rows[last + 1 :] if len(row) == width), strict=True)
    measured = {
        place for place, texts in enumerate(cells) if len(set(filter(_LONG_DECIMAL.fullmatch, texts))) > 50
    }
    return Layout(
        separator, header, levels, above, last + 2, first_byte, width, quoted, measured, _merit(header, knows)
    )


def _merit(row: list[str], knows: Knows) -> tuple[int, int]:
    """How many known names a row holds, and how many words."""
    cells = {cell for cell in row if 0 < len(cell) <= 700}
    return sum(bool(knows(cell)) for cell in cells), sum(not _FIGURE.fullmatch(cell) for cell in cells)


def _has_figures(row: list[str]) -> bool:
    """Years are names, where they recur or have no label beside them."""
    figures = [cell for cell in row if _FIGURE.fullmatch(cell[:50])]
    years = len(set(figures)) > 1 and all(map(YEAR.fullmatch, figures))
    return bool(figures) and not (years and (2 * len(set(figures)) <= len(figures) or not row[0]))


def _not_data(rows: list[list[str]], places: list[int]) -> list[int]:
    """A row with figures, below a full row of words, is data however many known names it holds."""
    kept, widest = [], 0
    for place in places:
        filled = len(set(rows[place]) - {""})
        if not _has_figures(rows[place]):
            # The corner above the rows' labels is often empty.
            widest = max(widest, filled + (not rows[place][0]))
        elif widest >= max(filled, 3):
            continue
        kept.append(place)
    return kept


def _header_rows(rows: list[list[str]], best: int, knows: Knows) -> tuple[int, int]:
    """The first and last row of a header whose cells are merged across several."""

    def belongs(upper: list[str], lower: list[str], data: list[list[str]]) -> bool:
        pairs = list(zip_longest(upper, lower, fillvalue=""))
        if _has_figures(lower) or (
            not any(high and low in ("", high) for high, low in pairs) and all(lower[:1] + upper[:1])
        ):
            return False
        if _merit(_joined([upper, lower], knows), knows)[0] > max(
            _merit(row, knows)[0] for row in (upper, lower)
        ):
            return True
        over_figures = [
            place
            for place, (high, low) in enumerate(pairs)
            if low != high
            and not re.match(NO_VALUE, low.lower())
            and any(_has_figures(row[place : place + 1]) for row in data)
        ]
        return len(over_figures) > 1 and (lower[0] in ("", upper[0]) or not upper[0])

    first = last = best
    while (
        last + 2 < len(rows)
        and last - first + 1 < MOST_HEADER_ROWS
        and belongs(rows[last], rows[last + 1], rows[last + 2 : last + 9])
    ):
        last += 1
    while (
        first
        and last - first + 1 < MOST_HEADER_ROWS
        and len(set(rows[first - 1]) - {""}) > 1
        and not _has_figures(rows[first - 1])
    ):
        names, more = (_joined(rows[top : last + 1], knows) for top in (first, first - 1))
        adds = len(set(more)) > len(set(names)) or _merit(more, knows)[0] > _merit(names, knows)[0]
        if not (adds and belongs(rows[first - 1], rows[first], rows[last + 1 : last + 8])):
            break
        first -= 1
    return first, last


def _levels(rows: list[list[str]]) -> list[list[str]]:
    columns, left = [], [""] * len(rows)
    for cells in zip_longest(*rows, fillvalue=""):
        # A merged cell is written once, above the first of its columns.
        start = next((level for level, cell in enumerate(cells) if cell), None)
        left = [""] * len(rows) if start is None else [*left[:start], *cells[start:]]
        columns.append(list(dict.fromkeys(filter(None, left))))
    return columns


def _joined(rows: list[list[str]], knows: Knows) -> list[str]:
    """One name for each column: the one level that tells it apart, or else all of them."""
    if len(rows) == 1:
        return rows[0]
    columns = _levels(rows)
    tops = Counter(levels[0] for levels in columns if levels)
    lower = Counter(name for _, name in {(levels[0], name) for levels in columns for name in levels[1:]})
    names, known_above = [], sum(bool(knows(top)) for top, times in tops.items() if times > 1)
    inverted = sum(bool(knows(name)) for name, times in lower.items() if times > 1) > max(known_above, 1)
    for levels in columns:
        own = [name for name in levels[1:] if lower[name] == 1]
        if levels and tops[levels[0]] == 1:
            names.append(next(filter(knows, (levels[0], *own)), levels[0]))
        elif len(levels) == 2 and not own and inverted:
            # The parties stand below each kind of figure, and not above it.
            names.append(LEVEL.join(reversed(levels)))
        else:
            names.append(LEVEL.join(levels[1:] if levels[1:2] == own[:1] else levels))
    return names
