"""Columns and rows that may say how far a count has come. None is final because one was not understood."""

from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from seatcast.engine.declared.names import fold, is_remainder
from seatcast.reading.columns import Column
from seatcast.reading.groups import constant_within, numbered
from seatcast.reading.headers import IGNORE, ignores_the_rest, spelling, words_of
from seatcast.reading.layout import LEVEL
from seatcast.reading.numbers import share_of_numbers
from seatcast.reading.parties import Figures
from seatcast.reading.progress import ALL_UNITS, COUNTED, STATUS, UNITS, by_part, percents
from seatcast.reading.tally import PROGRESS, Tally
from seatcast.reading.vocabulary import ATTRIBUTES, FINISHED, NOT_A_PARTY, WON, mentions, speaks_of_progress

SHORT = 0.75
"""With less than this share of its expected votes, a count may well be unfinished."""
FAR_SHORT = 0.6
LARGE = 0.15
"""Of a report's votes."""
MOST_UNKNOWN, MOST_PRECINCTS = 5, 1000
"""Of the unknown names in one district, and of its precincts, for a row to be taken for progress."""
MOST_UNTESTED = 4
"""Of the small unknown lists that are asked about when no votes are expected to try them against."""
MOST_MISFIT = 0.4
"""Between the votes and a reading's share of those expected, in logs."""
MOST_SEARCHED = 30


class Gauge(NamedTuple):
    column: Column | None
    label: str
    """Where it is no column, the text of its rows."""
    values: np.ndarray
    """By part that has votes; NaN where it is no number."""
    hinted: bool
    """Whether its name speaks of progress."""
    is_list: bool
    """Whether it is otherwise taken for a small list."""


class Reading(NamedTuple):
    gauges: dict[str, Gauge]
    """By meaning."""
    share: np.ndarray
    """What it makes of each part's count."""

    @property
    def hints(self) -> int:
        return sum(gauge.hinted for gauge in self.gauges.values())


def ask_about_progress(tally: Tally, figures: Figures) -> None:
    """Each way to read the gauges is tried against the votes that the election expects, and the best proposed."""
    table = tally.table
    votes = np.bincount(tally.part[figures.rows], np.nan_to_num(figures.values), len(table))
    rows = np.flatnonzero(votes > 0)
    told = {*tally.found, *table.labels.values()} & PROGRESS
    if not len(rows) or told or ignores_the_rest(table):
        return None
    seen = _share_seen(tally, figures)[rows]
    short = bool((seen < SHORT).any())
    gauges = [*_columns(tally, rows), *_rows(tally, figures, rows, seen)]
    gauges = sorted(gauges, key=lambda gauge: not gauge.hinted)[:MOST_SEARCHED]

    def misfit(share: np.ndarray) -> float:
        known = ~np.isnan(seen)
        return float(np.abs(np.log(seen / share.clip(0.01)))[known].mean()) if known.any() else 0

    def is_likely(reading: Reading) -> bool:
        lists = [gauge for gauge in reading.gauges.values() if gauge.is_list]
        if reading.hints or not lists:
            # Where there are votes, something has been counted.
            return bool(reading.hints or reading.share.any())
        if np.isnan(seen).all():
            return sum(gauge.is_list for gauge in gauges) <= MOST_UNTESTED or (
                len(reading.gauges) == 1 and bool(lists[0].column)
            )
        # Among many small lists, one or two will fit by chance.
        strictly = len(reading.gauges) > 1 or not lists[0].column
        return misfit(reading.share) < (min(final - 0.05, MOST_MISFIT) if strictly else MOST_MISFIT)

    final, readings = misfit(np.ones(len(rows))), _readings(gauges, votes[rows], short)
    done = {id(gauge) for one in readings if (one.share == 1).all() for gauge in one.gauges.values()}
    readings = [one for one in readings if not done & set(map(id, one.gauges.values())) and is_likely(one)]
    best = min(readings, key=lambda one: (round(misfit(one.share), 1), -one.hints), default=None)
    # Counts do not keep step, so a figure that is the same everywhere must earn its reading.
    alone = (
        len(readings) == 1 and COUNTED in readings[0].gauges and (len(rows) < 3 or np.ptp(readings[0].share))
    )
    if best and (best.hints or misfit(best.share) <= final + (0.05 if alone else -0.02)):
        fractions = COUNTED in best.gauges and np.nanmax(best.gauges[COUNTED].values) <= 1
        return _ask(tally, best.gauges, **({"unit": "fraction"} if fractions else {}))
    for gauge in gauges:
        # One low turnout does not make a small list a number of precincts.
        may_be_units = np.nansum(gauge.values) < votes.sum() / 10 and (seen < SHORT).mean() > 0.25
        suspect = (gauge.hinted or (may_be_units if gauge.is_list else short)) and id(gauge) not in done
        if suspect and gauge.column and not _says_finished(tally, gauge.column, rows):
            texts = gauge.column.each(str)[rows]
            full = set(texts[seen >= SHORT]) - set(texts[seen < SHORT]) - {""}
            full = full if short and share_of_numbers(gauge.column) < 0.5 and len(full) < 4 else set()
            return _ask(tally, {STATUS: gauge}, label=[f"{text}:{STATUS}" for text in sorted(full)])
    for gauge in {id(gauge): gauge for one in readings for gauge in one.gauges.values()}.values():
        _ask(tally, {"list" if gauge.is_list else IGNORE: gauge})
    return None


def _share_seen(tally: Tally, figures: Figures) -> np.ndarray:
    """By row: its report's votes over those expected. An unknown name in every report may be filling the gap."""
    names, codes = numbered(figures.names)
    report, values = tally.report[figures.rows], np.nan_to_num(figures.values)
    large = values > LARGE * np.bincount(report, values)[report]
    everywhere = np.bincount(codes, values > 0) >= len(np.unique(tally.part[figures.rows[values > 0]]))
    doubtful = (
        everywhere & (np.bincount(codes, large) > 0) & ~np.array([_is_known(tally, name) for name in names])
    )
    counted = np.bincount(report, values * ~doubtful[codes], len(tally.table))
    return np.where(counted > 0, counted, np.nan)[tally.report] / tally.expected


def _is_known(tally: Tally, name: str) -> bool:
    known = tally.election.identify(name) or name in tally.election.voted_names
    return bool(known or is_remainder(name) or fold(name) in tally.table.labels)


def _readings(gauges: list[Gauge], votes: np.ndarray, short: bool) -> list[Reading]:
    """A percent or a fraction, or so many precincts of so many."""
    readings = []
    whole = [
        one
        for one in gauges
        if (one.values % 1 == 0).all() and (one.hinted or np.median(one.values / votes) < 0.1)
    ]
    for done, of in permutations(whole, 2):
        if (done.values <= of.values).all() and of.values.all():
            readings.append(Reading({UNITS: done, ALL_UNITS: of}, done.values / of.values))
    for gauge in gauges:
        given = gauge.values[~np.isnan(gauge.values)]
        if len(given) and given.min() >= 0 and given.max() <= 100:
            # A 1 is everything, unless the votes say that it is one in a hundred.
            unit = 1 if given.max() < 1 or (given.max() == 1 and (given.min() < 1 or not short)) else 100
            readings.append(Reading({COUNTED: gauge}, np.nan_to_num(gauge.values / unit, nan=1)))
    return readings


def _ask(tally: Tally, meanings: dict[str, Gauge], **proposal: Any) -> None:
    for meaning, (column, label, *_) in meanings.items():
        entry = tally.table.entry(column, meaning) if column else f"{label}:{meaning}"
        proposal.setdefault("column" if column else "label", []).append(entry)
    first = next(iter(meanings.values()))
    tally.table.ask(
        first.column or f"party {first.label[:60]!r}",
        "This may say how far the count has come, and without that every row passes for declared. Say what it "
        f"is: `{COUNTED}`, `{UNITS}` beside `{ALL_UNITS}`, `{STATUS}` or `{IGNORE}`.",
        **{option: value for option, value in proposal.items() if value},
    )


def _columns(tally: Tally, rows: np.ndarray) -> list[Gauge]:
    gauges = []
    for column in tally.table.columns:
        is_list, header = column in tally.table.unsure, column.header
        understood = column.read_as or (LEVEL in header and column.note)
        if column.mapped_to or column.filters or (understood and not is_list) or not column.filled().any():
            continue
        hinted, percent = speaks_of_progress(header), column.matching("%").any()
        known = spelling(header) in ATTRIBUTES or (NOT_A_PARTY.search(words_of(header)) and not percent)
        if not hinted and (known or mentions(header, ("turnout", *WON))):
            continue
        if not constant_within(tally.part, column) and (not hinted or share_of_numbers(column) > 0.5):
            continue
        values = by_part(tally, percents(column))[rows]
        numbers_rows = (len(rows) > 2 and (np.diff(values) == 1).all()) or not (
            column.position or spelling(header)
        )
        votes = is_list and (header in tally.election.voted_names or not np.median(np.nan_to_num(values)))
        if not (numbers_rows or votes):
            gauges.append(Gauge(column, "", values, hinted, is_list))
    return gauges


def _rows(tally: Tally, figures: Figures, rows: np.ndarray, seen: np.ndarray) -> list[Gauge]:
    """A small candidate is told from a row of progress only by a word, by standing everywhere, or by a shortfall."""
    if "party" not in tally.found:
        return []
    names, codes = numbered(figures.names)
    everywhere = np.flatnonzero(np.bincount(codes, figures.values > 0) >= len(rows)).tolist()[:200]
    unknown = [code for code in everywhere if not _is_known(tally, names[code])]
    # In one district with a long field, some minor candidate's votes will fit any turnout.
    telling = len(rows) > 1 or ((seen < FAR_SHORT).all() and len(unknown) <= MOST_UNKNOWN)
    gauges = []
    for code in unknown:
        own, hinted = codes == code, speaks_of_progress(names[code])
        values = np.bincount(tally.part[figures.rows[own]], figures.values[own], len(tally.table))[rows]
        if hinted or (telling and np.median(values) <= MOST_PRECINCTS):
            gauges.append(Gauge(None, names[code], values, hinted, True))
    return gauges


def _says_finished(tally: Tally, column: Column, rows: np.ndarray) -> bool:
    finished = column.matching(FINISHED)
    denied = column.filled() & ~finished & np.isin(tally.part, rows)
    return bool(np.isin(rows, tally.part[finished]).all() and not denied.any())
