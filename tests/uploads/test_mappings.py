"""One answer with every question, and a feed that is mapped once."""

import uuid

import pytest

from tests.reading import offices
from tests.reading.files import DECLARED

FEED = "Bezirk;Liste;Anzahl;Ausgezählt\nNorth;A;{0};{1}\nNorth;Grüne;300;{1}\n"


def stored(api, url):
    return [(row["votes"], row["counted_percent"]) for row in api.get(url).json()["items"]]


def test_a_feed_is_mapped_once(api):
    election = f"/v1/elections/{api.put_election(DECLARED)}"
    url, first, later = (
        f"{election}/results",
        *(FEED.format(*n).encode("cp1252") for n in ((330, 30), (900, 60))),
    )
    asked = api.expect(422, api.patch(url, content=first))
    assert len(asked["questions"]) == 3
    assert api.get(url).status_code == 404
    api.expect(200, api.patch(url, params=asked["mapping"] | {"dry_run": True}, content=first))
    api.expect(422, api.patch(url, content=first))

    api.expect(200, api.patch(asked["retry"], content=first))
    assert stored(api, url) == [(330, 30), (300, 30)]
    assert "remembers" in api.expect(200, api.patch(url, content=later))["report"]["notes"][0]
    assert stored(api, url) == [(900, 60), (300, 60)]

    [feed] = api.get(f"{election}/mappings").json()["items"]
    assert (feed["table"], feed["mapping"]) == ("results", asked["mapping"])
    assert api.delete(f"{election}/mappings").status_code == 204
    api.expect(422, api.patch(url, content=later))


def test_the_progress_in_a_title_is_not_remembered(sqlite_api):
    api, text = sqlite_api, "{}% of precincts reporting\n\ndistrict,A,B\nNorth,{},300\n"
    url = f"/v1/elections/{api.put_election(DECLARED)}/results"
    for percent, votes in ((30, 330), (60, 900)):
        file = text.format(percent, votes)
        api.expect(200, api.patch(api.expect(422, api.patch(url, content=file))["retry"], content=file))
        assert stored(api, url) == [(votes, percent), (300, percent)]


@pytest.fixture
def url(sqlite_api):
    return f"/v1/elections/{sqlite_api.put_election(DECLARED)}"


def test_what_was_meant_for_one_file_is_not_remembered(sqlite_api, url):
    api, votes = sqlite_api, "district,party,votes\nNorth,A,{}\n"
    api.expect(200, api.patch(f"{url}/districts?column=votes:earlier_votes", content=votes.format(5)))
    north = api.expect(200, api.patch(f"{url}/districts", content=votes.format(7)))["items"][0]
    assert (north["earlier_votes"]["A"], north["votes"]["A"]) == (5, 7)
    api.expect(201, api.post(f"{url}/polls?unit=counts&skip_bad_rows=true", content="A,B\n41,33\nx,1\n"))
    api.expect(422, api.post(f"{url}/polls", content="A,B\n40,30\nx,1\n"))
    assert "percent" in api.expect(201, api.post(f"{url}/polls", content="A,B\n40,30\n"))["items"][0]


def test_a_new_column_is_asked_about_and_a_party_declared_since_is_read(sqlite_api, url):
    api = sqlite_api
    api.expect(201, api.post(f"{url}/polls?column=New:others&column=*:ignore", content="A,New,X\n40,9,1\n"))
    asked = api.expect(422, api.post(f"{url}/polls", content="A,New,X,Newer\n40,9,1,5\n"))
    assert "Newer" in asked["detail"]
    api.expect(200, api.patch(url, json={"parties": ["New"]}))
    [poll] = api.expect(201, api.post(f"{url}/polls", content="A,New,X\n41,9,1\n"))["items"]
    assert poll["percent"] == {"A": 41, "New": 9}


def test_an_election_starts_from_its_results_file(api):
    url, content = f"/v1/elections/{uuid.uuid4().hex}", offices.precincts_and_offices()
    retry = api.expect(422, api.put(f"{url}/districts?rules=plurality", content=content))["retry"]
    api.expect(200, api.put(f"{retry}&dry_run=true", content=content))
    api.expect(404, api.get(url))
    api.expect(201, api.put(retry, content=content))
    made = api.get(url).json()
    assert {party["id"] for party in made["parties"]} == set(offices.PARTIES)
    assert {district["id"]: district["votes"] for district in made["districts"]} == offices.RIGHT
    api.expect(409, api.put(retry, content=content))
    api.expect(200, api.put(f"{url}/districts", content=content))


def votes_by_row(**votes):
    rows = (
        f"D{at},East,{name},{count}\n" for name, counts in votes.items() for at, count in enumerate(counts)
    )
    return "district,region,party,votes\n" + "".join(rows)


CLOSE = {"Reds": [5210, 3104, 6033, 2987], "Blues": [4102, 5891, 2750, 6120], "Greens": [811, 640, 977, 505]}


def test_single_seats_start_from_votes_alone(sqlite_api):
    api, url = sqlite_api, f"/v1/elections/{uuid.uuid4().hex}"
    api.expect(201, api.put(f"{url}/districts?rules=plurality", content=votes_by_row(**CLOSE)))
    assert {party["id"] for party in api.get(url).json()["parties"]} == set(CLOSE)


def test_a_name_that_always_leads_is_asked_about_unless_it_is_given_and_the_retry_keeps_every_party(
    sqlite_api,
):
    api, url = sqlite_api, f"/v1/elections/{uuid.uuid4().hex}"
    content = votes_by_row(**CLOSE, Kiesers=[15_000, 14_200, 16_100, 15_550])
    path = f"{url}/districts?rules=plurality&party=New:%23aa0000&party=Greens"
    api.expect(200, api.put(f"{path}&party=Kiesers&dry_run=true", content=content))

    asked = api.expect(422, api.put(path, content=content))
    assert "Kiesers" in asked["detail"]
    api.expect(201, api.put(asked["retry"], content=content))
    new, greens, *_ = api.get(url).json()["parties"]
    assert (new["id"], new["color"], greens["id"]) == ("New", "#aa0000", "Greens")
