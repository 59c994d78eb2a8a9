"""The population, as cells of area and traits; its areas' predictors, and the districts that lie in them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from seatcast.engine.arrays.codes import distinct_rows, example_rows
from seatcast.engine.arrays.shapes import Float
from seatcast.engine.errors import InvalidInput, count_rows, listed
from seatcast.engine.notices import Notice, notice
from seatcast.engine.opinion.survey.labels import (
    MISSING,
    Coded,
    encode,
    label_key,
    match,
    numbers,
    quotable,
    with_row_counts,
)

# No trait can have these names.
AREA, SOURCE, PERIOD = "area", "source", "period"
MAX_CELLS = 5_000_000
MAX_AREAS = 5000
MAX_TRAITS = 30
MAX_LEVELS = 1000
NOT_STATED = "(blank)"
"""The level of cells that leave a trait blank."""
RESERVED = frozenset({"area", "count", "vote", "turnout", "weight", "source", "date", "period"})
MAX_PREDICTORS = 500


@dataclass(frozen=True, eq=False)
class Frame:
    """The cells that hold anyone, sorted by area. No code is missing."""

    area: Coded
    traits: dict[str, Coded]
    count: Float[np.ndarray, "cell"]

    @property
    def areas(self) -> tuple[str, ...]:
        return self.area.levels

    @property
    def variables(self) -> dict[str, Coded]:
        return {AREA: self.area, **self.traits}

    @property
    def adults(self) -> Float[np.ndarray, "area"]:
        return np.bincount(self.area.codes, self.count, len(self.areas))

    def shares_of(self, variable: str) -> Float[np.ndarray, "level"]:
        """Each level's part of all adults."""
        coded = self.variables[variable]
        return np.bincount(coded.codes, self.count, len(coded.levels)) / self.count.sum()


def code_frame(table: pd.DataFrame, asked: Iterable[str]) -> Frame:
    """The frame over the traits that are among the columns `asked`; cells that then coincide are merged."""
    require_columns("frame", table, "area", "count")
    refuse_over("frame", "Its cells", len(table), MAX_CELLS, "Merge levels.")
    count = numbers(table["count"])
    if count is None or not (np.isfinite(count) & (count >= 0)).all():
        raise InvalidInput("frame.count", "Give every cell a number of people, zero or more.")
    area = encode(table["area"])
    if blanks := int((area.codes == MISSING).sum()):
        raise InvalidInput("frame.area", f"It is blank in {count_rows(blanks)}. Give every cell its area.")
    refuse_over("frame.area", "Its areas", len(area.levels), MAX_AREAS)
    empty = np.bincount(area.codes, count, len(area.levels)) == 0
    if empty.any() or not len(table):
        where = listed(np.array(area.levels)[empty]) or "the frame"
        raise InvalidInput("frame.count", f"Nobody lives in {where}. Give each area a count above zero.")

    shared = {label_key(name) for name in asked} - RESERVED
    names = [name for name in table.columns if label_key(name) in shared]
    refuse_over("frame", "Its traits in common with the surveys", len(names), MAX_TRAITS)
    traits = {name: code_labels(f"frame.{name}", table[name], MAX_LEVELS, NOT_STATED) for name in names}

    cell = distinct_rows([area.codes, *(trait.codes for trait in traits.values())])
    merged = np.bincount(cell, count)
    kept = example_rows(cell)[merged > 0]
    return Frame(area.take(kept), {name: t.take(kept) for name, t in traits.items()}, merged[merged > 0])


def require_columns(name: str, table: pd.DataFrame, *columns: str) -> None:
    for column in columns:
        if column not in table:
            raise InvalidInput(name, f"It has no column `{column}`. Upload it again with one.")


def code_labels(field: str, column: pd.Series, limit: int, blank_label: str) -> Coded:
    """With a level of their own for any blanks."""
    coded = encode(column)
    refuse_over(field, "Its levels", len(coded.levels), limit)
    blank = coded.codes == MISSING
    levels = (*coded.levels, blank_label) if blank.any() else coded.levels
    return Coded(levels, np.where(blank, len(coded.levels), coded.codes))


def refuse_over(field: str, what: str, size: float, limit: float, fix: str = "Merge or drop some.") -> None:
    if size > limit:
        raise InvalidInput(field, f"{what} come to {size:,.0f}. The limit is {limit:,.0f}. {fix}")


@dataclass(frozen=True, eq=False)
class Predictors:
    """Columns by the frame's areas."""

    numbers: dict[str, Float[np.ndarray, "area"]]
    """NaN where blank."""
    groupings: dict[str, Coded]
    """Zones, which share errors, then other groupings. Text that tells every area apart, or none, is left out."""


def code_predictors(table: pd.DataFrame | None, areas: tuple[str, ...], warnings: list[Notice]) -> Predictors:
    if table is None:
        return Predictors({}, {})
    require_columns("areas", table, "area")
    refuse_over("areas", "Its predictors", table.shape[1] - 1, MAX_PREDICTORS)
    given = encode(table["area"])
    if repeated := {area: rows for area, rows in given.rows_by_level().items() if rows > 1}:
        raise InvalidInput("areas.area", f"Give each area once, not {with_row_counts(repeated)}.")
    codes, unmatched = match(given, areas)
    if unmatched:
        warnings.append(notice("predictor_rows_unmatched", labels=quotable(unmatched)))
    if absent := np.setdiff1d(np.arange(len(areas)), codes).tolist():
        warnings.append(notice("predictor_rows_missing", areas=[areas[area] for area in absent]))
    aligned = table.drop(columns="area").set_axis(codes)[codes != MISSING].reindex(range(len(areas)))

    predictors = Predictors({}, {})
    for name in aligned.columns:
        if (values := numbers(aligned[name])) is None:
            if 1 < len((grouping := encode(aligned[name])).levels) < len(areas):
                predictors.groupings[name] = grouping
        elif np.isfinite(values).any():
            predictors.numbers[name] = np.where(np.isfinite(values), values, np.nan)
    return predictors
