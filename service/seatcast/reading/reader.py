"""The one way from an upload to a table of clean text cells."""

from seatcast.reading.delimited import read_delimited
from seatcast.reading.headers import IGNORE, Fields, apply_filters, apply_mappings, knowing
from seatcast.reading.layout import Knows, find_layout
from seatcast.reading.limits import MAX_ROWS
from seatcast.reading.memory import recall
from seatcast.reading.options import ReadOptions
from seatcast.reading.records import read_records
from seatcast.reading.source import Source
from seatcast.reading.table import Table


def read_table(
    source: Source,
    options: ReadOptions,
    fields: Fields,
    *,
    is_party: Knows = lambda header: False,
    private: bool = False,
    max_rows: int = MAX_ROWS,
) -> Table:
    """The header is the row that names most of the fields and parties."""
    if source.format == "json":
        table = read_records(source, options, private, max_rows)
    else:
        mapped = [
            *options.mappings,
            *(one for feed in source.memory for one in feed.mapping.get("column", ())),
        ]
        layout = find_layout(source, options, knowing(fields, mapped, is_party))
        table = read_delimited(source, layout, options, private, max_rows)
    table.require_rows()
    table.options, table.earlier = recall(
        source.memory, [one.header for one in table.columns], options, is_party
    )
    if table.options != options:
        table.notes.append("It was read with the `mapping` that the election remembers for these headers.")
    apply_mappings(table)
    apply_filters(table)
    # Left out, a hidden column could lose an embargo; read, it could be a draft.
    for column in table.unread:
        if column.position in source.hidden_columns and not column.mapped_to and column.filled().any():
            table.ask(
                column,
                "It is hidden. To read it, show it or name its meaning.",
                column=[table.entry(column, IGNORE)],
            )
    table.settle()
    return table
