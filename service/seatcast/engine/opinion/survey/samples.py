"""Respondents, coded on the frame's areas and levels. Messages name labels and counts, never a row."""

import datetime
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from seatcast.engine.declared.election import Election
from seatcast.engine.errors import InvalidInput, count_rows, listed
from seatcast.engine.notices import Notice, notice
from seatcast.engine.opinion.survey.choices import code_votes
from seatcast.engine.opinion.survey.frame import RESERVED, Frame, require_columns
from seatcast.engine.opinion.survey.labels import (
    MISSING,
    Coded,
    encode,
    match,
    numbers,
    quotable,
    with_row_counts,
)
from seatcast.engine.opinion.survey.matching import label_key
from seatcast.engine.opinion.survey.periods import TIME_COLUMNS, Periods, code_periods, read_dates

MAX_RESPONDENTS = 1_000_000
MAX_SOURCES = 100
SMALL_SAMPLE = 100


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    """Arrays by respondent. Codes follow the frame's levels, and are `MISSING` for a blank."""

    area: np.ndarray
    traits: dict[str, np.ndarray]
    """Only those that this sample asked."""
    turnout: np.ndarray
    """From 0 to 1, or NaN."""
    weight: np.ndarray
    """With mean 1."""


@dataclass(frozen=True, eq=False, repr=False)
class Survey(Sample):
    vote: np.ndarray
    choices: tuple[str, ...]
    """The parties and groups that anyone named, and last `OTHERS` if anyone chose another."""
    source: Coded
    """Never missing."""
    period: np.ndarray
    periods: Periods = field(kw_only=True)


def code_survey(
    table: pd.DataFrame, frame: Frame, election: Election, as_of: datetime.date, warnings: list[Notice]
) -> Survey:
    require_columns("survey", table, "area", "vote")
    if "date" in table:
        later = read_dates(table["date"]) > np.datetime64(as_of)
        if len(table) and later.all():
            raise InvalidInput("as_of", f"Every response is dated after {as_of}. Give a later date.")
        table = table[~later]
    table, sample = code_sample("survey", table, frame, "turnout", warnings)
    vote = code_votes(election, table["vote"], warnings)
    periods, period = code_periods(table, election.date)

    used = {*RESERVED, *TIME_COLUMNS, *(label_key(name) for name in frame.traits)}
    if unused := [name for name in table.columns if label_key(name) not in used]:
        warnings.append(notice("survey_columns_unused", columns=unused))
    warnings.extend(_thin_spots(frame, sample, int((vote.codes != MISSING).sum())))
    return Survey(
        **vars(sample),
        vote=vote.codes,
        choices=vote.levels,
        source=code_sources(table),
        period=period,
        periods=periods,
    )


def code_sample(
    name: str, table: pd.DataFrame, frame: Frame, outcome: str, warnings: list[Notice]
) -> tuple[pd.DataFrame, Sample]:
    """The rows that belong to the frame's population, and their codes. `outcome` holds the turnout."""
    if not 0 < len(table) <= MAX_RESPONDENTS:
        raise InvalidInput(name, f"It has {count_rows(len(table))}. Give 1 to {MAX_RESPONDENTS:,}.")
    given = encode(table["area"])
    area = _match(name, "area", given, frame.areas, warnings)
    weight = read_weights(name, table)
    kept = ((area != MISSING) | (given.codes == MISSING)) & (weight > 0)
    if not kept.any():
        raise InvalidInput(f"{name}.weight", "Give at least one respondent a weight above zero.")
    table = table[kept]

    columns = {label_key(column): column for column in table.columns if column != outcome}
    traits = {
        trait: _match(name, trait, encode(table[column]), coded.levels, warnings)
        for trait, coded in frame.traits.items()
        if (column := columns.get(label_key(trait))) is not None
    }
    turnout = numbers(table[outcome]) if outcome in table else np.full(len(table), np.nan)
    if turnout is None or ((turnout < 0) | (turnout > 1)).any():
        raise InvalidInput(
            f"{name}.{outcome}", "Give 1 for a voter, 0 for a non-voter, or a chance in between."
        )
    return table, Sample(area[kept], traits, turnout, weight[kept] / weight[kept].mean())


def _thin_spots(frame: Frame, sample: Sample, answers: int) -> Iterator[Notice]:
    if answers < SMALL_SAMPLE:
        yield notice("survey_small", answers=answers)
    if blank := int((sample.area == MISSING).sum()):
        yield notice("survey_area_blank", rows=blank)
    if silent := [area for area, rows in Coded(frame.areas, sample.area).rows_by_level().items() if not rows]:
        yield notice("areas_unsurveyed", areas=silent)
    for name, codes in sample.traits.items():
        trait, percent = frame.traits[name], 100 * frame.shares_of(name)
        unheard = np.setdiff1d(np.flatnonzero(percent), codes)
        if len(unheard):
            largest = unheard[np.argsort(-percent[unheard], kind="stable")]
            levels = {trait.levels[level]: percent[level] for level in largest}
            yield notice("levels_unsurveyed", trait=name, levels=levels)


def _match(
    name: str, column: str, given: Coded, levels: tuple[str, ...], warnings: list[Notice]
) -> np.ndarray:
    codes, unmatched = match(given, levels)
    if unmatched and (codes == MISSING).all():
        raise InvalidInput(
            f"{name}.{column}",
            f"The frame has none of its labels: {with_row_counts(unmatched)}. "
            f"Use the frame's: {listed(levels)}.",
        )
    if unmatched and column == "area":
        warnings.append(notice("sample_areas_unmatched", table=name, labels=quotable(unmatched)))
    elif unmatched:
        warnings.append(
            notice("sample_levels_unmatched", table=name, trait=column, labels=quotable(unmatched))
        )
    return codes


def read_weights(name: str, table: pd.DataFrame) -> np.ndarray:
    """A blank weight is the mean of the others."""
    weight = numbers(table["weight"]) if "weight" in table else np.ones(len(table))
    if weight is None or (np.isinf(weight) | (weight < 0)).any():
        raise InvalidInput(f"{name}.weight", "Give each weight as a number, zero or more.")
    blank = np.isnan(weight)
    return np.where(blank, 1 if blank.all() else weight[~blank].mean(), weight)


def code_sources(table: pd.DataFrame) -> Coded:
    source = encode(table["source"]) if "source" in table else Coded((), np.full(len(table), MISSING))
    if len(source.levels) > MAX_SOURCES:
        raise InvalidInput(
            "survey.source", f"It has {len(source.levels):,} values. The limit is {MAX_SOURCES}."
        )
    blank = source.codes == MISSING
    levels = (*source.levels, "survey") if blank.any() else source.levels
    return Coded(levels, np.where(blank, len(source.levels), source.codes).astype(np.int32))
