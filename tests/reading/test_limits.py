import gzip
import io
import tracemalloc
import zipfile

import pytest
from openpyxl import Workbook

from seatcast.reading import limits
from seatcast.reading.limits import TooLarge
from tests.reading.files import read, refusal


def test_a_gzip_that_unpacks_too_far_is_refused_without_being_held():
    packed = gzip.compress(bytes(2**20)) * 4000
    tracemalloc.start()
    with pytest.raises(TooLarge, match="bytes unpacked"):
        read("frame", packed)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**24


def test_a_workbook_that_unpacks_too_far_is_refused():
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(limits.MAX_WORKBOOK_BYTES + 1))
    with pytest.raises(TooLarge, match="bytes unpacked"):
        read("frame", file.getvalue())


@pytest.mark.parametrize("corner", ["XFD1048576", "K1000000"])
def test_a_sheet_with_a_cell_in_a_far_corner_is_refused(corner):
    book = Workbook()
    book.active["A1"], book.active[corner] = "area", 1
    book.save(file := io.BytesIO())
    with pytest.raises(TooLarge, match="too many cells"):
        read("frame", file.getvalue())


@pytest.mark.parametrize(
    ("make", "unit"),
    [
        (lambda: "area,count\n" + "X,1\n" * (limits.MAX_ROWS + 1), "rows"),
        (lambda: "area,count\nX,1\n" + "\r" * (limits.MAX_ROWS + 1), "rows"),
        (lambda: "area,count" + ",x" * limits.MAX_COLUMNS + "\nX,1\n", "columns"),
        (lambda: "area,count" + ",x" * 2000 + "\n" * 100_000, "cells"),
        (lambda: "area,count\nX,1\n" + "X" * 1_000_000 + ",1\n", "characters"),
        (lambda: "area,count\nX,1\n" + "X" * 5_000_000 + "\n", "characters"),
        (lambda: "[" + "{}," * 1_000_001 + "{}]", "objects"),
    ],
)
def test_each_size_has_a_limit(make, unit):
    with pytest.raises(TooLarge, match=unit):
        read("frame", make())


def test_a_file_of_uneven_rows_is_refused_early():
    assert refusal("frame", "area,count\nX,1\n" + "X,1,2\n" * 50_000).startswith("row 3")


def test_all_skipped_rows_are_counted_and_the_first_are_listed():
    _, report = read("frame", "area,count\nX,1\n" + "X,x\n" * 3000, skip_bad_rows=True)
    assert (report.rows_skipped, len(report.skipped)) == (3000, limits.MAX_LISTED_ROWS)
