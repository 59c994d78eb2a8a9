"""How far each count has come, from a percent, from precincts reporting, or from a word."""

import re

import numpy as np

from seatcast.reading.columns import Column
from seatcast.reading.headers import spelling
from seatcast.reading.numbers import PERCENT, VOTES, peek, read_numbers
from seatcast.reading.parties import Figures
from seatcast.reading.tally import Tally
from seatcast.reading.vocabulary import FINISHED

FIGURES = ("counted_percent", "units_counted", "units_total", "outstanding")
COUNTED, UNITS, ALL_UNITS, OUTSTANDING = FIGURES
STATUS = "finished"
FAR_SHORT = 0.6
"""With less than this share of its expected votes, a count is most likely unfinished."""
MOST_UNFINISHED = 0.95
MOST_EMPTY = 0.05
"""Of the precincts in a final count. Some have no voters."""
_ESTIMATED = "Of an unfinished count, the percent is estimated from the previous votes."
_RATIO = re.compile(r"(\d[\d,.]*) ?(?:/|[^\W\d]{2,5}) ?(\d[\d,.]*)\b[^\d/]{0,40}")
_BOUND = re.compile(r"[<>≤≥~≈] ?(\d+(?:[.,]\d+)?) ?%?")
_IN_BRACKETS = re.compile(r"^[^%]*\((\d+(?:[.,]\d+)?) ?%\)")
_HAS_RATIO = r"%\)|\d ?(/|\pL{2,5}) ?\d|^[<>≤≥~≈] ?\d"


def by_part(tally: Tally, values: np.ndarray) -> np.ndarray:
    """A figure on one row of a part holds for its blank rows too."""
    given, spread = np.flatnonzero(~np.isnan(values))[::-1], np.full(len(values), np.nan)
    spread[tally.part[given]] = values[given]
    return spread[tally.part]


def percents(column: Column) -> np.ndarray:
    """A column's numbers, with `12/40`, `12 of 40` and `12 (30%)` as 30, and `>95%` as 95."""

    def ratio(text: str) -> float:
        if bound := _BOUND.fullmatch(text):
            figure = float(bound[1].replace(",", "."))
            return 99 if figure == 100 else figure
        if inner := _IN_BRACKETS.search(text):
            return float(inner[1].replace(",", "."))
        found = _RATIO.fullmatch(text[:100])
        done, of = (float(re.sub(r"\D", "", part)) for part in found.groups()) if found else (1, 0)
        return 100 * done / of if done <= of and of else np.nan

    if not column.matching(_HAS_RATIO).any():
        return peek(column)
    ratios = column.each(ratio, float)
    return np.where(np.isnan(ratios), peek(column), ratios)


def read_counted(tally: Tally, figures: Figures, in_rows: dict[str, np.ndarray]) -> np.ndarray:
    """Each row's percent counted; 0 where its report has no votes. `in_rows` are the figures that labels gave."""
    table, found, report = tally.table, tally.found, tally.report
    columns = {
        field: read_numbers(table, found[field], VOTES) for field in (UNITS, ALL_UNITS) if field in found
    }
    given = {meaning: by_part(tally, values) for meaning, values in (in_rows | columns).items()}
    if column := found.get(COUNTED):
        given[COUNTED] = _read_percent(tally, column)
    elif table.options.unit == "fraction" and COUNTED in given:
        given[COUNTED] *= 100
    parts = (tally.part == np.arange(len(table))) & np.isin(tally.part, tally.part[~table.aside])
    votes = np.bincount(tally.part[figures.rows], np.nan_to_num(figures.values), len(table))

    def added(values: np.ndarray) -> np.ndarray:
        return np.bincount(report, np.nan_to_num(values) * parts, len(table))[report]

    if COUNTED in given or not given.keys() & {UNITS, ALL_UNITS}:
        share = np.nan_to_num(given.get(COUNTED, np.full(len(table), 100.0)), nan=100) / 100
        blank = np.bincount(tally.part[figures.rows], ~np.isnan(figures.values), len(table)) == 0
        waiting = (votes == 0) & (blank | (share < 1) | (added(votes == 0) > MOST_EMPTY * added(parts)))
        # A part with no votes yet is taken to be as large as the others.
        full = added(votes / share.clip(1e-9)) * (1 + added(waiting) / added(votes > 0).clip(1))
        percent = 100 * (added(votes) / full.clip(1e-9) if tally.part_columns else share)
    elif given.keys() >= {UNITS, ALL_UNITS}:
        wrong = ~(given[UNITS] <= given[ALL_UNITS]) & (votes > 0)
        table.fault(wrong, found.get(UNITS), f"Give `{UNITS}`, and `{ALL_UNITS}` at least as large.")
        # Postal votes come before any precinct.
        percent = np.maximum(100 * added(given[UNITS]) / added(given[ALL_UNITS]).clip(1), 1)
    else:
        raise table.unclear("column", f"`{UNITS}` and `{ALL_UNITS}` are read together. Name both.")
    seen, unfinished = added(votes) / tally.expected, np.zeros(len(table), bool)
    if column := found.get(STATUS):
        unfinished |= ~np.isin(tally.part, tally.part[_says_finished(tally, column, seen)])
        column.note = _ESTIMATED
    if column := found.get(OUTSTANDING):
        left = percents(column)
        unfinished |= np.isin(tally.part, tally.part[column.has_value() & (left != 0)])
        column.note = _ESTIMATED
        if is_percent(column) and not tally.part_columns:
            left = by_part(tally, left)
            percent = np.where((percent == 100) & (left <= 100), np.maximum(100 - left, 1), percent)
            column.note = "The percent that is still to be counted."
    unfinished |= given.get(OUTSTANDING, 0) > 0
    guess = np.nan_to_num(seen, nan=0.5).clip(0.01, MOST_UNFINISHED)
    percent = np.where((added(unfinished) > 0) & (percent == 100), 100 * guess, percent)
    return np.where(added(votes) > 0, percent.round(8), 0)


def is_percent(column: Column) -> bool:
    return bool(re.search("percent|pct", spelling(column.header)) or column.matching("%").any())


def _says_finished(tally: Tally, column: Column, seen: np.ndarray) -> np.ndarray:
    """A 1 is a yes only among noughts and ones. Elsewhere it is the first round, or one precinct."""
    counting = (peek(column) == 1) & ((peek(column) > 1).any() | (seen < FAR_SHORT))
    return (column.matching(FINISHED) & ~counting) | (tally.table.told(column) == STATUS)


def _read_percent(tally: Tally, column: Column) -> np.ndarray:
    table, ratios = tally.table, column.matching(_HAS_RATIO)
    percent = percents(column) if ratios.any() else read_numbers(table, column, PERCENT)
    table.fault_cells(~(percent <= 100) & column.filled(), column, "would pass for declared. Give a percent.")
    bare = ~ratios & ~column.matching("%") & ~np.isnan(percent)
    if table.options.unit == "fraction":
        table.fault_cells(bare & (percent > 1), column, "is over 1, and `unit` is `fraction`. Correct one.")
        percent, column.note = (
            np.where(bare, percent * 100, percent).round(10),
            "Fractions of 1, made percent.",
        )
    elif (
        not table.options.unit and table.source.format == "workbook" and 0 < percent[bare].max(initial=0) <= 1
    ):
        message = "No figure is above 1, and a spreadsheet stores 100% as 1. Give `unit=fraction` or `unit=percent`."
        raise table.unclear(column, message, unit="fraction")
    spread = by_part(tally, percent)
    differs = ~np.isnan(percent) & (percent != spread)
    table.fault_cells(differs, column, "differs from an earlier row of this district. Make them agree.")
    return spread
