"""Columns of numbers, however their decimals and thousands are marked."""

import re
from dataclasses import dataclass
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seatcast.reading.columns import Column, matches, rewritten
from seatcast.reading.options import Decimal
from seatcast.reading.table import Table


def _pattern(decimal: str, thousands: str) -> str:
    # Indian numbers have groups of two above the thousands: 12,34,567.
    grouped = (
        rf"[1-9]\d{{0,2}}({mark}\d{{3}})+|[1-9]\d?({mark}\d\d)+{mark}\d{{3}}"
        for mark in (thousands, " ", "'")
    )
    return rf"^[+-]?((\d+|{'|'.join(grouped)})({decimal}\d*)?|{decimal}\d+)(e[+-]?\d{{1,3}})?$"


_PATTERNS = {"point": _pattern(r"\.", ","), "comma": _pattern(",", r"\.")}
_EITHER = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
_TYPOGRAPHY = str.maketrans("０１２３４５６７８９．，％−’", "0123456789.,%-'")
# A share may be followed by seats or a change, and by a footnote mark: 27,5 (51)[a]
# A sample size may say whom it is of or how they were asked, and be rough: 1,004 LV; T • 1.002; ~1,500
_REMARKS = re.compile(
    r"(?<=[\d%])( ?(\([^()]*\)|\[[^\[\]]*\]|[*†‡]|LV|RV))+$"
    r"|(?<=[.,]\d) \d+([/–-]\d+)?$|(?<=%) [^\W\d]+ .*|^(~|≈|ca?\.|[A-Z]{1,3} •) ?(?=\d)"
)
_TRACE = r"^< ?(1|0[.,]\d) ?%?$"
"""A share too small to be given, which is left among the others."""
_SHOWN: WeakKeyDictionary[Table, Decimal | None] = WeakKeyDictionary()


@dataclass(frozen=True)
class Number:
    """What a column of numbers may hold."""

    low: float = 0
    high: float = 1e12
    whole: bool = False
    three_digits: Literal["thousands", "decimals"] | None = None
    """What follows the mark in 1.234, where the file's other numbers do not say."""
    percent_sign: bool = False
    remarks: bool = False


VOTES = Number(three_digits="thousands", remarks=True)
PERCENT = Number(high=100, three_digits="decimals", percent_sign=True, remarks=True)
ANY_NUMBER = Number(low=-1e15, high=1e15, percent_sign=True)


def read_numbers(table: Table, column: Column, kind: Number, *, required: bool = False) -> np.ndarray:
    """Floats, with NaN where there is no value or the cell is faulty."""
    if table.options.decimal == "comma" or (values := _plain_floats(column)) is None:
        values = _marked_floats(table, column, kind)
    if (missing := np.isnan(values)).any():
        written = column.has_value() & ~(column.matching(_TRACE) & kind.remarks)
        table.fault_cells(missing & written, column, "is not a number. Give only the number.")
        table.fault(missing & required, column, "A number is missing. Fill it in.")
    outside = (values < kind.low) | (values > kind.high)
    table.fault_cells(outside, column, f"is not between {kind.low:,.0f} and {kind.high:,.0f}. Correct it.")
    if kind.whole:
        table.fault_cells(~missing & (values != values.round()), column, "is not a whole number. Correct it.")
    values[outside] = np.nan
    column.note = column.note or "Numbers."
    return values


def share_of_numbers(column: Column) -> float:
    """Of the cells that hold anything; 0 if none does."""
    _, fits = column.derived(_loosely)
    numeric = np.count_nonzero(column.by_row(fits["point"] | fits["comma"]))
    return float(numeric and numeric / np.count_nonzero(column.has_value()))


def is_numeric(column: Column) -> bool:
    return share_of_numbers(column) > 0.5


def peek(column: Column) -> np.ndarray:
    """The numbers of a column that is not understood yet, with NaN elsewhere. No cell is a fault."""
    _, fits = column.derived(_loosely)
    return column.derived(_peeked, _shown(fits["point"], fits["comma"], column.codes))[column.codes]


def _loosely(texts: pa.StringArray) -> tuple[pa.StringArray, dict[str, np.ndarray]]:
    return (bare := _bare(texts, Number(percent_sign=True, remarks=True))), _fits(bare)


def _peeked(texts: pa.StringArray, mark: Decimal | None) -> np.ndarray:
    if _are_digits(texts):
        return texts.cast(pa.float64()).to_numpy()
    texts, fits = _loosely(texts)
    mark = mark or ("comma" if matches(texts, r"^\d+\.\d{3}$").any() else "point")
    return _floats(texts, fits[mark], mark)


def _are_digits(texts: pa.StringArray) -> bool:
    """Which is much quicker to see than a pattern."""
    return not pc.ascii_is_decimal(texts).false_count


def read_flags(table: Table, column: Column) -> np.ndarray:
    """Yes and no as 1 and 0; numbers between them stay as they are."""
    yes, no = column.matching("^(y|yes|t|true|x|voted|called)$"), column.matching("^(n|no|f|false)$")
    texts = column.texts.to_numpy(zero_copy_only=False)
    texts[column.codes[yes]], texts[column.codes[no]] = "1", "0"
    column.texts = pa.array(texts, pa.string())
    column.note = "Yes (1) or no (0)."
    return read_numbers(table, column, Number(high=1, three_digits="decimals"))


def _plain_floats(column: Column) -> np.ndarray | None:
    """A short cut for what programs write: bare numbers, whole or with a decimal point in the first."""
    if not _are_digits(column.texts) and _shown(**_fits(column.texts[:100])) != "point":
        return None
    try:
        values = column.texts.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None
    return values[column.codes] if np.isfinite(values).all() else None


def _marked_floats(table: Table, column: Column, kind: Number) -> np.ndarray:
    texts = _bare(column.texts, kind)
    fits = _fits(texts)
    mark = _decimal_mark(table, column, kind, texts, fits)
    misfits = column.by_row((fits["point"] | fits["comma"]) & ~fits[mark])
    table.fault_cells(misfits, column, f"does not fit this column's decimal {mark}. Correct it.")
    if mark == "comma":
        column.note = column.note or "Numbers, with a decimal comma."
    return _floats(texts, fits[mark], mark)[column.codes]


def _fits(texts: pa.StringArray) -> dict[str, np.ndarray]:
    """By decimal mark, which texts are numbers."""
    if _are_digits(texts) or not matches(texts, r"^[-+.,]*\d").any():
        return dict.fromkeys(_PATTERNS, np.full(len(texts), _are_digits(texts)))
    return {mark: matches(texts, pattern) for mark, pattern in _PATTERNS.items()}


def _bare(texts: pa.StringArray, kind: Number) -> pa.StringArray:
    if _are_digits(texts):
        return texts
    texts = rewritten(texts, r"[^ -~]", lambda text: text.translate(_TYPOGRAPHY))
    if kind.remarks:
        texts = rewritten(
            texts, r"[^\d.,%]", lambda text: _REMARKS.sub("", text) if len(text) < 200 else text
        )
    return pc.ascii_trim(texts, "% ") if kind.percent_sign else texts


def _floats(texts: pa.StringArray, fits: np.ndarray, mark: Decimal) -> np.ndarray:
    texts = texts.filter(fits)
    if matches(texts, "[ ',+]" if mark == "point" else "[ ',+.]").any():
        texts = pc.replace_substring_regex(texts, "[ ',+]" if mark == "point" else "[ '.+]", "")
        texts = pc.replace_substring(texts, ",", ".")
    values = np.full(len(fits), np.nan)
    values[fits] = texts.cast(pa.float64()).to_numpy()
    return values


def _decimal_mark(
    table: Table, column: Column, kind: Number, texts: pa.StringArray, fits: dict[str, np.ndarray]
) -> Decimal:
    """The column's own numbers settle it, then the other columns', then what the column can hold."""
    if mark := table.options.decimal if table.source.format == "text" else None:
        return mark
    if mark := _shown(fits["point"], fits["comma"], column.codes):
        return mark
    if not (unclear := matches(texts, _EITHER)).any():
        return "point"
    if table.options.decimal:
        return table.options.decimal
    if not kind.whole and (mark := _shown_elsewhere(table)):
        return mark
    written: Decimal = "point" if "." in texts[int(unclear.argmax())].as_py() else "comma"
    if kind.three_digits == "thousands":
        column.note = f"Numbers, with a {written} between thousands."
        return "comma" if written == "point" else "point"
    if kind.three_digits == "decimals":
        return written
    if table.separator == ",":
        return "point"
    row = int(unclear[column.codes].argmax())
    raise table.unclear(
        table.place(row, column),
        f"{table.quote(row, column)} is ambiguous: its {written} may mark decimals or thousands. "
        "Give `decimal=point` or `decimal=comma`.",
        decimal="comma" if table.separator == ";" else "point",
    )


def _shown(point: np.ndarray, comma: np.ndarray, rows: np.ndarray | slice = slice(None)) -> Decimal | None:
    """The mark of most of the numbers that can be read in one way only."""
    points, commas = np.count_nonzero((point & ~comma)[rows]), np.count_nonzero((comma & ~point)[rows])
    return None if points == commas == 0 else "point" if points >= commas else "comma"


def _shown_elsewhere(table: Table) -> Decimal | None:
    if table not in _SHOWN:
        texts = _bare(pa.concat_arrays([column.texts for column in table.columns]), ANY_NUMBER)
        _SHOWN[table] = _shown(**_fits(texts))
    return _SHOWN[table]
