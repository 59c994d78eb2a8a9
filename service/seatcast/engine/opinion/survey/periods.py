"""When the respondents were asked."""

import datetime
from dataclasses import dataclass

import numpy as np
import pandas as pd

from seatcast.engine.errors import InvalidInput
from seatcast.engine.opinion.survey.labels import MISSING, Coded, encode, numbers

MAX_PERIODS = 520
TIME_COLUMNS = ("date", "period", "weeks_left")
WEEK = np.timedelta64(7, "D")


@dataclass(frozen=True, eq=False)
class Periods:
    """The periods in which anyone answered, earliest first. Dates fall into weeks that end on the last."""

    labels: tuple[str, ...]
    time: np.ndarray
    """By period: rising, in weeks or in the unit of the survey's `period`, and 0 for the last."""
    ahead: float | None
    """How long after the last period the election is, if that is known."""


def read_dates(column: pd.Series) -> np.ndarray:
    dates = pd.to_datetime(column.astype(object), format="ISO8601", errors="coerce", utc=True)
    if (dates.isna() & column.notna()).any():
        raise InvalidInput("survey.date", "Write each date as 2027-09-01, or leave it blank.")
    return dates.dt.tz_localize(None).to_numpy("datetime64[D]")


def code_periods(table: pd.DataFrame, election_day: datetime.date | None) -> tuple[Periods, np.ndarray]:
    """The periods, and each row's. Rows that give none are `MISSING`; a survey without any has one period."""
    column = next((name for name in TIME_COLUMNS if name in table and table[name].notna().any()), None)
    if column is None:
        return Periods(("all",), np.zeros(1), None), np.zeros(len(table), np.int32)
    periods, codes = _weeks(table[column], election_day) if column == "date" else _steps(table[column])
    if len(periods.labels) > MAX_PERIODS:
        raise InvalidInput(
            f"survey.{column}", f"It spans {len(periods.labels):,} periods. The limit is {MAX_PERIODS}."
        )
    return periods, codes


def _weeks(column: pd.Series, election_day: datetime.date | None) -> tuple[Periods, np.ndarray]:
    dates = read_dates(column)
    last = np.nanmax(dates)
    time, codes = _distinct(np.ceil((dates - last) / WEEK))
    labels = tuple(str(last + int(week) * WEEK) for week in time)
    ahead = max(float((np.datetime64(election_day) - last) / WEEK), 0) if election_day else None
    return Periods(labels, time, ahead), codes


def _steps(column: pd.Series) -> tuple[Periods, np.ndarray]:
    values = numbers(column)
    if values is None:
        named: Coded = encode(column)
        return Periods(named.levels, np.arange(1.0 - len(named.levels), 1), None), named.codes
    sign = -1 if column.name == "weeks_left" else 1
    time, codes = _distinct(sign * values)
    labels = tuple(f"{sign * step:.15g}" for step in time)
    return Periods(labels, time - time[-1], max(-float(time[-1]), 0) if sign < 0 else None), codes


def _distinct(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    known = ~np.isnan(values)
    distinct = np.unique(values[known])
    return distinct, np.where(known, np.searchsorted(distinct, values), MISSING).astype(np.int32)
