"""Votes by county and mode of voting: the previous ones, and the columns that say so in a table of results."""

from collections import defaultdict
from functools import cache

import numpy as np

from seatcast.engine.declared.election import County, Election
from seatcast.engine.declared.names import OTHERS, fold
from seatcast.engine.declared.united_states import state_named
from seatcast.engine.resolved.counties import county_and_mode, place_key, place_label
from seatcast.reading.by_district import ByDistrict, open_by_district, read_figures
from seatcast.reading.columns import Column
from seatcast.reading.districts import PREVIOUS_VOTES
from seatcast.reading.groups import first_alike
from seatcast.reading.headers import Fields, missing_column
from seatcast.reading.labels import read_labels
from seatcast.reading.options import ReadOptions
from seatcast.reading.source import Source
from seatcast.reading.table import Report, Table
from seatcast.reading.tally import Tally
from seatcast.reading.vocabulary import CANDIDATE, PARTY, VOTES

COUNTY_FIELDS: Fields = {
    "county": ("county name", "parish", "locality", "town", "municipality"),
    "mode": ("voting mode", "vote mode", "vote type", "voting method", "vote method", "ballot type"),
}
_WHOLE = r"^(total|totals|all|all counties|all modes|statewide|total votes)$"


def read_places(table: Table, found: dict[str, Column], ids: np.ndarray) -> np.ndarray:
    """Each row's place within its district, or None. A county's total beside its modes is set aside."""
    nothing = np.full(len(table), None)
    county, mode = (
        np.where(found[field].matching(_WHOLE), nothing, read_labels(table, found[field]))
        if field in found
        else nothing
        for field in COUNTY_FIELDS
    )
    group, by_mode = first_alike(ids, county), mode.astype(bool)
    table.set_aside(
        county.astype(bool) & ~by_mode & np.isin(group, group[by_mode]),
        "It is the total of its county's modes.",
    )
    table.set_aside(
        ~county.astype(bool) & by_mode & np.isin(ids, list(set(ids[county.astype(bool)]))),
        "It is a total of counties.",
    )
    return np.array(list(map(place_label, county, mode)), object)


def read_reporting_places(
    table: Table, found: dict[str, Column], election: Election, ids: np.ndarray
) -> np.ndarray:
    """As `read_places`, spelled as the previous votes are, so that a later report replaces an earlier one."""
    given = (
        read_places(table, found, ids)
        if found.keys() & COUNTY_FIELDS.keys()
        else read_labels(table, found["constituency"])
    )
    counties = {one.id: {place_key(each.id): each.id for each in one.counties} for one in election.districts}

    @cache
    def spelled(id: str, place: str) -> str | None:
        (county, mode), known = county_and_mode(place), counties.get(id, {})
        if county and known:
            county = known.get(place_key(table.labels.get(fold(county), county)))
            if county is None:
                return None
        return place_label(county, mode and fold(mode))

    places = np.array([place and spelled(id, place) for id, place in zip(ids, given, strict=True)], object)
    table.fault_cells(
        given.astype(bool) & ~places.astype(bool),
        found.get("county") or found.get("constituency") or found["mode"],
        "is not among this district's `counties`. Add it there, or give `label=TEXT:COUNTY`.",
    )
    return places


def read_counties(source: Source, options: ReadOptions, election: Election) -> tuple[ByDistrict, Report]:
    fields = {**COUNTY_FIELDS, "party": PARTY, "candidate": CANDIDATE, "votes": VOTES}
    opened = open_by_district(source, options, election, fields)
    table, found, ids = opened.table, opened.found, opened.ids.copy()
    if not found.keys() & COUNTY_FIELDS.keys():
        raise missing_column(table, "county")
    # A file of the whole country serves a Senate that is elected in some states, and twice in one.
    known, races = {district.id for district in election.districts}, {}
    for label in set(ids) - known if election.rule.office in ("president", "senate") else ():
        if label and state_named(label):
            races[label] = election.district_finder.all(label)
            table.set_aside(
                (opened.ids == label) & (not races[label]), "The election has no race in this state."
            )
            ids[opened.ids == label] = next(iter(races[label]), label)
    places = read_places(table, found, ids)
    table.set_aside(~places.astype(bool), "It names no county and no mode.")
    tally = Tally(table, found, election, ids, places, None)
    counties = defaultdict(list)
    for row, votes in read_figures(tally, PREVIOUS_VOTES, tally.place).items():
        county, mode = county_and_mode(places[row])
        declared: dict[str, float] = defaultdict(float)
        for name, count in votes.items():
            declared[name if election.declares(name) else OTHERS] += count
        for id in races.get(opened.ids[row]) or [ids[row]]:
            counties[id].append(County(id=county or id, mode=mode, votes=dict(declared)))
    return {id: {"counties": tuple(inside)} for id, inside in counties.items()}, table.report()


def county_rows(counties: tuple[County, ...]) -> list[dict[str, object]]:
    return [
        {"county": county.id, "mode": county.mode, "party": name, "votes": votes}
        for county in counties
        for name, votes in county.votes.items()
    ]
