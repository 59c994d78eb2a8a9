"""Which column is which."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from seatcast.engine.declared.names import fold
from seatcast.engine.errors import InvalidInput, listed, unknown
from seatcast.reading.columns import NAMELESS, Column
from seatcast.reading.layout import Knows
from seatcast.reading.limits import MAX_LABEL_LENGTH
from seatcast.reading.table import Table

Fields = Mapping[str, Sequence[str]]
"""The other names of each field, the best first."""
IGNORE = "ignore"
NO_HEADER = "It has no header."
JOINED = {"district": "-", "candidate": " "}
"""The fields that may be spread over several columns, such as a state and a number."""
_FOOTNOTES = re.compile(r"^\*\*(?=.+\*\*$)|(?<=\S)( ?(\[[^\[\]]{1,20}\]|[*†‡§¹²³⁴⁵⁶⁷⁸⁹⁰]))+$")


def without_footnotes(text: str) -> str:
    return _FOOTNOTES.sub("", text[: MAX_LABEL_LENGTH + 100])


def spelling(name: str) -> str:
    """What `Sample size`, `sampleSize` and `SAMPLE_SIZE` share."""
    letters = unicodedata.normalize("NFKD", name.casefold().replace("%", "percent"))
    return "".join(filter(str.isalnum, letters))


def words_of(header: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", header).casefold()


def knowing(fields: Fields, mappings: Iterable[str], is_party: Knows) -> Knows:
    names = {spelling(name) for field, others in fields.items() for name in (field, *others)}
    names |= {spelling(without_footnotes(mapping.rpartition(":")[0])) for mapping in mappings}
    names.discard("")
    return lambda header: spelling(without_footnotes(header)) in names or is_party(header)


def apply_mappings(table: Table) -> None:
    """Take in what the caller said of the columns and labels, and set aside the columns without a name."""
    for header, meaning in (_halves("column", entry) for entry in table.options.mappings):
        if header == "*" and meaning != IGNORE:
            raise InvalidInput("column", f"`*` can only be ignored. Give `*:{IGNORE}`.")
        for column in _named(table, header, "column") if header != "*" else ():
            column.mapped_to = meaning
    table.labels = {
        fold(text): meaning for text, meaning in (_halves("label", one) for one in table.options.label)
    }
    for column in table.columns:
        if column.mapped_to == IGNORE:
            column.note = "Ignored, as asked."
        elif re.match(NAMELESS, column.name.casefold()):
            hint = f" To use it, give `column={column.letter}:MEANING`." if column.filled().any() else ""
            column.note = f"{NO_HEADER}{hint}"


def _halves(option: str, entry: str) -> tuple[str, str]:
    subject, _, meaning = (part.strip() for part in entry.rpartition(":"))
    if not (subject and meaning and meaning.isprintable()):
        form = "HEADER:MEANING" if option == "column" else "TEXT:MEANING"
        raise InvalidInput(option, f"Write {entry[:100]!r} as {form}.")
    return subject, meaning


def rows_named(table: Table, option: str) -> dict[Column, np.ndarray]:
    """By column, the rows that have one of the values in `where` or `skip`."""
    values: dict[Column, set[str]] = {}
    for entry in getattr(table.options, option):
        # Headers and values can both hold colons.
        cuts = [mark.start() for mark in re.finditer(":", entry)]
        if not cuts:
            raise InvalidInput(option, f"Write {entry[:100]!r} as HEADER:VALUE.")
        cut = next((cut for cut in cuts if any(one.header == entry[:cut] for one in table.columns)), cuts[0])
        values.setdefault(_named(table, entry[:cut].strip(), option)[0], set()).add(fold(entry[cut + 1 :]))
    return {column: np.isin(column.each(fold), list(wanted)) for column, wanted in values.items()}


def apply_filters(table: Table) -> None:
    kept = np.ones(len(table), bool)
    for column, rows in rows_named(table, "where").items():
        if not (kept := kept & rows).any():
            seen = (
                ""
                if table.private
                else f" It holds: {listed(text[:60] for text in column.texts.to_pylist())}."
            )
            why = "".join(f" {note}" for note in table.notes)
            raise InvalidInput(
                "where", f"No row is left by {listed(table.options.where)}. See {column.label}.{seen}{why}"
            )
        column.filters = True
    table.skip(~kept, "It is left out by `where`.")


def apply_skips(table: Table, first: np.ndarray | None = None) -> None:
    """With `first`, the rest of a row's group goes with it."""
    rows = np.any([np.zeros(len(table), bool), *rows_named(table, "skip").values()], axis=0)
    table.skip(rows if first is None else np.isin(first, first[rows]), "It is left out by `skip`.")
    table.require_rows()


def ignores_the_rest(table: Table) -> bool:
    return any(mapping.rpartition(":")[0].strip() == "*" for mapping in table.options.mappings)


def unknown_columns(table: Table) -> list[Column]:
    """Those whose cells may yet show what they are."""
    return [] if ignores_the_rest(table) else table.unexplained


def assign(table: Table, fields: Fields, is_party: Knows = lambda header: False) -> dict[str, Column]:
    """The column that holds each field. Earlier fields choose first, and a party keeps its own column."""
    spelled: dict[str, list[Column]] = {}
    for column in table.unread:
        spelled.setdefault(spelling(without_footnotes(column.name)), []).append(column)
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
            and (column.name == field or not (is_party(column.name) or column.mapped_to in (*fields, "list")))
        ]
        if ranked:
            best = min(rank for rank, _ in ranked)
            chosen = list(dict.fromkeys(column for rank, column in ranked if rank == best))
            if field in JOINED and all(column.mapped_to for column in chosen):
                # The state comes before the number.
                chosen.sort(key=lambda column: column.matching(r"^\d+$").mean() > 0.5)
                join(chosen, JOINED[field])
            else:
                refuse_twins(table, chosen, field)
            found[field], chosen[0].read_as = chosen[0], field
    return found


def reassign(
    table: Table, found: dict[str, Column], shown: Mapping[Column, str], fields: Fields, is_party: Knows
) -> dict[str, Column]:
    """`assign` again, now that the cells of some columns have shown what they are."""
    if not shown:
        return found
    for column, field in shown.items():
        column.mapped_to = field
    for column in found.values():
        column.read_as = None
    return assign(table, fields, is_party)


def join(columns: Sequence[Column], mark: str) -> None:
    """Give the first column the texts of all."""
    if len(columns) > 1:
        texts = [
            mark.join(filter(None, row)) for row in zip(*(one.each(str) for one in columns), strict=True)
        ]
        columns[0].replace(texts)
        for column in columns[1:]:
            column.read_as, column.note = column.mapped_to, f"Joined to {columns[0].label}."


def leave_out(found: dict[str, Column], field: str, why: str | None) -> None:
    """Take back a field that this table turns out to have no use for."""
    if column := found.pop(field, None):
        column.read_as, column.note = None, why


def refuse_twins(table: Table, columns: Sequence[Column], meaning: str) -> None:
    if len(columns) > 1:
        raise table.unclear(
            columns[1],
            f"It names {meaning!r}, and so does {columns[0].label}. Which is to be read?",
            column=[table.entry(column, IGNORE) for column in columns[1:]],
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


def _named(table: Table, name: str, option: str) -> list[Column]:
    columns = (
        [column for column in table.columns if column.header == name]
        or [column for column in table.columns if name in (column.letter, f"#{column.position + 1}")]
        or [column for column in table.columns if fold(column.header) == fold(name)]
    )
    if not columns:
        raise InvalidInput(option, f"No column is named {name[:100]!r}. Correct it.{headers_seen(table)}")
    return columns
