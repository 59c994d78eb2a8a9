"""The one way from an upload to a table of clean text cells."""

from seatcast.reading.delimited import read_delimited
from seatcast.reading.headers import Fields, apply_mappings, knowing
from seatcast.reading.layout import Knows, find_layout
from seatcast.reading.limits import MAX_ROWS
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
        layout = find_layout(source, options, knowing(fields, options.mappings, is_party))
        table = read_delimited(source, layout, options, private, max_rows)
    table.require_rows()
    apply_mappings(table)
    return table
