"""The population, as cells of area and traits."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from seatcast.engine.arrays.codes import distinct_rows, example_rows
from seatcast.engine.errors import InvalidInput, count_rows, listed
from seatcast.engine.opinion.survey.labels import MISSING, Coded, encode, numbers
from seatcast.engine.opinion.survey.matching import label_key

MAX_CELLS = 5_000_000
MAX_AREAS = 5000
MAX_TRAITS = 30
MAX_LEVELS = 1000
NOT_STATED = "(blank)"
"""The level of cells that leave a trait blank."""
RESERVED = frozenset({"area", "count", "vote", "turnout", "weight", "source", "date", "period"})


@dataclass(frozen=True, eq=False)
class Frame:
    """The cells that hold anyone, sorted by area. No code is missing."""

    area: Coded
    traits: dict[str, Coded]
    count: np.ndarray

    @property
    def areas(self) -> tuple[str, ...]:
        return self.area.levels

    @property
    def adults(self) -> np.ndarray:
        """By area."""
        return np.bincount(self.area.codes, self.count, len(self.areas))

    def shares_of(self, trait: str) -> np.ndarray:
        """By level: its part of all adults."""
        coded = self.traits[trait]
        return np.bincount(coded.codes, self.count, len(coded.levels)) / self.count.sum()


def code_frame(table: pd.DataFrame, asked: Iterable[str]) -> Frame:
    """The frame over the traits that are among the columns `asked`; cells that then coincide are merged."""
    require_columns("frame", table, "area", "count")
    if len(table) > MAX_CELLS:
        raise InvalidInput("frame", f"It has {len(table):,} cells. The limit is {MAX_CELLS:,}: merge levels.")
    count = numbers(table["count"])
    if count is None or not (np.isfinite(count) & (count >= 0)).all():
        raise InvalidInput("frame.count", "Give every cell a number of people, zero or more.")
    area = encode(table["area"])
    if blanks := int((area.codes == MISSING).sum()):
        raise InvalidInput("frame.area", f"It is blank in {count_rows(blanks)}. Give every cell its area.")
    _refuse_over("frame.area", len(area.levels), MAX_AREAS, "areas")
    empty = np.bincount(area.codes, count, len(area.levels)) == 0
    if empty.any() or not len(table):
        where = listed(np.array(area.levels)[empty]) or "the frame"
        raise InvalidInput("frame.count", f"Nobody lives in {where}. Give each area a count above zero.")

    shared = {label_key(name) for name in asked} - RESERVED
    names = [name for name in table.columns if label_key(name) in shared]
    _refuse_over("frame", len(names), MAX_TRAITS, "traits in common with the surveys")
    traits = {name: _code_trait(name, table[name]) for name in names}

    cell = distinct_rows([area.codes, *(trait.codes for trait in traits.values())])
    merged = np.bincount(cell, count)
    kept = example_rows(cell)[merged > 0]
    return Frame(area.take(kept), {name: t.take(kept) for name, t in traits.items()}, merged[merged > 0])


def require_columns(name: str, table: pd.DataFrame, *columns: str) -> None:
    for column in columns:
        if column not in table:
            raise InvalidInput(name, f"It has no column `{column}`. Upload it again with one.")


def _code_trait(name: str, column: pd.Series) -> Coded:
    trait = encode(column)
    _refuse_over(f"frame.{name}", len(trait.levels), MAX_LEVELS, "levels")
    blank = trait.codes == MISSING
    if not blank.any():
        return trait
    return Coded((*trait.levels, NOT_STATED), np.where(blank, len(trait.levels), trait.codes))


def _refuse_over(field: str, size: int, limit: int, kind: str) -> None:
    if size > limit:
        raise InvalidInput(field, f"It has {size:,} {kind}. The limit is {limit:,}: merge or drop some.")
