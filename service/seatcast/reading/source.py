"""From the bytes of an upload to its text."""

import io
import json
import re
import subprocess
import sys
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pyarrow as pa

from seatcast.engine.errors import InvalidInput, listed, unknown
from seatcast.reading.asking import Question, Unclear
from seatcast.reading.limits import MAX_UNPACKED_BYTES, MAX_WORKBOOK_BYTES, TooLarge, check_size
from seatcast.reading.memory import Remembered
from seatcast.reading.options import ReadOptions

WORKBOOK_SECONDS = 60
SEND_WHOLE = "With curl, send it with `--data-binary @FILE`: `-d` strips a file's line ends."
# JSON below a comment is refused as JSON. A table's title may open with a bracket too: [Draft] Polls
_JSON_START = re.compile(rb"(?:\s*(?://|```)[^\n]*\n)?\s*(\{|\[(?![\w ]+\][^\n]*\n\S))")
_GZIP, _ZIP, _XLS = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_NOT_TABLES = {
    b"%PDF-": "a PDF",
    b"PAR1": "a Parquet file",
    b"<!doctype": "a web page",
    b"<html": "a web page",
}


@dataclass(frozen=True)
class Source:
    format: Literal["text", "json", "workbook"]
    text: bytes
    """UTF-8. A workbook's sheet is comma-separated."""
    encoding: str | None = None
    sheet: str | None = None
    other_sheets: Sequence[str] = ()
    """Those that are not read, where the caller chose none."""
    notes: tuple[str, ...] = ()
    hidden_rows: Sequence[int] = ()
    hidden_columns: Sequence[int] = ()
    """Like the rows, from 0."""
    merged: Sequence[Sequence[int]] = ()
    """The first row, last row and column of each cell that spans several rows."""
    memory: Sequence[Remembered] = ()
    """How the election's earlier files of this kind were mapped."""


def is_packed(body: bytes) -> bool:
    return body.startswith((_GZIP, _ZIP, _XLS))


def open_source(body: bytes, options: ReadOptions, memory: Sequence[Remembered] = ()) -> Source:
    if body.startswith(_GZIP):
        body = _gunzip(body)
    if body.startswith((_ZIP, _XLS)):
        return _open_workbook(body, options.sheet, memory)
    if options.sheet is not None:
        raise InvalidInput("sheet", "This file is not a workbook. Leave the option out.")
    for start, kind in _NOT_TABLES.items():
        if body[:20].lower().startswith(start.lower()):
            raise InvalidInput("body", f"This is {kind}. Send CSV, TSV, XLSX, ODS or JSON.")
    encoding = options.encoding or json.detect_encoding(body)
    try:
        decoded = "" if encoding == "utf-8" and body.isascii() else body.decode(encoding)
        text = (body if encoding == "utf-8" else decoded.encode()).removeprefix("\ufeff".encode())
    except UnicodeError as error:
        raise _not_in(encoding, body, error, options, memory) from None
    if not text or text.isspace():
        raise InvalidInput("body", "The body is empty. Send a file, with curl as `--data-binary @FILE`.")
    return Source("json" if _JSON_START.match(text) else "text", text, encoding, memory=memory)


def _not_in(
    encoding: str, body: bytes, error: UnicodeError, options: ReadOptions, memory: Sequence[Remembered]
) -> InvalidInput:
    line = body.count(b"\n", 0, getattr(error, "start", 0)) + 1
    message = f"Line {line} is not {encoding.upper()}. Save the file as UTF-8, or name its `encoding`."
    if options.encoding:
        return InvalidInput("encoding", message)
    usual = " Excel writes `windows-1252` in western Europe and the Americas, and `windows-1250` in central Europe."
    earlier = {name: value for feed in memory for name, value in feed.mapping.items()}
    return Unclear([Question("encoding", message + usual, {"encoding": "cp1252"})], earlier=earlier)


def _gunzip(body: bytes) -> bytes:
    try:
        # Measured before it is kept, so that a file that is too large takes no memory.
        size, stream = 0, pa.input_stream(pa.py_buffer(body), "gzip")
        while piece := stream.read_buffer(2**22):
            check_size(size := size + piece.size, MAX_UNPACKED_BYTES, "bytes unpacked")
        return pa.input_stream(pa.py_buffer(body), "gzip").read(size)
    except OSError:
        raise InvalidInput("body", f"This gzip file is damaged or cut short. {SEND_WHOLE}") from None


def _open_workbook(body: bytes, sheet: str | None, memory: Sequence[Remembered]) -> Source:
    damaged = InvalidInput(
        "body", f"This is not a whole XLSX, XLS or ODS workbook, or it has a password. {SEND_WHOLE}"
    )
    check_size(len(body), MAX_WORKBOOK_BYTES, "bytes for a workbook")
    if body.startswith(_ZIP) and not _is_sound_archive(body):
        raise damaged
    command = [sys.executable, "-P", str(Path(__file__).with_name("sheet_as_csv.py")), json.dumps(sheet)]
    too_large = TooLarge("body", "This sheet spans too many cells. Delete stray ones, or save it as CSV.")
    try:
        child = subprocess.run(
            command, input=body, capture_output=True, timeout=WORKBOOK_SECONDS, check=False
        )
    except subprocess.TimeoutExpired:
        raise too_large from None
    if child.returncode:
        outgrown = child.returncode < 0 or re.search(rb"MemoryError|limit exceeded", child.stderr)
        raise too_large if outgrown else damaged
    first_line, _, text = child.stdout.partition(b"\n")
    chosen, names, rows, columns, merged = json.loads(first_line)
    if chosen is None:
        raise (
            unknown("sheet", "sheet", sheet, names)
            if sheet
            else InvalidInput("body", "Every sheet is empty.")
        )
    others = [name for name in names if name != chosen and sheet is None]
    notes = (f"Other sheets were not read: {listed(others)}. Choose one with `sheet`.",) * bool(others)
    return Source(
        "workbook",
        text,
        sheet=chosen,
        other_sheets=others,
        notes=notes,
        memory=memory,
        hidden_rows=rows,
        hidden_columns=columns,
        merged=merged,
    )


def _is_sound_archive(body: bytes) -> bool:
    check_size(body.count(b"PK\x01\x02"), 10_000, "parts in a workbook")
    try:
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            parts = archive.infolist()
            check_size(sum(part.file_size for part in parts), MAX_WORKBOOK_BYTES, "bytes unpacked")
            usual = all(part.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for part in parts)
            # The checksums show that the declared sizes are true.
            return usual and archive.testzip() is None
    except TooLarge:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError):
        return False
