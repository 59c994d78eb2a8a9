import pytest

from tests.reading.files import DECLARED


@pytest.fixture
def url(sqlite_api):
    return f"/v1/elections/{sqlite_api.put_election(DECLARED | {'name': 'Old'})}"


def test_a_patch_changes_what_it_names(sqlite_api, url):
    before = sqlite_api.get(url)
    patch = {
        "name": None,
        "date": "2027-09-26",
        "rules": {"threshold_percent": 5},
        "parties": [{"id": "B", "color": "#00f"}, "C"],
        "districts": {"North": {"votes": {"B": 950}}, "01": None},
    }
    guard = {"If-Match": before.headers["ETag"]}
    after = sqlite_api.expect(200, sqlite_api.patch(url, json=patch, headers=guard))
    assert after == sqlite_api.get(url).json()
    assert ("name" in after, after["date"], after["rules"]["threshold_percent"]) == (False, "2027-09-26", 5)
    assert [party["id"] for party in after["parties"]] == ["A", "B", "Grüne", "C"]
    assert after["parties"][1] == before.json()["parties"][1] | {"color": "#00f"}
    assert after["districts"] == [before.json()["districts"][0] | {"votes": {"A": 1200, "B": 950}}]
    sqlite_api.expect(412, sqlite_api.patch(url, json={}, headers=guard))


@pytest.mark.parametrize(
    ("patch", "cause"),
    [
        ({"parties": {"Grune": {"color": "#0f0"}}}, "Did you mean 'Grüne'?"),
        ({"parties": [{"color": "#0f0"}]}, "`id`"),
        ({"parties": None}, "Give a list"),
        ({"parties": [{"id": "A", "colour": "#0f0"}]}, "colour"),
        ({"rules": None}, "rules"),
        ({"id": "another"}, "path"),
    ],
)
def test_a_faulty_patch_changes_nothing(sqlite_api, url, patch, cause):
    before = sqlite_api.get(url).json()
    assert cause in sqlite_api.expect(422, sqlite_api.patch(url, json=patch))["detail"]
    assert sqlite_api.get(url).json() == before


NAMED = {
    "rules": "plurality",
    "parties": ["Con", {"id": "Lab", "name": "Labour", "aliases": ["LP"]}],
    "districts": [
        {"id": "E1", "name": "Hill", "aliases": ["Old Hill"], "seats": 1, "votes": {"Con": 9, "Labour": 8}},
        *({"id": id, "name": "Newport", "seats": 1, "votes": {"Con": 5, "Lab": 8}} for id in ("E2", "E3")),
    ],
}


@pytest.mark.parametrize(("party", "district"), [("Labour", "Hill"), ("lab", "e1"), (" lp", "old hill")])
def test_any_name_means_the_one_that_is_there(sqlite_api, party, district):
    url = f"/v1/elections/{sqlite_api.put_election(NAMED)}"
    expected = sqlite_api.get(url).json()
    expected["parties"][1]["color"] = "#e4003b"
    expected["districts"][0]["votes"]["Labour"] = 10
    changes = {"parties": (party, {"color": "#e4003b"}), "districts": (district, {"votes": {party: 10}})}

    for patch in (
        {field: [{"id": name, **change}] for field, (name, change) in changes.items()},
        {field: {name: change} for field, (name, change) in changes.items()},
    ):
        assert sqlite_api.expect(200, sqlite_api.patch(url, json=patch)) == expected


def test_a_name_that_is_shared_or_given_twice_is_refused(sqlite_api):
    url = f"/v1/elections/{sqlite_api.put_election(NAMED)}"
    for patch, cause in (
        ({"districts": [{"id": "Newport", "seats": 1}]}, "Several"),
        ({"parties": ["Lab", "Labour"]}, "twice"),
    ):
        assert cause in sqlite_api.expect(422, sqlite_api.patch(url, json=patch))["detail"]
