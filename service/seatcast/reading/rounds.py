"""What tables say of rounds: which one a row is of, who withdrew, and polls that pair two names."""

import re

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS, fold
from seatcast.engine.errors import InvalidInput, listed
from seatcast.reading.columns import Column
from seatcast.reading.headers import Fields, spelling
from seatcast.reading.numbers import read_flags
from seatcast.reading.parties import Figures, Identify
from seatcast.reading.table import Table

MOST_ROUNDS = 500
_ROUND = ("tour", "turno", "vuelta", "wahlgang")
# Two names that share this much of a poll have left no room for a first round's other candidates.
WHOLE_DUEL = 0.9
_NUMBER = re.compile(r"\D{0,10}?(\d{1,3})(\.0)?\D{0,12}")
_WORDS = {1: r"first|premier|primary", 2: r"second|run-?off|head.to.head|two.(party|candidate)|t[pc]p"}
_PAIR = {"a": "party", "b": "party", "apercent": "percent", "bpercent": "percent"}


def round_fields(election: Election, *, results: bool) -> Fields:
    """Under other rules a column of rounds is a survey's waves, or sorts the rows into contests."""
    if not election.rule.transfers_votes:
        return {}
    if not results:
        return {"round": _ROUND}
    return {"round": (*_ROUND, "count", "count number", "stage"), "withdrawn": ("withdrew", "désistement")}


def read_rounds(table: Table, found: dict[str, Column], election: Election, most: int) -> np.ndarray:
    """Each row's round: that of its cell, or else of the option, or else the first."""
    given, column = table.options.round, found.get("round")
    if given and not (election.rule.transfers_votes and given <= most):
        raise InvalidInput("round", "This election has no such round. Leave the option out.")
    if column is None:
        return np.full(len(table), given or 1)

    def number(text: str) -> int:
        if match := _NUMBER.fullmatch(text):
            return int(match[1])
        return next(
            (n for n, words in _WORDS.items() if re.match(words, text, re.I)), 0 if text else given or 1
        )

    rounds = column.each(number, int)
    table.fault_cells((rounds < 1) | (rounds > most), column, f"is no round from 1 to {most}. Correct it.")
    column.note = "The round's number."
    return rounds


def read_withdrawn(table: Table, found: dict[str, Column]) -> np.ndarray:
    return read_flags(table, found["withdrawn"]) == 1 if "withdrawn" in found else np.zeros(len(table), bool)


def map_pairs(table: Table, election: Election, identify: Identify) -> None:
    """Read `a`, `b`, `a_percent` and `b_percent` as head-to-heads, without those of a name that does not stand."""
    columns = {spelling(one.header): one for one in table.columns if spelling(one.header) in _PAIR}
    if not election.rule.transfers_votes or len(columns) < len(_PAIR):
        return
    for name, column in columns.items():
        column.mapped_to = column.mapped_to or _PAIR[name]
    table.options = table.options.model_copy(update={"round": table.options.round or 2})
    names = np.stack([columns[side].each(str) for side in "ab"])
    strangers = sorted(
        name for name in {*names.flat} if name and not identify(table.labels.get(fold(name), name))
    )
    if strangers and not (absent := np.logical_or(*np.isin(names, strangers))).all():
        table.skip(absent, "One of its two names is not among the election's parties.")
        table.notes.append(
            f"Head-to-heads with these are left out, as they are not declared: {listed(strangers)}."
        )


def ask_about_duels(
    table: Table, found: dict[str, Column], election: Election, figures: Figures, first: np.ndarray
) -> None:
    """Read as a first round, a head-to-head would leave every other party nothing."""
    if (
        not election.rule.transfers_votes
        or "round" in found
        or table.options.round
        or len(election.parties) < 3
    ):
        return
    poll, values = first[figures.rows], np.nan_to_num(figures.values)
    named = np.isin(figures.names, [*election.party_ids, *election.groups]) & (values > 0)
    sides, share = (np.bincount(poll, weights, len(table)) for weights in (named, values * named))
    total = np.bincount(poll, values, len(table))
    whole = np.maximum(total, 1 if total.max() <= 1.05 else 100)
    duels = (
        (sides == 2)
        & (share >= WHOLE_DUEL * whole)
        & (np.bincount(poll, values * (figures.names == OTHERS), len(table)) == 0)
    )
    if duels.any():
        place = table.place(int(duels.argmax()), None)
        if duels[total > 0].all():
            raise table.unclear(
                place,
                "Each poll has only two names. Are they head-to-heads? If not, give `round=1`.",
                round=2,
            )
        raise InvalidInput(
            place,
            "This poll has only two names, as a head-to-head does. Add a `round` column, or give `round=1`.",
        )
