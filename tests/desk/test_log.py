from operator import itemgetter

import pytest
import sqlalchemy as sa

from seatcast.features.tables.rows import TableRow
from seatcast.platform.database import Storage
from seatcast.platform.settings import Settings
from tests.desk.night import DROPPED, ELECTION, FIRST, POLLS, TRUE, Desk, part
from tests.running import Service, seatcast

FRAME = "area,age,count\nS1,young,{}\n"
SURVEY = "area,age,vote\nS1,young,{}\n"
CHANGES = {
    "polls.add": ("POST", "/polls", {"json": [POLLS[0] | {"pollster": "New"}]}),
    "polls.delete": ("DELETE", "/polls?pollster=firm%201", {}),
    "results.patch": ("PATCH", "/results", {"json": [{"district": "S8", **TRUE["S8"]}]}),
    "results.put": ("PUT", "/results", {"json": [{"district": "S8", **DROPPED}]}),
    "results.delete": ("DELETE", "/results", {}),
    "frame.put": ("PUT", "/frame", {"content": FRAME.format(7)}),
    "frame.delete": ("DELETE", "/frame", {}),
    "areas.put": ("PUT", "/areas", {"content": "area,zone\nS1,coast"}),
    "districts.patch": ("PATCH", "/districts", {"content": "district,seats,A\nS1,1,5\nNew,1,9"}),
    "election.patch": ("PATCH", "", {"json": {"name": "Renamed", "districts": {"S5": None}}}),
}


@pytest.fixture
def desk(newsroom):
    return Desk(newsroom.api)


def evidence(desk):
    found = {
        part: desk.api.get(desk.path + part).json() for part in ("", "/polls", "/results", "/frame", "/areas")
    }
    rows = [{"called": False} | row for row in found["/results"].get("items", ())]
    found["/results"] = sorted(rows, key=itemgetter("district", "party"))
    return found, desk.held()


def test_the_log_says_who_did_what(desk):
    desk.api.put(f"{desk.path}/publishing", json={"public": True})
    forecast = f"/v1/forecasts/{desk.forecast()['id']}"
    for method, path in (("DELETE", "/published"), ("PUT", "/published"), ("DELETE", "")):
        desk.api.request(method, forecast + path)
    for _ in range(2):
        desk.send({"S8": DROPPED})
        desk.api.put(desk.path, json=ELECTION)
        desk.api.post(f"{desk.path}/polls", json=POLLS)

    log = desk.items("log")

    assert [entry["action"] for entry in reversed(log)] == [
        *("election.create", "polls.add", "publishing.put"),
        *("forecast.withdraw", "forecast.publish", "forecast.delete", "results.patch"),
    ]
    assert {entry["key"] for entry in log} == {"desk"}
    assert log[0]["at"] > log[-1]["at"]
    assert log[0]["summary"] == "Changed the results of S8. Held in doubt: S8."
    assert "cannot be undone" in desk.api.expect(409, desk.undo(log[-1]))["detail"]


def test_every_change_to_the_evidence_can_be_undone_and_redone(api):
    desk = Desk(api)
    desk.send(FIRST, reported_at="2020-05-07 23:00")
    api.put(f"{desk.path}/frame", content=FRAME.format(5))
    before = evidence(desk)
    for action, (method, path, body) in CHANGES.items():
        assert api.request(method, desk.path + path, **body).is_success
        after = evidence(desk)
        assert after != before
        assert desk.items("log")[0]["action"] == action

        for expected in (before, after, before):
            api.expect(200, desk.undo())
            assert evidence(desk) == expected, action


def test_only_a_later_change_to_the_same_thing_is_in_the_way(desk):
    for id, percent in (("S8", 30), ("S8", 60), ("S9", 60)):
        desk.send({id: part(TRUE[id], percent / 100)}, counted_percent=percent)
    _, second, first = desk.items("log")[:3]

    refusal = desk.api.expect(409, desk.undo(first))

    assert f"'S8' was changed again by desk, in change {second['id']}" in refusal["detail"]
    assert [desk.undo(entry).status_code for entry in (second, second, first)] == [200, 409, 200]
    assert {row["district"] for row in desk.items("results")} == {"S9"}


def test_undoing_a_verdict_or_a_correction_brings_the_doubt_back(desk):
    [doubt] = desk.send({"S8": DROPPED})["doubts"]
    for clear in (lambda: desk.api.post(f"{doubt['url']}/confirm"), lambda: desk.send({"S8": TRUE["S8"]})):
        clear()
        assert desk.held() == []
        desk.undo()
        assert desk.held() == ["S8"]


def test_a_poll_is_not_brought_back_beside_its_copy_or_without_its_party(desk):
    desk.api.delete(f"{desk.path}/polls?all=true")
    deleted = desk.items("log")[0]
    desk.api.post(f"{desk.path}/polls", json=POLLS[0])
    assert "would repeat poll" in desk.api.expect(409, desk.undo(deleted))["detail"]

    desk.undo()
    desk.api.expect(200, desk.api.patch(desk.path, json={"parties": {"D": None}}))
    assert "Unknown party 'D'" in desk.api.expect(409, desk.undo(deleted))["detail"]


def test_a_deleted_survey_is_gone_for_good(newsroom, desk):
    for vote in "AB":
        desk.api.expect(200, desk.api.put(f"{desk.path}/survey", content=SURVEY.format(vote)))
    desk.api.put(f"{desk.path}/rehearsal")

    desk.api.delete(f"{desk.path}/survey")

    deleted, _, replaced = desk.items("log")[:3]
    assert (deleted["undo"], desk.undo(deleted).status_code, desk.undo(replaced).status_code) == (
        None,
        409,
        409,
    )
    settings = {name: newsroom.settings[name] for name in ("data_dir", "database_url")}
    with Storage(Settings(**settings)).transaction() as db:
        assert not db.scalars(sa.select(TableRow.id).where(TableRow.election_id.startswith(desk.id))).all()


def test_polls_are_listed_and_deleted_by_pollster_and_date(api):
    desk, query = Desk(api), "polls?pollster=FIRM%200&since=2020-04-11&until=2020-04-22"
    assert [poll["end_date"] for poll in desk.items(query)] == ["2020-04-16", "2020-04-22"]

    for careless in ("polls", "polls?polster=x", "polls?since=", "polls?all=false"):
        assert api.delete(f"{desk.path}/{careless}").status_code == 422
    assert api.delete(f"{desk.path}/polls?pollster=").json() == {"deleted": 0}
    assert api.delete(f"{desk.path}/{query}").json() == {"deleted": 2}
    assert len(desk.items("polls")) == len(POLLS) - 2


def test_a_repeated_filter_takes_all_or_is_refused(sqlite_api):
    desk, query = Desk(sqlite_api), "polls?pollster=Firm%200&pollster=firm%201"
    assert len(desk.items(query)) == 6
    assert sqlite_api.delete(f"{desk.path}/polls?since=2020-04-20&since=2020-04-01").status_code == 422
    assert sqlite_api.delete(f"{desk.path}/{query}").json() == {"deleted": 6}
    assert {poll["pollster"] for poll in desk.items("polls")} == {"Firm 2"}


@pytest.mark.slow
def test_a_backup_has_the_log_and_the_doubts(sqlite_service, tmp_path):
    desk = Desk(sqlite_service.api)
    desk.send({"S8": DROPPED})
    log = desk.items("log")
    seatcast("backup", tmp_path / "backup", data_dir=sqlite_service.settings["data_dir"])
    seatcast("restore", tmp_path / "backup", data_dir=tmp_path / "new")

    with Service(tmp_path / "new") as restored:
        desk.api = restored.api
        assert (desk.items("log"), desk.held()) == (log, ["S8"])
        assert (desk.undo().json()["key"], desk.held()) == ("local", [])
