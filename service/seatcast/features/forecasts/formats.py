"""The formats in which requests are stored, and how an older one becomes today's.

A stored request spells out every option, and is validated again whenever it is read. So a change that retires or
renames an option, or narrows its values, needs a step here.
"""

from collections.abc import Callable
from typing import Any

Request = dict[str, Any]
"""A snapshot, or the options of a refresh, as parsed JSON."""
_FORMAT_1_TREND = {
    **{"daily_move": 0.25, "campaign_speed": 4, "area_swing": 4, "area_daily_move": 0.2, "area_error": 0.5},
    **{"poll_error": 1.13, "drift": 2.12, "middle_drift": 2.72, "mover_drift": 1.44, "new_party_drift": 2.54},
    **{"others_error": 2.57, "eve_tails": 0.25, "caution": 1.12, "previous_pull": 0.22, "leader_pull": 0.61},
    **{"small_party_pull": 0.54, "duel_pull": 1.29, "momentum_pull": 0.35},
}
_FORMAT_1_SWING = {
    "gain_power": 0.82,
    "loss_power": 0.68,
    "district": 0.053,
    "region": 0.224,
    "tilt": 0.099,
    "holder": 0.035,
}


def _from_format_1(request: Request) -> Request:
    """Format 1 spells out `can_win` as true by default, even for "Others". Now that would let them win."""
    for party in request.get("election", {}).get("parties", ()):
        if party["can_win"]:
            party["can_win"] = None
    # It spells out the default settings too, which would keep a refresh from today's.
    for stage, kind, defaults in (
        ("model", "trend", _FORMAT_1_TREND),
        ("geography", "swing", _FORMAT_1_SWING),
    ):
        if (options := request.get(stage, {})).get("type") == kind:
            given = options.get("settings", {}).items()
            options["settings"] = {name: value for name, value in given if value != defaults.get(name)}
    return request


_UPGRADES: tuple[Callable[[Request], Request], ...] = (_from_format_1,)
FORMAT = 1 + len(_UPGRADES)


def upgrade(request: Request, format: int) -> Request:
    for step in _UPGRADES[format - 1 :]:
        request = step(request)
    return request
