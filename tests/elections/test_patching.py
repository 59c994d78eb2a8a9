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
