"""Counts in rounds through the service and the command: BLT files, and real elections."""

import gzip
import json

import pytest

from seatcast.engine.counting.papers.standings import Standings
from seatcast.engine.declared.presets import PRESETS
from seatcast.engine.errors import InvalidInput
from seatcast.features.allocations.files import request_from_blt
from seatcast.features.allocations.routes import BLT
from tests.allocations import official_papers as official
from tests.allocations.test_routes import allocate
from tests.running import seatcast
from tests.shared_data import needs_data


def read(text, encoding="utf-8"):
    return request_from_blt(text.encode(encoding), "instant-runoff", 0, None).districts[0]


def test_a_blt_file_is_counted_as_its_json_is(sqlite_api):
    parties = {"Ada": "Harbour", "Ben": "Summit", "Cy": "Meadow"}
    district = {
        "id": "Mayor",
        "seats": 1,
        "candidates": [{"id": id, "party": party} for id, party in parties.items()],
        "ballots": [
            {"ranking": ["Ada"], "papers": 40},
            {"ranking": ["Ben"], "papers": 35},
            {"ranking": ["Cy", "Ben"], "papers": 25},
        ],
    }
    answer = allocate(sqlite_api, {"rules": "instant-runoff", "districts": [district]})
    assert (answer["districts"][0]["elected"], answer["seats"]["Summit"]) == (["Ben"], 1)
    for rules, body in (
        ("instant-runoff", {"content": BLT}),
        ("instant-runoff", {"content": gzip.compress(BLT.encode())}),
        ('{"method": "instant-runoff"}', {"files": {"file": BLT.encode()}}),
    ):
        assert sqlite_api.post("/v1/allocations", params={"rules": rules}, **body).json() == answer


def test_a_file_and_its_options_go_together(sqlite_api):
    for path, body, words in (
        ("", BLT, "add `?rules=`"),
        ("", "", "required"),
        ("?rules=dhondt", BLT, "counts no ranked papers"),
        ("?rules=stv", '{"rules": "stv"}', "not a BLT file"),
        (
            "?seed=1",
            json.dumps({"rules": "dhondt", "districts": [{"id": "X", "seats": 1}]}),
            "its own `seed`",
        ),
    ):
        response = sqlite_api.post(f"/v1/allocations{path}", content=body)
        assert (response.status_code, words in response.json()["detail"]) == (422, True)


def test_the_command_prints_every_round():
    printed = seatcast("allocate", "-", "--rules", "instant-runoff", input=BLT).stdout
    assert ["Ben", "35", "60", "elected"] in [line.split() for line in printed.splitlines()]
    assert "2. Cy is excluded" in printed


@pytest.mark.parametrize(
    "text",
    [
        BLT.replace("\n", "\r\n"),
        BLT.replace("\n", "\r"),
        "\ufeff# Saved by hand\n\n" + BLT.replace("\n", "\t # a remark\n\n"),
        BLT.replace("40 1 0\n", "(paper 7) 1 1 0\n" * 40),
        BLT.replace('" "', " (").replace('r"\n"B', 'r)"\n"B').replace('t"', 't)"').replace('w"', 'w)"'),
        BLT.replace('"\n"Ben" "', "”\n“Ben” “").replace('"Harbour', "“Harbour").replace('t"', "t”"),
        BLT + '"A source"\n',
    ],
)
def test_a_blt_file_as_it_is_saved_or_typed(text):
    assert read(text) == read(BLT) == read(BLT, "utf-16")


def test_the_rarer_parts_of_a_blt_file():
    district = read(
        '4 1\n-4\n2 1=2 - 3 0\n0 1 0\n3 0\n0\nAda (Jnr)\n"Ben "Bo" Li"\n"Write-in"\n"Write-in"\n"Mayor"'
    )
    assert [person.id for person in district.candidates] == [
        "Ada (Jnr)",
        'Ben "Bo" Li',
        "Write-in 3",
        "Write-in 4",
    ]
    assert district.withdrawn == ("Write-in 4",)
    assert [(each.ranking, each.papers) for each in district.ballots] == [
        ((("Ada (Jnr)", 'Ben "Bo" Li'), None, "Write-in 3"), 2),
        (("Ada (Jnr)",), 0),
        ((), 3),
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (BLT.replace("\n", ""), "--data-binary"),
        (BLT[:20], "cut short"),
        (BLT.replace("35 2 0", "35 2"), "Line 3: A line of papers"),
        (BLT.replace("35 2 0", "35 2 0 1 3 0"), "Line 3: '0' is no candidate"),
        (BLT.replace("35 2 0", "35 4 0"), "Line 3: '4' is no candidate"),
        (BLT.replace("35 2 0", "1,035 2 0"), "Line 3: '1,035' is no number"),
        (BLT.replace("35 2 0", "1.000 2 0"), "Line 3: '1.000' is no number"),
        (BLT.replace("35 2 0", "-3 2 0"), "Line 3: Withdrawn"),
        (BLT.replace('"Cy" "Meadow"\n', ""), "3 names and a title"),
        (BLT.replace('"Cy" "Meadow"\n', "").replace(' "Summit"', ""), "3 names and a title"),
    ],
)
def test_a_faulty_blt_file_is_refused_with_its_line(text, words):
    with pytest.raises(InvalidInput) as caught:
        read(text)
    assert words in str(caught.value)


@needs_data
def test_every_stage_of_sixteen_scottish_wards(sqlite_api):
    answer = allocate(sqlite_api, {"rules": "scotland-stv", "districts": official.papers("scotland-2017")})
    published = official.published_rounds("scotland-2017")
    assert {d["id"]: set(d["elected"]) for d in answer["districts"]} == official.winners(
        "ballots-scotland-2017"
    )
    for ward in answer["districts"]:
        # Glasgow publishes two decimals.
        margin = 0.005 if ward["id"].startswith("G") else 0
        expected = [pytest.approx(votes, abs=margin, rel=0) for votes in published[ward["id"]]]
        assert [each["votes"] for each in ward["rounds"]] == expected


@needs_data
def test_burlington_2009(sqlite_api):
    rules = {"preset": "instant-runoff", "method": {"ranking": {"exclusion": "together"}}}
    [city] = allocate(sqlite_api, {"rules": rules, "districts": official.papers("burlington-2009")})[
        "districts"
    ]
    first, second, last = official.published_rounds("burlington-2009")["BTV"]
    # The copy of the papers stops at a shared rank, which costs the runner-up one.
    assert [each["votes"] for each in city["rounds"]] == [first, second, last | {"5": 4060}]
    assert city["elected"] == ["1"]


@needs_data
def test_dublin_west_2002(sqlite_api):
    [west] = allocate(sqlite_api, {"rules": "ireland", "districts": official.papers("ireland-2002")})[
        "districts"
    ]
    ours, published = (
        [each["votes"] for each in west["rounds"]],
        official.published_rounds("ireland-2002")["DW"],
    )
    assert west["elected"] == ["5", "4", "2"]
    assert ours[:3] == published[:3]
    # Later counts turn on which 588 papers carried the surplus.
    assert ours[3:] == [pytest.approx(votes, abs=30) for votes in published[3:]]


@needs_data
def test_irish_returning_officers_took_the_same_steps():
    same = other = 0
    for year in (2007, 2011, 2016):
        for votes, vacancies, quota, surpluses, kind, sources in official.irish_decisions(year):
            standings = Standings(
                PRESETS["ireland"].method.ranking, votes, vacancies, quota, sum(surpluses.values())
            )
            if standings.surplus_moves:
                agrees = kind == "surplus" and surpluses[sources[0]] == max(surpluses.values())
            else:
                agrees = kind == "exclusion" and len(sources) == standings.excluded
            assert not standings.are_certain
            same, other = same + agrees, other + (not agrees)
    assert (same, other) == (885, 1)


@needs_data
@pytest.mark.parametrize("name", ["france-2012", "france-2017", "france-2022"])
def test_french_seats_from_both_rounds(sqlite_api, name):
    answer = allocate(sqlite_api, {"rules": "france", "districts": official.french_rounds(name)})
    assert {d["id"]: set(d["elected"]) for d in answer["districts"]} == official.winners(name, "candidate")
    assert (answer["house"], answer["ties"]) == (577, [])
