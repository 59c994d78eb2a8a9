"""Respondents: when they were asked, their votes, and their areas and traits in the frame's codes.

Messages name labels and counts, never a row.
"""

import datetime
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from seatcast.engine.arrays.shapes import Float, Int, Shaped
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS
from seatcast.engine.errors import InvalidInput, count_rows, listed
from seatcast.engine.notices import Notice, notice
from seatcast.engine.opinion.survey.frame import RESERVED, Frame, code_labels, refuse_over, require_columns
from seatcast.engine.opinion.survey.labels import (
    MISSING,
    Coded,
    PartyNames,
    encode,
    label_key,
    match,
    numbers,
    quotable,
    with_row_counts,
)
from seatcast.engine.opinion.survey.model import MAX_RESPONDENTS

MAX_PERIODS = 520
TIME_COLUMNS = ("date", "period", "weeks_left")
WEEK = np.timedelta64(7, "D")
MAX_CHOICES = 40
_NO_CHOICE = frozenset(
    label_key(answer)
    for answer in (
        *("undecided", "don't know", "don’t know", "dont know", "do not know", "dk", "not sure", "unsure"),
        *("refused", "no answer", "prefer not to say", "na", "n/a", "none", "blank", "spoilt", "abstain"),
        *("would not vote", "will not vote", "won't vote", "did not vote", "not voting", "stayed home"),
    )
)
MAX_SOURCES = 100
SMALL_SAMPLE = 100


@dataclass(frozen=True, eq=False)
class Periods(Coded):
    """The periods in which anyone answered, earliest first. Dates fall into weeks that end on the last."""

    time: Float[np.ndarray, "period"]
    """Rising, in weeks or in the unit of the survey's `period`, and 0 for the last."""
    ahead: float | None
    """How long after the last period the election is, if that is known."""


def read_dates(column: pd.Series) -> Shaped[np.ndarray, "row"]:
    dates = pd.to_datetime(column.astype(object), format="ISO8601", errors="coerce", utc=True)
    if (dates.isna() & column.notna()).any():
        raise InvalidInput("survey.date", "Write each date as 2027-09-01, or leave it blank.")
    return dates.dt.tz_localize(None).to_numpy("datetime64[D]")


def code_periods(table: pd.DataFrame, election_day: datetime.date | None) -> Periods:
    """Rows that give none are `MISSING`; a survey without any has one period."""
    column = next((name for name in TIME_COLUMNS if name in table and table[name].notna().any()), None)
    if column is None:
        return Periods(("all",), np.zeros(len(table), np.int32), np.zeros(1), None)
    periods = _weeks(table[column], election_day) if column == "date" else _steps(table[column])
    refuse_over(f"survey.{column}", "Its periods", len(periods.levels), MAX_PERIODS)
    return periods


def _weeks(column: pd.Series, election_day: datetime.date | None) -> Periods:
    dates = read_dates(column)
    last = np.nanmax(dates)
    codes, time = pd.factorize(np.ceil((dates - last) / WEEK), sort=True)
    ahead = max(float((np.datetime64(election_day) - last) / WEEK), 0) if election_day else None
    return Periods(tuple(str(last + int(week) * WEEK) for week in time), codes, time, ahead)


def _steps(column: pd.Series) -> Periods:
    if (values := numbers(column)) is None:
        named = encode(column)
        return Periods(named.levels, named.codes, np.arange(1.0 - len(named.levels), 1), None)
    sign = -1 if column.name == "weeks_left" else 1
    codes, time = pd.factorize(sign * values, sort=True)
    labels = tuple(f"{sign * step:.15g}" for step in time)
    return Periods(labels, codes, time - time[-1], max(-float(time[-1]), 0) if sign < 0 else None)


def code_votes(election: Election, column: pd.Series, warnings: list[Notice]) -> Coded:
    """The votes, with the choices that anyone named as levels: in the election's order, `OTHERS` last."""
    answers, names = encode(column), PartyNames(election)
    rows = answers.rows_by_level()
    meant = {label: names.identify(label) for label in rows}
    order = dict.fromkeys((*election.groups, *election.party_ids))
    undeclared = [label for label, name in meant.items() if name not in order]
    silent = {label: rows[label] for label in undeclared if label_key(label) in _NO_CHOICE}
    meant |= {label: OTHERS for label in undeclared if meant[label]}
    if unknown := {label: rows[label] for label in rows if meant[label] is None and label not in silent}:
        raise InvalidInput(
            "survey.vote",
            f"Unknown party: {with_row_counts(unknown)}. Use one of "
            f"{listed((*election.groups, *election.party_ids))}, add the name to a party's `aliases`, "
            "write `other`, or leave the answer blank.",
        )
    if silent:
        warnings.append(notice("votes_for_no_party", labels=quotable(silent)))

    # Once anyone names a group, its members can be measured only together.
    named = set(meant.values())
    pooled = {party: group for group in election.groups if group in named for party in election.groups[group]}
    meant = {label: name and pooled.get(name, name) for label, name in meant.items()}
    choices = [name for name in order if name != OTHERS and name in meant.values()]
    choices += [OTHERS] * (OTHERS in named)
    if not 2 <= len(choices) <= MAX_CHOICES:
        raise InvalidInput(
            "survey.vote",
            f"The answers name {len(choices)} of the parties. Give a survey with 2 to {MAX_CHOICES}.",
        )
    codes = [MISSING if name is None else choices.index(name) for name in meant.values()]
    return Coded(tuple(choices), answers.recode(codes))


@dataclass(frozen=True, eq=False, repr=False)
class Respondents:
    """Codes follow the frame's levels, and are `MISSING` for a blank."""

    area: Int[np.ndarray, "respondent"]
    traits: dict[str, Int[np.ndarray, "respondent"]]
    """Only those that this sample asked."""
    turnout: Float[np.ndarray, "respondent"]
    """From 0 to 1, or NaN."""
    weight: Float[np.ndarray, "respondent"]
    """With mean 1."""

    @property
    def variables(self) -> dict[str, Int[np.ndarray, "respondent"]]:
        return {"area": self.area, **self.traits}


@dataclass(frozen=True, eq=False, repr=False)
class Survey(Respondents):
    vote: Int[np.ndarray, "respondent"]
    choices: tuple[str, ...]
    """The parties and groups that anyone named, and last `OTHERS` if anyone chose another."""
    source: Coded
    """Never missing."""
    period: Periods
    day: Float[np.ndarray, "respondent"]
    """The interview's, as an ordinal, or NaN."""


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
    period = code_periods(table, election.date)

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
        day=_days(table, period, election.date),
    )


def _days(table: pd.DataFrame, period: Periods, election_day: datetime.date | None) -> np.ndarray:
    if "date" in table and table["date"].notna().any():
        return (read_dates(table["date"]) - np.datetime64(datetime.date.min)) / np.timedelta64(1, "D") + 1
    if period.ahead is None or election_day is None:
        return np.full(len(table), np.nan)
    return np.append(election_day.toordinal() + 7 * (period.time - period.ahead), np.nan)[
        period.codes
    ].round()


def code_sample(
    name: str, table: pd.DataFrame, frame: Frame, outcome: str, warnings: list[Notice]
) -> tuple[pd.DataFrame, Respondents]:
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
    return table, Respondents(area[kept], traits, turnout, weight[kept] / weight[kept].mean())


def _thin_spots(frame: Frame, sample: Respondents, answers: int) -> Iterator[Notice]:
    if answers < SMALL_SAMPLE:
        yield notice("survey_small", answers=answers)
    if blank := int((sample.area == MISSING).sum()):
        yield notice("survey_area_blank", rows=blank)
    if silent := [area for area, rows in Coded(frame.areas, sample.area).rows_by_level().items() if not rows]:
        yield notice("areas_unsurveyed", areas=silent)
    for name, codes in sample.traits.items():
        trait, percent = frame.traits[name], 100 * frame.shares_of(name)
        unsampled = np.setdiff1d(np.flatnonzero(percent), codes)
        if len(unsampled):
            largest = unsampled[np.argsort(-percent[unsampled], kind="stable")]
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


def read_weights(name: str, table: pd.DataFrame) -> Float[np.ndarray, "row"]:
    """A blank weight is the mean of the others."""
    weight = numbers(table["weight"]) if "weight" in table else np.ones(len(table))
    if weight is None or (np.isinf(weight) | (weight < 0)).any():
        raise InvalidInput(f"{name}.weight", "Give each weight as a number, zero or more.")
    blank = np.isnan(weight)
    return np.where(blank, 1 if blank.all() else weight[~blank].mean(), weight)


def code_sources(table: pd.DataFrame) -> Coded:
    column = table["source"] if "source" in table else pd.Series(np.nan, table.index)
    return code_labels("survey.source", column, MAX_SOURCES, "survey")
