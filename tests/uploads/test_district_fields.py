"""Nominations, attributes, incumbents and lean, from files."""

import pytest

from tests.shared_data import DATA, needs_data

VOTES = {
    "North": {"Labour": 500, "Con": 400, "Green": 60, "Ann Wright (Ind)": 40},
    "South": {"Labour": 300, "Con": 600, "Green": 100},
    "West": {"Labour": 450, "Con": 430, "Green": 120},
}
ELECTION = {
    "rules": "plurality",
    "parties": ["Labour", "Con", "Green"],
    "districts": [{"id": id, "seats": 1, "votes": votes} for id, votes in VOTES.items()],
}


class Stored:
    def __init__(self, api):
        self.api, self.url = api, f"/v1/elections/{api.put_election(ELECTION)}"

    def send(self, table, text, status=200, method="PUT", **options):
        answer = self.api.request(method, f"{self.url}/{table}", content=text, params=options or None)
        return self.api.expect(status, answer)

    def field(self, name):
        districts = self.api.get(self.url).json()["districts"]
        return {one["id"]: one[name] for one in districts if name in one}


@pytest.fixture
def election(sqlite_api):
    return Stored(sqlite_api)


def test_nominations_cover_only_the_districts_that_they_name(election):
    election.send("nominations", "district,party\nnorth,labour\nNorth,Con\nSouth,Con\nSouth,Labour\n")
    assert election.field("standing") == {"North": ["Labour", "Con"], "South": ["Con", "Labour"]}

    election.send("nominations", "district,party\nWest,Labour\nWest,Con\n", method="PATCH")
    assert list(election.field("standing")) == ["North", "South", "West"]

    election.send("nominations", "district,Labour,Con,Green\nWest,x,Bo Lind,\n")
    assert election.field("standing") == {"West": ["Labour", "Con"]}

    assert election.api.delete(f"{election.url}/nominations").status_code == 204
    assert election.field("standing") == {}
    assert election.api.get(f"{election.url}/nominations").status_code == 404

    last = election.api.get(f"{election.url}/log").json()["items"][0]
    assert last["action"] == "nominations.delete"
    election.api.expect(200, election.api.post(last["undo"]))
    assert election.field("standing") == {"West": ["Labour", "Con"]}


def test_each_independent_is_a_name_and_keeps_the_one_that_she_had(election):
    rows = "North,Labour,A\nNorth,Con,B\nNorth,Ind,Ann Wright\nWest,Labour,C\nWest,Con,D\nWest,Ind,E\nWest,Ind,F\n"
    election.send("nominations", f"district,party,candidate\n{rows}")
    assert election.field("standing") == {
        "North": ["Labour", "Con", "Ann Wright (Ind)"],
        "West": ["Labour", "Con", "E (Ind)", "F (Ind)"],
    }

    election.send("nominations", "district,party\nWest,Labour\nWest,Con\nWest,Ind\nWest,Ind\n")
    assert election.field("standing") == {"West": ["Labour", "Con", "Ind", "Ind (2)"]}


@pytest.mark.parametrize(
    ("right", "typed", "times", "proposed"),
    [
        ("Con", "Cno", 1, "Cno:Con"),
        ("Green", "Gren", 1, "Gren:Green"),
        ("Labour", "Lab", 3, "Lab:Labour"),
        ("Labour", "Socialist", 3, "Socialist:Labour"),
        ("Labour", "Socialist", 1, "Socialist:list"),
    ],
)
def test_a_mistyped_party_is_asked_about(election, right, typed, times, proposed):
    rows = "".join(f"{id},{party}\n" for id in VOTES for party in ELECTION["parties"])
    text = f"district,party\n{rows.replace(right, typed, times)}"

    assert election.send("nominations", text, 422)["mapping"] == {"label": [proposed]}
    assert election.field("standing") == {}

    election.send("nominations", text, label=f"{typed}:{right}")
    assert election.field("standing") == dict.fromkeys(VOTES, ELECTION["parties"])


def test_one_party_s_candidates_do_not_pass_for_all(election):
    text = "district,party\nNorth,Green\nWest,Green\n"
    asked = election.send("nominations", text, 422)
    assert "List everyone" in asked["detail"]

    answer = election.send("nominations", text, **asked["mapping"])
    assert election.field("standing") == {"North": ["Green"], "West": ["Green"]}
    assert answer["districts"] == 2


def test_attributes_are_the_numbers_and_a_blank_incumbent_is_an_open_seat(election):
    text = (
        "district,code,town,incumbent_party,Degree,lon\n"
        "North,1001,Ayr,Green+Labour,31.5,-3.25\nSouth,1002,Rye,,,0.5\nWest,1003,Ely,n/a,20.5,\n"
    )
    election.send("attributes", text)
    assert election.field("incumbent") == {"North": "Labour", "South": "none"}
    assert election.field("attributes") == {
        "North": {"degree": 31.5, "lon": -3.25},
        "South": {"lon": 0.5},
        "West": {"degree": 20.5},
    }

    election.send("attributes", "district,age\nSouth,41\n", method="PATCH")
    assert election.field("attributes")["South"] == {"lon": 0.5, "age": 41}
    election.send("attributes", "district,age\nSouth,42\n")
    assert election.field("attributes") == {"South": {"age": 42}}
    assert len(election.field("incumbent")) == 2


@pytest.mark.parametrize(
    ("table", "text", "said"),
    [
        ("attributes", "district,age\nNorth,41\nSouth,4l\nWest,39\n", "row 3"),
        ("attributes", "district,age\nNorth,41\nNorth,42\n", "is in row 2 too"),
        ("attributes", "district,age\nNorth,41\nSuoth,42\n", "Did you mean 'South'?"),
        ("incumbents", "district,incumbent\nNorth,Labuor\nSouth,Con\n", "much like 'Labour'"),
        ("incumbents", "district,incumbent\nNorth,A Ray\nSouth,B Oak\nWest,D Elm\n", "name no party"),
        ("lean", "district,Hale,Ives\nNorth,51,49\nSouth,40,60\n", "Hale"),
    ],
)
def test_a_faulty_table_is_refused_with_its_cause(election, table, text, said):
    assert said in election.send(table, text, 422)["detail"]


def test_all_four_survive_new_votes_and_can_be_sent_back(election):
    tables = {
        "nominations": ("standing", "district,party\nNorth,Labour\nNorth,Con\n"),
        "attributes": ("attributes", "district,age\nNorth,41\n"),
        "incumbents": ("incumbent", "district,party\nNorth,labour\nSouth,\n"),
        "lean": ("lean", "district,Labour,Con\nNorth,54.1%,44%\nSouth,41%,57%\n"),
    }
    for table, (_, text) in tables.items():
        election.send(table, text)
    before = {field: election.field(field) for field, _ in tables.values()}
    assert before["lean"]["North"] == {"Labour": 54.1, "Con": 44}

    election.send("districts", "district,Labour,Con\nNorth,510,400\nSouth,300,610\n")
    election.api.expect(200, election.api.put(f"{election.url}/districts", json=ELECTION["districts"]))
    for table in tables:
        election.send(table, election.api.get(f"{election.url}/{table}").content)

    assert {field: election.field(field) for field in before} == before


@needs_data
@pytest.mark.parametrize(
    ("before", "now", "columns"), [("uk-2017", "uk-2019", 14), ("canada-2019", "canada-2021", 7)]
)
def test_published_files_load_as_they_are(election, before, now, columns):
    folder, election.url = DATA / "constituencies", f"{election.url}.real"
    election.send("districts", (folder / before / "votes.csv").read_bytes(), 201, rules="plurality")

    answer = election.send("attributes", (folder / now / "attributes.csv").read_bytes())
    nominated = election.send("nominations", (folder / now / "votes.csv").read_bytes())

    assert len(answer["preview"][0]) == 1 + columns
    assert nominated["rows"] == (folder / now / "votes.csv").read_bytes().count(b"\n") - 1
    assert len(election.field("incumbent")) == nominated["districts"] == answer["districts"]


def test_constituencies_have_tables_of_their_own(election):
    def seats():
        return [seat for inside in election.field("constituencies").values() for seat in inside]

    first_votes = "district,constituency,party,votes\n" + "".join(
        f"{region},{seat},{party},{count}\n"
        for region, seat in (("Hills", "North"), ("Hills", "South"), ("Coast", "West"))
        for party, count in VOTES[seat].items()
    )
    mixed = ELECTION | {
        "rules": "scotland",
        "districts": [{"id": id, "seats": 7} for id in ("Hills", "Coast")],
    }
    election.url = f"/v1/elections/{election.api.put_election(mixed)}"
    election.send("districts", first_votes, method="PATCH")

    nominations = "district,constituency,party\nHills,South,Con\nHills,South,labour\nHills,South,Green\n"
    assert "constituency-nominations" in election.send("nominations", nominations, 422)["detail"]
    election.send("constituency-nominations", nominations)
    election.send("constituency-incumbents", "constituency,incumbent\nNorth,Labour\nSouth,\n")
    election.send("districts", first_votes)
    assert [seat.get("standing") for seat in seats()] == [None, ["Con", "Labour", "Green"], None]
    assert [seat.get("incumbent") for seat in seats()] == ["Labour", "none", None]

    assert election.api.delete(f"{election.url}/constituency-nominations").status_code == 204
    assert not any(seat.get("standing") for seat in seats())
