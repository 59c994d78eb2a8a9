"""One cell as a date, a range of dates or a moment."""

import datetime
import re
from functools import lru_cache
from typing import NamedTuple

from seatcast.reading.headers import spelling
from seatcast.reading.options import DateOrder

Span = tuple[datetime.date, datetime.date]
LONGEST_TEXT = 80
SPREADSHEET_EPOCH = datetime.datetime(1899, 12, 30)

_MONTH_NAMES = (
    "january januar januari janvier jänner enero janeiro gennaio stycznia",
    "february februar februari février febrero fevereiro febbraio lutego",
    "march märz mrz maart mrt mars marts marzo março marca",
    "april avril abril aprile kwietnia",
    "may mai maj mei mayo maio maggio maja",
    "june juni juin junio junho giugno czerwca",
    "july juli juillet julio julho luglio lipca",
    "august augustus augusti août agosto sierpnia",
    "september septembre septiembre setembro settembre września",
    "october oktober octobre octubre outubro ottobre października",
    "november novembre noviembre novembro listopada",
    "december dezember desember décembre diciembre dezembro dicembre grudnia",
)
# "jui" begins both juin and juillet.
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in map(spelling, names.split())
    for length in range(3, len(name) + 1)
    if name[:length] != "jui"
}
_FILLER = re.compile(
    r"\[[^\]]*\]|[*†日일]|(?<=\d)(st|nd|rd|th|er|º)\b|\b(of|de|del|du|vom|from|the)\b"
    r"|\b(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?\b\.?,?"
)
_TIME = re.compile(
    r"(?:[ t]|, )(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?([ap]m)? ?(z|utc|gmt|[+-]\d\d(?::?\d\d)?)?$"
)
_THROUGH = re.compile(r" (?:to|bis|au|al|a|tot|til|till|and|&) |[-–—−~]|(?<=-\d\d)/(?=\d{4})")
_AND = re.compile(r"[,;&+] | and ")
_TOKEN = re.compile(r"[0-9]+|[^\W\d_]+")
_SERIAL = re.compile(r"[2-6]\d{4}([.,]\d+)?", re.ASCII)


class Parts(NamedTuple):
    year: int | None = None
    month: int | None = None
    day: int | None = None


def parse_span(text: str, order: DateOrder, year: int | None = None) -> Span | None:
    """The first and last day that a text names, if it names any."""
    return _span(_TIME.sub("", text.lower()), order, year) if len(text) <= LONGEST_TEXT else None


def parse_time(text: str) -> tuple[datetime.timedelta, datetime.tzinfo | None] | None:
    """The time on the clock, and its zone if it names one."""
    if serial := _SERIAL.fullmatch(text):
        return datetime.timedelta(seconds=round(86400 * float(f"0.{(serial[1] or '.0')[1:]}"))), None
    if not (found := _TIME.search(text.lower())):
        return datetime.timedelta(), None
    hours, minutes, seconds = (int(part or 0) for part in found.groups()[:3])
    offset = found[5] if found[5] and found[5][0] in "+-" else "+00"
    if hours > (12 if found[4] else 24) or minutes > 59 or seconds > 60 or int(offset[1:3]) > 14:
        return None
    if found[4]:
        hours = hours % 12 + 12 * (found[4] == "pm")
    ahead = datetime.timedelta(
        hours=int(offset[:3]), minutes=int(offset[0] + (offset[3:].lstrip(":") or "0"))
    )
    clock = datetime.timedelta(hours=hours, minutes=minutes, seconds=seconds)
    return clock, datetime.timezone(ahead) if found[5] else None


def parse_month(text: str) -> int | None:
    return int(text) if re.fullmatch(r"0?[1-9]|1[0-2]", text) else _MONTHS.get(spelling(text))


@lru_cache(maxsize=4096)
def _span(text: str, order: DateOrder, year: int | None) -> Span | None:
    text = _FILLER.sub("", re.sub(r"(?<=\d) ?[年月년월] ?", "-", text)).strip()
    if _SERIAL.fullmatch(text):
        day = SPREADSHEET_EPOCH.date() + datetime.timedelta(int(text[:5]))
        return day, day
    if (whole := _parts(text, order)) and (span := _joined(whole, whole, year)):
        return span
    for mark in _THROUGH.finditer(text):
        first, last = _parts(text[: mark.start()], order), _parts(text[mark.end() :], order)
        if first and last and (span := _joined(first, last, year)):
            return span
    # Fieldwork in several spells, as in 11-12, 18-19 Apr, runs from the first day to the last.
    for mark in _AND.finditer(text):
        if later := _span(text[mark.end() :], order, year):
            endings = ("", f" {_MONTH_NAMES[later[0].month - 1].split()[0]}")
            spells = (_span(text[: mark.start()] + ending, order, later[0].year) for ending in endings)
            if (earlier := next(filter(None, spells), None)) and 0 < (later[0] - earlier[1]).days < 60:
                return earlier[0], later[1]
    return None


def _parts(text: str, order: DateOrder) -> Parts | None:
    tokens = _TOKEN.findall(text)
    shape = "".join(
        {1: "n", 2: "n", 4: "Y", 8: "D"}.get(len(t), "?") if t.isdecimal() else "M" for t in tokens
    )
    values = [int(token) if token.isdecimal() else _MONTHS.get(spelling(token), 0) for token in tokens]
    marks = set(re.sub(r"[\w ]", "", text.rstrip(". ")))
    if shape == "D":
        return Parts(values[0] // 10000, values[0] // 100 % 100, values[0] % 100)
    short = "md" if order != "dmy" else "dm"
    roles = {"n": "d", "nM": "dm", "Mn": "md", "nMY": "dmy", "MnY": "mdy", "YMn": "ymd", "Ynn": "ymd"}
    roles |= {"nY": "dy", "nnY": short + "y"}
    # With two digits for the year, only the marks tell 6/8/12 from the range 6-8/12.
    if len(marks) <= 1 and marks <= set("-./"):
        roles |= {"nMn": "ymd" if order == "ymd" else "dmy"} | ({"nnn": order, "nn": short} if marks else {})
    if shape not in roles or 0 in (value for value, kind in zip(values, shape, strict=True) if kind == "M"):
        return None
    found = dict(zip(roles[shape], values, strict=True))
    if "y" in found and shape[roles[shape].index("y")] == "n":
        if len(tokens[roles[shape].index("y")]) != 2:
            return None
        found["y"] += 1900 if found["y"] >= 69 else 2000
    return Parts(found.get("y"), found.get("m"), found["d"]) if 0 not in found.values() else None


def _joined(first: Parts, last: Parts, year: int | None) -> Span | None:
    """Each end takes what it lacks from the other. In 29-1 Oct, the 29th is September's."""
    year, month = last.year or first.year or year, last.month or first.month
    if not (year and month and first.day and last.day):
        return None
    start, end = [first.year or year, first.month or month, first.day], [year, month, last.day]
    if start > end and not first.month:
        start[:2] = _month_after(*start[:2], months=-1)
    elif start > end and not last.month:
        end[:2] = _month_after(*end[:2], months=1)
    elif start > end and not first.year and start[1] > end[1] + 6:
        start[0] -= 1
    elif start > end and not last.year and start[1] > end[1] + 6:
        end[0] += 1
    try:
        return (datetime.date(*start), datetime.date(*end)) if start <= end and month <= 12 else None
    except ValueError:
        return None


def _month_after(year: int, month: int, *, months: int) -> list[int]:
    year, month = divmod(12 * year + month - 1 + months, 12)
    return [year, month + 1]
