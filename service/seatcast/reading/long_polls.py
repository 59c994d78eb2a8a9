"""A table with a row for each party in each poll: what each row names, and which rows are one poll."""

from collections import Counter

import numpy as np

from seatcast.engine.election import Election
from seatcast.engine.names import OTHERS
from seatcast.reading.columns import Column
from seatcast.reading.groups import fault_repeats, first_alike
from seatcast.reading.headers import spelling
from seatcast.reading.labels import fault_unknown, read_labels
from seatcast.reading.parties import Identify
from seatcast.reading.table import Table
from seatcast.reading.vocabulary import POLL_FIELDS

NO_PARTY = {"blank": "\0blank", "undecided": "\0undecided"}
"""The names under which these fields stand among the parties' figures. No party's id holds a control character."""


def read_answers(table: Table, column: Column, election: Election, identify: Identify) -> np.ndarray:
    no_party = {
        spelling(name): stand_in
        for field, stand_in in NO_PARTY.items()
        for name in (field, *POLL_FIELDS[field])
    }
    read_labels(table, column, required=True)
    names = column.each(lambda text: identify(text) or no_party.get(spelling(text)))
    fix = "Declare it in the election, as a party or among a party's `aliases`."
    fault_unknown(table, ~names.astype(bool), column, "party", (*election.party_ids, *election.groups), fix)
    return names


def group_rows(
    table: Table, found: dict[str, Column], details: dict[str, np.ndarray], names: np.ndarray
) -> np.ndarray:
    """For each row of a long table, the place of its poll's first row."""
    ids = [found[field].codes for field in ("poll_id", "question_id") if field in found]
    # An `id` that differs on every row numbers the rows, not the polls.
    ids = [codes for codes in ids if len(np.unique(codes)) < len(table)]
    first = first_alike(np.zeros(len(table)), *ids, *details.values())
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
    fault_repeats(table, first_alike(first, names), found["party"], fix, allowed=names == OTHERS)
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
