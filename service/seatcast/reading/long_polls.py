"""A table with a row for each party in each poll: what each row names, and which rows are one poll."""

from collections import Counter

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS, fold
from seatcast.engine.errors import unknown
from seatcast.reading.columns import Column
from seatcast.reading.groups import fault_repeats, first_alike
from seatcast.reading.headers import IGNORE, spelling
from seatcast.reading.labels import read_labels
from seatcast.reading.parties import Identify, likely_parties
from seatcast.reading.table import Table
from seatcast.reading.vocabulary import POLL_FIELDS

MOST_ASKED = 200
NO_PARTY = {"blank": "\0blank", "undecided": "\0undecided"}
"""The names under which these fields stand among the parties' figures. No party's id holds a control character."""


def read_answers(table: Table, column: Column, identify: Identify) -> np.ndarray:
    """Each row's party; "" if it is to be ignored, and None if it is not known."""
    no_party = {
        spelling(name): stand_in
        for field, stand_in in NO_PARTY.items()
        for name in (field, *POLL_FIELDS[field])
    }

    def meant(text: str) -> str | None:
        text = table.labels.get(fold(text), text)
        return "" if text == IGNORE else identify(text) or no_party.get(spelling(text))

    read_labels(table, column, required=True)
    return column.each(meant)


def ask_about_answers(
    table: Table, column: Column, election: Election, names: np.ndarray, values: np.ndarray, first: np.ndarray
) -> None:
    """An unknown answer is a party under another name, a small one, or a rival in a contest that is not held."""
    strange = np.equal(names, None) & ~table.bad  # type: ignore[call-overload]
    codes = np.unique(column.codes[strange])[:MOST_ASKED]
    texts = column.texts.take(codes).to_pylist()
    likely = likely_parties(election, texts, set(names.tolist()))
    absent = sorted(set(election.party_ids) - set(names.tolist()))
    share = np.nan_to_num(values) / np.bincount(first, np.nan_to_num(values))[first].clip(1e-9)
    lacks_party = np.bincount(first, np.isin(names, election.party_ids))[first] < len(election.parties)
    for number, (code, text) in enumerate(zip(codes.tolist(), texts, strict=True)):
        rows = column.codes == code
        rival = len(election.parties) <= 3 and lacks_party[rows].all() and share[rows].mean() > 0.25
        if rival and len(absent) == 1 and np.isin(first, first[rows]).all():
            likely.setdefault(text, absent[0])
        if rival and text not in likely:
            proposal = {"skip": [table.entry(column, text)]}
        else:
            proposal = {"label": [f"{text}:{likely.get(text, OTHERS)}"]}
        message = unknown("", "party", text, (*election.party_ids, *election.groups)).message
        fix = " Declare it, or give `label=TEXT:MEANING`: a party, `others`, `undecided` or `ignore`."
        table.ask(table.place(int(rows.argmax()), column), message + fix * (not number), **proposal)


def group_rows(
    table: Table, found: dict[str, Column], details: dict[str, np.ndarray], names: np.ndarray
) -> np.ndarray:
    """For each row of a long table, the place of its poll's first row."""
    ids = [found[field].codes for field in ("poll_id", "question_id") if field in found]
    # An `id` that differs on every row numbers the rows, not the polls. A row that was made long is one poll.
    ids = [codes for codes in (*ids, table.numbers) if len(np.unique(codes)) < len(table)]
    firms = {"pollster": found["pollster"].each(spelling)} if "pollster" in found else {}
    first = first_alike(np.zeros(len(table)), *ids, *(details | firms).values())
    written = found["party"].codes
    seen: Counter[tuple[int, int]] = Counter()
    turn = np.zeros(len(table), int)
    for row, key in enumerate(zip(first.tolist(), written.tolist(), strict=True)):
        turn[row], seen[key] = seen[key], seen[key] + 1
    # Where every party comes twice, these are two polls that nothing else tells apart.
    shapes = Counter(poll for poll, _ in {(poll, times) for (poll, _), times in seen.items()})
    sizes = Counter(poll for poll, _ in seen)
    regular = np.array([shapes[poll] == 1 and sizes[poll] > 1 for poll in first.tolist()])
    first = first_alike(first, turn * regular)
    fix = "Give each party once in a poll, or tell the polls apart with a `poll_id` column."
    # Answers that the caller has put under one party are added up.
    told = table.told(found["party"]) != ""
    allowed = (names == OTHERS) | ~names.astype(bool) | told
    fault_repeats(table, first_alike(first, names, told), found["party"], fix, allowed)
    _fault_strays(table, found, first, names)
    return first


def _fault_strays(table: Table, found: dict[str, Column], first: np.ndarray, names: np.ndarray) -> None:
    """A row whose date or sample size is mistyped would otherwise pass for a poll of one party."""
    alone = np.bincount(first, minlength=len(table))[first] == 1
    if len(set(names.tolist())) > 1 and len(found) > 2:
        fix = "Give the rows of a poll the same pollster, dates, area and sample size."
        if column := found.get("sample_size"):
            fix += f" If {column.label} counts each party's respondents, give `column={column.letter}:count`."
        table.fault(alone, None, f"No other row belongs to this row's poll. {fix}")
