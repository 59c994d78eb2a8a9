"""The error that the engine raises when the caller's input is at fault."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import TypedDict

MOST_LISTED = 12


class InvalidInput(ValueError):
    """`field` is a path into the request, such as `districts[2].seats`; `message` gives the fix."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(field, message)
        self.field = field
        self.message = message

    def __str__(self) -> str:
        return f"{self.field}: {self.message}" if self.field else self.message

    def inside(self, parent: str) -> "InvalidInput":
        """The same error, seen from the object that holds the faulty one."""
        return InvalidInput(".".join(filter(None, (parent, self.field))), self.message)


def listed(names: Iterable[object], most: int = MOST_LISTED) -> str:
    """Names for a message, cut short where there are many."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def count_rows(rows: int) -> str:
    return "1 row" if rows == 1 else f"{rows:,} rows"


class Labels(TypedDict):
    """What may be said of the labels in a column."""

    quoted: list[tuple[str, int]]
    """Each with its number of rows."""
    more: int
    withheld_rows: int


def quote_labels(labels: Labels) -> str:
    quoted = listed(f"{label!r} ({count_rows(rows)})" for label, rows in labels["quoted"])
    parts = [f"{quoted} and {labels['more']} more" if labels["more"] else quoted]
    if rows := labels["withheld_rows"]:
        parts.append(f"text that is withheld because it may be personal ({count_rows(rows)})")
    return ", and ".join(filter(None, parts))


def unknown(field: str, kind: str, name: str, known: Iterable[str]) -> InvalidInput:
    """The error for a name that is not among `known`, with the nearest one as a hint."""
    by_folded = {other.casefold(): other for other in known}
    close = get_close_matches(name.casefold()[:100], by_folded, n=1)
    if close:
        hint = f"Did you mean {by_folded[close[0]]!r}?"
    else:
        hint = f"Use one of: {listed(by_folded.values())}." if by_folded else "None is declared."
    return InvalidInput(field, f"Unknown {kind} {name[:100]!r}. {hint}")
