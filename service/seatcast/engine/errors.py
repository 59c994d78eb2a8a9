"""The error that the engine raises when the caller's input is at fault."""

from collections.abc import Iterable
from difflib import get_close_matches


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


def listed(names: Iterable[object], most: int = 12) -> str:
    """Names for a message, cut short where there are many."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def unknown(field: str, kind: str, name: str, known: Iterable[str]) -> InvalidInput:
    """The error for a name that is not among `known`, with the nearest one as a hint."""
    by_folded = {other.casefold(): other for other in known}
    close = get_close_matches(name.casefold()[:100], by_folded, n=1)
    if close:
        hint = f"Did you mean {by_folded[close[0]]!r}?"
    else:
        hint = f"Use one of: {listed(by_folded.values())}." if by_folded else "None is declared."
    return InvalidInput(field, f"Unknown {kind} {name[:100]!r}. {hint}")
