"""Rows that repeat a district, or a party in it: other contests to leave out, or parts to add up."""

import math
import re

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import fold
from seatcast.engine.errors import listed
from seatcast.reading.columns import Column
from seatcast.reading.groups import best_alike, count_alike, first_alike, numbered
from seatcast.reading.labels import state_of
from seatcast.reading.numbers import is_numeric, peek
from seatcast.reading.parties import Figures
from seatcast.reading.sums import USUAL_TURNOUT, misfit, sums_of_rows
from seatcast.reading.table import Table
from seatcast.reading.tally import PART, RUNNING_TOTAL, Tally
from seatcast.reading.vocabulary import CANDIDATE_WORDS, CONTEST, OFFICE, mentions

MOST_SEARCHED = 60
FAR_TOO_MANY = math.log(1.6)
"""No turnout grows so much."""
RECOUNT = 0.005
"""The part of the votes that a second count may move."""
_YEAR = r"^(19|20)\d\d(\.0|-\d\d-\d\d)?$"


def ask_about_repeats(
    tally: Tally, names: np.ndarray, votes: np.ndarray, rows: np.ndarray, columns: list[Column]
) -> None:
    """Of `rows`, a name should stand once in a place. If not, ask about those `columns` that tell them apart."""
    table, person = tally.table, tally.found.get("candidate")
    _keep_running_totals(tally, votes)
    rows = (
        rows & ~table.bad & ~table.aside & (tally.known if tally.is_results and tally.known.any() else True)
    )
    declared = np.isin(names, tally.election.party_ids)
    part, names = tally.part[rows], numbered(names[rows])[1]

    def left(*by: Column) -> int:
        return len(part) - count_alike(part, names, *(column.codes[rows] for column in by))

    def is_shared(column: Column) -> bool:
        """Whether a value covers several parties' rows, as a precinct does and a candidate does not."""
        groups = count_alike(part, column.codes[rows])
        return "party" not in tally.found or count_alike(part, column.codes[rows], names) >= 1.5 * groups

    if not (repeats := left()):
        return
    columns = [
        one for one in columns[:MOST_SEARCHED] if not (one.mapped_to or one.filters) and left(one) < repeats
    ]
    people = [person] if person else []
    # Several candidates of one party are nothing odd, unless a column sorts nearly all into contests.
    unexplained = left(*people)
    for column in columns:
        text = not is_numeric(column)
        sorts_people = person and text and is_shared(column) and repeats > 1 and left(column) <= repeats / 10
        if (
            names_contests(column, CONTEST)
            or (len(column.texts) > 1 and column.matching(_YEAR).all())
            or (sorts_people and left(*people, column) == unexplained)
        ):
            raise _which_contest(tally, column, votes)
    chosen: list[Column] = []
    while remaining := left(*people, *chosen):
        useful = [column for column in columns if left(*people, *chosen, column) < remaining]
        useful = [one for one in useful if is_shared(one) or not person]
        if not useful:
            break
        chosen.append(
            max(
                useful,
                key=lambda one: (
                    is_shared(one) and 2 * left(*people, *chosen, one) <= repeats,
                    (text := not is_numeric(one)),
                    not is_shared(one) and mentions(one.header, CANDIDATE_WORDS),
                    -left(*people, *chosen, one) * text,
                ),
            )
        )
        best = chosen[-1]
        if not is_shared(best):
            named = [one for one in columns if mentions(one.header, CANDIDATE_WORDS) and not is_numeric(one)]
            message = "A party has several rows in a district. Does this column name their candidates?"
            entries = [table.entry(one, "candidate") for one in (named if best in named else [best])[:3]]
            raise table.unclear(best, message, column=entries)
        if _starts_numbers_again(tally, best):
            entries = [table.entry(one, "district") for one in (best, tally.found["district"])]
            raise table.unclear(
                best, "Districts' numbers repeat under its values. Is it part of their ids?", column=entries
            )
        _ask_unless_parts(tally, best, votes * rows * (declared if declared.any() else 1))
    if chosen:
        raise table.unclear(
            chosen[0],
            f"A district has rows under several of its values: {_values(chosen[0])}. Are they parts to add up? "
            "If they are different contests, choose one with `where`.",
            column=[table.entry(column, PART) for column in chosen],
        )


def ask_about_contests(table: Table, election: Election, words: tuple[str, ...], places: np.ndarray) -> None:
    """For a table that should be of one contest, whether or not its rows repeat."""
    for column in table.unexplained:
        if names_contests(column, words):
            raise ask_which_contest(table, column, election, places, current=True)


def ask_about_offices(table: Table, election: Election, ids: np.ndarray) -> None:
    """Rows of several offices need not share a district. A race that is named after its district is no other office."""
    for column in table.unexplained:
        if names_contests(column, OFFICE):
            pairs = set(zip(column.each(fold), map(fold, ids), strict=True))
            names = {re.sub(r"[\W\d]+", "", text.replace(id, "")) for text, id in pairs}
            if len(names - {""}) > 1 and 2 * len(names) <= max(len(pairs), 4):
                raise ask_which_contest(table, column, election, ids, current=True)


def _which_contest(tally: Tally, column: Column, votes: np.ndarray) -> Exception:
    return ask_which_contest(tally.table, column, tally.election, tally.ids, tally.is_results, votes)


def names_contests(column: Column, words: tuple[str, ...]) -> bool:
    return 1 < len(column.texts) <= 100 and mentions(column.header, words)


def ask_which_contest(
    table: Table,
    column: Column,
    election: Election,
    places: np.ndarray,
    current: bool,
    votes: np.ndarray | None = None,
) -> Exception:
    """The proposal is the election's own year, or else the value that covers most of its districts."""
    known = np.isin(places, [district.id for district in election.districts])
    texts, place = column.texts.to_pylist(), numbered(places)[1]
    date = election.date if current else election.previous_date
    latest = date.year if date else election.date.year - 1 if election.date else 9999

    # Of two votes, the lists' is the second.
    lists = election.rule.method is None or election.rule.method.is_proportional
    # Of two counts of the same votes, the later stands.
    recount = (
        votes is not None and len(texts) == 2 and _are_alike(*(votes[column.codes == at] for at in (0, 1)))
    )
    years, title = column.matching(_YEAR).all(), fold(election.name or "")

    def merit(code: int) -> tuple[object, ...]:
        rows, year = column.codes == code, int(texts[code][:4]) if years else 0
        return (
            year <= latest,
            year,
            len(texts[code]) > 3 and fold(texts[code]) in title,
            len(np.unique(place[rows & known])),
            len(np.unique(place[rows])),
            # Seats and percentages stand in more rows than votes do.
            votes is not None and np.nanmax(votes[rows], initial=0) > 1000,
            np.count_nonzero(rows if votes is None or not votes.any() else votes[rows] > 0)
            * (lists or len(texts) > 2),
            code * (lists or (recount and not mentions(column.header, CONTEST))),
        )

    best = texts[max(range(min(len(texts), 200)), key=merit)]
    message = f"The rows seem to be of several contests: {_values(column)}. Which is to be read?"
    return table.unclear(column, message, where=[table.entry(column, best)])


def _are_alike(one: np.ndarray, other: np.ndarray) -> bool:
    return len(one) == len(other) and bool(abs(one - other).sum() < RECOUNT * one.sum())


def _values(column: Column) -> str:
    return listed((repr(text[:40]) for text in column.texts.to_pylist()), 6)


def _starts_numbers_again(tally: Tally, column: Column) -> bool:
    district = tally.found.get("district")
    if district is None or not is_numeric(district) or np.isin(tally.ids, list(tally.election.areas)).any():
        return False
    # A candidate has votes under each way of voting, and in only one state.
    if (people := tally.found.get("candidate")) and count_alike(people.codes, column.codes) > 1.5 * len(
        people.texts
    ):
        return False
    return len(np.unique(column.codes[peek(district) <= 1])) > 0.7 * len(column.texts)


def _ask_unless_parts(tally: Tally, column: Column, votes: np.ndarray) -> None:
    """Its values may be of the same voters: first and second votes, votes and seats, or stages of one count."""
    reports, report = np.unique(tally.report[votes > 0], return_inverse=True)
    kinds, expected = len(column.texts), tally.expected_so_far[reports]
    if not 0 < kinds * len(reports) <= 10**7:
        return
    sums = np.zeros((kinds, len(reports)))
    np.add.at(sums, (column.codes[votes > 0], report), votes[votes > 0])
    (second, most), whole = np.sort(sums, axis=0)[-2:], sums.sum(axis=0)
    if misfit(whole, expected) < min(USUAL_TURNOUT, misfit(most, expected)):
        return
    twice = len(reports) > 2 and kinds <= 6 and (second > 0.9 * most).mean() > 0.75
    too_many = misfit(most, expected) < USUAL_TURNOUT and misfit(whole, expected) > FAR_TOO_MANY
    grows = too_many and (np.where(sums > 0, sums, np.inf).min(axis=0) < 0.9 * most).mean() > 0.5
    same_voters = twice and not grows and (too_many or "party" in tally.found)
    if same_voters or (kinds <= 10 and (second * 1000 < most).all()):
        raise _which_contest(tally, column, votes)
    # An exact total is found among the parts.
    if grows and (whole != 2 * most).any():
        raise _running_total(tally.table, column)


def _running_total(table: Table, column: Column) -> Exception:
    message = (
        f"A district has rows under several of its values: {_values(column)}. Does the largest hold the others, "
        f"as a later count does? If they are to be added up, it is a `{PART}`."
    )
    return table.unclear(column, message, column=[table.entry(column, RUNNING_TOTAL)])


def _keep_running_totals(tally: Tally, votes: np.ndarray) -> None:
    stages = [column for column in tally.part_columns if column.mapped_to == RUNNING_TOTAL]
    if stages:
        place = first_alike(tally.report, *(one.codes for one in tally.part_columns if one not in stages))
        order = np.lexsort((-tally.part, -np.bincount(tally.part, votes * ~tally.table.aside)[tally.part]))
        largest = tally.part[best_alike(place, order)]
        tally.table.set_aside(tally.part != largest, "Its votes are in a later or larger row too.")


def _totals_of_one_part(
    tally: Tally, firsts: np.ndarray, sizes: np.ndarray, totals: np.ndarray
) -> np.ndarray:
    """Of a place's two equal rows one is a total, if other places have totals or the votes would be twice too many."""
    report, places = tally.report[firsts], np.arange(len(firsts))
    twins = (np.bincount(report, sizes > 0)[report] == 2) & (2 * sizes == np.bincount(report, sizes)[report])
    twins &= totals.any() | (abs(np.log(sizes.clip(1) / tally.expected_so_far[firsts])) < USUAL_TURNOUT)
    opens = first_alike(report) == places
    return twins & (opens == (totals & opens).any())


def find_subtotals(tally: Tally, unit: np.ndarray, figures: Figures) -> None:
    """Rows that add up other districts or precincts would count twice. `unit` is the first row of each one."""
    table = tally.table
    firsts, units = np.unique(unit, return_inverse=True)
    if len(firsts) < 2:
        return
    labels = [
        one for one in table.columns if one.read_as != "party" and one.read_as not in set(figures.names)
    ]
    texts = [one for one in labels[:MOST_SEARCHED] if one.read_as == "district" or not is_numeric(one)]
    groups = [np.zeros(len(firsts), int), tally.report[firsts], *(one.codes[firsts] for one in texts)]
    values = np.nan_to_num(figures.values)
    sums = sums_of_rows(units[figures.rows], numbered(figures.names)[1], values, groups)
    sizes, report = np.bincount(units[figures.rows], values, len(firsts)), tally.report[firsts]
    shares_report = np.bincount(report)[report] > 1
    known = tally.known[firsts]
    # Small precincts add up by chance.
    whole = np.isclose(2 * sizes, np.bincount(report, sizes)[report])
    sums &= np.where(
        shares_report, whole | (sizes >= 1000), ~known & ~tally.constituencies[firsts].astype(bool)
    )
    sums |= _totals_of_one_part(tally, firsts, sizes, sums & whole & shares_report)
    states = [state_of(id) for id in tally.ids[firsts]]
    if np.mean(states == tally.ids[firsts]) > 0.75:
        # Among whole states, one that is given by its districts too is still a state.
        sums &= (
            ~np.isin(tally.ids[firsts], np.array(states, object)[states != tally.ids[firsts]]) | shares_report
        )
    if tally.single_seats and "seats" not in tally.found and len(firsts) > 4:
        sums |= (
            ~known
            & (sizes > 0.9 * (sizes[~sums].sum() - sizes))
            & (sizes > 3 * np.median(sizes))
            & (np.median(sizes) > 0)
        )
    if any(column.mapped_to == RUNNING_TOTAL for column in tally.part_columns):
        sums &= ~shares_report
    if not (rows := sums[units]).any():
        return
    # A total of one part is the same as that part, and is known only by its label.
    marks = [
        one
        for one in labels[:MOST_SEARCHED]
        if not np.isin(one.codes[~rows & (sizes[units] > 0) & ~whole[units]], one.codes[rows]).any()
    ]
    marks = [one for one in marks if one in texts or len(np.unique(one.codes[rows])) <= 2 < rows.sum()]
    if not marks:
        table.set_aside(rows, "It is a total of other rows.")
        return
    best = min(marks, key=lambda one: (len(np.unique(one.codes[rows])), one not in texts))
    tops = sums & shares_report & (best_alike(report, np.argsort(-sizes)) == np.arange(len(firsts)))
    rest, expected = np.bincount(report, sizes * ~sums)[report][tops], tally.expected_so_far[firsts[tops]]
    # Beside the parts of a total there may be parts of those, as in "of which postal".
    nested = (rest > sizes[tops]).all() and misfit(sizes[tops], expected) < misfit(rest, expected)
    if nested and not best.mapped_to and not best.read_as:
        raise _running_total(table, best)
    written = best.texts.take(np.unique(best.codes[rows])).to_pylist()
    raise table.unclear(
        table.place(int(rows.argmax()), best),
        f"The figures of {listed((repr(text[:60]) for text in written), 6)} are other rows added up. Are they totals? "
        "If one is a district, declare it first.",
        skip=[table.entry(best, text) for text in written],
    )
