"""Old results on new boundaries."""

import numpy as np
import pandas as pd
import pytest

from tests.shared_data import DATA, needs_data

HEADER = "old_district,new_district,share_of_old\n"


@pytest.fixture
def redraw(sqlite_api):
    def redraw(districts, table, status=200, election=None, **options):
        declared = [
            {"id": id, "seats": 1, **(d if "votes" in d else {"votes": d})} for id, d in districts.items()
        ]
        id = sqlite_api.put_election(
            {"rules": "plurality", "parties": ["A", "B", "C"], "districts": declared} | (election or {})
        )
        url = f"/v1/elections/{id}"
        answer = sqlite_api.expect(
            status, sqlite_api.post(f"{url}/boundary-changes", content=table, params=options)
        )
        stored = sqlite_api.get(url).json()
        return answer if status != 200 else stored | {one["id"]: one for one in stored["districts"]}

    return redraw


def percent(district):
    return {name: 100 * votes / sum(district["votes"].values()) for name, votes in district["votes"].items()}


TWO = {
    "North": {
        "votes": {"A": 7000, "B": 3000},
        "electors": 16000,
        "attributes": {"age": 50},
        "incumbent": "A",
    },
    "South": {
        "votes": {"A": 2000, "B": 8000},
        "electors": 12000,
        "attributes": {"age": 38},
        "region": "Coast",
    },
    "Isle": {"votes": {"A": 900, "B": 1100}, "incumbent": "B"},
}


@pytest.mark.parametrize(
    "table",
    [
        f"{HEADER}North,Hills,0.8\nNorth,Bay,0.2\nSouth,Bay,1\n",
        "From;To;% of old\nnorth;Hills;80,0 %\nNorth;Bay;20,0 %\nSouth;bay;100 %\n",
        "ward,old,new,population\n1,North,Hills,500\n2,North,Hills,300\n3,North,Bay,200\n4,South,Bay,777\n",
    ],
)
def test_the_plain_method_divides_and_adds_up(redraw, table):
    new = redraw(TWO, table, method="plain", election={"regions": {"Main": ["North", "Isle"]}})

    assert new["Hills"]["votes"] == {"A": 5600, "B": 2400}
    assert new["Bay"] == {
        "id": "Bay",
        "seats": 1,
        "region": "Coast",
        "electors": 15200,
        "votes": {"A": 3400, "B": 8600},
        "attributes": {"age": 40},
    }
    assert "incumbent" not in new["Hills"]
    assert new["Isle"] == {"id": "Isle", "seats": 1, **TWO["Isle"]}
    assert new["regions"] == {"Main": ["Hills", "Isle"]}


def test_a_piece_leans_towards_its_neighbours_and_no_vote_is_lost(redraw):
    new = redraw(TWO, f"{HEADER}North,Hills,0.8\nNorth,Bay,0.2\nSouth,Bay,1\n")

    assert 5600 < new["Hills"]["votes"]["A"] < 5700
    assert new["Hills"]["votes"]["A"] + new["Bay"]["votes"]["A"] == pytest.approx(9000)


def test_percent_stays_percent_and_goes_by_electors(redraw):
    old = {
        "X": {"votes": {"A": 60, "B": 40}, "electors": 30000},
        "Y": {"votes": {"A": 20, "B": 80}, "electors": 10000},
    }
    assert redraw(old, "old,new\nX,Z\nY,Z\n")["Z"]["votes"] == {"A": 50, "B": 50}


def test_a_speaker_keeps_one_seat_and_dilutes_no_other(redraw):
    old = {"Chair": {"Speaker": 18000, "C": 2000}, "Next": {"A": 5000, "B": 4000, "C": 1000}}
    new = redraw(old, f"{HEADER}Chair,Chair,0.6\nChair,Next,0.4\nNext,Next,1\n")

    assert percent(new["Chair"]) == pytest.approx({"Speaker": 90, "C": 10}, abs=0.5)
    assert "Speaker" not in new["Next"]["votes"]
    assert [percent(new["Next"])[name] for name in "AB"] == pytest.approx([50, 40], abs=0.5)


def test_two_independents_are_not_added_up(redraw):
    old = {"X": {"A": 4000, "B": 2500, "Ind": 3500}, "Y": {"A": 2500, "B": 4000, "Ind": 3400}}
    assert redraw(old, "old,new\nX,Z\nY,Z\n")["Z"]["votes"] == {
        "A": 6500,
        "B": 6500,
        "Ind": 3500,
        "Ind (2)": 3400,
    }


def test_a_party_that_stood_in_part_has_its_share_in_all_or_none(redraw):
    old = {"X": {"A": 4000, "B": 4000, "C": 2000}, "Y": {"A": 5000, "B": 5000}}
    new = redraw(old, f"{HEADER}X,P,0.95\nX,Q,0.05\nY,P,0.4\nY,Q,0.6\n")

    assert percent(new["P"])["C"] == pytest.approx(20, abs=0.5)
    assert "C" not in new["Q"]["votes"]


@pytest.mark.parametrize(
    ("table", "said"),
    [
        (f"{HEADER}North,Hills,0.8\nSouth,Bay,1\n", "'North' add up to 80%"),
        (f"{HEADER}Nrth,Hills,1\nSouth,Bay,1\n", "Did you mean 'North'?"),
        ("old,new\nNorth,Hills\nNorth,Bay\n", "Add `share_of_old`"),
    ],
)
def test_a_faulty_table_is_refused_with_its_cause(redraw, table, said):
    assert said in redraw(TWO, table, 422)["detail"]


def test_larger_districts_need_their_seats(redraw):
    old, lists = {"X": {"votes": {"A": 6000, "B": 4000}, "seats": 10}}, {"rules": "dhondt"}

    assert "`seats`" in redraw(old, f"{HEADER}X,P,0.5\nX,Q,0.5\n", 422, lists)["detail"]
    assert redraw(old, "old,new,share_of_old,seats\nX,P,0.6,6\nX,Q,0.4,4\n", 200, lists)["Q"]["seats"] == 4


@needs_data
def test_britain_2019_is_near_the_official_notional_result(sqlite_api):
    folder, url = DATA / "constituencies", "/v1/elections/notional-2019"
    official = pd.read_csv(folder / "uk-2019-notional/votes.csv").query("region != 'Northern Ireland'")
    official = official.pivot_table("votes", "district", "party", fill_value=0)
    sqlite_api.put(f"{url}/districts?rules=plurality", content=(folder / "uk-2019/votes.csv").read_bytes())

    def misses(method):
        table = (folder / "uk-2019-notional/crosswalk.csv").read_bytes()
        answer = sqlite_api.post(f"{url}/boundary-changes?dry_run=true&method={method}", content=table)
        ours = pd.DataFrame({one["id"]: one["votes"] for one in sqlite_api.expect(200, answer)["items"]})
        ours = ours.T.loc[official.index].fillna(0)
        error = 100 * (ours.div(ours.sum(axis=1), axis=0) - official.div(official.sum(axis=1), axis=0))
        wrong = ours.idxmax(axis=1) != official.idxmax(axis=1)
        return np.sqrt((error[["Con", "Lab", "LD"]] ** 2).mean(axis=None)), wrong.sum()

    (plain, plainly_wrong), (careful, wrong) = misses("plain"), misses("careful")

    assert plain == pytest.approx(1.91, abs=0.01)
    assert careful < plain
    assert wrong <= plainly_wrong == 11
