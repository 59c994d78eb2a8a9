"""Warnings as data. `seatcast.wording` puts them into words, and says who each is for."""

import datetime
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Notice:
    code: str
    values: Mapping[str, Any]
    """Only what JSON can hold. They are published, so hold nothing that is private or under embargo."""


def notice(code: str, /, **values: object) -> Notice:
    """Write the code in the call and name each value: a test matches the calls with their wordings."""
    return Notice(code, _plain(values))


def N_(text: str) -> str:
    """Marks a text for gettext to extract."""
    return text


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return {name: _plain(each) for name, each in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [_plain(each) for each in value]
    return value
