"""The forecast as it is published."""

import datetime
from dataclasses import dataclass, make_dataclass
from typing import Any

from seatcast.engine.outcomes.summary import Odds
from seatcast.engine.outside.heeding import UsedEstimate
from seatcast.engine.run.catalog import STAGES
from seatcast.wording import Warned


@dataclass(frozen=True, kw_only=True)
class Heading(Warned):
    id: str
    election: str | None
    """The stored election's id; null for one that was given inline."""
    name: str | None
    date: datetime.date | None
    as_of: datetime.date
    rehearsal: bool = False
    joint: str | None = None
    """The id of the joint forecast that this is a part of."""
    created_at: datetime.datetime
    model: dict[str, Any]
    geography: dict[str, Any]
    draws: int
    effective_draws: int
    """Fewer than `draws` where the model resamples a bank of its own draws."""
    stored_draws: int
    standard_error: float
    """The largest Monte Carlo error of any probability here."""
    seed: int
    polls_used: int
    device: str
    version: str


_REPORTS = {name: kind for stage in STAGES.values() for name, kind in stage.reports.items()}
_REPORTS["estimates"] = list[UsedEstimate]

Forecast = make_dataclass(
    "Forecast",
    [(name, kind | None, None) for name, kind in _REPORTS.items()],
    bases=(Odds, Heading),
    namespace={"__doc__": "The optional fields come from the model or geography that gives them."},
    frozen=True,
    kw_only=True,
)
