"""Which column is which."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

from seatcast.engine.errors import InvalidInput, listed, unknown
from seatcast.engine.names import fold
from seatcast.reading.columns import Column
from seatcast.reading.layout import Knows
from seatcast.reading.table import Table

Fields = Mapping[str, Sequence[str]]
"""The other names of each field, the best first."""
IGNORE = "ignore"
_NAMELESS = re.compile(r"|unnamed: \d+|\.\.\.\d+")


def spelling(name: str) -> str:
    """What `Sample size`, `sampleSize` and `SAMPLE_SIZE` share."""
    letters = unicodedata.normalize("NFKD", name.casefold().replace("%", "percent"))
    return "".join(filter(str.isalnum, letters))


def words_of(header: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", header).casefold()


def knowing(fields: Fields, mappings: Iterable[str], is_party: Knows) -> Knows:
    names = {spelling(name) for field, others in fields.items() for name in (field, *others)}
    names |= {spelling(mapping.rpartition(":")[0]) for mapping in mappings}
    names.discard("")
    return lambda header: spelling(header) in names or is_party(header)


def apply_mappings(table: Table) -> None:
    """Take in what the caller said of the columns, and set aside those without a name."""
    for mapping in table.options.mappings:
        header, _, meaning = (part.strip() for part in mapping.rpartition(":"))
        if not (header and meaning and meaning.isprintable()) or (header == "*" and meaning != IGNORE):
            raise InvalidInput("column", f"Write {mapping[:100]!r} as HEADER:MEANING, or give `*:{IGNORE}`.")
        for column in _named(table, header) if header != "*" else ():
            column.mapped_to = meaning
    for column in table.columns:
        if column.mapped_to == IGNORE:
            column.note = "Ignored, as asked."
        elif _NAMELESS.fullmatch(column.name.casefold()):
            hint = f" To use it, give `column={column.letter}:MEANING`." if column.filled().any() else ""
            column.note = f"It has no header.{hint}"


def ignores_the_rest(table: Table) -> bool:
    return any(mapping.rpartition(":")[0].strip() == "*" for mapping in table.options.mappings)


def assign(table: Table, fields: Fields, is_party: Knows = lambda header: False) -> dict[str, Column]:
    """The column that holds each field. Earlier fields choose first, and a party keeps its own column."""
    spelled: dict[str, list[Column]] = {}
    for column in table.unread:
        spelled.setdefault(spelling(column.name), []).append(column)
    found = {}
    for field, others in fields.items():
        named = [
            (rank, column)
            for rank, name in enumerate((field, *others))
            for column in spelled.get(spelling(name), ())
        ]
        ranked = [
            ((column.mapped_to != field, rank), column)
            for rank, column in named
            if column.read_as is None
            and (column.name == field or not (is_party(column.name) or column.mapped_to in fields))
        ]
        if ranked:
            best = min(rank for rank, _ in ranked)
            chosen = list(dict.fromkeys(column for rank, column in ranked if rank == best))
            refuse_twins(table, chosen, field)
            found[field], chosen[0].read_as = chosen[0], field
    return found


def leave_out(found: dict[str, Column], field: str, why: str | None) -> None:
    """Take back a field that this table turns out to have no use for."""
    if column := found.pop(field, None):
        column.read_as, column.note = None, why


def refuse_twins(table: Table, columns: Sequence[Column], meaning: str) -> None:
    if len(columns) > 1:
        first, second = columns[:2]
        raise InvalidInput(
            second.label,
            f"It names {meaning!r}, and so does {first.label}. "
            f"Remove one, or give `column={second.letter}:{IGNORE}`.",
        )


def require(table: Table, found: Mapping[str, Column], *fields: str) -> None:
    for field in fields:
        if field not in found:
            raise missing_column(table, field)


def missing_column(table: Table, field: str) -> InvalidInput:
    fix = f"Add one, or say which it is with `column=HEADER:{field}`."
    return InvalidInput(field, f"The table has no `{field}` column. {fix}{headers_seen(table)}")


def headers_seen(table: Table) -> str:
    """For a message about a column that is lacking. It may be on another sheet, or garbled."""
    headers = listed(column.header[:60] for column in table.columns if column.header)
    # What was taken for the header of a survey may be somebody's answers.
    seen = () if table.private else (f"Its columns are: {headers}.",)
    return "".join(f" {sentence}" for sentence in (*table.source.notes, *seen))


def refuse_unused_mappings(table: Table, meanings: Iterable[str]) -> None:
    for column in table.unread:
        if column.mapped_to:
            raise unknown("column", "meaning", column.mapped_to, (*meanings, IGNORE))


def _named(table: Table, name: str) -> list[Column]:
    columns = (
        [column for column in table.columns if column.header == name]
        or [column for column in table.columns if column.letter == name]
        or [column for column in table.columns if fold(column.header) == fold(name)]
    )
    if not columns:
        raise InvalidInput("column", f"No column is named {name[:100]!r}. Correct it.{headers_seen(table)}")
    return columns
