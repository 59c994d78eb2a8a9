"""An election night through the service: rehearsals, late and repeated reports, and what is kept."""

import datetime
import time

import pytest
import sqlalchemy as sa

from seatcast.features.forecasts.rows import ForecastRow
from seatcast.features.tables.rows import TableRow
from seatcast.platform import parquet
from seatcast.platform.database import Storage
from seatcast.platform.settings import Settings
from tests.running import until

WARDS = [{"id": f"W{n}", "seats": 1, "votes": {"A": 4000 + 400 * n, "B": 6000 - 400 * n}} for n in range(5)]
ELECTION = {"date": "2020-05-07", "rules": "plurality", "parties": ["A", "B"], "districts": WARDS}
POLL = {"end_date": "2020-05-01", "sample_size": 1000, "percent": {"A": 49, "B": 51}}
TODAY = datetime.datetime.now(datetime.UTC).date()
COMING = {"date": str(TODAY + datetime.timedelta(30))}
DRAWS = {"draws": 500}


@pytest.fixture
def api(newsroom):
    return newsroom.api


def declare(api, **fields):
    path = f"/v1/elections/{api.put_election(ELECTION | fields, [POLL])}"
    api.expect(
        200, api.put(f"{path}/publishing", json={"public": True, "refresh": DRAWS | {"quiet_seconds": 0}})
    )
    return path


def report(api, path, ward, a=600, percent=100, at=""):
    table = f"district,A,B,counted_percent,reported_at\n{ward},{a},{1000 - a},{percent},{at}"
    return api.patch(f"{path}/results", content=table)


def latest(api, path, declared):
    def found():
        forecast = api.get(f"{path}/forecasts/latest").json()
        return "id" in forecast and forecast.get("count", {}).get("declared", 0) == declared and forecast

    return until(found)


def forecast(api, path, **options):
    return api.forecast(path.rpartition("/")[2], **DRAWS, **options)


@pytest.mark.parametrize("at", ["", f"{TODAY} 00:00"])
def test_results_before_election_day_are_never_published(newsroom, api, at):
    path = declare(api, **COMING)

    assert "never published" in api.expect(200, report(api, path, "W0", at=at))["report"]["notes"][0]

    tried = forecast(api, path)
    assert (tried["rehearsal"], tried["count"]["declared"]) == (True, 1)
    assert api.put(f"/v1/forecasts/{tried['id']}/published").status_code == 409
    shown = latest(newsroom.keyless, path, declared=0)
    assert [one["id"] for one in newsroom.keyless.get(f"{path}/forecasts").json()["items"]] == [shown["id"]]


def test_a_rehearsals_leftovers_stay_out_of_the_night(api):
    path = declare(api)
    for ward in ("W0", "W1"):
        report(api, path, ward, at="2020-05-06 12:00")
    report(api, path, "W1")
    assert [one["district"] for one in forecast(api, path)["count"]["reported"]] == ["W1"]


def test_an_election_can_allow_early_results(newsroom, api):
    path = declare(api, **COMING, results_from=str(TODAY))
    report(api, path, "W0")
    assert latest(newsroom.keyless, path, declared=1)["as_of"] < COMING["date"]


def test_a_rehearsal_runs_the_night_on_a_copy_and_leaves_nothing(newsroom, api):
    path = declare(api, **COMING)
    copy = api.expect(201, api.put(f"{path}/rehearsal"))

    api.expect(200, report(api, copy["url"], "W0", at=f"{COMING['date']} 23:00"))

    tried = latest(api, copy["url"], declared=1)
    assert "A rehearsal" in api.get(copy["page"]).text
    assert api.put(f"{copy['url']}/publishing", json={"public": True}).status_code == 409
    assert newsroom.keyless.get(f"/v1/forecasts/{tried['id']}").status_code == 401
    assert api.get(f"{path}/results").status_code == 404
    assert api.delete(f"{path}/rehearsal").status_code == 204
    assert [api.get(gone).status_code for gone in (copy["url"], f"/v1/forecasts/{tried['id']}")] == [404, 404]


def test_the_newer_report_stands(api):
    path = declare(api, timezone="Europe/London")
    report(api, path, "W0", a=600, at="2020-05-07 23:30")

    late = api.expect(200, report(api, path, "W0", a=100, percent=40, at="2020-05-07T22:20Z"))

    assert "newer report stands for W0" in late["report"]["notes"][0]
    assert forecast(api, path)["districts"][0]["parties"][0]["percent"]["low"] == pytest.approx(60)
    report(api, path, "W0", a=650)
    report(api, path, "W0", a=100, at="2020-05-07 23:00")
    assert forecast(api, path)["districts"][0]["parties"][0]["percent"]["low"] == pytest.approx(65)


def test_results_after_as_of_are_hidden(api):
    path = declare(api, timezone="America/Los_Angeles")
    for ward, at in {"W0": "2020-05-08T05:00Z", "W1": "2020-05-08T08:00Z", "W2": ""}.items():
        report(api, path, ward, at=at)

    days = ("2020-05-06", "2020-05-07T21:00", "2020-05-07", None)
    counts = [forecast(api, path, as_of=day).get("count", {}).get("declared") for day in days]

    assert counts == [None, 1, 2, 3]


def test_a_report_from_the_future_is_refused(api):
    later = datetime.datetime.now(datetime.UTC) + datetime.timedelta(hours=2)
    refusal = report(api, declare(api, timezone="UTC"), "W0", at=later.isoformat())
    assert "in the future" in api.expect(422, refusal)["detail"]
    assert report(api, declare(api), "W0", at="2120-05-07 23:00").status_code == 422


def test_a_stored_report_from_the_future_does_not_stand_against_a_true_one(newsroom, api):
    path = declare(api)
    report(api, path, "W0", at="2020-05-07 23:00")
    storage = Storage(
        Settings(data_dir=newsroom.settings["data_dir"], database_url=newsroom.settings["database_url"])
    )
    with storage.transaction() as db:
        stored = TableRow.__table__
        own = (stored.c.election_id == path.rpartition("/")[2]) & (stored.c.name == "results")
        table = parquet.decode(db.scalar(sa.select(stored.c.parquet).where(own)))
        mistyped = parquet.encode(
            table.assign(reported_at=datetime.datetime(2072, 1, 1, tzinfo=datetime.UTC))
        )
        db.execute(sa.update(stored).where(own).values(parquet=mistyped))

    assert not api.expect(200, report(api, path, "W0", at="2020-05-07 23:30"))["report"]["notes"]
    assert "2020-05-07" in api.get(f"{path}/results").text


def test_repeated_results_make_no_new_forecast(api):
    path = declare(api)
    for ward in ("W0", "W1"):
        report(api, path, ward, at="2020-05-07 23:00")
    made = latest(api, path, declared=2)["id"]

    report(api, path, "W0", at="2020-05-07 23:05")
    api.put(path, json=ELECTION)

    time.sleep(1.2)
    assert api.get(f"{path}/publishing").json()["last_refresh"]["job"] == f"/v1/jobs/{made}"


def test_results_follow_a_renamed_district_and_a_removed_one_stops_nothing(api):
    path = declare(api)
    for ward in ("W0", "W1"):
        report(api, path, ward)
    latest(api, path, declared=2)

    api.expect(200, api.put(path, json=ELECTION | {"districts": [WARDS[0] | {"id": "Quay"}, *WARDS[2:]]}))

    after = latest(api, path, declared=1)
    assert after["count"]["reported"][0]["district"] == "Quay"
    assert "no longer has W1" in after["warnings"][0]


def test_a_replaced_forecast_of_the_night_keeps_every_figure_and_can_be_made_again(newsroom, api):
    path, made = declare(api), []
    for declared in (1, 2, 3):
        report(api, path, f"W{declared}")
        made.append(f"/v1/forecasts/{latest(api, path, declared)['id']}")
    first, replaced, last = made
    draws, chart = (
        api.get(f"{replaced}/draws?winners=true").json(),
        api.get(f"{replaced}/charts/hemicycle.json"),
    )

    storage = Storage(
        Settings(data_dir=newsroom.settings["data_dir"], database_url=newsroom.settings["database_url"])
    )
    with storage.transaction() as db:
        earlier = ForecastRow.requested_at - sa.literal(datetime.timedelta(minutes=1), sa.Interval)
        db.execute(sa.update(ForecastRow).values(requested_at=earlier))

    until(lambda: api.get(f"{replaced}/draws?limit=1").status_code == 410)
    assert [api.get(f"{kept}/draws?limit=1").status_code for kept in (first, last)] == [200, 200]
    assert api.get(f"{replaced}/charts/hemicycle.json?width=700").json() == chart.json()
    assert 'id="builder"' in api.get(replaced.removeprefix("/v1")).text
    again = api.run(f"{replaced}/reruns", None)["id"]
    assert api.get(f"/v1/forecasts/{again}/draws?winners=true").json() == draws
