"""Figures that may say how far a count has come. None is final because one was not understood."""

import re
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from seatcast.engine.declared.names import fold, is_remainder
from seatcast.reading.columns import Column
from seatcast.reading.groups import constant_within, numbered
from seatcast.reading.headers import IGNORE, ignores_the_rest, spelling, words_of
from seatcast.reading.numbers import is_numeric
from seatcast.reading.parties import Figures
from seatcast.reading.progress import (
    ALL_UNITS,
    COUNTED,
    FAR_SHORT,
    OUTSTANDING,
    UNITS,
    by_part,
    is_percent,
    percents,
)
from seatcast.reading.side_by_side import ANOTHER_IS_READ
from seatcast.reading.standings import Standings
from seatcast.reading.statuses import (
    SHORT,
    ask,
    ask_about_remarks,
    ask_about_statuses,
    propose_status,
    says_finished,
)
from seatcast.reading.strangers import LARGE
from seatcast.reading.sums import USUAL_TURNOUT
from seatcast.reading.tally import PROGRESS, Tally
from seatcast.reading.vocabulary import (
    ATTRIBUTES,
    LEFT_TO_COUNT,
    NOT_A_PARTY,
    PARTY_WORDS,
    TOTAL,
    VOTE_WORDS,
    WON,
    mentions,
    speaks_of_progress,
)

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
    paired: bool = False
    """Whether the names show one gauge to be the other's total."""

    @property
    def hints(self) -> int:
        return sum(gauge.hinted for gauge in self.gauges.values()) + self.paired


def ask_about_progress(tally: Tally, figures: Figures) -> None:
    table = tally.table
    votes = np.bincount(tally.part[figures.rows], np.nan_to_num(figures.values), len(table))
    rows = np.flatnonzero(votes > 0)
    told = {*tally.found, *table.labels.values()} & PROGRESS
    if not len(rows) or OUTSTANDING in told or ignores_the_rest(table):
        return
    columns = _columns(tally, rows)
    # Every precinct may have reported while postal votes are still to come.
    if told:
        if left := [one for one in columns if _is_named_outstanding(one) and np.nansum(one.values)]:
            _ask(tally, {OUTSTANDING: left[0]})
        return
    seen = _share_seen(tally, figures)[rows]
    gauges = sorted([*columns, *_rows(tally, figures, rows, seen)], key=lambda gauge: not gauge.hinted)
    texts = [one.column for one in gauges if one.column and np.isnan(one.values).all() and not one.hinted]
    gauges = [one for one in gauges if one.column not in texts][:MOST_SEARCHED]
    if left := [one for one in gauges if _is_outstanding(one, seen)]:
        _ask(tally, {OUTSTANDING: left[0]})
    gauges = [one for one in gauges if not (_is_named_outstanding(one) or _is_outstanding(one, seen))]
    if not (_ask_about_figures(tally, gauges, rows, votes[rows], seen, bool(left)) or left):
        _ask_about_phrases(tally, figures)
        ask_about_statuses(tally, texts, rows, seen)
        ask_about_remarks(tally, rows, seen)


def _ask_about_figures(
    tally: Tally, gauges: list[Gauge], rows: np.ndarray, votes: np.ndarray, seen: np.ndarray, only_named: bool
) -> bool:
    """Each way to read the gauges is tried against the expected votes. True if one is proposed as the progress."""
    short, report = bool((seen < SHORT).any()), tally.report[rows]

    def misfit(share: np.ndarray) -> float:
        known = ~np.isnan(seen)
        whole = np.bincount(report, votes)[report] / np.bincount(report, votes / share.clip(0.01))[report]
        return float(np.abs(np.log(seen / whole))[known].mean()) if known.any() else 0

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

    final, readings = misfit(np.ones(len(rows))), _readings(gauges, votes, short)
    readings += _pairs(tally, gauges, rows)
    done = {id(gauge) for one in readings if (one.share == 1).all() for gauge in one.gauges.values()}
    readings = [
        one
        for one in readings
        if (one.share < 1).any() and (one.paired or not done & set(map(id, one.gauges.values())))
        if is_likely(one) and (one.hints or not only_named)
    ]
    best = min(
        readings, key=lambda one: (not one.paired, round(misfit(one.share), 1), -one.hints), default=None
    )
    # Counts do not keep step, so a figure that is the same everywhere must earn its reading.
    alone = len({id(gauge) for one in readings for gauge in one.gauges.values()}) == 1 and (
        len(rows) < 3 or np.ptp(readings[0].share)
    )
    if best:
        column = next(iter(best.gauges.values())).column
        leeway = -0.02 if not alone else USUAL_TURNOUT if column and is_percent(column) else 0.05
        if best.hints or misfit(best.share) <= final + leeway:
            fractions = COUNTED in best.gauges and np.nanmax(best.gauges[COUNTED].values) <= 1
            _ask(tally, best.gauges, **({"unit": "fraction"} if fractions else {}))
            return True
    for gauge in () if only_named else gauges:
        # One low turnout does not make a small list a number of precincts.
        may_be_units = np.nansum(gauge.values) < votes.sum() / 10 and (seen < SHORT).mean() > 0.25
        suspect = (gauge.hinted or (may_be_units if gauge.is_list else short)) and id(gauge) not in done
        if suspect and gauge.column and not says_finished(tally, gauge.column, rows):
            propose_status(tally, gauge.column, rows, seen)
            return True
    for gauge in {id(gauge): gauge for one in readings for gauge in one.gauges.values()}.values():
        _ask(tally, {"list" if gauge.is_list else IGNORE: gauge})
    return False


def _name(gauge: Gauge) -> str:
    return gauge.column.header if gauge.column else gauge.label


def _is_named_outstanding(gauge: Gauge) -> bool:
    return bool(LEFT_TO_COUNT.search(spelling(_name(gauge))))


def _is_outstanding(gauge: Gauge, seen: np.ndarray) -> bool:
    """What is left to count is nothing where the votes are all there, and something where they are not."""
    none, some = gauge.values == 0, gauge.values > 0
    if _is_named_outstanding(gauge):
        return not none.all()
    fits = none.any() and some.any() and seen[none].min() > max(seen[some].max() + 0.1, SHORT)
    return bool(fits and not gauge.is_list)


def _pairs(tally: Tally, gauges: list[Gauge], rows: np.ndarray) -> list[Reading]:
    """A figure beside its total, as `Round` is beside `Total rounds`."""

    def stems(name: str) -> set[str]:
        return {word[:4] for word in re.findall(r"\w{4,}", TOTAL.sub("", words_of(name)))}

    readings = []
    totals = [one for one in tally.table.columns if TOTAL.search(words_of(one.header))]
    for column in [one for one in totals if not one.mapped_to][:MOST_SEARCHED]:
        whole = by_part(tally, percents(column))[rows]
        for gauge in gauges if (whole > 0).all() else ():
            alike = gauge.column is not column and stems(_name(gauge)) & stems(column.header)
            if alike and (gauge.values <= whole).all() and not mentions(column.header, VOTE_WORDS):
                own = next((one for one in gauges if one.column is column), None)
                total = own or Gauge(column, "", whole, False, False)
                if gauge.hinted or np.median(whole) <= MOST_PRECINCTS:
                    readings.append(Reading({UNITS: gauge, ALL_UNITS: total}, gauge.values / whole, True))
    return readings


def _ask_about_phrases(tally: Tally, figures: Figures) -> None:
    """A column whose header is a phrase, and no name, may hold votes that are still to come and would decide a seat."""
    table, asked = tally.table, {question.field for question in tally.table.questions}
    phrases = [
        column
        for column in (table.unsure if tally.single_seats else ())
        if re.search(r"\w [^\W\d]+$", name := column.read_as or "") and name.split()[-1].islower()
        if not (_is_known(tally, name) or mentions(name, PARTY_WORDS) or table.label(column) in asked)
    ]
    if not phrases:
        return
    standings = Standings.of(tally, figures)
    tops = [np.sort([0, *standings.votes[standings.entries(at)]])[-2:] for at in range(len(standings.rows))]
    leads = np.array([first - second for second, first in tops])[standings.report]
    for column in phrases:
        own = np.array(standings.names, object)[standings.name] == column.read_as
        if (standings.votes >= leads)[own].any():
            ask(tally, column, {column: OUTSTANDING if mentions(column.header, VOTE_WORDS) else "list"})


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
            if gauge.column and is_percent(gauge.column) and not gauge.hinted:
                readings.append(Reading({OUTSTANDING: gauge}, np.nan_to_num(1 - gauge.values / 100, nan=1)))
    return readings


def _ask(tally: Tally, meanings: dict[str, Gauge], **proposal: Any) -> None:
    first = next(iter(meanings.values()))
    ask(
        tally,
        first.column or f"party {first.label[:60]!r}",
        {gauge.column or gauge.label: meaning for meaning, gauge in meanings.items()},
        **proposal,
    )


def _columns(tally: Tally, rows: np.ndarray) -> list[Gauge]:
    gauges = []
    for column in tally.table.columns:
        is_list, header = column in tally.table.unsure, column.header
        understood = column.read_as or column.note == ANOTHER_IS_READ
        if column.mapped_to or column.filters or (understood and not is_list) or not column.filled().any():
            continue
        hinted, percent = speaks_of_progress(header), column.matching("%").any()
        known = spelling(header) in ATTRIBUTES or (NOT_A_PARTY.search(words_of(header)) and not percent)
        if not hinted and (known or mentions(header, ("turnout", *WON))):
            continue
        if not constant_within(tally.part, column) and (not hinted or is_numeric(column)):
            continue
        values = by_part(tally, percents(column))[rows]
        numbers_rows = (len(rows) > 2 and (np.diff(values) == 1).all()) or not (
            column.position or spelling(header)
        )
        votes = is_list and (
            header in tally.election.voted_names or not (hinted or np.median(np.nan_to_num(values)))
        )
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
