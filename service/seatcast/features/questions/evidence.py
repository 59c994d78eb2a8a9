"""How the inputs of two forecasts differ."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING

from sqlalchemy.orm import Session

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import fold
from seatcast.engine.declared.polls import Poll, identity
from seatcast.engine.errors import InvalidInput
from seatcast.engine.resolved.results import Report, read_results
from seatcast.features.forecasts.request import Snapshot
from seatcast.features.forecasts.rows import ForecastRow
from seatcast.features.forecasts.views import read_snapshot
from seatcast.features.tables import store as tables
from seatcast.platform import parquet
from seatcast.platform.jobs import store as jobs

if TYPE_CHECKING:
    import pandas as pd

Place = tuple[str, str | None]


@dataclass(frozen=True)
class Correction:
    before: Poll
    after: Poll


@dataclass(frozen=True)
class PollChanges:
    added: list[Poll]
    corrected: list[Correction]
    removed: list[Poll]


@dataclass(frozen=True)
class PollCounts:
    added: int
    corrected: int
    removed: int


@dataclass(frozen=True)
class ResultChange:
    district: str
    constituency: str | None
    change: str
    """`declared`, `called`, `counting`, `corrected` or `withdrawn`."""
    counted_percent: float


def compare_polls(before: Sequence[Poll], after: Sequence[Poll]) -> PollChanges:
    """Polls carry no id into a forecast, so a correction is known by what it leaves unchanged."""
    _, removed, added = _pair(before, after, identity)
    corrected: list[Correction] = []
    for key in (_fieldwork, _findings):
        pairs, removed, added = _pair(removed, added, key)
        corrected += pairs
    return PollChanges(added, corrected, removed)


def compare_results(db: Session, before: ForecastRow, after: ForecastRow) -> list[ResultChange] | None:
    """None if either forecast's results have since been deleted."""
    try:
        old, new = _reports(db, before), _reports(db, after)
    except InvalidInput:
        return None
    return [
        ResultChange(*place, _result_change(old.get(place), now), 100 * now.counted if now else 0)
        for place in new | old
        if (now := new.get(place)) != old.get(place)
    ]


def other_changes(db: Session, before: ForecastRow, after: ForecastRow) -> list[str]:
    """The names of the options, the election's fields and the tables that differ."""
    old, new = read_snapshot(db, before), read_snapshot(db, after)
    options = [name for name in _names(Snapshot) if name not in ("election", "polls", "publish")]
    old_tables, new_tables = (jobs.find(db, forecast.id).tables for forecast in (before, after))
    return [
        *(name for name in options if getattr(old, name) != getattr(new, name)),
        *(
            f"election.{name}"
            for name in _names(type(new.election))
            if getattr(old.election, name) != getattr(new.election, name)
        ),
        *sorted({name for name, _ in old_tables.items() ^ new_tables.items()} - {"results"}),
    ]


def _names(kind: type) -> list[str]:
    return [field.name for field in fields(kind)]


def _pair(
    before: Sequence[Poll], after: Sequence[Poll], key: Callable[[Poll], Hashable]
) -> tuple[list[Correction], list[Poll], list[Poll]]:
    """The polls that match, those left of `before`, and those left of `after`."""
    waiting = defaultdict(list)
    for poll in before:
        waiting[key(poll)].append(poll)
    pairs, unmatched = [], []
    for poll in after:
        if twins := waiting.get(key(poll)):
            pairs.append(Correction(twins.pop(), poll))
        else:
            unmatched.append(poll)
    return pairs, [poll for polls in waiting.values() for poll in polls], unmatched


def _fieldwork(poll: Poll) -> Hashable:
    return fold(poll.pollster or ""), poll.end_date, poll.area, poll.kind


def _findings(poll: Poll) -> Hashable:
    return poll.sample_size, *sorted(poll.figures.items())


def known_results(db: Session, forecast: ForecastRow) -> "pd.DataFrame | None":
    """The rows that the forecast was made from."""
    if (version := jobs.find(db, forecast.id).tables.get("results")) is None:
        return None
    table = parquet.decode(tables.load(db, {"results": version})["results"])
    return read_snapshot(db, forecast).inputs({"results": table})[0].tables["results"]


def _reports(db: Session, forecast: ForecastRow) -> dict[Place, Report]:
    return reports_in(read_snapshot(db, forecast).election, known_results(db, forecast))


def reports_in(election: Election, table: "pd.DataFrame | None") -> dict[Place, Report]:
    results, districts = read_results(election, table), election.districts
    reports: dict[Place, Report] = {(districts[at].id, None): one for at, one in results.districts.items()}
    return reports | {(districts[at].id, seat): one for (at, seat), one in results.constituencies.items()}


def _result_change(old: Report | None, new: Report | None) -> str:
    if new is None:
        return "withdrawn"
    old = old or Report()
    if new.counted == 1 and old.counted < 1:
        return "declared"
    if new.called and new.called != old.called:
        return "called"
    return "counting" if new.counted > old.counted else "corrected"
