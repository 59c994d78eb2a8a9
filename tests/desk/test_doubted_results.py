import datetime
import json
from collections import Counter

import pytest
import sqlalchemy as sa

from seatcast.features.doubts.rows import DoubtRow
from seatcast.platform.database import Storage, now
from seatcast.platform.settings import Settings
from tests.desk.night import DROPPED, ELECTION, FIRST, PREVIOUS, TRUE, Desk, part, swapped
from tests.running import until
from tests.small import by_id

UPSET = swapped(TRUE["S8"])


@pytest.fixture
def desk(newsroom):
    desk = Desk(newsroom.api)
    assert desk.send(FIRST)["doubts"] == []
    return desk


def counted(forecast):
    return {one["district"]: one["counted_percent"] for one in forecast["count"]["reported"]}


def test_a_dropped_digit_moves_no_forecast_until_it_is_corrected(sqlite_api):
    desk = Desk(sqlite_api)
    before = desk.forecast()

    [doubt] = desk.send({"S8": DROPPED})["doubts"]

    assert (doubt["district"], doubt["cause"]) == ("S8", "digit")
    assert "A has 1,883" in doubt["reason"]
    assert (desk.items("doubts"), doubt["release_at"]) == ([doubt], None)
    assert 1883 in [row["votes"] for row in desk.items("results")]
    held = desk.forecast()
    assert held["parties"] == before["parties"]
    assert {"code": "results_in_doubt", "values": {}}.items() <= held["notices"][0].items()
    assert desk.send({"S8": TRUE["S8"]})["doubts"] == desk.held() == []
    assert counted(desk.forecast()) == {"S8": 100}


def test_a_file_and_a_dry_run_name_the_doubt(desk):
    table = "district,A,B,C,D\n" + "\n".join(
        ",".join(map(str, (id, *votes.values()))) for id, votes in (FIRST | {"S8": DROPPED}).items()
    )
    path, log = f"{desk.path}/results", desk.items("log")

    [tried] = desk.api.put(f"{path}?dry_run=true", content=table).json()["doubts"]

    assert (tried["district"], tried["id"], desk.held(), desk.items("log")) == ("S8", None, [], log)
    assert len(desk.api.put(path, files={"file": table}).json()["doubts"]) == 1


def test_the_last_sound_report_stands_and_reruns_and_changes_say_what_was_used(desk):
    desk.send({"S8": part(TRUE["S8"], 0.5)}, counted_percent=50)
    before = desk.forecast()
    [doubt] = desk.send({"S8": DROPPED})["doubts"]
    held = desk.forecast()

    assert desk.api.post(f"{doubt['url']}/confirm").status_code == 204

    def changes(forecast):
        return desk.api.get(f"/v1/forecasts/{forecast['id']}/changes").json()["results"]

    again = desk.api.run(f"/v1/forecasts/{held['id']}/reruns", None)
    assert again["parties"] == held["parties"] == before["parties"]
    assert again["warnings"] == held["warnings"] != before["warnings"]
    assert changes(held) == []
    assert [(one["district"], one["change"]) for one in changes(desk.forecast())] == [("S8", "declared")]


def test_a_call_holds_while_the_votes_are_in_doubt(desk):
    desk.send({"S8": DROPPED})
    desk.api.patch(f"{desk.path}/results", json=[{"district": "S8", "party": "B", "called": True}])

    leader = by_id(desk.forecast()["districts"])["S8"]["parties"][0]

    assert (desk.held(), leader["id"], leader["p_win"]) == (["S8"], "B", 1)


def test_a_count_that_falls_is_held_but_a_whole_table_may_go_back(desk):
    desk.send({"S8": part(TRUE["S8"], 0.6)}, counted_percent=60)

    [doubt] = desk.send({"S8": part(TRUE["S8"], 0.4)}, counted_percent=40)["doubts"]

    assert doubt["cause"] == "fall"
    desk.send({"S2": TRUE["S2"]})
    assert desk.held() == ["S8"]
    assert desk.send({"S8": part(TRUE["S8"], 0.8)}, counted_percent=80)["doubts"] == []
    assert desk.send({"S8": part(TRUE["S8"], 0.2)}, "PUT", counted_percent=20)["doubts"] == []


def test_a_declared_count_that_is_reset_to_zeros_stands(desk):
    desk.send({"S8": TRUE["S8"]})

    [doubt] = desk.send({"S8": part(TRUE["S8"], 0)})["doubts"]

    assert (doubt["cause"], doubt["release_at"]) == ("fall", None)
    assert desk.send({"S8": part(TRUE["S8"], 0), "S9": part(TRUE["S9"], 0)})["doubts"] == [doubt]
    assert counted(desk.forecast())["S8"] == 100
    desk.api.post(f"{doubt['url']}/confirm")
    assert "S8" not in counted(desk.forecast())


def test_a_whole_table_of_zeros_is_held(desk):
    desk.send({"S8": TRUE["S8"]})
    desk.send({"S8": part(TRUE["S8"], 0)}, "PUT")
    assert desk.held() == ["S8"]


def test_a_whole_table_that_arrives_late_leaves_newer_reports_standing(desk):
    def stored():
        return {row["district"]: row["counted_percent"] for row in desk.items("results")}

    early = {"S8": part(TRUE["S8"], 0.5), "S10": part(TRUE["S10"], 0.5)}
    desk.send({"S8": TRUE["S8"], "S9": TRUE["S9"]}, "PUT", reported_at="2020-05-08T03:00Z")

    answer = desk.send(early, "PUT", reported_at="2020-05-08T01:00Z", counted_percent=50)

    assert stored() == {"S8": 100, "S9": 100, "S10": 50}
    assert "A newer report stands for S8, S9" in answer["report"]["notes"][0]
    desk.send(early, "PUT", "?hold=false", reported_at="2020-05-08T01:00Z", counted_percent=50)
    assert stored() == {"S8": 50, "S10": 50}


@pytest.mark.parametrize("others", [{}, TRUE], ids=["early", "all declared"])
def test_a_swap_flips_no_declared_seat_but_a_recount_does(desk, others):
    close = TRUE["S24"] | {"A": 15_900, "B": 15_800}
    desk.send(others | {"S24": close})

    [doubt] = desk.send({"S24": swapped(close, "A", "B")})["doubts"]

    assert doubt["cause"] == "swap"
    assert doubt["release_at"]
    desk.send({"S23": TRUE["S23"]})
    assert desk.held() == ["S24"]
    assert desk.send({"S24": close | {"A": 15_840, "B": 15_850}})["doubts"] == []
    assert desk.send({"S24": close | {"A": 17_000, "B": 14_700}})["doubts"][0]["cause"] == "shares"


def test_an_upset_gets_through_when_a_later_report_repeats_it(desk):
    for time in ("23:00", "23:00"):
        assert desk.send({"S8": UPSET}, reported_at=f"2020-05-07 {time}")["doubts"]
    assert desk.send({"S8": UPSET}, reported_at="2020-05-07 23:10")["doubts"] == []


def test_repeating_clears_no_dropped_digit_and_nor_does_a_feeds_clock(desk):
    for time in ("23:00", "23:01"):
        desk.send(
            FIRST | {"S8": DROPPED, "S3": swapped(TRUE["S3"], "A", "D")},
            "PUT",
            reported_at=f"2020-05-07 {time}",
        )
    desk.send({"S8": DROPPED}, reported_at="2020-05-07 23:02")
    assert sorted(desk.held()) == ["S3", "S8"]


def test_an_upset_gets_through_as_its_count_goes_on(desk):
    upset = swapped(TRUE["S8"], "A", "D")
    assert desk.send({"S8": part(upset, 0.5)}, counted_percent=50)["doubts"]
    assert desk.send({"S8": part(upset, 0.8)}, counted_percent=80)["doubts"] == []
    assert desk.send({"S8": upset})["doubts"] == []


def test_a_recount_of_a_confirmed_upset_is_not_doubted_again(desk):
    desk.api.post(f"{desk.send({'S8': UPSET})['doubts'][0]['url']}/confirm")
    assert desk.send({"S8": UPSET | {"A": UPSET["A"] - 40, "B": UPSET["B"] + 7}})["doubts"] == []


def test_a_part_count_that_passes_for_declared_is_held(desk):
    desk.send({"S8": part(TRUE["S8"], 0.3)}, counted_percent=30)
    assert desk.send({"S8": part(TRUE["S8"], 0.3)})["doubts"][0]["cause"] == "total"


def test_a_landslide_gets_through_with_its_second_result(desk):
    landslide = {"A": 7000, "B": 5000, "D": 20_000}
    assert desk.send({"S8": TRUE["S8"] | landslide})["doubts"]
    assert desk.send({"S4": TRUE["S4"] | landslide})["doubts"] == desk.held() == []


def test_an_upset_gets_through_in_time(newsroom, desk):
    [doubt] = desk.send({"S8": UPSET})["doubts"]
    wait = datetime.datetime.fromisoformat(doubt["release_at"]) - now()
    assert datetime.timedelta(minutes=2) < wait <= datetime.timedelta(hours=1)

    settings = {name: newsroom.settings[name] for name in ("data_dir", "database_url")}
    with Storage(Settings(**settings)).transaction() as db:
        db.execute(sa.update(DoubtRow).filter_by(id=doubt["id"]).values(due_at=now()))

    until(lambda: not desk.held())
    assert [desk.items("log")[0][field] for field in ("action", "key")] == ["doubts.release", None]


def test_the_night_ends_at_the_exact_count(desk):
    assert desk.send({"S8": UPSET})["doubts"]

    answer = desk.send({id: votes for id, votes in TRUE.items() if id != "S8"})

    assert "S8 is used" in answer["report"]["notes"][-1]
    won = Counter(max(votes, key=votes.get) for votes in (TRUE | {"S8": UPSET}).values())
    assert {one["id"]: one["seats"]["mean"] for one in desk.forecast()["parties"] if one["id"] in won} == won


def test_a_dropped_digit_is_held_even_in_a_complete_table(desk):
    assert [doubt["label"] for doubt in desk.send(TRUE | {"S8": DROPPED}, "PUT")["doubts"]] == ["S8"]


def test_verdicts_outlast_a_feed_that_sends_the_same_again(desk):
    table = FIRST | {"S8": DROPPED, "S3": swapped(TRUE["S3"], "A", "D")}
    doubts = {doubt["label"]: doubt["url"] for doubt in desk.send(table, "PUT")["doubts"]}
    desk.api.post(f"{doubts['S3']}/confirm")
    desk.api.post(f"{doubts['S8']}/reject")

    [rejected] = desk.send(table, "PUT")["doubts"]

    assert (rejected["status"], rejected["release_at"], desk.held()) == ("rejected", None, [])
    assert counted(desk.forecast()).keys() == table.keys() - {"S8"}
    desk.send({"S8": TRUE["S8"]})
    assert desk.items("doubts?status=rejected") == []


def test_holding_can_be_turned_off_for_an_upload_or_an_election(desk):
    desk.send({"S8": DROPPED})
    assert desk.send({"S8": DROPPED}, query="?hold=false")["doubts"] == []
    assert desk.send({"S3": TRUE["S3"] | {"B": 1100}})["doubts"]
    desk.api.expect(200, desk.api.put(f"{desk.path}/desk", json={"hold": False}))
    assert desk.send({"S5": part(TRUE["S5"], 0.1)})["doubts"] == desk.held() == []


def test_a_constituency_is_judged_apart_from_its_list_vote(sqlite_api):
    seats = [{"id": id, "votes": votes} for id, votes in PREVIOUS.items()]
    land = {"id": "Land", "seats": 80, "constituencies": seats}
    desk = Desk(sqlite_api, ELECTION | {"rules": "new-zealand", "districts": [land]})

    for id, votes in (FIRST | {"S8": DROPPED}).items():
        desk.send({"Land": votes}, constituency=id)

    assert [(one["district"], one["constituency"]) for one in desk.items("doubts")] == [("Land", "S8")]
    desk.undo()
    assert desk.held() == []


def test_a_doubt_follows_a_renamed_district(desk):
    desk.send({"S8": DROPPED})
    districts = [one | {"id": "Quay"} if one["id"] == "S8" else one for one in ELECTION["districts"]]
    desk.api.put(desk.path, json=ELECTION | {"districts": districts})

    assert counted(desk.forecast()).keys() == FIRST.keys()
    assert desk.send({"Quay": TRUE["S8"]})["doubts"] == desk.held() == []


def test_only_keys_hear_of_a_doubt_and_confirming_it_refreshes(newsroom, desk):
    desk.api.put(
        f"{desk.path}/publishing", json={"public": True, "refresh": {"draws": 500, "quiet_seconds": 0}}
    )

    def events(stream):
        lines = stream.iter_lines()
        for line in lines:
            if line.startswith("event: "):
                yield line[7:], json.loads(next(one for one in lines if one.startswith("data: "))[6:])

    with (
        desk.api.stream("GET", f"{desk.path}/events") as keyed,
        newsroom.keyless.stream("GET", f"{desk.path}/events") as keyless,
    ):
        [doubt] = desk.send({"S8": DROPPED})["doubts"]
        editors, readers = (event for event in events(keyed) if event[0] != "forecast"), events(keyless)
        assert next(editors) == ("doubt", doubt)
        assert next(readers)[0] == "forecast"
        desk.api.post(f"{doubt['url']}/confirm")
        assert next(editors)[0] == "doubt-cleared"
        name, forecast = next(readers)

    assert name == "forecast"
    assert "S8" in counted(newsroom.keyless.get(forecast["url"]).json())
    assert {
        newsroom.keyless.get(f"{desk.path}/{what}").status_code for what in ("doubts", "log", "desk")
    } == {401}
