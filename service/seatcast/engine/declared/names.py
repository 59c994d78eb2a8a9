"""Comparing the names that people type."""

import unicodedata
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from seatcast.engine.errors import InvalidInput

OTHERS = "others"
"""The name under which the engine carries every vote that belongs to no list."""
UNLISTED = "(unlisted)"
"""The name of a winner whom the forecast does not list."""
OPEN_SEAT = "none"
"""The `incumbent` of a seat for which no sitting member stands."""

# Words for the rest that a person or a party may also be called. Declared as a party, they are taken to be one.
_ALSO_NAMES = frozenset({"andre", "inne", "rest"})
_REMAINDERS = frozenset(
    {
        *_ALSO_NAMES,
        *("other", "others", "oth", "other parties", "all others", "independents", "remainder"),
        *("sonstige", "andere", "übrige", "overig", "overige", "autres", "altri", "otros", "outros"),
        *("øvrige", "övriga", "övr", "muut", "pozostałe", "ostatní", "ostatné"),
    }
)


def fold(name: str) -> str:
    """A name without the differences of case, spacing and Unicode form that carry no meaning."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def is_remainder(name: str) -> bool:
    """Whether a name is a word for many lists at once. `Roster.is_sum` also heeds what the election declares."""
    return fold(name).rstrip(".") in _REMAINDERS


def could_be_a_name(word: str) -> bool:
    return fold(word) in _ALSO_NAMES


def by_id(figures: Mapping[str, Any], path: str, find: Callable[[str, str], str]) -> dict[str, Any]:
    """Figures under the ids that `find(label, path)` gives. Only the others may come in several parts."""
    found: dict[str, Any] = {}
    for label, figure in figures.items():
        if (name := find(label, f"{path}.{label}")) in found and name != OTHERS:
            raise InvalidInput(f"{path}.{label}", f"This names {name!r} a second time. Give it once.")
        found[name] = found.get(name, 0) + figure
    return found


class Finder:
    """Finds the id that a label means, among tiers of (label, id). The first tier that has the label decides.

    An id that is spelled exactly means itself. A label that fits several ids of a tier means none.
    """

    def __init__(self, *tiers: Iterable[tuple[str, str]]) -> None:
        self._ids: set[str] = set()
        self._meant: dict[str, set[str]] = {}
        for tier in reversed(tiers):
            meant: dict[str, set[str]] = {}
            for label, id in tier:
                meant.setdefault(fold(label), set()).add(id)
                self._ids.add(id)
            self._meant |= meant

    def all(self, label: str) -> list[str]:
        return [label] if label in self._ids else sorted(self._meant.get(fold(label), ()))

    def __call__(self, label: str) -> str | None:
        return ids[0] if len(ids := self.all(label)) == 1 else None
