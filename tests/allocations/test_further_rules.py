"""The official seats of Hungary, Italy, Czechia, Austria and Greece, through the service."""

import pytest

from tests.allocations.official_papers import by_district
from tests.allocations.test_routes import allocate
from tests.official import winners
from tests.shared_data import needs_data

pytestmark = needs_data


def rows(name, file):
    return [row for inside in by_district(f"rules/{name}", file).values() for row in inside]


def figures(table, column="votes"):
    return {row["party"]: int(row[column]) for row in table}


def hungary():
    lists = rows("hungary-2018", "lists")
    constituencies = [
        {
            "id": id,
            "votes": {r["candidate"] if r["party"] == "IND" else r["party"]: int(r["votes"]) for r in inside},
        }
        for id, inside in by_district("rules/hungary-2018", "votes").items()
    ]
    return {
        "rules": "hungary",
        "parties": [
            {"id": row["party"], "threshold_percent": 0 if row["minority"] == "1" else int(row["threshold"])}
            for row in lists
        ],
        "districts": [
            {"id": "Hungary", "seats": 199, "votes": figures(lists), "constituencies": constituencies}
        ],
    }


def italy():
    alliances = {}
    for row in rows("italy-2022", "alliances"):
        alliances.setdefault(row["alliance"], []).append(row["party"])
    minorities = [row["party"] for row in rows("italy-2022", "parties") if row["minority"] == "1"]
    wins = figures(rows("italy-2022", "constituency_seats"), "seats")
    return {
        "rules": "italy",
        "parties": [{"id": party, "threshold_percent": 0} for party in minorities],
        "alliances": list(alliances.values()),
        "districts": [
            {
                "id": "Italy",
                "seats": 391,
                "votes": figures(rows("italy-2022", "votes")),
                "constituency_seats": wins,
            }
        ],
    }


def czechia():
    regions = by_district("rules/czechia-2021", "votes")
    return {
        "rules": "czechia",
        "parties": [
            {"id": r["party"], "threshold_percent": int(r["threshold"])}
            for r in rows("czechia-2021", "parties")
        ],
        "districts": [{"id": id, "seats": 0, "votes": figures(inside)} for id, inside in regions.items()],
    }


def test_hungary_2018(sqlite_api):
    [independent] = [
        r["candidate"] for r in rows("hungary-2018", "votes") if (r["party"], r["elected"]) == ("IND", "1")
    ]
    official = figures(rows("hungary-2018", "seats"), "seats")
    official[independent] = official.pop("IND")
    answer = allocate(sqlite_api, hungary())
    assert (winners(answer["seats"]), answer["ties"]) == (official, [])


def test_italy_2022(sqlite_api):
    request = italy()
    wins, won = request["districts"][0]["constituency_seats"], allocate(sqlite_api, request)["seats"]
    lists = {party: seats - wins.get(party, 0) for party, seats in won.items()}
    assert (winners(lists), sum(won.values())) == (
        winners(figures(rows("italy-2022", "votes"), "seats")),
        391,
    )


def test_czechia_2021(sqlite_api):
    answer = allocate(sqlite_api, czechia())
    assert (winners(answer["seats"]), answer["warnings"]) == (
        figures(rows("czechia-2021", "seats"), "seats"),
        [],
    )


@pytest.mark.parametrize(
    ("preset", "name"),
    [("austria", "austria-2017"), ("greece-2019", "greece-2019"), ("greece", "greece-2019")],
)
def test_national_totals(sqlite_api, preset, name):
    official = figures(table := rows(name, "votes"), "seats")
    nation = {"id": "All", "seats": sum(official.values()), "votes": figures(table)}
    answer = allocate(sqlite_api, {"rules": preset, "districts": [nation]})
    assert (answer["seats"], answer["warnings"]) == (official, [])
