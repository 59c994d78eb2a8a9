"""A wording is a `str.format` template. A list is cut short, and `{value:style}` picks one of `STYLES`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from string import Formatter
from typing import Any

from seatcast.engine.errors import count_rows, listed, quote_labels

MOST_POLLS = 10


@dataclass(frozen=True)
class Wording:
    operator: str
    """For the API and the command line: it may name fields, and says what to do."""
    readers: str | None = None
    """For the pages. Without it the notice is for the operator alone."""


def _polls(labels: Sequence[str]) -> str:
    rest = [f"and {len(labels) - MOST_POLLS} more"] * (len(labels) > MOST_POLLS)
    return "; ".join([*labels[:MOST_POLLS], *rest])


STYLES: dict[str, Callable[[Any], str]] = {
    "quoted": lambda names: listed(map(repr, names)),
    "polls": _polls,
    "bracketed": lambda labels: listed((f"({label})" for label in labels), 5),
    "pairs": lambda table: listed(f"{name} {value}" for name, value in table.items()),
    "signed": lambda table: listed(f"{name} {value:+g}" for name, value in table.items()),
    "figures": lambda table: listed(f"{name} {value:g}" for name, value in table.items()),
    "rows": count_rows,
    "labels": quote_labels,
    "of_frame": lambda table: listed(f"{name!r} ({part:.3g}% of the frame)" for name, part in table.items()),
}


class _Filler(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec in STYLES:
            return STYLES[format_spec](value)
        return listed(value) if isinstance(value, list) else format(value, format_spec)


def fill(template: str, values: Mapping[str, Any]) -> str:
    return _Filler().vformat(template, (), values)
