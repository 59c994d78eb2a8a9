from dataclasses import replace
from datetime import date

import pytest

from seatcast.engine.declared.polls import Poll
from seatcast.features.questions.evidence import compare_polls
from tests import made_up


def changes(api, forecast, status=200, **query):
    return api.expect(status, api.get(f"/v1/forecasts/{forecast['id']}/changes", params=query))


def test_added_corrected_and_removed_polls_are_told_with_the_odds_that_moved(api):
    id = api.put_election(made_up.ELECTION, made_up.POLLS)
    before = api.forecast(id, draws=4000)
    first, second, _ = api.get(f"/v1/elections/{id}/polls").json()["items"]
    surge = made_up.POLLS[2] | {
        "end_date": "2026-09-25",
        "percent": {"Red": 45, "Blue": 35, "Green": 12, "Gold": 6},
    }
    api.delete(f"/v1/elections/{id}/polls/{first['id']}")
    api.expect(200, api.put(f"/v1/elections/{id}/polls/{second['id']}", json=second | {"sample_size": 900}))
    api.post(f"/v1/elections/{id}/polls", json=surge)
    api.forecast(id, draws=4000, publish=False)
    after = api.forecast(id, draws=4000, seed=1)

    found = changes(api, after)

    polls, red = found["polls"], next(party for party in found["parties"] if party["id"] == "Red")
    assert (found["before"], found["other_inputs"]) == (before["id"], ["seed"])
    assert [poll["end_date"] for poll in polls["added"] + polls["removed"]] == ["2026-09-25", "2026-09-01"]
    assert [(one["before"]["sample_size"], one["after"]["sample_size"]) for one in polls["corrected"]] == [
        (1000, 900)
    ]
    assert (
        red["p_largest"]["change"]
        == after["parties"][0]["p_largest"] - before["parties"][0]["p_largest"]
        > 0.1
    )
    assert red["p_largest"]["beyond_noise"]
    assert "since" in changes(api, before, 404)["detail"]
    assert "no forecast" in changes(api, after, 404, since="a\0b")["detail"]


def test_a_new_seed_alone_moves_nothing_beyond_noise(sqlite_api):
    before, after = (
        sqlite_api.forecast(made_up.ELECTION, polls=made_up.POLLS, draws=4000, seed=n) for n in (1, 2)
    )

    found = changes(sqlite_api, after, since=before["id"])

    moves = [party["p_largest"] for party in found["parties"]]
    assert any(move["change"] for move in moves)
    assert not any(move["beyond_noise"] for move in moves)
    assert found["poll_counts"] == {"added": 0, "corrected": 0, "removed": 0}
    changes(sqlite_api, after, 404)


@pytest.mark.parametrize(
    "fix", [{"pollster": "Ask Ltd"}, {"end_date": date(2026, 9, 2)}, {"percent": {"A": 14, "B": 39}}]
)
def test_a_poll_with_one_thing_put_right_is_a_correction(fix):
    poll = Poll(pollster="Ask", end_date=date(2026, 2, 9), sample_size=800, percent={"A": 41, "B": 39})

    found = compare_polls([poll], [replace(poll, **fix)])

    assert (found.added, len(found.corrected), found.removed) == ([], 1, [])


def test_a_move_is_split_between_time_and_each_poll(sqlite_api):
    def poll(pollster, day, red):
        percent = {"Red": red, "Blue": 80 - red, "Green": 12, "Gold": 6}
        return {"pollster": pollster, "end_date": day, "percent": percent}

    old = [poll("Ask", "2026-06-01", 46), poll("Tell", "2026-06-02", 46)]
    new = [poll("Ask", "2026-09-24", 46), poll("Tell", "2026-09-25", 42)]
    before, after = (
        sqlite_api.forecast(made_up.ELECTION, polls=polls, as_of=day, draws=20_000)
        for polls, day in ((old, "2026-06-03"), (old + new, "2026-09-26"))
    )

    found = changes(sqlite_api, after, since=before["id"])

    causes, [red] = found["causes"], (party for party in found["parties"] if party["id"] == "Red")
    same, lower = (cause["points"]["Red"] for cause in causes["polls"])
    assert [cause["added"][0]["pollster"] for cause in causes["polls"]] == ["Ask", "Tell"]
    assert (causes["other_inputs"]["Red"], same) == pytest.approx((0, 0), abs=0.02)
    assert lower < -1 < 1 < causes["time"]["Red"]
    assert causes["time"]["Red"] + lower == pytest.approx(red["percent"]["change"], abs=0.15)
