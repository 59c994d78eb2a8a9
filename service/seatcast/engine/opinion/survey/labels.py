"""The labels in a survey's tables and results: their codes, whatever their case or spacing, and the parties meant."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from seatcast.engine.arrays.shapes import Float, Int
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS, fold, is_remainder
from seatcast.engine.errors import MOST_LISTED, Labels, quote_labels

MISSING = -1
LONGEST_QUOTE = 60
SEVERAL_ROWS = 5
LONGEST_RARE_LABEL, MOST_RARE_WORDS, MOST_RARE_DIGITS = 30, 4, 4


def label_key(label: str) -> str:
    """What two spellings of one label have in common. A spreadsheet may have turned 1 into 1.0."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", fold(label).replace(" ", ""))


class PartyNames:
    """The roster, for labels that are spaced as they may be in a table, and a survey's `choices`."""

    def __init__(self, election: Election, choices: Sequence[str] = ()) -> None:
        self._roster, self._columns = election.roster, election.roster.columns(choices)
        known = (name for p in election.parties for name in (*p.previous_parties, p.name, *p.aliases) if name)
        names = (*sorted(election.voted_names), *known, *election.party_ids, *election.groups)
        self._spellings = {label_key(name): name for name in names}
        sums = (OTHERS, self._roster.find("other"), *filter(self._roster.is_sum, choices))
        self.rest = next((choices.index(name) for name in sums if name in choices), None)
        """The position of the choice that takes everyone else."""

    def identify(self, label: str) -> str | None:
        """The party or group, a former party's one heir, `OTHERS` for a sum, or a name in the districts' votes."""
        name = self._spell(label)
        if found := self._roster.find(name):
            return found
        if len(heirs := self._roster.heirs(name)) == 1:
            return heirs[0]
        return OTHERS if is_remainder(name) else self._spellings.get(label_key(name))

    def choice(self, label: str) -> int | None:
        """The position of the choice that it counts towards: the party itself or its group."""
        name = self.identify(label) or ""
        return self._columns.get(name, self.rest if self._roster.is_sum(name) else None)

    def heirs(self, label: str) -> list[tuple[int, float]]:
        """The choices that share the previous votes under this name, each with its part."""
        parts = self._roster.split(self._roster.heirs(self._spell(label))) or {label: 1}
        return [(at, part) for name, part in parts.items() if (at := self.choice(name)) is not None]

    def _spell(self, label: str) -> str:
        return self._roster.find(label) or self._spellings.get(label_key(label), label)


def natural_order(label: str) -> list[str | int]:
    """A sort key that puts `5-9` before `10-14`."""
    parts = re.split(r"(\d{1,18})", label_key(label))
    return [int(part) if position % 2 else part for position, part in enumerate(parts)]


@dataclass(frozen=True, eq=False)
class Coded:
    levels: tuple[str, ...]
    codes: Int[np.ndarray, "row"]
    """The position in `levels`, or `MISSING`."""

    def take(self, rows: Int[np.ndarray, "row"] | slice) -> "Coded":
        return Coded(self.levels, self.codes[rows])

    def recode(self, by_level: Sequence[int]) -> Int[np.ndarray, "row"]:
        """The new code of its level. What is missing stays so."""
        return np.array([*by_level, MISSING], np.int32)[self.codes]

    def rows_by_level(self) -> dict[str, int]:
        counts = np.bincount(self.codes[self.codes != MISSING], minlength=len(self.levels))
        return dict(zip(self.levels, counts.tolist(), strict=True))


def encode(column: pd.Series) -> Coded:
    """A column's levels in natural order, each spelled as it first appears."""
    codes, values = pd.factorize(column)
    labels = [_text(value) for value in values]
    keys = [label_key(label) for label in labels]
    spellings = dict(zip(reversed(keys), reversed(labels), strict=True))
    ordered = sorted(filter(None, spellings), key=natural_order)
    position = {key: code for code, key in enumerate(ordered)}
    recoded = Coded(tuple(labels), codes).recode([position.get(key, MISSING) for key in keys])
    return Coded(tuple(spellings[key] for key in ordered), recoded)


def match(column: Coded, levels: Sequence[str]) -> tuple[Int[np.ndarray, "row"], dict[str, int]]:
    """The column's codes among `levels`, and how many rows hold each label that is not among them."""
    position = {label_key(level): code for code, level in enumerate(levels)}
    codes = [position.get(label_key(level), MISSING) for level in column.levels]
    counts = column.rows_by_level().items()
    unmatched = {level: rows for (level, rows), code in zip(counts, codes, strict=True) if code == MISSING}
    return column.recode(codes), {level: rows for level, rows in unmatched.items() if rows}


def numbers(column: pd.Series) -> Float[np.ndarray, "row"] | None:
    """The column as floats, with NaN for blanks, or None if it holds text."""
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(float, na_value=np.nan)
    coded = encode(column)
    values = pd.to_numeric(pd.Series(coded.levels, dtype=object), errors="coerce").to_numpy(float)
    return np.append(values, np.nan)[coded.codes] if np.isfinite(values).all() else None


def quotable(rows_by_label: dict[str, int]) -> Labels:
    """The commonest labels. Those that may tell of one person are only counted."""
    commonest = sorted(rows_by_label.items(), key=lambda item: -item[1])
    quoted = [(label[:LONGEST_QUOTE], rows) for label, rows in commonest if not is_personal(label, rows)]
    withheld = sum(rows_by_label.values()) - sum(rows for _, rows in quoted)
    return Labels(quoted=quoted[:MOST_LISTED], more=len(quoted[MOST_LISTED:]), withheld_rows=withheld)


def with_row_counts(rows_by_label: dict[str, int]) -> str:
    return quote_labels(quotable(rows_by_label))


def is_personal(label: str, rows: int) -> bool:
    """An address, or a rare label that holds a long number or a sentence."""
    wordy = len(label) > LONGEST_RARE_LABEL or len(label.split()) > MOST_RARE_WORDS
    numbered = sum(map(str.isdigit, label)) > MOST_RARE_DIGITS
    return "@" in label or "://" in label or (rows < SEVERAL_ROWS and (wordy or numbered))


def _text(value: object) -> str:
    whole = isinstance(value, float) and value.is_integer()
    return f"{value:.0f}" if whole else " ".join(str(value).split())
