"""How much one upload may hold."""

from seatcast.engine.errors import InvalidInput

MAX_UNPACKED_BYTES = 256 * 2**20
MAX_WORKBOOK_BYTES = 128 * 2**20
MAX_JSON_BYTES = 64 * 2**20
MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_500
MAX_CELLS = 60_000_000
MAX_CELL_LENGTH = 10_000
MAX_LABEL_LENGTH = 300
MAX_ROW_BYTES = 2**20
MAX_UNEVEN_CELLS = 200_000
"""In rows with another number of cells than the rest, which are split one by one."""
MAX_LISTED_ROWS = 1_000
"""Of the skipped rows, in an answer. All are counted."""


class TooLarge(InvalidInput):
    """The upload is past one of these limits."""


def check_size(size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise TooLarge("body", f"This upload is over the limit of {limit:,} {unit}. Send less at once.")
