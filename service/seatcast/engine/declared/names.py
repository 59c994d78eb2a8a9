"""Comparing the names that people type."""

import unicodedata

OTHERS = "others"
"""The name under which the engine carries every vote that belongs to no list."""

_REMAINDERS = frozenset(
    {
        *("other", "others", "oth", "other parties", "all others", "independents", "rest", "remainder"),
        *("sonstige", "andere", "übrige", "overig", "overige", "autres", "altri", "otros", "outros"),
        *("andre", "øvrige", "övriga", "övr", "muut", "inne", "pozostałe", "ostatní", "ostatné"),
    }
)


def fold(name: str) -> str:
    """A name without the differences of case, spacing and Unicode form that carry no meaning."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def is_remainder(name: str) -> bool:
    """Whether a name stands for many lists at once, and so can never win a seat."""
    return fold(name).rstrip(".") in _REMAINDERS
