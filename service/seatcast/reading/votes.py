"""What tables of districts and of results share: from rows and columns to votes by place and name."""

import re
from typing import NamedTuple

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS, fold, is_remainder
from seatcast.engine.errors import listed
from seatcast.reading.candidates import LIST, NO_PARTY, name_candidates, read_parties
from seatcast.reading.columns import Column
from seatcast.reading.groups import constant_within, fault_repeats, first_alike
from seatcast.reading.headers import IGNORE, apply_skips, assign, leave_out, unknown_columns
from seatcast.reading.layout import LEVEL
from seatcast.reading.numbers import Number, is_numeric, peek
from seatcast.reading.parties import Figures, Identify, joined, likely_parties, party_columns, wide_figures
from seatcast.reading.repeats import ask_about_repeats, find_subtotals
from seatcast.reading.side_by_side import ask_about_lines, choose_votes
from seatcast.reading.strangers import AMONG_OTHERS, Strangers
from seatcast.reading.table import Table
from seatcast.reading.tally import BLANK_BALLOTS, PART, RUNNING_TOTAL, UNDECLARED, Tally
from seatcast.reading.tidying import skip_totals
from seatcast.reading.vocabulary import BLANK, INVALID_BALLOTS, SUMMARY_ROW, WON, mentions

_NO_VOTES = {
    INVALID_BALLOTS: "These are invalid ballots, which count for nothing.",
    SUMMARY_ROW: "It sums up the count, and is no candidate.",
}
_PARTS: dict[str | None, str] = {
    PART: "Its rows are added up.",
    RUNNING_TOTAL: "Of a district's rows, those of the value with most votes are read.",
}
_LONG_ONLY = ("votes", "earlier_votes", "constituency_seats", "seats_won", "candidate", "called", "withdrawn")
_MERGED = "is in a cell that the row above shares, and would count twice. Give each row its own votes."
_NO_LIST = "It is a total or other bookkeeping, and no list's votes."


class Labels(NamedTuple):
    """By row of a long table."""

    names: np.ndarray
    alone: np.ndarray
    """Whether the label, such as `Independent`, is no list's."""


def skip_what_is_no_vote(table: Table, found: dict[str, Column], election: Election) -> None:
    """This comes first, as it drops rows."""
    apply_skips(table)
    for column in table.columns:
        if note := _PARTS.get(column.mapped_to):
            column.read_as, column.note = column.mapped_to, note
    for field in ("district", "party", "constituency"):
        if field in found:
            skip_totals(table, found[field])
    if party := found.get("party"):
        lone = np.sum([column.filled() for column in table.columns], axis=0) == 1
        if len(table.columns) > 3 and lone.any():
            table.skip(lone & party.filled() & ~party.each(election.identify, bool), "It is a heading.")
        meant = party.each(lambda text: election.identify(text) or fold(text) in table.labels, bool)
        # With no party, another cell says what the row is.
        others = table.columns[:60] if not party.filled().all() else ()
        for pattern, reason in _NO_VOTES.items():
            elsewhere = np.any(
                [np.zeros(len(table), bool), *(one.matching(pattern) for one in others)], axis=0
            )
            rows = party.matching(pattern) | (elsewhere & ~party.filled())
            table.skip(rows := rows & ~meant & ~table.bad, reason)
            meant = meant[~rows]
        table.skip(table.told(party) == IGNORE, "It is ignored, as asked.")
    table.require_rows()


def read_long_labels(tally: Tally, identify: Identify) -> Labels:
    """A name stands once in each place, unless the rows are of several candidates or parts."""
    table, found = tally.table, tally.found
    if table.source.merged:
        _count_merged_votes_once(tally)
    names, alone = read_parties(tally, identify)
    told = ~np.isin(table.told(found["party"]), ("", LIST))
    blank = (names == BLANK_BALLOTS) & ("candidate" in found)
    pooled = alone | told | blank | found["party"].each(is_remainder, bool)
    votes = np.nan_to_num(peek(found["votes"])) if "votes" in found else np.zeros(len(table))
    ask_about_repeats(tally, names, votes, ~pooled, tally.spare_columns)
    people = [found["candidate"].codes] if "candidate" in found else []
    fix = "Give each list one row in a district. If these are several people, add `candidate`."
    first = first_alike(tally.part, np.where(told & ~alone, found["party"].each(str), names), *people)
    allowed = pooled & ~(told & ~alone & (names != OTHERS))
    _skip_copies(table, first, ~alone)
    fault_repeats(table, first, found["party"], fix, allowed)
    return Labels(names, alone)


def _skip_copies(table: Table, first: np.ndarray, rows: np.ndarray | bool = True) -> None:
    """If faulty rows are to be skipped, a row that is there twice over need not take its district with it."""
    places = np.arange(len(table))
    if table.options.skip_bad_rows and (repeated := rows & (first != places)).any():
        copies = first_alike(*(column.codes for column in table.columns)) != places
        table.set_aside(repeated & copies, "It is a copy of an earlier row.")


def _count_merged_votes_once(tally: Tally) -> None:
    """One cell may hold the votes of all a candidate's lines."""
    column, person = tally.found.get("votes"), tally.found.get("candidate")
    if column and (merged := tally.table.merged_upwards(column) & (peek(column) > 0)).any():
        same = (
            person.filled() & (np.diff(first_alike(tally.report, person.codes), prepend=-1) == 0)
            if person
            else False
        )
        tally.table.fault_cells(merged & np.logical_not(same), column, _MERGED)
        column.replace(np.where(merged & same, "0", column.each(str)).tolist())


def read_long_names(tally: Tally, labels: Labels, votes: np.ndarray) -> np.ndarray:
    """Each row's name, or None if its figure is nobody's votes."""
    table, found = tally.table, tally.found
    names = name_candidates(tally, *labels, votes)
    told = np.array([table.labels.get(fold(name)) for name in names], object) if table.labels else names
    for meaning in {IGNORE, OTHERS, BLANK_BALLOTS, *tally.election.party_ids} & set(table.labels.values()):
        names[(told == meaning) & (labels.names == NO_PARTY)] = "" if meaning == IGNORE else meaning
    rows = np.flatnonzero(names.astype(bool) & ~table.aside)
    meanings = Strangers(
        tally,
        Figures(rows, names[rows], votes[rows]),
        {},
        _people(tally, labels, names),
        set(names[labels.alone]),
    ).explain()
    for name, meaning in meanings.items():
        names[names == name] = "" if meaning == IGNORE else meaning
    table.set_aside(names == "", _NO_LIST)
    names[names == ""] = None
    rows = np.flatnonzero(names.astype(bool) & ~table.aside)
    table.settle()
    # Only what is surely votes is sure to add up.
    declared = rows[np.isin(names[rows], tally.election.party_ids)]
    sure = declared if len(set(names[declared])) > 1 else rows
    find_subtotals(tally, tally.part, Figures(sure, names[sure], votes[sure]))
    if local := sorted(set(names[rows].tolist()) - {*tally.election.party_ids, BLANK_BALLOTS, OTHERS}):
        note = f"Text. These are not declared parties, and stand as local lists: {listed(local)}."
        found["party"].note = note
    return names


def _people(tally: Tally, labels: Labels, names: np.ndarray) -> set[str]:
    """The names that the table itself shows to be candidates: they have a party and a name, or seats won."""
    table, found = tally.table, tally.found
    shown = labels.alone & (tally.single_seats | (names != labels.names))
    if column := found.get("candidate"):
        once = np.bincount(first := first_alike(tally.part, names))[first] == 1
        shown |= (
            column.filled() & (column.each(fold) != found["party"].each(fold)) & (once | tally.single_seats)
        )
    shown &= labels.names != NO_PARTY
    for column in table.columns:
        marks_winners = column.read_as == "called" or mentions(column.header, WON)
        # A district's size is the same on every row, and shows nothing.
        if marks_winners and column.mapped_to != IGNORE and not constant_within(tally.part, column):
            least = 0 if column.header == "seats" else 1
            shown |= (peek(column) >= least) | column.matching("^(y|yes|true)$")
    return set(names[shown].tolist())


def read_wide_votes(tally: Tally, identify: Identify, kind: Number, fields: set[str]) -> Figures | None:
    """None if no column holds votes."""
    table, found, election = tally.table, tally.found, tally.election
    for field in _LONG_ONLY:
        leave_out(found, field, "It is read only beside a `party` column.")
    choose_votes(tally, identify)
    columns = party_columns(table, identify)
    for column in table.unread:
        if column.mapped_to and column.mapped_to not in fields:
            column.read_as = (
                _own_name(column) if column.mapped_to in (LIST, AMONG_OTHERS) else column.mapped_to
            )[:300]
            columns.append(column)
    understood = [column for column in columns if column.read_as != OTHERS]
    if blank := (found | assign(table, {BLANK_BALLOTS: BLANK}, election.identify)).get(BLANK_BALLOTS):
        columns.append(blank)
    numeric = _columns_like_votes(table, understood)
    # A table of the districts' sizes may have other numbers, and no votes at all.
    sizes_only = (
        "seats" in found
        and election.party_ids != UNDECLARED
        and not likely_parties(election, list(numeric), set())
    )
    if not understood and (len(numeric) < 2 or sizes_only):
        for column in columns:
            column.read_as = column.read_as if column is found.get("blank") else None
        _fault_second_rows(tally)
        return None
    found.pop("blank", None)
    ask_about_lines(tally, identify, columns, [column for column, _ in numeric.values()])
    for column in columns if table.source.merged else ():
        table.fault_cells(table.merged_upwards(column) & (peek(column) > 0), column, _MERGED)
    figures = wide_figures(table, columns, kind)
    unsure = [(np.flatnonzero(values > 0), name, values) for name, (_, values) in numeric.items()]
    guessed = [Figures(rows, np.full(len(rows), name, object), values[rows]) for rows, name, values in unsure]
    together = joined(figures, *guessed)
    find_subtotals(tally, np.arange(len(table)), sure := figures if len(understood) > 1 else together)
    votes = np.bincount(sure.rows, sure.values, len(table))
    _check_wide_repeats(tally, columns or [column for column, _ in numeric.values()], votes)

    strangers = {name: column for name, (column, _) in numeric.items()}
    meanings = Strangers(tally, together, strangers, set()).explain()
    table.settle()
    for name, column in strangers.items():
        if meanings.get(name) == IGNORE:
            column.note = _NO_LIST
        else:
            column.read_as = meanings.get(name, name)
            column.note = (
                None if name in meanings else "Not a declared party: read as the votes of a local list."
            )
            columns.append(column)
            table.unsure += [column] * (name not in meanings)
    figures = wide_figures(table, columns, kind)
    for column in columns:
        if column.mapped_to == AMONG_OTHERS:
            figures = _taken_from_others(table, figures, column)
    return figures


def _own_name(column: Column) -> str:
    return re.sub(r"[ _]votes$", "", column.header.partition(LEVEL)[0], flags=re.I)[:300] or column.label


def _columns_like_votes(table: Table, parties: list[Column]) -> dict[str, tuple[Column, np.ndarray]]:
    """By name, the columns that are left and hold numbers of the parties' kind: no shares beside whole votes."""

    def is_whole(column: Column, values: np.ndarray) -> bool:
        return not ((values % 1 > 0).any() or column.matching("%").any())

    whole = all(is_whole(column, peek(column)) for column in parties[:5])
    found: dict[str, tuple[Column, np.ndarray]] = {}
    for column in filter(is_numeric, unknown_columns(table)):
        values, name = peek(column), _own_name(column)
        if not (values < 0).any() and ((is_whole(column, values) and "%" not in column.header) or not whole):
            taken = name in found or any(name == party.read_as for party in parties)
            found[f"{name[:280]} ({column.letter})" if taken else name] = column, values
    return found


def _check_wide_repeats(tally: Tally, figures: list[Column], votes: np.ndarray) -> None:
    table, first_figure = tally.table, min(column.position for column in figures)
    labels = [
        one
        for one in tally.spare_columns
        if one.position < first_figure or not is_numeric(one) or one.matching(r"^(19|20)\d\d$").all()
    ]
    ask_about_repeats(tally, np.full(len(table), None), votes, np.ones(len(table), bool), labels)
    _skip_copies(table, tally.part)
    _fault_second_rows(tally)


def _fault_second_rows(tally: Tally) -> None:
    table, fix = tally.table, "Give each district one row" + ", or add `reported_at`" * tally.is_results
    fault_repeats(
        table, first_alike(tally.part, table.aside), tally.found.get("district", table.columns[0]), f"{fix}."
    )


def _taken_from_others(table: Table, figures: Figures, column: Column) -> Figures:
    own = figures.names == column.read_as
    rows, votes = figures.rows[own], figures.values[own]
    pooled = np.bincount(figures.rows, figures.values * (figures.names == OTHERS), len(table))
    table.fault_cells(
        rows[votes > pooled[rows]], column, "is more than `others`, of which it is a part. Correct one."
    )
    return joined(figures, Figures(rows, np.full(len(rows), OTHERS, object), -votes))
