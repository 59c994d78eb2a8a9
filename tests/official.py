"""The official results beside the checkout, as requests to the exact count and the answers to expect."""

import csv
from collections import Counter, defaultdict
from dataclasses import dataclass

from tests.shared_data import DATA

RESULTS = (
    *("brazil-2010", "brazil-2018", "brazil-2022", "denmark-2015", "germany-2025", "israel-2015"),
    *("netherlands-2023", "new-zealand-2008", "norway-2021", "poland-2015", "portugal-2019", "scotland-2016"),
    *("slovakia-2020", "spain-2019", "sweden-2018", "switzerland-zug-2018"),
)
CONSTITUENCIES = (
    *("canada-2015", "canada-2019", "delhi-2008", "delhi-2013", "delhi-2015", "india-2009", "india-2014"),
    *("india-2019", "uk-2005-notional", "uk-2010", "uk-2015", "uk-2017"),
)


@dataclass(frozen=True)
class Case:
    request: dict
    """For `POST /v1/allocations`. Every name that won a seat is declared, so it is also an election."""
    seats: dict
    """Of the parties that won any."""
    by_district: dict | None
    """As `seats`, for each district; None where only the national result is known."""


def rows(name, file):
    path = DATA / ("results" if name in RESULTS else "constituencies") / name / f"{file}.csv"
    if not path.exists():
        return []
    with path.open(encoding="utf-8") as lines:
        return list(csv.DictReader(lines))


def official(name, candidates=True):
    """With `candidates` false, open lists come as list totals only."""
    votes, won = _by_district(rows(name, "votes"), "votes"), _by_district(rows(name, "votes"), "seats")
    national = {row["party"]: int(row["seats"]) for row in rows(name, "seats")}
    seats = winners(national or sum(map(Counter, won.values()), Counter()))
    districts = {row["district"]: _district(name, row, votes) for row in rows(name, "districts")}
    for district, wins in _constituency_seats(name).items():
        districts[district]["constituency_seats"] = wins
    for row in rows(name, "candidates") if candidates else ():
        people = districts[row["district"]].setdefault("candidates", [])
        people.append({"id": row["number"], "party": row["party"], "votes": int(row["votes"])})
    request = {
        "rules": _preset(name),
        "parties": _parties(name, seats, votes),
        "districts": list(districts.values()),
    }
    if name in RESULTS and (pairs := rows(name, "alliances")):
        alliances = defaultdict(list)
        for row in pairs:
            alliances[row["alliance"]].append(row["party"])
        request["alliances"] = list(alliances.values())
    return Case(request, seats, None if national else {key: winners(table) for key, table in won.items()})


def winners(seats):
    return {party: count for party, count in seats.items() if count}


def _preset(name):
    if name in CONSTITUENCIES:
        return "plurality"
    return name if name.startswith("brazil") else name.rpartition("-")[0].removeprefix("switzerland-")


def _by_district(table, column):
    found = defaultdict(dict)
    for row in table:
        found[row["district"]][row["party"]] = int(row[column] or 0)
    return found


def _district(name, row, votes):
    seats = 0 if name.startswith("germany") else int(row.get("fixed_seats", row["seats"]))
    district = {"id": row["district"], "seats": seats, "votes": votes[row["district"]]}
    for field, column in (("blank", "blank_votes"), ("electors", "electors")):
        if row.get(column):
            district[field] = int(row[column])
    return district | ({"region": row["region"]} if row.get("region") else {})


def _constituency_seats(name):
    wins = _by_district(rows(name, "constituency_seats"), "seats")
    for row in () if wins else rows(name, "constituencies"):
        wins[row["district"]][row["party"]] = wins[row["district"]].get(row["party"], 0) + 1
    return wins


def _parties(name, seats, votes):
    parties = {party: {"id": party} for party in seats}
    for row in rows(name, "parties"):
        if "threshold" in row or row["minority"] == "1":
            parties[row["party"]] = {"id": row["party"], "threshold_percent": float(row.get("threshold", 0))}
    if any("NOTA" in table for table in votes.values()):
        parties["NOTA"] = {"id": "NOTA", "can_win": False}
    return list(parties.values())
