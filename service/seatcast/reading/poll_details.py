"""What a table says of each poll besides its figures: who made it, when, where and how large."""

import datetime
import re
from collections.abc import Callable
from difflib import get_close_matches
from functools import cache

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.polls import MAX_SAMPLE
from seatcast.engine.errors import listed
from seatcast.reading.columns import Column
from seatcast.reading.date_spellings import parse_month, parse_span
from seatcast.reading.dates import read_spans, with_times
from seatcast.reading.headers import NO_HEADER, ignores_the_rest, leave_out, unknown_columns
from seatcast.reading.labels import fault_unknown, finder, read_labels
from seatcast.reading.numbers import Number, is_numeric, read_numbers
from seatcast.reading.table import Table
from seatcast.reading.vocabulary import NATIONWIDE, NO_POLLSTER, mentions, population_of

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
        details["area"] = _read_areas(table, column, election)
    if column := found.get("kind"):
        table.fault_cells(
            ~column.matching("^(|poll|exit|exit.poll)$"), column, "is neither `poll` nor `exit`."
        )
        details["kind"] = np.where(column.matching("^exit"), "exit", "poll").astype(object)
    elif column := _recognised(table, "kind", lambda one: bool(one.matching(_EXIT_POLL).any())):
        details["kind"] = np.where(column.matching(_EXIT_POLL), "exit", "poll").astype(object)
    if column := found.get("population"):
        details["population"] = column.each(population_of)
        column.note = "Likely voters, registered voters or adults. Anything else is read as not known."
    if column := found.get("partisan"):
        details["partisan"] = column.each(election.identify)
        column.note = "The party that paid for the poll. Any other sponsor is read as none."
    if "pollster" not in found and dates:
        _ask_for_pollster(table)
    return details


def take_years_from_headings(table: Table, found: dict[str, Column]) -> None:
    """A row that holds only a year gives it to the polls below."""
    first = table.columns[0]
    if len(table.columns) < 2 or not (headings := first.matching(r"^(19|20)\d\d$")).any():
        return
    for column in table.columns[1:]:
        headings &= ~column.filled() | (column.each(str) == first.each(str))
    if headings.any():
        found["year"] = table.add_column("year", np.where(headings, first.each(str), "").tolist())
        found["year"].read_as = "year"
        found["year"].carry_down()
        table.skip(headings, "It gives the year of the polls below.")


def _read_areas(table: Table, column: Column, election: Election) -> np.ndarray:
    read_labels(table, column)
    told = np.where(table.told(column) == "", column.each(str), table.told(column))
    by_id = finder(election.areas)
    areas = np.array(list(map(cache(lambda text: by_id(text) or election.area_id(text)), told)), object)
    national = ~column.filled() | column.matching(NATIONWIDE) | (told == "national")
    strange = ~areas.astype(bool) & ~national
    # Where no poll is national, the nation goes by its own name.
    names = sorted(set(told[strange]))
    if (
        not national.any()
        and strange.mean() > 0.5
        and len(names) <= 3
        and not any(get_close_matches(name, election.areas, 1, 0.8) for name in names)
    ):
        message = f"Unknown region or district {listed(map(repr, names))}. Is it the whole country?"
        raise table.unclear(
            table.place(int(strange.argmax()), column), message, label=[f"{name}:national" for name in names]
        )
    fault_unknown(table, strange, column, "region or district", election.areas, "A national poll has none.")
    return areas


def _ask_for_pollster(table: Table) -> None:
    """Without it, one firm's lean would pass for the voters'. Its few short names come again and again."""
    for column in unknown_columns(table)[:20]:
        recurs = 1 < len(column.texts) < len(table) and column.filled().all() and column.lengths().max() < 60
        names = column.matching(r"\pL").all() and not column.matching(r"^http|\d{4}").any()
        if recurs and names and not mentions(column.header, NO_POLLSTER):
            message = "No header names the pollsters. Does this column? If not, ignore it."
            table.ask(column, message, column=[table.entry(column, "pollster")])
            break


def _recognised(table: Table, field: str, holds: Callable[[Column], bool]) -> Column | None:
    """A column under an unknown header whose cells show what it is. Left unread, it would change the polls."""
    column = None if ignores_the_rest(table) else next(filter(holds, table.unread), None)
    if column:
        column.read_as, column.note = field, "Known by what its cells hold."
    return column


def _names_areas(column: Column, election: Election) -> bool:
    if len(election.districts) == 1 or is_numeric(column):
        return False
    areas = column.each(finder(election.areas)).astype(bool)
    return bool(areas.any() and (areas | column.matching(NATIONWIDE)).sum() > column.filled().sum() / 2)


def _days(column: Column, year: int | None = 2000) -> list[datetime.date]:
    """The last day in each of the first cells, if most have one."""
    texts = [text for text in column.texts[:50].to_pylist() if text]
    spans = [parse_span(text, "dmy", year) or parse_span(text, "mdy", year) for text in texts]
    read = [span[1] for span in spans if span]
    return read if 2 * len(read) > len(texts) else []


def _find_dates(table: Table, found: dict[str, Column], election: Election) -> None:
    """Without its fieldwork, a poll would merge with the next one that has the same figures."""
    nameless = [one for one in table.columns if (one.note or "").startswith(NO_HEADER)]
    free = [
        one
        for one in ([] if ignores_the_rest(table) else [*table.unread, *nameless][:100])
        if not one.mapped_to and "embargo" not in one.header.casefold() and not is_numeric(one)
    ]
    dated = [one for one in free if set(_days(one)) - {election.date}]
    dated.sort(key=lambda column: max(_days(column)))
    if end := found.get("end_date"):
        whole = [one for one in dated if _days(one, None)]
        told = found.keys() & {"year", "published"} or table.options.year
        if whole and not told and _days(end) and not _days(end, None):
            message = "The fieldwork has no year. Are these the days of publication, which would give it?"
            raise table.unclear(whole[0], message, column=[table.entry(whole[0], "published")])
        return
    if len(dated) == 1 and "start_date" not in found:
        found["end_date"], dated[0].read_as = dated[0], "end_date"
    elif dated:
        fields = [field for field in _DATES if field not in found]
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
        if "published" in found and not table.options.year:
            _years_from_publication(table, columns)
    spans = dict(zip(columns, read_spans(table, list(columns.values()), election.date), strict=True))
    dates = {field: span[:, 0 if field == "start_date" else 1] for field, span in spans.items()}
    none = np.full(len(table), np.datetime64("NaT", "D"))
    # A range in either column of the fieldwork gives the other end too.
    for field, other, end in (("end_date", "start_date", 0), ("start_date", "end_date", 1)):
        if field in spans:
            lacking = np.isnat(dates.get(other, none)) & (spans[field][:, 0] < spans[field][:, 1])
            dates[other] = np.where(lacking, spans[field][:, end], dates.get(other, none))
    return dates


def _years_from_publication(table: Table, columns: dict[str, Column]) -> None:
    """Fieldwork with no year is the last before its publication."""
    fieldwork = [one for field, one in columns.items() if field != "published" and not _days(one, None)]
    if not (fieldwork and _days(columns["published"], None)):
        return
    published = read_spans(table, [columns["published"]])[0][:, 1].tolist()
    for column in fieldwork:
        texts = column.each(str).tolist()
        for row, day in enumerate(published):
            years = (day.year, day.year - 1) if day else ()
            spans = (parse_span(texts[row], order, year) for year in years for order in ("dmy", "mdy"))
            if span := max(
                (one for one in spans if one and one[1] <= day), key=lambda one: one[1], default=None
            ):
                texts[row] = f"{span[0]} to {span[1]}"
        column.replace(texts)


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
