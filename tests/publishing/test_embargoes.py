import datetime
from zoneinfo import ZoneInfo

import pytest

from tests.running import until
from tests.small import ELECTION, OPTIONS, POLL

SECRET = POLL | {"pollster": "Hush", "percent": {"A": 20, "B": 60, "C": 15}}


def ahead(**time):
    return datetime.datetime.now(datetime.UTC) + datetime.timedelta(**time)


def published_election(newsroom, polls, election=ELECTION):
    api = newsroom.api
    path = f"/v1/elections/{api.put_election(election)}"
    api.expect(
        200, api.put(f"{path}/publishing", json={"public": True, "refresh": OPTIONS | {"quiet_seconds": 0}})
    )
    api.expect(201, api.post(f"{path}/polls", json=polls))
    return path


def polls_shown(newsroom, path):
    return newsroom.keyless.get(f"{path}/forecasts/latest").json().get("polls_used")


def test_an_embargo_ends_at_its_second_and_starts_a_refresh(newsroom):
    path = published_election(newsroom, [POLL])
    until(lambda: polls_shown(newsroom, path) == 1)
    end = ahead(seconds=3)

    newsroom.api.post(f"{path}/polls", json=SECRET | {"published": end.isoformat()})

    until(lambda: polls_shown(newsroom, path) == 2)
    newest = newsroom.keyless.get(f"{path}/forecasts").json()["items"][0]
    assert datetime.datetime.fromisoformat(newest["requested_at"]) >= end


@pytest.mark.parametrize("how", ["resent", "corrected"])
def test_a_later_embargo_takes_a_poll_back_from_the_public(newsroom, how):
    api, path = newsroom.api, published_election(newsroom, [POLL, SECRET | {"published": "2020-03-05"}])
    until(lambda: polls_shown(newsroom, path) == 2)
    leaked = newsroom.keyless.get(f"{path}/forecasts/latest").json()["id"]
    later = SECRET | {"published": ahead(hours=1).isoformat()}

    if how == "resent":
        api.expect(200, api.post(f"{path}/polls", json=later))
    else:
        api.expect(
            200, api.put(f"{path}/polls/{api.get(f'{path}/polls').json()['items'][1]['id']}", json=later)
        )

    assert newsroom.keyless.get(f"/v1/forecasts/{leaked}").status_code == 401
    until(lambda: polls_shown(newsroom, path) == 1)
    stale_copy = api.expect(200, api.post(f"{path}/polls", json=SECRET | {"published": "2020-03-05"}))
    assert datetime.datetime.fromisoformat(stale_copy["published"]) > ahead(minutes=50)


def public_forecast(newsroom, polls, election=ELECTION):
    api = newsroom.api
    id = api.put_election(election, polls)
    api.put(f"/v1/elections/{id}/publishing", json={"public": True})
    forecast = api.forecast(id, **OPTIONS)
    assert forecast["polls_used"] == len(polls)
    url = f"/v1/forecasts/{forecast['id']}"
    assert newsroom.keyless.get(url).is_success
    return f"/v1/elections/{id}", url


@pytest.mark.parametrize("method", ["PUT", "PATCH"])
def test_a_new_timezone_takes_back_a_poll_that_is_not_out_there(newsroom, method):
    an_hour_ago = ahead(hours=-1).replace(tzinfo=None).isoformat()
    path, leaked = public_forecast(newsroom, [POLL, SECRET | {"published": an_hour_ago}])

    for zone, status in (("Asia/Tokyo", 200), ("America/New_York", 401)):
        newsroom.api.expect(200, newsroom.api.request(method, path, json=ELECTION | {"timezone": zone}))
        assert newsroom.keyless.get(leaked).status_code == status


@pytest.mark.parametrize(
    ("poll", "corrections"),
    [
        (SECRET | {"percent": {"A": 20, "B": 45, "C": 10}}, []),
        (SECRET | {"end_date": None, "published": "2020-03-05"}, []),
        (SECRET, [{"percent": {"A": 21, "B": 60, "C": 15}}]),
    ],
    ids=["with its undecided unsaid", "dated by publication", "corrected since"],
)
def test_an_embargo_finds_its_poll_in_whatever_form_it_was_used(newsroom, poll, corrections):
    api, (path, leaked) = newsroom.api, public_forecast(newsroom, [POLL, poll])
    stored = api.get(f"{path}/polls").json()["items"][1]

    for change in (*corrections, {"published": ahead(days=2).isoformat()}):
        stored = api.expect(200, api.put(f"{path}/polls/{stored['id']}", json=stored | change))

    assert newsroom.keyless.get(leaked).status_code == 401


def test_a_poll_that_is_out_stays_public_beside_a_like_one_under_embargo(newsroom):
    api, (path, earlier) = newsroom.api, public_forecast(newsroom, [POLL])
    sibling = POLL | {"percent": {"A": 45, "B": 35, "C": 17}}
    for days in (2, 3):
        assert api.post(
            f"{path}/polls", json=sibling | {"published": ahead(days=days).isoformat()}
        ).is_success

    later = api.forecast(path.rpartition("/")[2], **OPTIONS)["id"]

    assert [newsroom.keyless.get(url).status_code for url in (earlier, f"/v1/forecasts/{later}")] == [
        200,
        200,
    ]


def test_a_forecast_made_for_the_end_of_an_embargo_is_public_only_then(newsroom):
    api, end = newsroom.api, ahead(minutes=30).isoformat()
    id = api.put_election(ELECTION, [POLL, SECRET | {"published": end}])
    api.put(f"/v1/elections/{id}/publishing", json={"public": True})

    today, then = (api.forecast(id, as_of=as_of, **OPTIONS) for as_of in (str(ahead().date()), end))

    assert (today["polls_used"], then["polls_used"]) == (1, 2)
    assert newsroom.keyless.get(f"/v1/elections/{id}/forecasts/latest").json()["id"] == today["id"]
    assert api.run("/v1/forecasts", api.get(f"/v1/forecasts/{today['id']}/inputs").json())["polls_used"] == 1


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_days_and_times_without_a_zone_are_local(sqlite_api, zone):
    def local(**time):
        return ahead(**time).astimezone(ZoneInfo(zone))

    table = "pollster,end_date,sample_size,published,A,B\n" + "".join(
        f"{name},2020-03-04,1000,{when},50,45\n"
        for name, when in {
            "Out": f"{local(minutes=-5):%Y-%m-%d %H:%M}",
            "Today": local().date(),
            "Soon": f"{local(minutes=5):%Y-%m-%d %H:%M}",
            "Tomorrow": local(days=1).date(),
            "Abroad": f"{ahead(minutes=5):%Y-%m-%dT%H:%MZ}",
        }.items()
    )
    id = sqlite_api.put_election(ELECTION | {"timezone": zone})
    sqlite_api.expect(201, sqlite_api.post(f"/v1/elections/{id}/polls", content=table))

    forecast = sqlite_api.forecast(id, **OPTIONS)

    assert (forecast["polls_used"], forecast["as_of"]) == (2, str(local().date()))


@pytest.mark.parametrize("published", ["2020-11-04T01:00Z", "2020-11-03T20:00", "2020-11-04T01:00-05:00"])
def test_an_exit_poll_counts_on_either_side_of_midnight(sqlite_api, published):
    election = ELECTION | {"date": "2020-11-03", "timezone": "America/New_York"}
    exit_poll = SECRET | {"kind": "exit", "end_date": "2020-11-03", "published": published}
    assert sqlite_api.forecast(election, polls=[POLL, exit_poll], **OPTIONS)["polls_used"] == 2


def test_an_unknown_zone_is_refused_with_the_nearest(sqlite_api):
    refusal = sqlite_api.put("/v1/elections/x", json=ELECTION | {"timezone": "America/New York"})
    assert "'America/New_York'" in sqlite_api.expect(422, refusal)["detail"]
