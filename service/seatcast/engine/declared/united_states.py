"""What the `us-*` presets know of the country: its states, its two parties, and which held the presidency when."""

from __future__ import annotations

import datetime
import re
from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

from seatcast.engine.declared.names import fold

if TYPE_CHECKING:
    from seatcast.engine.declared.election import District, Election


class State(NamedTuple):
    name: str
    latitude: float
    """With `longitude`, roughly the middle of its people."""
    longitude: float


STATES = {
    "AL": State("Alabama", 33.0, -86.8),
    "AK": State("Alaska", 61.4, -148.7),
    "AZ": State("Arizona", 33.4, -111.9),
    "AR": State("Arkansas", 35.2, -92.7),
    "CA": State("California", 35.5, -119.3),
    "CO": State("Colorado", 39.5, -105.2),
    "CT": State("Connecticut", 41.5, -72.9),
    "DE": State("Delaware", 39.3, -75.5),
    "DC": State("District of Columbia", 38.9, -77.0),
    "FL": State("Florida", 27.8, -81.6),
    "GA": State("Georgia", 33.4, -83.8),
    "HI": State("Hawaii", 21.1, -157.5),
    "ID": State("Idaho", 44.2, -115.2),
    "IL": State("Illinois", 41.3, -88.4),
    "IN": State("Indiana", 40.1, -86.3),
    "IA": State("Iowa", 41.9, -93.0),
    "KS": State("Kansas", 38.5, -96.4),
    "KY": State("Kentucky", 37.8, -85.3),
    "LA": State("Louisiana", 30.7, -91.5),
    "ME": State("Maine", 44.3, -69.8),
    "MD": State("Maryland", 39.1, -76.8),
    "MA": State("Massachusetts", 42.3, -71.4),
    "MI": State("Michigan", 42.9, -84.2),
    "MN": State("Minnesota", 45.2, -93.6),
    "MS": State("Mississippi", 32.6, -89.6),
    "MO": State("Missouri", 38.4, -92.2),
    "MT": State("Montana", 46.8, -111.3),
    "NE": State("Nebraska", 41.2, -97.2),
    "NV": State("Nevada", 37.0, -116.2),
    "NH": State("New Hampshire", 43.2, -71.5),
    "NJ": State("New Jersey", 40.4, -74.4),
    "NM": State("New Mexico", 34.6, -106.3),
    "NY": State("New York", 41.5, -74.6),
    "NC": State("North Carolina", 35.5, -79.7),
    "ND": State("North Dakota", 47.3, -99.4),
    "OH": State("Ohio", 40.4, -82.8),
    "OK": State("Oklahoma", 35.6, -96.9),
    "OR": State("Oregon", 44.8, -122.6),
    "PA": State("Pennsylvania", 40.4, -77.0),
    "RI": State("Rhode Island", 41.8, -71.4),
    "SC": State("South Carolina", 34.0, -81.0),
    "SD": State("South Dakota", 44.0, -98.9),
    "TN": State("Tennessee", 35.8, -86.3),
    "TX": State("Texas", 30.9, -97.3),
    "UT": State("Utah", 40.4, -111.9),
    "VT": State("Vermont", 44.1, -72.8),
    "VA": State("Virginia", 37.8, -77.8),
    "WA": State("Washington", 47.3, -121.6),
    "WV": State("West Virginia", 38.8, -80.8),
    "WI": State("Wisconsin", 43.7, -89.0),
    "WY": State("Wyoming", 42.7, -107.0),
}
_CODES = {fold(label): code for code, state in STATES.items() for label in (code, state.name)}
_NAMES = "|".join(fold(state.name) for state in STATES.values())
# A code is followed by a number or a sign, as in `CA-12`. Before a word it is a word itself, as in `La Paz`.
_LEADING = re.compile(
    rf"({_NAMES})(?![a-z])|([a-z]{{2}})(?=$|[-_.\d]| +(?:\d|\(|(?:s|cd|al|special|senate|class|at large)(?![a-z])))"
)


PARTY_NAMES = {
    "DEM": ("dem", "d", "dems", "democrat", "democrats", "democratic", "democratic party", "dfl"),
    "REP": ("rep", "r", "gop", "republican", "republicans", "republican party"),
}
# By the year of each election that handed the presidency to the other party: its winner.
CHANGES_OF_PARTY = {
    **dict.fromkeys((1960, 1976, 1992, 2008, 2020), "DEM"),
    **dict.fromkeys((1952, 1968, 1980, 2000, 2016, 2024), "REP"),
}
LAST_KNOWN_YEAR = 2028
FULL_SIZE = {"president": 538, "senate": 100, "house": 435}
NEARLY_WHOLE = 0.9


def party_called(election: Election, code: str) -> str | None:
    """The declared party that is `DEM` or `REP`, by any of its usual names."""
    return next(filter(None, map(election.roster.party_finder, PARTY_NAMES[code])), None)


def presidency(election: Election) -> tuple[str | None, int]:
    """The party that holds it on election day, and for how many terms in a row it has."""
    year = (election.date or datetime.date.min).year
    known = election.rule.office and min(CHANGES_OF_PARTY) < year <= LAST_KNOWN_YEAR
    since = max(change for change in CHANGES_OF_PARTY if change < year) if known else None
    party = party_called(election, CHANGES_OF_PARTY[since]) if since else None
    terms = -((since - year) // 4) if since and election.president_party in (None, party) else 1
    return election.president_party or party, election.president_terms or terms


def state_named(label: str) -> str | None:
    """The postal code of the state with which a label such as `GA-S3` or `Maine CD-2` begins."""
    found = _LEADING.match(fold(label))
    return _CODES.get(found[1] or found[2]) if found else None


def state_of(district: District) -> str | None:
    labels = (district.id, district.name, district.part_of, district.region, *district.aliases)
    return next(filter(None, (state_named(label) for label in labels if label)), None)


def statewide_labels(election: Election) -> list[tuple[str, str]]:
    """Each state's name and code, with the id of each race that covers all of it."""
    if election.rule.office not in ("president", "senate"):
        return []
    return [
        (label, district.id)
        for district in election.districts
        if (state := state_of(district)) and not (election.rule.office == "president" and number_of(district))
        for label in (state, STATES[state].name)
    ]


def number_of(district: District) -> int | None:
    """Of a congressional district, or a Senate seat's class."""
    found = (
        re.search(r"(?<!\d)(\d\d?)(?:st|nd|rd|th)?$", label) for label in (district.id, district.name or "")
    )
    return next((int(one[1]) for one in found if one and state_named(one.string)), None)


def usual_names(election: Election) -> dict[str, str]:
    """By id: the state's name for a race that covers all of it, with the id too where the state has several."""
    labels = [(label, id) for label, id in statewide_labels(election) if label not in STATES]
    races = Counter(label for label, _ in labels)
    return {id: label if races[label] == 1 else f"{label} ({id})" for label, id in labels}
