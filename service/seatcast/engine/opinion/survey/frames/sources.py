"""The samples and margins of a frame build, coded on one set of areas, traits and levels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from seatcast.engine.errors import InvalidInput, listed, unknown
from seatcast.engine.notices import Notice, notice
from seatcast.engine.opinion.survey.frame import MAX_AREAS, MAX_TRAITS, require_columns
from seatcast.engine.opinion.survey.frames.features import AREA
from seatcast.engine.opinion.survey.frames.margins import Targets
from seatcast.engine.opinion.survey.frames.options import MARGINS, SAMPLES, FrameBuild
from seatcast.engine.opinion.survey.labels import (
    MISSING,
    encode,
    match,
    numbers,
    quotable,
)
from seatcast.engine.opinion.survey.matching import label_key
from seatcast.engine.opinion.survey.samples import read_weights

MAX_LEVELS = 100
MAX_ROWS = 10_000_000
_NOT_TRAITS = frozenset({"area", "count", "weight"})


@dataclass(frozen=True, eq=False, repr=False)
class People:
    codes: np.ndarray
    """By row and column: the area, then the traits."""
    weights: np.ndarray


@dataclass(frozen=True, eq=False)
class Layout:
    areas: tuple[str, ...]
    traits: dict[str, tuple[str, ...]]

    @property
    def columns(self) -> dict[str, tuple[str, ...]]:
        return {"area": self.areas, **self.traits}

    def code(self, name: str, table: pd.DataFrame, warnings: list[Notice]) -> tuple[np.ndarray, np.ndarray]:
        """The rows that lie in the census's areas (all, for a table without areas), and their codes."""
        given = {label_key(column): column for column in table.columns}
        codes = np.full((len(table), len(self.columns)), MISSING, np.int16)
        for position, (column, levels) in enumerate(self.columns.items()):
            if label_key(column) in given:
                codes[:, position], unmatched = match(encode(table[given[label_key(column)]]), levels)
                if unmatched:
                    warnings.append(notice("census_lacks_areas", table=name, labels=quotable(unmatched)))
        if "area" not in table:
            return np.arange(len(table)), codes
        if blank := int((encode(table["area"]).codes == MISSING).sum()):
            warnings.append(notice("source_area_blank", rows=blank, table=name))
        kept = np.flatnonzero(codes[:, AREA] != MISSING)
        if not len(kept):
            raise InvalidInput(f"{name}.area", f"No row lies in an area of the census: {listed(self.areas)}.")
        return kept, codes[kept]

    def people(self, name: str, table: pd.DataFrame, warnings: list[Notice]) -> People:
        kept, codes = self.code(SAMPLES + name, table, warnings)
        weights = read_weights(SAMPLES + name, table)[kept]
        if not weights.any():
            raise InvalidInput(f"{SAMPLES}{name}.weight", "Give at least one person a weight above zero.")
        return People(codes[weights > 0], weights[weights > 0] / weights[weights > 0].mean())

    def targets(self, name: str, table: pd.DataFrame, warnings: list[Notice]) -> Targets:
        kept, codes = self.code(MARGINS + name, table, warnings)
        return Targets.merged(name, codes, read_counts(name, table)[kept])


@dataclass(frozen=True, eq=False, repr=False)
class Sources:
    samples: dict[str, pd.DataFrame]
    margins: dict[str, pd.DataFrame]
    census: str
    layout: Layout


def choose_sources(build: FrameBuild, tables: Mapping[str, pd.DataFrame]) -> Sources:
    chosen = build.choose_tables(tables)
    samples, margins = (
        {name.removeprefix(kind): tables[name] for name in chosen if name.startswith(kind)}
        for kind in (SAMPLES, MARGINS)
    )
    for name, table in samples.items():
        require_columns(SAMPLES + name, table, "area")
    for name, table in margins.items():
        read_counts(name, table)
    if (rows := sum(map(len, samples.values()))) > MAX_ROWS:
        raise InvalidInput("samples", f"They have {rows:,} rows. The limit is {MAX_ROWS:,}: leave some out.")

    by_area = [name for name, table in margins.items() if "area" in table]
    if not by_area:
        raise InvalidInput("margins", "None has a column `area`. Upload one that counts each area's people.")
    census = build.census or max(by_area, key=lambda name: (margins[name].shape[1], len(margins[name])))
    if census not in by_area:
        raise unknown("census", "margin by area", census, by_area)
    traits = _list_traits(build.traits, samples, margins, census)
    return Sources(samples, margins, census, Layout(_list_areas(census, margins[census]), traits))


def read_counts(name: str, table: pd.DataFrame) -> np.ndarray:
    require_columns(MARGINS + name, table, "count")
    counts = numbers(table["count"])
    if counts is None or not ((counts >= 0) & (counts <= 1e12)).all() or not counts.any():
        raise InvalidInput(f"{MARGINS}{name}.count", "Give every row a number from 0 to 1e12, not all zero.")
    return counts


def _list_areas(name: str, census: pd.DataFrame) -> tuple[str, ...]:
    area = encode(census["area"])
    totals = np.bincount(area.codes + 1, read_counts(name, census), len(area.levels) + 1)[1:]
    areas = tuple(label for label, total in zip(area.levels, totals, strict=True) if total > 0)
    if not 0 < len(areas) <= MAX_AREAS:
        raise InvalidInput(f"{MARGINS}{name}.area", f"It has {len(areas):,} areas. Give 1 to {MAX_AREAS:,}.")
    return areas


def _list_traits(
    wanted: Sequence[str] | None,
    samples: Mapping[str, pd.DataFrame],
    margins: Mapping[str, pd.DataFrame],
    census: str,
) -> dict[str, tuple[str, ...]]:
    """Each trait's levels in all the tables together, spelled as the census or the first to have them does."""
    tables = [margins[census], *samples.values(), *margins.values()]
    columns: dict[str, list[pd.Series]] = {}
    for table in tables:
        for name in table.columns:
            if label_key(name) not in _NOT_TRAITS:
                columns.setdefault(label_key(name), []).append(table[name])
    for name in wanted or ():
        if label_key(name) not in columns:
            raise unknown("traits", "column", name, (str(found[0].name) for found in columns.values()))
    chosen = [columns[key] for key in dict.fromkeys(map(label_key, wanted or columns))]
    if not 0 < len(chosen) <= MAX_TRAITS:
        raise InvalidInput("traits", f"The tables have {len(chosen)}. Name 1 to {MAX_TRAITS} of them.")

    traits = {}
    for found in chosen:
        name = str(found[0].name)
        labels = [label for column in found for label in column.dropna().unique()]
        traits[name] = encode(pd.Series(labels, dtype=object)).levels
        if not 0 < len(traits[name]) <= MAX_LEVELS:
            raise InvalidInput(
                "traits",
                f"`{name}` has {len(traits[name]):,} levels. Give it 1 to {MAX_LEVELS}, or name the traits without it.",
            )
    return traits
