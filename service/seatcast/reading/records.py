"""A JSON list of rows as a table."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np

from seatcast.engine.errors import InvalidInput
from seatcast.platform.validation import parse_json
from seatcast.reading import limits
from seatcast.reading.columns import clean, column_of, encode
from seatcast.reading.limits import check_size
from seatcast.reading.options import ReadOptions
from seatcast.reading.sheet_as_csv import as_text
from seatcast.reading.source import Source
from seatcast.reading.table import Report, Table

T = TypeVar("T")
MAX_JSON_CELLS = 10_000_000


def json_of(source: Source) -> Any:
    check_size(len(source.text), limits.MAX_JSON_BYTES, "bytes of JSON")
    # Tiny objects and lists take twenty times their text's size once parsed.
    check_size(source.text.count(b"{") + source.text.count(b"["), 1_000_000, "JSON objects and lists")
    return parse_json(source.text)


def read_records(source: Source, options: ReadOptions, private: bool, max_rows: int) -> Table:
    rows = json_of(source)
    rows = rows_within(rows) or rows
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise InvalidInput("body", 'Send a JSON list with an object for each row: [{"column": value}].')
    names = list(dict.fromkeys(name for row in rows for name in row))
    check_size(len(rows), max_rows, "rows")
    check_size(len(names), limits.MAX_COLUMNS, "columns")
    check_size(len(rows) * len(names), MAX_JSON_CELLS, "cells in JSON")
    try:
        columns = [
            column_of(position, clean(name).encode().decode(), encode(_cells(rows, name)))
            for position, name in enumerate(names)
        ]
    except UnicodeEncodeError:
        raise InvalidInput("body", "The JSON holds half a Unicode character. Send UTF-8.") from None
    return Table(source, options, private, columns, np.arange(len(rows)) + 1)


def rows_within(document: Any) -> list[dict[str, Any]]:
    """A database in one object as flat rows: its largest collection, with ids looked up in the others."""
    held = document.items() if isinstance(document, dict) else ()
    lists = {name: dict(enumerate(part)) if isinstance(part, list) else part for name, part in held}
    tables = {
        name: part
        for name, part in lists.items()
        if isinstance(part, dict) and part and all(isinstance(row, dict) for row in part.values())
    }
    if not tables or len(tables) > 100:
        return []
    main = max(tables.values(), key=lambda rows: sum(map(len, rows.values())))
    names = {
        name.casefold(): {id: next(iter(row.values()), id) for id, row in rows.items()}
        for name, rows in tables.items()
        if rows is not main
    }

    def flat(row: dict[str, Any]) -> Iterator[tuple[str, Any]]:
        for key, value in row.items():
            noun = key.casefold().removesuffix("_id")
            if isinstance(value, dict):
                # Figures by id are parties'.
                parties = next((ids for name, ids in names.items() if name.startswith("part")), {})
                yield from flat({str(parties.get(id, id)): inner for id, inner in value.items()})
            elif ids := names.get(f"{noun}s") if noun != key.casefold() else None:
                yield key[: len(noun)], ids.get(str(value), value)
            elif not isinstance(value, list):
                yield key, value

    return [dict(flat(row)) for row in main.values()]


def read_objects(
    source: Source, options: ReadOptions, items: list[Any], read: Callable[[Any], T]
) -> tuple[list[T], Report]:
    """A JSON list of the API's own objects, such as polls, which need no columns."""
    refuse_table_options(options)
    table = Table(source, options, False, [], np.arange(len(items)) + 1)
    table.require_rows()
    objects = []
    for place, item in enumerate(items):
        try:
            objects.append(read(item))
        except InvalidInput as error:
            fault = InvalidInput(error.field.removeprefix("body"), error.message).inside(f"[{place}]")
            if not options.skip_bad_rows:
                raise fault from None
            table.bad[place], table.faults[place + 1] = True, fault
    table.sound_rows()
    return objects, table.report()


def refuse_table_options(options: ReadOptions) -> None:
    for name, field in ReadOptions.model_fields.items():
        if name not in ("skip_bad_rows", "encoding") and getattr(options, name) != field.default:
            raise InvalidInput(
                name, "This option is for tables, and the body holds JSON objects. Leave it out."
            )


def _cells(rows: list[dict[str, Any]], name: str) -> list[str]:
    values = [row.get(name) for row in rows]
    if nested := next((number for number, value in enumerate(values, 1) if type(value) in (dict, list)), 0):
        raise InvalidInput(f"row {nested}, field {name[:60]!r}", "Give one number or text here.")
    cells = ["" if value is None else as_text(value) for value in values]
    check_size(max(map(len, [name, *cells])), limits.MAX_CELL_LENGTH, "characters in a cell")
    return cells
