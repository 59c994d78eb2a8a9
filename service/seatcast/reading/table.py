"""A table of text cells, with the record of what was made of each column and row."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from seatcast.engine.declared.names import fold
from seatcast.engine.errors import InvalidInput, listed
from seatcast.reading.asking import MOST_ERRORS, Question, Unclear
from seatcast.reading.columns import MADE_UP, Column, column_of, encode
from seatcast.reading.limits import MAX_LISTED_ROWS
from seatcast.reading.options import ReadOptions
from seatcast.reading.sheet_as_csv import UNCALCULATED
from seatcast.reading.source import Source


@dataclass(frozen=True)
class ColumnReport:
    column: str
    """Its letter."""
    header: str
    read_as: str | None
    """The field, party or trait; null if the column was not used."""
    note: str | None


@dataclass(frozen=True)
class SkippedRow:
    row: int
    reason: str


@dataclass(frozen=True)
class Report:
    format: str
    encoding: str | None
    separator: str | None
    sheet: str | None
    columns: list[ColumnReport]
    rows_read: int
    rows_skipped: int
    skipped: list[SkippedRow]
    """The first thousand, faulty rows first."""
    notes: list[str]
    mapping: dict[str, Any]
    """The options that it was read with, remembered ones included."""


@dataclass(eq=False)
class Table:
    source: Source
    options: ReadOptions
    private: bool
    """Its rows are people's answers, so no message may quote a cell."""
    columns: list[Column]
    numbers: np.ndarray
    """Each row's number in the caller's spreadsheet, or its place in a JSON list, from 1."""
    separator: str | None = None
    notes: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """The file's own titles and notes."""
    skipped: list[SkippedRow] = field(default_factory=list)
    skipped_count: int = 0
    faults: dict[int, InvalidInput] = field(default_factory=dict)
    questions: list[Question] = field(default_factory=list)
    unsure: list[Column] = field(default_factory=list)
    """The columns that are taken for local lists only because they are small."""
    earlier: dict[str, Any] = field(default_factory=dict)
    """How this feed's questions were answered before."""
    labels: dict[str, str] = field(default_factory=dict)
    """What the caller said that texts in the cells mean."""

    def __post_init__(self) -> None:
        self.bad, self.aside = np.zeros(len(self), bool), np.zeros(len(self), bool)

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def unread(self) -> list[Column]:
        return [column for column in self.columns if column.read_as is None and column.note is None]

    @property
    def unexplained(self) -> list[Column]:
        """The unread ones of which the caller has said nothing."""
        return [column for column in self.unread if not (column.mapped_to or column.filters)]

    def add_column(self, header: str, cells: list[str]) -> Column:
        """One that is not the file's own, and so is in no report."""
        self.columns.append(column_of(MADE_UP, header, encode(cells)))
        return self.columns[-1]

    def told(self, column: Column) -> np.ndarray:
        """By row: what the caller said that its text means, if anything."""
        return column.each(lambda text: self.labels.get(fold(text), ""))

    def merged_upwards(self, column: Column) -> np.ndarray:
        """The rows whose cell is one with that of the row above."""
        spans = (
            range(top + 2, bottom + 2) for top, bottom, at in self.source.merged if at == column.position
        )
        below = np.isin(self.numbers, [number for span in spans for number in span])
        return below & (np.diff(self.numbers, prepend=-1) == 1)

    def skip(self, rows: np.ndarray, reason: str) -> None:
        """Drop rows that hold no data. Arrays made before this no longer line up with the table."""
        if (rows := rows & ~self.bad).any():
            self.record_skipped(self.numbers[rows], reason)
            self.numbers, self.bad, self.aside = self.numbers[~rows], self.bad[~rows], self.aside[~rows]
            for column in self.columns:
                column.keep(~rows)

    def set_aside(self, rows: np.ndarray, reason: str) -> None:
        """As `skip`, but the rows keep their places, and only `sound_rows` leaves them out."""
        rows = rows & ~self.bad & ~self.aside
        self.record_skipped(self.numbers[rows], reason)
        self.aside |= rows

    def ask(self, about: Column | str, message: str, **proposal: Any) -> None:
        """Note a question, which `settle` raises. The proposal takes effect in the next reading."""
        told = [
            f"`{name}={str(value).lower() if value is True else value}`"
            for name, values in proposal.items()
            for value in (values if isinstance(values, list) else [values])
        ]
        message += f" Proposed: {listed(told, 4)}." if told else ""
        self.questions.append(
            Question(about if isinstance(about, str) else self.label(about), message, proposal)
        )

    def settle(self) -> None:
        if self.questions:
            raise Unclear(self.questions, earlier=self.earlier)

    def unclear(self, about: Column | str, message: str, **proposal: Any) -> Unclear:
        """For a question without whose answer the reading cannot go on."""
        self.ask(about, message, **proposal)
        return Unclear(self.questions, earlier=self.earlier)

    def entry(self, column: Column, value: str) -> str:
        """`HEADER:VALUE`, as an option names this column."""
        alone = sum(other.header == column.header for other in self.columns) == 1
        plain = alone and 0 < len(column.header) < 300 and column.header != "*"
        return f"{column.header if plain else f'#{column.position + 1}'}:{value}"

    def record_skipped(self, numbers: np.ndarray, reason: str) -> None:
        self.skipped_count += len(numbers)
        self.skipped += [SkippedRow(int(number), reason) for number in numbers[:MAX_LISTED_ROWS]]

    def fault(self, rows: np.ndarray, column: Column | None, message: str | Callable[[int], str]) -> None:
        """Mark rows as faulty, by a mask or by their places. A row keeps its first fault."""
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        rows = rows[~self.bad[rows] & ~self.aside[rows]]
        self.bad[rows] = True
        for row in rows[: max(MAX_LISTED_ROWS - len(self.faults), 1)].tolist():
            text = message if isinstance(message, str) else message(row)
            self.faults[int(self.numbers[row])] = InvalidInput(self.place(row, column), text)

    def fault_cells(self, rows: np.ndarray, column: Column, message: str) -> None:
        """The same, for a message that goes on from the cell's text: "is not a number"."""
        unsaved = "This formula has no stored value. Open the workbook in a spreadsheet program, and save it."
        self.fault(
            rows,
            column,
            lambda row: (
                unsaved if column.text(row) == UNCALCULATED else f"{self.quote(row, column)} {message}"
            ),
        )

    def place(self, row: int, column: Column | None) -> str:
        if column is None:
            return f"row {self.numbers[row]}"
        return f"row {self.numbers[row]}, {self.label(column)}"

    def label(self, column: Column) -> str:
        return f"field {column.header[:60]!r}" if self.source.format == "json" else column.label

    def quote(self, row: int, column: Column) -> str:
        return "This cell" if self.private else repr(column.text(row)[:60])

    def sound_rows(self) -> np.ndarray:
        """The mask of the rows to keep. A faulty row refuses the table, unless the caller would skip it."""
        self.settle()
        if self.bad.any() and (self.bad.all() or not self.options.skip_bad_rows):
            raise self.refusal(can_skip=not self.bad.all())
        self.require_rows()
        return ~self.bad & ~self.aside

    def refusal(self, can_skip: bool) -> Unclear:
        errors = tuple(self.faults[number] for number in sorted(self.faults)[:MOST_ERRORS])
        count = int(self.bad.sum())
        more = f" {count:,} of {len(self):,} rows have a fault." * (count > 1)
        hint = " To store only the sound rows, give `skip_bad_rows=true`." * can_skip
        proposal = {"skip_bad_rows": True} if can_skip else {}
        return Unclear(
            [Question(errors[0].field, errors[0].message + more + hint, proposal)], faults=errors[1:]
        )

    def require_rows(self) -> None:
        if self.aside.all():
            why = (
                f" Row {self.skipped[-1].row} was skipped: {self.skipped[-1].reason}" if self.skipped else ""
            )
            message = f"The table has no rows of data. Add some below the header.{why}"
            raise InvalidInput("body", " ".join((message, *self.source.notes)))

    def report(self) -> Report:
        self.settle()
        columns = [
            ColumnReport(
                c.letter, c.header, c.read_as, c.note or (None if c.read_as else "Not a known column.")
            )
            for c in self.columns
            if c.position != MADE_UP
        ]
        faulty = [SkippedRow(number, str(self.faults[number])) for number in sorted(self.faults)]
        skipped = (faulty + sorted(self.skipped, key=lambda skipped: skipped.row))[:MAX_LISTED_ROWS]
        bad, source = int(self.bad.sum()), self.source
        return Report(
            format=source.format,
            encoding=source.encoding,
            separator=self.separator,
            sheet=source.sheet,
            columns=columns,
            rows_read=len(self) - bad - int(self.aside.sum()),
            rows_skipped=self.skipped_count + bad,
            skipped=skipped,
            notes=[*source.notes, *self.notes],
            mapping=self.options.given,
        )
