"""Figures by party, from a column for each party (wide) or a row for each (long)."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache
from typing import NamedTuple

import numpy as np

from seatcast.engine.declared.election import Election, Party
from seatcast.engine.declared.names import OTHERS, is_remainder
from seatcast.reading.columns import Column
from seatcast.reading.headers import IGNORE, spelling, unknown_columns, without_footnotes, words_of
from seatcast.reading.layout import LEVEL
from seatcast.reading.limits import check_size
from seatcast.reading.numbers import Number, is_numeric, peek, read_numbers, share_of_numbers
from seatcast.reading.table import Table
from seatcast.reading.vocabulary import AFTER_PREFERENCES

MAX_FIGURES = 1_000_000
MOST_COMPARED = 200
Identify = Callable[[str], str | None]
_UNIT = re.compile(
    r"[ _]*(\((%|pct|percent|votes)\)|%|(?<=[ _])(pct|percent|share|votes))$|^(votes|pct|party)[ _]", re.I
)
_BRACKETED = re.compile(r"(.+?) ?\(([^()]+)\)")


class Figures(NamedTuple):
    """One entry for each cell that holds a figure, in the order of the rows."""

    rows: np.ndarray
    names: np.ndarray
    values: np.ndarray

    def entries(self, kept_rows: np.ndarray) -> Iterator[tuple[int, str, float]]:
        return zip(*(array[kept_rows[self.rows]].tolist() for array in self), strict=True)


def joined(*parts: Figures) -> Figures:
    return Figures(*map(np.concatenate, zip(*parts, strict=True)))


def header_identifier(election: Election) -> Identify:
    """The party, group or `OTHERS` that a header means, though it be typed as `Grune (%)` or `cdu_csu`."""
    labels = [
        (party.id, label) for party in election.parties for label in (party.id, party.name, *party.aliases)
    ]
    pairs = {(spelling(label), id) for id, label in (*labels, *((g, g) for g in election.groups)) if label}
    times = Counter(spelled for spelled, _ in pairs)
    by_spelling = {spelled: id for spelled, id in pairs if times[spelled] == 1 and len(spelled) > 2}

    def plain(text: str) -> str | None:
        bare = _UNIT.sub("", text)
        # `A+B` and `Die Linke+` are not `AB` and `Die Linke`.
        loose = None if "+" in bare else by_spelling.get(spelling(bare))
        return election.identify(text) or election.identify(bare.rstrip(".")) or loose

    @cache
    def identify(header: str) -> str | None:
        text = without_footnotes(header[:400].partition(LEVEL)[0])
        if party := election.identify(header) or plain(text):
            return party
        # `Harbour Party (HP)` is one party, but `CPI (Marxist)` is not the CPI.
        if both := _BRACKETED.fullmatch(text):
            meant = {plain(part) for part in both.groups()}
            short, long = sorted(map(spelling, both.groups()), key=len)
            if len(meant - {None}) == 1 and (len(meant) == 1 or _abbreviates(short, long)):
                return (meant - {None}).pop()
        return OTHERS if is_remainder(_UNIT.sub("", text).split("/")[0]) else None

    return identify


def _abbreviates(short: str, long: str) -> bool:
    letters = iter(long)
    return short[:1] == long[:1] and all(letter in letters for letter in short)


def mentions_remainder(text: str) -> bool:
    return any(map(is_remainder, re.findall(r"\w+", words_of(text))))


def likeness(text: str, label: str, strict: bool = False) -> float:
    """How much a text is like a party's label, or 0. Short names, such as CPI and CPIM, are alike by chance."""
    ours, theirs = ([spelling(word) for word in re.findall(r"\w+", words_of(one))] for one in (text, label))
    one, other = "".join(ours), "".join(theirs)
    if min(len(one), len(other)) < (6 if strict else 2):
        return 0
    if set(theirs) <= set(ours) or set(ours) <= set(theirs):
        return 0.9 + len(theirs) / 1000
    # Text in the wrong encoding keeps its plain letters.
    if (
        not label.isascii()
        and text.encode("ascii", "ignore").lower() == label.encode("ascii", "ignore").lower() != b""
    ):
        return 0.9
    matcher = SequenceMatcher(None, one, other)
    if matcher.quick_ratio() >= 0.8 and (ratio := matcher.ratio()) >= (0.85 if strict else 0.8):
        return ratio
    initials = spelling(label) in "".join(word[:1] for word in ours) or one == "".join(
        word[:1] for word in theirs
    )
    return 0.7 * (
        initials or (min(len(one), len(other)) > 2 and (one.startswith(other) or other.startswith(one)))
    )


def labels_of(party: Party) -> list[str]:
    return [label for label in (party.id, party.name, *party.aliases[:5]) if label]


def likely_parties(
    election: Election, texts: list[str], present: set[str], strict: bool = False, least: float = 0
) -> dict[str, str]:
    """By text, the party that is not `present` and that it may well mean. Earlier texts are preferred."""
    absent = [party for party in election.parties if party.id not in present][:MOST_COMPARED]
    if election.rule.transfers_votes:
        # A party's share after preferences is not its vote, however like its name the header is.
        texts = [text for text in texts if not AFTER_PREFERENCES.search(words_of(text))]
    pairs = [
        (-score, place, text, party.id)
        for party in absent
        for place, text in enumerate(texts[:MOST_COMPARED])
        if (score := max(likeness(text[:200], label, strict) for label in labels_of(party)))
    ]
    likely: dict[str, str] = {}
    for score, _, text, party in sorted(pairs):
        if -score >= least and text not in likely and party not in likely.values():
            likely[text] = party
    return likely


def has_party_columns(table: Table, identify: Identify) -> bool:
    """Beside a column for each party, a `party` column only says who won."""
    parties = [column for column in table.unread if identify(column.name) not in (None, OTHERS)]
    return sum(map(share_of_numbers, parties[:20])) > 1


def party_column_by_cells(table: Table, found: dict[str, Column], identify: Identify) -> Column | None:
    """The column that names the most declared parties, if that is more than the one that the header suggests."""

    def named(column: Column) -> int:
        return len(set(map(identify, column.texts[:2000].to_pylist())) - {None, OTHERS})

    current = found.get("party")
    if current and (current.mapped_to or (current.header == "party" and named(current))):
        return None
    free = [column for column in unknown_columns(table)[:MOST_COMPARED] if not is_numeric(column)]
    best = max(free, key=named, default=None)
    return best if best and named(best) > max(named(current) if current else 0, 1) else None


def party_columns(table: Table, identify: Identify) -> list[Column]:
    """Several columns may be one party's, if the caller says so."""
    by_party: dict[str, list[Column]] = {}
    for column in table.unread:
        if party := identify(column.name):
            column.read_as = party
            by_party.setdefault(party, []).append(column)
    for party, columns in by_party.items():
        if party != OTHERS and len(twins := [column for column in columns if not column.mapped_to]) > 1:
            best = max(twins, key=lambda one: np.nansum(peek(one)) * (np.nanmax(peek(one), initial=0) > 100))
            table.ask(
                twins[1],
                f"It names {party!r}, and so does {twins[0].label}. Which is to be read?",
                column=[table.entry(column, IGNORE) for column in twins if column is not best],
            )
    table.settle()
    return [column for columns in by_party.values() for column in columns]


def wide_figures(table: Table, columns: Sequence[Column], kind: Number) -> Figures:
    rows, places, values = [np.zeros(0, int)], [np.zeros(0, int)], [np.zeros(0)]
    for place, column in enumerate(columns):
        numbers = read_numbers(table, column, kind)
        rows.append(np.flatnonzero(~np.isnan(numbers)))
        places.append(np.full(len(rows[-1]), place))
        values.append(numbers[rows[-1]])
        check_size(sum(map(len, rows)), MAX_FIGURES, "figures")
    names = np.array([column.read_as for column in columns], object)
    order = np.argsort(np.concatenate(rows), kind="stable")
    return Figures(
        np.concatenate(rows)[order], names[np.concatenate(places)[order]], np.concatenate(values)[order]
    )


def long_figures(names: np.ndarray, values: np.ndarray) -> Figures:
    rows = np.flatnonzero(~np.isnan(values) & names.astype(bool))
    return Figures(rows, names[rows], values[rows])
