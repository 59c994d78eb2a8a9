"""Tables with a few fixed columns and any number of traits: frames, surveys, areas, samples and margins."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import fold
from seatcast.engine.errors import InvalidInput
from seatcast.reading.columns import Column
from seatcast.reading.dates import read_spans
from seatcast.reading.groups import fault_repeats, first_alike
from seatcast.reading.headers import apply_skips, assign, ignores_the_rest, refuse_twins, require
from seatcast.reading.labels import check_labels
from seatcast.reading.limits import MAX_ROWS
from seatcast.reading.numbers import (
    ANY_NUMBER,
    Number,
    is_numeric,
    read_flags,
    read_numbers,
)
from seatcast.reading.options import ReadOptions
from seatcast.reading.reader import read_table
from seatcast.reading.source import Source
from seatcast.reading.table import Report, Table
from seatcast.reading.tidying import skip_totals

if TYPE_CHECKING:
    import pandas as pd

Read = Callable[[Table, Column], Any]
"""A column's values, as an array that pandas takes."""


def trait(table: Table, column: Column) -> pd.Categorical:
    import pandas as pd

    check_labels(table, column)
    blank = column.texts.index("").as_py()
    if blank < 0:
        return pd.Categorical.from_codes(column.codes, pd.Index(column.texts.to_pandas()), validate=False)
    codes = np.where(column.codes == blank, -1, column.codes - (column.codes > blank))
    labels = column.texts.filter(np.arange(len(column.texts)) != blank)
    return pd.Categorical.from_codes(codes, pd.Index(labels.to_pandas()), validate=False)


def key(table: Table, column: Column) -> pd.Categorical:
    """A trait that no row may lack."""
    check_labels(table, column, required=True)
    return trait(table, column)


def unique_key(table: Table, column: Column) -> pd.Categorical:
    fault_repeats(table, first_alike(column.each(fold)), column, "Give each one row.")
    return key(table, column)


def count(table: Table, column: Column) -> np.ndarray:
    return read_numbers(table, column, Number(), required=True)


def weight(table: Table, column: Column) -> np.ndarray:
    return read_numbers(table, column, Number())


def date(table: Table, column: Column) -> np.ndarray:
    return read_spans(table, [column])[0][:, 1].astype("datetime64[ms]")


def predictor(table: Table, column: Column) -> Any:
    """Numbers, if most cells are; codes with a leading zero are text."""
    if is_numeric(column) and not column.matching(r"^0\d+$").any():
        return read_numbers(table, column, ANY_NUMBER)
    return trait(table, column)


flag = read_flags


@dataclass(frozen=True)
class Field:
    read: Read
    required: bool = False
    aliases: tuple[str, ...] = ()
    """Read as this field only if no column has its own name. Otherwise such a column is a trait."""


@dataclass(frozen=True)
class SurveyTable:
    fields: Mapping[str, Field]
    rest: Read = trait
    private: bool = False
    """Its rows are respondents, so they are never quoted or handed out."""
    max_rows: int = MAX_ROWS

    def __call__(
        self, source: Source, options: ReadOptions, election: Election
    ) -> tuple[pd.DataFrame, Report]:
        import pandas as pd

        names = {name: field.aliases for name, field in self.fields.items()}
        table = read_table(source, options, names, private=self.private, max_rows=self.max_rows)
        apply_skips(table)
        found = assign(table, names)
        require(table, found, *(name for name, field in self.fields.items() if field.required))
        traits = self._traits(table, found)
        for name, column in (found | traits).items():
            if name == "area" or ("count" in found and name in traits):
                skip_totals(table, column)
        values = {name: self.fields[name].read(table, column) for name, column in found.items()}
        values |= {name: self.rest(table, column) for name, column in traits.items()}
        kept = table.sound_rows()
        data = pd.DataFrame(values, copy=False)
        if not kept.all():
            data = data[kept].reset_index(drop=True)
            for label in data.select_dtypes("category"):
                data[label] = data[label].cat.remove_unused_categories()
        return data, table.report()

    def _traits(self, table: Table, found: dict[str, Column]) -> dict[str, Column]:
        traits: dict[str, Column] = {}
        for column in table.unread:
            name = trait_name(column.name)
            if ignores_the_rest(table) and not column.mapped_to:
                column.note = "Ignored, as asked."
            elif name in found and found[name].mapped_to:
                column.note = f"{found[name].label.capitalize()} was asked to be read as `{name}`."
            elif len(name) > 100:
                raise InvalidInput(
                    f"column {column.letter}", "Its name is over 100 characters long. Shorten it."
                )
            else:
                if twin := found.get(name) or traits.get(name):
                    refuse_twins(table, [twin, column], name)
                traits[name], column.read_as = column, name
        # Sorted, so that the order of a file's columns cannot change a fit.
        return dict(sorted(traits.items()))


def trait_name(header: str) -> str:
    """So that `Age group` in a survey is `age_group` in a frame."""
    return re.sub(r"[\s_-]+", "_", fold(header))
