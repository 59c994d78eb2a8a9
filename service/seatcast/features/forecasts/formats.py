"""The formats in which requests are stored, and how an older one becomes today's.

A stored request spells out every option, and is validated again whenever it is read. So a change that retires or
renames an option, or narrows its values, needs a step here.
"""

from collections.abc import Callable
from typing import Any

Request = dict[str, Any]
"""A snapshot, or the options of a refresh, as parsed JSON."""


def _from_format_1(request: Request) -> Request:
    """Format 1 spells out `can_win` as true by default, even for "Others". Now that would let them win."""
    for party in request.get("election", {}).get("parties", ()):
        if party["can_win"]:
            party["can_win"] = None
    return request


_UPGRADES: tuple[Callable[[Request], Request], ...] = (_from_format_1,)
FORMAT = 1 + len(_UPGRADES)


def upgrade(request: Request, format: int) -> Request:
    for step in _UPGRADES[format - 1 :]:
        request = step(request)
    return request
