"""Finding a country's earlier elections among the stored ones, and how their polls did."""

import datetime
from collections.abc import Collection
from contextlib import suppress
from threading import Lock
from typing import NamedTuple

import numpy as np
import orjson
from cachetools import LRUCache, cached
from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import fold
from seatcast.engine.declared.polls import PastPolls, in_terms_of
from seatcast.engine.errors import InvalidInput
from seatcast.engine.opinion.trend.model import Trend
from seatcast.engine.resolved.evidence import by_the_day, now
from seatcast.engine.resolved.history import PastElection
from seatcast.engine.resolved.places import are_shares
from seatcast.engine.resolved.race import resolve
from seatcast.engine.resolved.results import read_results
from seatcast.features.elections import store as elections
from seatcast.features.elections.rows import ElectionRow
from seatcast.features.forecasts.timing import screen_results
from seatcast.features.polls import store as polls
from seatcast.features.polls.rows import PollRow
from seatcast.features.tables import store as tables
from seatcast.platform import parquet
from seatcast.platform.problems import Refusal

MOST_SEARCHED, MOST_ELECTIONS = 200, 8
# Houses of one country are within this ratio of each other.
LIKE_HOUSE = 1.25
Version = tuple[str, datetime.datetime]
Percent = tuple[tuple[str, float], ...]


class Outline(NamedTuple):
    """Enough of a stored election to tell its country by."""

    parties: list[str]
    districts: list[str]
    seats: int


def stored_record(db: Session, election: Election) -> tuple[PastPolls, ...]:
    """A result is a past election's complete count or, failing that, the next election's previous result."""
    day = min(election.date or datetime.date.max, election.day(now()))
    earlier = select(ElectionRow.id, ElectionRow.updated_at, ElectionRow.date).where(
        ElectionRow.date < day,
        ElectionRow.rehearsal_of.is_(None),
        exists().where(PollRow.election_id == ElectionRow.id),
    )
    record: dict[datetime.date, PastPolls] = {}
    following = {election.previous_date: election}
    for id, updated_at, date in db.execute(
        earlier.order_by(ElectionRow.date.desc(), ElectionRow.id).limit(MOST_SEARCHED)
    ).all():
        if date in record or len(record) == MOST_ELECTIONS:
            continue
        with suppress(InvalidInput, Refusal):
            if _is_same_country(election, _outline(db, (id, updated_at)), date in following):
                past = elections.definition(elections.find(db, id))
                following.setdefault(past.previous_date, past)
                stated = _previous_result(following[date], past) if date in following else ()
                if review := _review(db, (id, updated_at), stated):
                    record[review.date] = review
    return tuple(record.values())


def _is_same_country(election: Election, past: Outline, precedes: bool) -> bool:
    def mostly(found: int, *sizes: Collection[object]) -> bool:
        return 2 * found > min(map(len, sizes))

    if not mostly(sum(map(bool, map(election.identify, past.parties))), past.parties, election.parties):
        return False
    seats, ids = sum(one.seats for one in election.districts), {fold(one.id) for one in election.districts}
    alike = max(seats, past.seats) <= LIKE_HOUSE * min(seats, past.seats)
    return precedes or (alike and mostly(len(ids.intersection(past.districts)), ids, past.districts))


@cached(LRUCache(2 * MOST_SEARCHED), key=lambda db, version: version, lock=Lock())
def _outline(db: Session, version: Version) -> Outline:
    stored = orjson.loads(elections.find(db, version[0]).definition)
    parties, districts = stored["parties"], stored["districts"]
    return Outline(
        [one["id"] for one in parties],
        [fold(one["id"]) for one in districts],
        sum(one["seats"] for one in districts),
    )


def _previous_result(following: Election, past: Election) -> Percent:
    """Of the parties that have carried on as they were."""
    race = resolve(following)
    names = {
        party: name
        for party in past.party_ids
        if (name := following.identify(party)) and following.declares(name)
    }
    names = {party: name for party, name in names.items() if not race.roster.parties[name].previous_parties}
    shares, counted = (
        race.past.stated([*names.values()]),
        race.past.area_shares([*names.values()], race.election.poll_area),
    )
    shares = np.where(np.isnan(shares) | bool(following.poll_area and counted.any()), counted, shares)
    return tuple(
        (party, 100 * share) for party, share in zip(names, shares.tolist(), strict=True) if share > 0
    )


@cached(LRUCache(256), key=lambda db, version, stated: (version, stated), lock=Lock())
def _review(db: Session, version: Version, stated: Percent) -> PastPolls | None:
    row = elections.find(db, version[0])
    election = elections.definition(row).canonical
    if not (percent := dict(_counted_result(db, row, election) or stated)):
        return None
    known = tuple(by_the_day(election, in_terms_of(election, poll)) for poll in polls.load(db, row.id))
    return Trend().review(PastElection(id=row.id, election=election, polls=known, percent=percent))


def _counted_result(db: Session, row: ElectionRow, election: Election) -> Percent:
    table = parquet.decode_all(tables.load(db, tables.versions(db, row, ["results"]))).get("results")
    if table is None:
        return ()
    reports = read_results(election, screen_results(election, table, now(), False)[0]).districts
    inside = list(election.districts_in(election.poll_area))
    if not all(at in reports and reports[at].counted == 1 for at in inside):
        return ()
    race, totals = resolve(election), np.array([reports[at].total for at in inside], float)
    size = race.places.size[inside] if are_shares(totals).any() else totals
    shares = (
        size
        @ race.past.tabulate([reports[at].votes for at in inside], election.party_ids)
        / (size.sum() or 1)
    )
    return tuple(
        (party, 100 * share)
        for party, share in zip(election.party_ids, shares.tolist(), strict=True)
        if share
    )
