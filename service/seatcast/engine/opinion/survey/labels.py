"""Turning columns of labels into codes, whatever their case or spacing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from seatcast.engine.arrays.shapes import Float, Int
from seatcast.engine.errors import MOST_LISTED, Labels, quote_labels
from seatcast.engine.opinion.survey.matching import label_key

MISSING = -1
LONGEST_QUOTE = 60
SEVERAL_ROWS = 5
LONGEST_RARE_LABEL, MOST_RARE_WORDS, MOST_RARE_DIGITS = 30, 4, 4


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
