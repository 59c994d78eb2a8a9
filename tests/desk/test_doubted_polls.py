import datetime

import pytest

from tests.desk.night import ELECTION, POLLS, SWAPPED_POLL, Desk
from tests.running import until


@pytest.fixture
def desk(sqlite_api):
    return Desk(sqlite_api)


def post(desk, poll, query=""):
    return desk.api.post(f"{desk.path}/polls{query}", json=poll).json()


def test_a_typo_in_the_newest_poll_erases_no_lead(sqlite_api):
    polls = [
        {
            "pollster": f"Firm {n % 5}",
            "end_date": str(datetime.date(2026, 5, 5) - datetime.timedelta(2 * n)),
            "sample_size": 1500,
            "percent": {"Harbour": 38, "Summit": 29, "Meadow": 30},
        }
        for n in range(30)
    ]
    typo = polls[0] | {"end_date": "2026-05-06", "sample_size": 4000}
    typo["percent"] = {"Harbour": 29, "Summit": 38, "Meadow": 30}
    election = {
        "rules": "sainte-lague",
        "parties": list(typo["percent"]),
        "districts": [{"id": "All", "seats": 150}],
    }
    desk = Desk(sqlite_api, election | {"date": "2026-05-07"}, None)

    [doubt] = post(desk, [*polls, typo])["doubts"]

    assert (doubt["label"], doubt["cause"]) == ("Firm 0, 2026-05-06", "swap")
    forecast = desk.forecast()
    harbour, summit, _ = (party["percent"]["mean"] for party in forecast["parties"])
    assert harbour - summit > 7
    assert "polls_in_doubt" in [notice["code"] for notice in forecast["notices"]]
    assert len(sqlite_api.get(f"/v1/forecasts/{forecast['id']}/inputs").json()["polls"]) == 30


def test_a_second_poll_bears_out_the_first_until_it_is_undone(desk):
    assert post(desk, SWAPPED_POLL)["doubts"]
    assert post(desk, SWAPPED_POLL)["doubts"]
    assert post(desk, SWAPPED_POLL | {"sample_size": 1501})["doubts"]

    second = SWAPPED_POLL | {"pollster": "Other", "percent": {"A": 34, "B": 42, "C": 18, "D": 5}}

    assert post(desk, second)["doubts"] == desk.held() == []
    assert desk.forecast()["polls_used"] == len(POLLS) + 3
    desk.undo()
    assert len(desk.held()) == 2


def test_a_correction_is_judged_and_clears_the_doubt(desk):
    answer = post(desk, SWAPPED_POLL)
    url = f"{desk.path}/polls/{answer['id']}"

    assert (
        desk.api.put(url, json=answer).json()["doubts"]
        == answer["doubts"]
        == desk.items("polls")[-1]["doubts"]
    )
    assert (
        desk.api.put(url, json=answer | {"percent": POLLS[0]["percent"]}).json()["doubts"]
        == desk.held()
        == []
    )
    dropped = POLLS[0]["percent"] | {"A": 4}
    assert desk.api.put(url, json=answer | {"percent": dropped}).json()["doubts"][0]["cause"] == "digit"
    desk.api.delete(url)
    assert desk.held() == []


def test_a_dry_run_of_a_file_names_the_doubt(desk):
    table = "pollster,end_date,sample_size,A,B,C,D\nLate,2020-04-28,1500,32,44,18,5"
    answer = desk.api.post(f"{desk.path}/polls?dry_run=true", content=table).json()
    assert ([doubt["label"] for doubt in answer["doubts"]], desk.held()) == (["Late, 2020-04-28"], [])


def test_a_rejected_poll_stays_out_and_bears_nothing_out(desk):
    desk.api.post(f"{post(desk, SWAPPED_POLL)['doubts'][0]['url']}/reject")

    assert post(desk, SWAPPED_POLL)["doubts"][0]["status"] == "rejected"
    assert post(desk, SWAPPED_POLL | {"pollster": "Other"})["doubts"]
    assert post(desk, SWAPPED_POLL | {"pollster": "Other"}, "?hold=false")["doubts"] == []
    assert desk.forecast()["polls_used"] == len(POLLS) + 1


def test_no_warning_shows_that_a_poll_under_embargo_is_in_doubt(sqlite_api):
    desk = Desk(sqlite_api, ELECTION | {"date": "2120-05-07"})
    assert post(desk, SWAPPED_POLL | {"published": "2120-01-01"})["doubts"]
    for as_of in (None, "2120-02-01"):
        assert "doubt" not in str(sqlite_api.forecast(desk.id, draws=500, as_of=as_of)["notices"])


def test_a_poll_under_embargo_bears_out_no_other_until_it_ends(desk):
    assert post(desk, SWAPPED_POLL)["doubts"]
    ends = datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds=1.5)

    assert post(desk, SWAPPED_POLL | {"pollster": "Other", "published": ends.isoformat()})["doubts"] == []

    until(lambda: not desk.held())
    released = desk.items("log")[0]
    assert (released["action"], released["key"]) == ("polls.release", None)
    assert datetime.datetime.fromisoformat(released["at"]) >= ends


def test_a_poll_that_is_sent_again_put_right_settles_its_doubt(desk):
    assert post(desk, SWAPPED_POLL)["doubts"]
    assert post(desk, SWAPPED_POLL | {"percent": {"A": 44, "B": 32, "C": 18, "D": 5}})["doubts"] == []
    assert (desk.held(), len(desk.items("doubts?status=rejected"))) == ([], 1)


def test_a_rehearsal_starts_with_the_same_doubts(desk):
    post(desk, SWAPPED_POLL)
    copy = desk.api.put(f"{desk.path}/rehearsal").json()

    [doubt] = desk.api.get(f"{copy['url']}/doubts").json()["items"]

    assert desk.api.get(f"{copy['url']}/polls/{doubt['poll']}").json()["percent"] == SWAPPED_POLL["percent"]
    assert desk.api.delete(desk.path).status_code == 204
