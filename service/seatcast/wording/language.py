"""Sentences, numbers and dates in the reader's language.

A sentence is whole, and has named blanks: `_("A majority takes {seats}.", seats=326)`.
"""

import datetime
import gettext
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import lru_cache

from babel import Locale, dates, lists, numbers


@dataclass(frozen=True)
class Language:
    tag: str
    locale: Locale = field(compare=False)
    words: gettext.NullTranslations = field(compare=False)
    version: Hashable = ()
    """It changes with the catalogues."""


ENGLISH = Language("en", Locale("en", "GB"), gettext.NullTranslations())
_spoken: ContextVar[Language] = ContextVar("language", default=ENGLISH)
spoken = _spoken.get


@contextmanager
def speaking(language: Language) -> Iterator[None]:
    token = _spoken.set(language)
    try:
        yield
    finally:
        _spoken.reset(token)


def _(text: str, /, **values: object) -> str:
    return _fill(spoken().words.gettext(text), values)


def ngettext(one: str, many: str, count: int, /, **values: object) -> str:
    """The blank `{count}` is the number that chooses the form."""
    return _fill(spoken().words.ngettext(one, many, count), {"count": count} | values)


def number(value: float, digits: int = 0) -> str:
    return _formatted(f"{value:.{digits}f}", spoken().tag, False)


def percent(value: float, digits: int = 0) -> str:
    """`value` is in percent already."""
    return _formatted(f"{value:.{digits}f}", spoken().tag, True)


def signed(value: float, digits: int = 0) -> str:
    size = number(abs(value), digits)
    return size if not round(value, digits) else f"+{size}" if value > 0 else f"−{size}"


def digits_of(value: float) -> int:
    """The decimals that it takes to write a round number, such as a tick's."""
    return len(f"{value:f}".rstrip("0").partition(".")[2])


def long_date(day: datetime.date) -> str:
    return dates.format_date(day, "long", spoken().locale)


def date_as(skeleton: str, day: datetime.date) -> str:
    """`skeleton` names the parts as CLDR does, such as `MMMd`."""
    return dates.format_skeleton(
        skeleton, datetime.datetime.combine(day, datetime.time()), locale=spoken().locale
    )


def clock(moment: datetime.datetime, zone: datetime.tzinfo) -> str:
    return dates.format_time(moment.astimezone(zone), "short", zone, spoken().locale)


def zone_name(moment: datetime.datetime, zone: datetime.tzinfo) -> str:
    """Such as CET, or UTC-03 where the zone has no letters."""
    name = moment.astimezone(zone).tzname() or ""
    return name if name.isalpha() else f"UTC{name}"


def all_of(names: Iterable[str]) -> str:
    return lists.format_list(list(names), locale=spoken().locale)


def _fill(text: str, values: dict[str, object]) -> str:
    return text.format_map(
        {name: number(value) if type(value) is int else value for name, value in values.items()}
    )


@lru_cache(maxsize=2**14)
def _formatted(rounded: str, tag: str, in_percent: bool) -> str:
    """Python rounds, so that every language shows the same figure."""
    locale, decimals = spoken().locale, len(rounded.partition(".")[2])
    pattern = (locale.percent_formats if in_percent else locale.decimal_formats)[None].pattern
    head, _, tail = pattern.partition(";")[0].replace(".###", "").rpartition("0")
    pattern = head + "0" + ("." + "0" * decimals) * bool(decimals) + tail
    return numbers.format_decimal(f"{rounded}e-2" if in_percent else rounded, pattern, locale)
