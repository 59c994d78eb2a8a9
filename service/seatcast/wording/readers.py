"""A stored forecast's warnings as a page shows them: in the reader's language, with names in place of ids."""

import datetime
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from string import Formatter
from typing import Any

from seatcast.wording import CATALOGUE, Warned
from seatcast.wording.language import all_of, digits_of, long_date, ngettext, number, percent, signed, spoken

MOST_LISTED = 5
# What only an operator's sentence holds: a field, or a parameter's name.
_TECHNICAL = re.compile(r"`|\w[._]\w*[a-zA-Z]|\b(alpha|beta|gamma|eta)\b")


def for_readers(document: Warned, name: Callable[[str], str] = str) -> list[str]:
    """A warning that has no wording today shows as it was stored, less its sentences for the operator."""
    if not document.notices:
        return list(filter(None, map(_plain_part, document.warnings)))
    shown = []
    for text, notice in zip(document.warnings, document.notices, strict=True):
        if notice.audience == "readers":
            try:
                wording = CATALOGUE[notice.code]
                shown.append(_fill(wording.readers, notice.values, name) if wording.readers else "")
            except KeyError:
                shown.append(_plain_part(text))
    return list(filter(None, shown))


def _plain_part(text: str) -> str:
    first, *rest = re.split(r"(?<=\.) (?=[A-Z])", text)
    return (
        ""
        if _TECHNICAL.search(first)
        else " ".join([first, *(one for one in rest if not _TECHNICAL.search(one))])
    )


def _fill(template: str, values: Mapping[str, Any], name: Callable[[str], str]) -> str:
    class Filler(Formatter):
        def format_field(self, value: Any, format_spec: str) -> str:
            return _in_words(value, format_spec, name)

    return Filler().vformat(spoken().words.gettext(template), (), values)


def _in_words(value: Any, style: str, name: Callable[[str], str]) -> str:
    if isinstance(value, Mapping):
        value = [f"{name(id)} {_in_words(figure, style, name)}" for id, figure in value.items()]
    if isinstance(value, list):
        texts = [
            f"({item})" if style == "bracketed" else _in_words(item, "", name) for item in value[:MOST_LISTED]
        ]
        rest = len(value) - MOST_LISTED
        return all_of(texts + ([ngettext("{count} more", "{count} more", rest)] if rest > 0 else []))
    if isinstance(value, int | float):
        digits = min(digits_of(value), 1)
        return (
            percent(100 * value) if "%" in style else (signed if style == "signed" else number)(value, digits)
        )
    with suppress(ValueError):
        if re.fullmatch(r"\d{4}-\d\d-\d\d", str(value)):
            return long_date(datetime.date.fromisoformat(value))
    return name(str(value))
