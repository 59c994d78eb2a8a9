"""What a table says of each poll besides its figures: who made it, when, where and how large."""

import datetime
import re
from collections.abc import Callable

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.polls import MAX_SAMPLE
from seatcast.reading.columns import Column
from seatcast.reading.date_spellings import parse_month, parse_span
from seatcast.reading.dates import read_spans, with_times
from seatcast.reading.headers import ignores_the_rest, leave_out
from seatcast.reading.labels import fault_unknown, finder, read_labels
from seatcast.reading.numbers import Number, read_numbers, share_of_numbers
from seatcast.reading.table import Table
from seatcast.reading.vocabulary import NATIONWIDE

SAMPLE_SIZE = Number(high=MAX_SAMPLE, whole=True, three_digits="thousands", remarks=True)
_DATES: tuple[str, ...] = ("start_date", "end_date", "published")
_EXIT_POLL = "^exit([ _-]?poll)?$"
_DAYS = re.compile(r"([0-9]{1,2})(?: ?[-–] ?([0-9]{1,2}))?")


def read_details(table: Table, found: dict[str, Column], election: Election) -> dict[str, np.ndarray]:
    """By field of `Poll`, each row's value or None."""
    dates = _read_dates(table, found, election)
    details = {field: days.astype(object) for field, days in dates.items()}
    for unread in table.unread:
        if "embargo" in unread.header.casefold() and unread.filled().any():
            message = "An embargo is the poll's `published` date. If it has ended, ignore the column."
            raise table.unclear(unread, message, column=[table.entry(unread, "published")])
    if column := found.get("published"):
        details["published"] = with_times(table, column, dates["published"])
    if column := found.get("pollster"):
        details["pollster"] = read_labels(table, column)
    if column := found.get("sample_size"):
        sizes = read_numbers(table, column, SAMPLE_SIZE).tolist()
        details["sample_size"] = np.array([int(size) if size > 0 else None for size in sizes], object)
        if 0 in sizes:
            column.note = "Numbers; 0 is read as not known."
    if column := found.get("area") or _recognised(table, "area", lambda one: _names_areas(one, election)):
        read_labels(table, column)
        details["area"] = column.each(finder(election.areas))
        strange = ~details["area"].astype(bool) & column.filled() & ~column.matching(NATIONWIDE)
        fault_unknown(
            table, strange, column, "region or district", election.areas, "A national poll has none."
        )
    if column := found.get("kind"):
        table.fault_cells(
            ~column.matching("^(|poll|exit|exit.poll)$"), column, "is neither `poll` nor `exit`."
        )
        details["kind"] = np.where(column.matching("^exit"), "exit", "poll").astype(object)
    elif column := _recognised(table, "kind", lambda one: bool(one.matching(_EXIT_POLL).any())):
        details["kind"] = np.where(column.matching(_EXIT_POLL), "exit", "poll").astype(object)
    return details


def _recognised(table: Table, field: str, holds: Callable[[Column], bool]) -> Column | None:
    """A column under an unknown header whose cells show what it is. Left unread, it would change the polls."""
    column = None if ignores_the_rest(table) else next(filter(holds, table.unread), None)
    if column:
        column.read_as, column.note = field, "Known by what its cells hold."
    return column


def _names_areas(column: Column, election: Election) -> bool:
    if len(election.districts) == 1 or share_of_numbers(column) > 0.5:
        return False
    areas = column.each(finder(election.areas)).astype(bool)
    return bool(areas.any() and (areas | column.matching(NATIONWIDE)).sum() > column.filled().sum() / 2)


def _find_dates(table: Table, found: dict[str, Column], election: Election) -> None:
    """Without its fieldwork, a poll would merge with the next one that has the same figures."""

    def days(column: Column) -> list[datetime.date]:
        texts = [text for text in column.texts[:50].to_pylist() if text]
        spans = [parse_span(text, "dmy", 2000) or parse_span(text, "mdy", 2000) for text in texts]
        read = [span[1] for span in spans if span]
        return read if 2 * len(read) > len(texts) and set(read) != {election.date} else []

    free = [] if ignores_the_rest(table) else table.unread[:100]
    free = [
        one
        for one in free
        if not one.mapped_to and "embargo" not in one.header.casefold() and share_of_numbers(one) < 0.5
    ]
    dated = sorted(filter(days, free), key=lambda column: max(days(column)))
    if len(dated) == 1 and "start_date" not in found:
        found["end_date"], dated[0].read_as = dated[0], "end_date"
    elif dated:
        fields = _DATES["start_date" in found : 2]
        entries = [table.entry(column, field) for column, field in zip(dated, fields, strict=False)]
        raise table.unclear(
            dated[0], "No header says when the fieldwork ended. Are these its dates?", column=entries
        )
    elif "published" not in found and "start_date" not in found and "month" not in found:
        for column in free:
            if column.matching(r"(^|\D)(19|20)\d\d(\D|$)").mean() > 0.5 and len(column.texts) > 1:
                message = "These seem to be the polls' dates, but cannot be read. Write them as 2027-09-26."
                raise table.unclear(column, message + " To store the polls with none, ignore the column.")


def _whole_months(table: Table, found: dict[str, Column], election: Election) -> None:
    """With only its month known, the fieldwork is all of that month, up to election day."""
    column, years = found.pop("month"), found.pop("year").each(str)
    cells = []
    for text, year in zip(column.each(str), years, strict=True):
        month = parse_month(text)
        span = parse_span(f"{year[:4]}-{month}-1", "ymd") if month else None
        end = span and (span[0] + datetime.timedelta(31)).replace(day=1) - datetime.timedelta(1)
        eve = election.date if span and election.date and span[0] <= election.date else None
        cells.append(f"{span[0]} to {min(end, eve or end)}" if span and end else text)
    column.replace(cells)
    found["end_date"], column.read_as = column, "end_date"


def _read_dates(table: Table, found: dict[str, Column], election: Election) -> dict[str, np.ndarray]:
    if "end_date" not in found:
        _find_dates(table, found, election)
    if not found.keys() & set(_DATES) and "month" in found:
        if "year" not in found:
            raise table.unclear(
                found["month"], "A month needs a `year` column beside it. Add one, or ignore this."
            )
        _whole_months(table, found, election)
    columns = {field: found[field] for field in _DATES if field in found}
    if "year" in found:
        _spell_out(columns, found["year"], found.get("month"))
    else:
        leave_out(found, "month", "A month is read only beside a year.")
    spans = dict(zip(columns, read_spans(table, list(columns.values()), election.date), strict=True))
    dates = {field: span[:, 0 if field == "start_date" else 1] for field, span in spans.items()}
    none = np.full(len(table), np.datetime64("NaT", "D"))
    # A range in either column of the fieldwork gives the other end too.
    for field, other, end in (("end_date", "start_date", 0), ("start_date", "end_date", 1)):
        if field in spans:
            lacking = np.isnat(dates.get(other, none)) & (spans[field][:, 0] < spans[field][:, 1])
            dates[other] = np.where(lacking, spans[field][:, end], dates.get(other, none))
    return dates


def _spell_out(columns: dict[str, Column], years: Column, months: Column | None) -> None:
    """Complete the dates of a table that has its years, and perhaps its months, in columns of their own."""
    year_of = years.each(lambda text: int(text[:4]) if re.fullmatch(r"[12][0-9]{3}(\.0)?", text) else None)
    month_of = months.each(parse_month) if months else np.full(len(year_of), None)
    latest: list[datetime.date | None] = [
        datetime.date(year, month, 1) if year and month else None
        for year, month in zip(year_of, month_of, strict=True)
    ]
    for column in columns.values():
        texts = column.each(str).tolist()
        for row, text in enumerate(texts):
            if (days := _DAYS.fullmatch(text)) and (since := latest[row]):
                start = _next_day(since, int(days[1]))
                latest[row] = end = start and _next_day(start, int(days[2] or days[1]))
                texts[row] = f"{start} to {end}" if end else text
            elif year_of[row] and not parse_span(text, "dmy") and parse_span(f"{text} 2000", "dmy"):
                texts[row] = f"{text} {year_of[row]}"
        column.replace(texts)


def _next_day(since: datetime.date, day: int) -> datetime.date | None:
    """The first date, from `since` on, with this day of the month."""
    month = since if day >= since.day else since.replace(day=1) + datetime.timedelta(31)
    try:
        return month.replace(day=day)
    except ValueError:
        return None
