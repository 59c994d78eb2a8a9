"""Columns of names and categories."""

import re
from collections.abc import Callable, Iterable
from functools import cache

import numpy as np

from seatcast.engine.declared.names import fold
from seatcast.engine.errors import unknown
from seatcast.reading.columns import Column
from seatcast.reading.headers import spelling, without_footnotes
from seatcast.reading.limits import MAX_LABEL_LENGTH
from seatcast.reading.table import Table

_FORMULA_ERROR = r"^#(ref!|div/0!|value!|name\?|num!|null!|spill!|uncalculated!)$"


def check_labels(table: Table, column: Column, *, required: bool = False) -> None:
    column.merge_texts()
    long = column.by_row(column.lengths() > MAX_LABEL_LENGTH)
    table.fault_cells(long, column, f"is over {MAX_LABEL_LENGTH} characters long. Shorten it.")
    table.fault_cells(column.matching(_FORMULA_ERROR), column, "is a formula's error. Correct the formula.")
    if required:
        table.fault(~column.filled(), column, "This cell is empty. Fill it in.")
    column.note = column.note or "Text."


def read_labels(table: Table, column: Column, *, required: bool = False) -> np.ndarray:
    """Texts, with None for blanks."""
    check_labels(table, column, required=required)
    return column.each(lambda text: text or None)


def plain(label: str) -> str:
    """What `Nord`, `NORD` and `Nord.` share."""
    return fold(label).rstrip(".")


def spell_alike(column: Column) -> None:
    """For labels that group rows and are checked against no list: each takes its first spelling."""
    first: dict[str, str] = {}
    column.replace([first.setdefault(plain(text), text) for text in column.each(str)])


def state_of(district: str) -> str:
    """`NY`, of `NY-3`."""
    return re.sub(r"(?<=\w)[- _](\d+|AL)$|(?<=[^\W\d])\d+$", "", district)


def finder(names: Iterable[str]) -> Callable[[str], str | None]:
    """Finds a known name whatever its case, accents, punctuation, footnotes and leading zeros."""

    def forms(text: str) -> tuple[str, str]:
        words = re.findall(r"\d+|[^\W\d_]+|\+", without_footnotes(text).removesuffix(".0"))
        return fold(text), "\0" + " ".join(
            word.lstrip("0") or "0" if word.isdecimal() else spelling(word) or word for word in words
        )

    @cache
    def loose() -> dict[str, str | None]:
        found: dict[str, str | None] = {}
        for name in exact:
            for form in forms(name):
                found[form] = None if form in found else name
        return found | {"\0": None}

    exact = {name: name for name in names}
    return lambda text: exact.get(text) or next(filter(None, map(loose().get, forms(text))), None)


def fault_unknown(
    table: Table, rows: np.ndarray, column: Column, kind: str, known: Iterable[str], fix: str = ""
) -> None:
    # Looking for a near name is slow, so only the first few get one.
    messages: dict[str, str] = {}

    def message(row: int) -> str:
        if (name := column.text(row)) not in messages:
            hinted = len(messages) < 20
            messages[name] = (
                unknown("", kind, name, known).message if hinted else f"Unknown {kind} {name[:100]!r}."
            )
        return f"{messages[name]} {fix}".strip()

    table.fault(rows, column, message)
