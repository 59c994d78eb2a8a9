"""Judging results as they arrive, and the table that forecasts may use."""

from __future__ import annotations

import datetime
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from threading import Lock
from typing import TYPE_CHECKING

import orjson
from cachetools import LRUCache, cached
from sqlalchemy import select
from sqlalchemy.orm import Session

from seatcast.engine.declared.election import Election
from seatcast.engine.errors import InvalidInput, listed
from seatcast.engine.resolved.results import Report, read_results
from seatcast.features.doubts import places, store
from seatcast.features.doubts.outlying_results import (
    Expected,
    doubt_results,
    expect,
    fall_to_nothing,
    goes_on,
    is_recount,
)
from seatcast.features.doubts.places import UNDATED, Rows, id_of, newest, place_of
from seatcast.features.doubts.rows import DoubtRow
from seatcast.features.elections import store as elections
from seatcast.features.elections.rows import ElectionRow
from seatcast.features.forecasts.rows import ForecastRow
from seatcast.features.forecasts.timing import is_before_results
from seatcast.features.log import store as log
from seatcast.platform.database import now
from seatcast.platform.jobs.rows import JobRow, ResultRow

if TYPE_CHECKING:
    import pandas as pd

# Slips get corrected, so the odds that a report is one halve with each such time that it is left to stand.
HALF_LIFE = datetime.timedelta(minutes=3)
LONGEST_HOLD = datetime.timedelta(hours=1)


@dataclass(frozen=True)
class Review:
    doubts: list[DoubtRow]
    """On the places that were sent."""
    notes: list[str]


@dataclass(eq=False)
class _Night:
    election: Election
    expected: Mapping[str, Expected]
    read: dict[str, tuple[Rows, Report]] = field(default_factory=dict)

    def reports(self, given: Mapping[str, Rows]) -> dict[str, Report]:
        """Of the places that have votes. Each is read once, as most are the same from one upload to the next."""
        known = {id: last[1] for id, rows in given.items() if (last := self.read.get(id)) and last[0] == rows}
        unread = {id: rows for id, rows in given.items() if id not in known}
        for id, report in self.read_anew(unread).items():
            known[id], self.read[id] = report, (given[id], report)
        return {id: report for id, report in known.items() if report.counted}

    def read_anew(self, given: Mapping[str, Rows]) -> dict[str, Report]:
        given = {id: rows for id, rows in given.items() if id in self.expected}
        try:
            results, districts = read_results(self.election, places.join(given)), self.election.districts
        except InvalidInput:
            # An edit of the election has spoilt a stored report, which must not stop the others.
            return {
                id: self.read_anew({id: rows})[id] if len(given) > 1 else Report()
                for id, rows in given.items()
            }
        found = {districts[at].id: report for at, report in results.districts.items()}
        found |= {id_of(districts[at].id, seat): one for (at, seat), one in results.constituencies.items()}
        return {id: found.get(id, Report()) for id in given}


def review(
    db: Session,
    election: ElectionRow,
    before: Mapping[str, Rows],
    after: Mapping[str, Rows],
    sent: Collection[str],
    *,
    patch: bool,
    hold: bool,
) -> Review:
    """Judge and log a change of the stored results."""
    doubts, notes = store.of(db, election, "result"), []
    was, hold = store.states(doubts), hold and election.holds_doubts
    for id in [id for id in doubts if id not in after or (id in sent and not hold)]:
        db.delete(doubts.pop(id))
    if hold and after:
        real = (_without_leftovers(election, given) for given in (before, after))
        notes = _judge(db, election, *real, doubts=doubts, patch=patch)
    pieces = log.compare("result", before, after, was, store.states(doubts))
    if pieces or before != after:
        edited = [places.label(piece.id) for piece in pieces if piece.edited]
        summary = f"Changed the results of {listed(edited)}." if edited else "Sent the same figures again."
        action = "delete" if not after else "patch" if patch else "put"
        summary = store.with_verdicts(summary if after else "Deleted all results.", was, doubts)
        log.record(db, election.id, f"results.{action}", summary, pieces)
    return Review([doubts[id] for id in sent if id in doubts], notes)


def set_apart(
    election: Election, table: pd.DataFrame, doubts: Mapping[str, DoubtRow]
) -> tuple[pd.DataFrame | None, pd.DataFrame | None]:
    """The table with each doubted place's last sound report, and the rows that are held."""
    given = places.split(election, table)
    sound = {id: _with_call(doubts[id].details["stand"], given[id]) for id in doubts.keys() & given.keys()}
    held = {id: given[id] for id in sound if doubts[id].status == "held"}
    return places.join(given | sound), places.join(held)


def _judge(
    db: Session,
    election: ElectionRow,
    before: Mapping[str, Rows],
    after: Mapping[str, Rows],
    *,
    doubts: dict[str, DoubtRow],
    patch: bool,
) -> list[str]:
    """Bring `doubts` up to date. Gives notes on those that pass only because the count is over."""
    night = _night(db, election, _forecast_of_the_eve(db, election))
    touched = {id: before.get(id, []) for id, rows in after.items() if rows != before.get(id)}
    old, reports = night.reports(touched), night.reports(after)
    changed = {id for id in touched if _figures(old.get(id)) != _figures(reports.get(id))}
    later = {id for id in old if newest(after[id]) > newest(before[id]) > UNDATED} - changed
    # A feed that stamps all it has with the time of sending says nothing new.
    repeated = later if later <= doubts.keys() else set()
    stand = {id: _last_sound(touched[id], after[id]) for id in changed}
    stand |= {id: row.details["stand"] for id, row in doubts.items()}
    sound, judged, emptied = night.read_anew(stand), set(), {}
    for id in changed:
        if doubt := doubts.pop(id, None):
            db.delete(doubt)
        if not (report := reports.get(id)):
            if sound[id].counted:
                emptied[id] = fall_to_nothing(sound[id])
            continue
        if is_recount(sound[id], report) or goes_on(sound[id], report):
            continue
        if doubt and doubt.status == "held" and id in old:
            if goes_on(old[id], report):
                continue
            if report.votes == old[id].votes:
                repeated.add(id)
        # A whole table that goes back to an earlier stage is meant to.
        if not patch and report.counted < sound[id].counted:
            del sound[id]
        judged.add(id)
    held = {id for id, row in doubts.items() if row.status == "held" and id in reports}
    found = emptied | doubt_results(
        night.expected,
        {id: report for id, report in reports.items() if id in held or id not in doubts},
        judged | held,
        {id: one for id, one in sound.items() if one.counted},
    )
    # With nothing left to teach, an upset that is held would only keep the forecast from the count.
    over, notes = _is_over(night, reports), []
    for id, one in sorted(found.items()):
        needed = over and sound.get(id, Report()).counted < 1
        if one.could_be_true and (needed or id in repeated):
            notes += [f"{places.label(id)} is used, as all is declared, but check it. {one.reason}"] * needed
            del found[id]
    for id in held - found.keys():
        db.delete(doubts.pop(id))
    for id in found.keys() - held:
        doubts[id] = store.hold(
            db, election, "result", id, found[id], label=places.label(id), stand=stand[id]
        )
        if found[id].could_be_true:
            halvings = min(math.log2(2 + 2 * found[id].odds), LONGEST_HOLD / HALF_LIFE)
            doubts[id].due_at = now() + HALF_LIFE * halvings
    return notes


def _last_sound(before: Rows, after: Rows) -> Rows:
    """The history that came with a report, or else what was stored."""
    latest = newest(after)
    history = [row for row in after if row["reported_at"] < latest]
    return history if any(row["votes"] for row in history) else before


def _is_over(night: _Night, reports: Mapping[str, Report]) -> bool:
    """Districts and constituencies each count only where the feed has any."""
    tiers = {place_of(id)[1] is None for id in reports}
    awaited = (id for id in night.expected if (place_of(id)[1] is None) in tiers)
    return all(id in reports and reports[id].counted == 1 for id in awaited)


def _figures(report: Report | None) -> object:
    return report and (report.votes, report.counted)


def _with_call(stand: Rows, doubted: Rows) -> Rows:
    """A call is an editor's, and holds whatever is thought of the votes. A doubted declaration ends none."""
    latest = newest(doubted)
    last = [row for row in doubted if row["reported_at"] == latest]
    call = next((row for row in last if row["called"]), None)
    if not call and any(row["counted_percent"] == 100 for row in last):
        return stand
    time = newest(stand or doubted)
    rows = [
        row | {"called": bool(call and (row["party"], row["reported_at"]) == (call["party"], time))}
        for row in stand
    ]
    if call and not any(row["called"] for row in rows):
        rows.append(call | {"votes": 0.0, "counted_percent": 0.0, "reported_at": time})
    return rows


def _without_leftovers(row: ElectionRow, given: Mapping[str, Rows]) -> Mapping[str, Rows]:
    """On the night, results that were sent beforehand as a trial are no evidence."""
    election = elections.definition(row)
    first = election.results_from or election.date
    if row.rehearsal_of or first is None or is_before_results(election, now()):
        return given
    start = election.instant(first).timestamp() * 1e6
    return {id: rows for id, rows in given.items() if not UNDATED < newest(rows) < start}


def _forecast_of_the_eve(db: Session, election: ElectionRow) -> str | None:
    """The last one made with no results: later ones have learned from the reports that are to be judged."""
    query = select(ForecastRow.id).filter_by(election_id=election.id, what_if=False, backdated=False)
    query = query.join(JobRow, JobRow.id == ForecastRow.id).where(
        JobRow.tables["results"].as_string().is_(None)
    )
    return db.scalar(query.order_by(ForecastRow.requested_at.desc()).limit(1))


@cached(LRUCache(4), key=lambda db, row, forecast_id: (row.definition, forecast_id), lock=Lock())
def _night(db: Session, row: ElectionRow, forecast_id: str | None) -> _Night:
    document = db.scalar(select(ResultRow.document).filter_by(id=forecast_id))
    percent = {
        district["id"]: {party["id"]: party["percent"]["mean"] for party in district["parties"]}
        for district in (orjson.loads(document)["districts"] if document else ())
    }
    election = elections.definition(row)
    return _Night(election, expect(election, percent))
