import pytest
from fastapi.testclient import TestClient
from sqlalchemy import update

from seatcast.app import create_app
from seatcast.platform.database import Storage
from seatcast.platform.jobs.rows import ResultRow
from seatcast.platform.settings import Settings
from tests import made_up

VIEWS = ("charts/seats.svg", "charts/history.json", "draws.csv", "tables/parties", "changes")
QUESTION = {"ask": [{"parties": ["Red"], "largest": True}]}


@pytest.fixture(scope="module")
def storage(sqlite_service):
    return Storage(Settings(data_dir=sqlite_service.settings["data_dir"]))


@pytest.fixture(scope="module")
def reader(storage):
    """A caller with no key. Away from loopback such a caller has no rights; this app opens no socket."""
    return TestClient(create_app(Settings(host="0.0.0.0"), storage, None))


def test_a_reader_sees_nothing_until_the_election_is_public_and_then_no_held_forecast(sqlite_api, reader):
    id = sqlite_api.put_election(made_up.ELECTION, made_up.POLLS)
    first = sqlite_api.forecast(id, draws=1000, as_of="2026-09-02")["id"]
    held = sqlite_api.forecast(id, draws=1000, as_of="2026-09-10", publish=False)["id"]
    last = sqlite_api.forecast(id, draws=1000)["id"]

    def statuses(forecast):
        base = f"/v1/forecasts/{forecast}"
        answers = [reader.get(f"{base}/{view}") for view in VIEWS]
        answers += [reader.post(f"{base}/queries", json=QUESTION), reader.get(f"/forecasts/{forecast}")]
        return {answer.status_code for answer in answers}

    assert statuses(last) == {401}
    assert id not in reader.get("/elections").text

    sqlite_api.put(f"/v1/elections/{id}/publishing", json={"public": True})
    reader.app.state.readers.forget()

    assert (statuses(last), statuses(held)) == ({200}, {401})
    assert id in reader.get("/elections").text
    assert reader.get(f"/v1/forecasts/{last}/changes?since={held}").status_code == 401
    changes = reader.get(f"/v1/forecasts/{last}/changes").json()
    assert (changes["before"], changes["poll_counts"]["added"], changes["polls"]) == (first, 2, None)
    history = reader.get(f"/v1/forecasts/{last}/charts/history.json").json()
    assert {row["forecast"] for row in history["rows"]} == {first, last}
    assert "not published" in sqlite_api.get(f"/forecasts/{held}").text


def test_a_page_explains_its_model_and_shows_only_the_warnings_for_readers(sqlite_api):
    id = sqlite_api.put_election(made_up.ELECTION | {"date": None}, made_up.POLLS)
    forecast = sqlite_api.forecast(id, draws=1000, as_of="2026-09-02")
    page = sqlite_api.get(f"/forecasts/{forecast['id']}").text

    assert "ended after `as_of`" in forecast["warnings"][0]
    assert "No date is set for the election" in page
    assert "as_of`" not in page
    assert "Polls are pooled over time" in page


def test_a_page_has_a_strict_policy_and_can_be_revalidated(api):
    id = api.put_election(made_up.ELECTION, made_up.POLLS)
    api.forecast(id, draws=1000)
    page = api.get(f"/elections/{id}?utm_source=feed")
    held = {"If-None-Match": page.headers["etag"]}

    assert page.headers["content-security-policy"].startswith("default-src 'none'; style-src 'sha256-")
    assert "unsafe" not in page.headers["content-security-policy"]
    assert api.get(f"/elections/{id}", headers={"Accept-Encoding": "identity"}).text == page.text
    assert api.get(f"/elections/{id}", headers=held).status_code == 304
    api.forecast(id, draws=1000)
    assert api.get(f"/elections/{id}", headers=held).status_code == 200
    assert api.get("/").status_code == 200
    assert api.get(f"/elections/{id}?only=pie").status_code == 422


def test_a_page_outlives_its_draws(sqlite_api, storage):
    id = sqlite_api.forecast(made_up.ELECTION, polls=made_up.POLLS, draws=1000)["id"]
    with storage.transaction() as db:
        db.execute(update(ResultRow).filter_by(id=id).values(data=None))

    page = sqlite_api.get(f"/forecasts/{id}").text

    assert "A what-if" in page
    assert 'id="seats"' in page
    assert 'id="hemicycle"' not in page
    assert sqlite_api.get(f"/v1/forecasts/{id}/charts/hemicycle.svg").status_code == 410


@pytest.mark.parametrize(
    ("shares", "headline"),
    [
        ((70, 20, 6, 4), "A majority for Red is almost certain"),
        ((42, 25, 20, 13), "Red almost certain to win the most seats"),
        ((35, 35, 20, 10), "A close race between"),
    ],
)
def test_the_headline_says_what_the_odds_say_and_nothing_is_certain(sqlite_api, shares, headline):
    percent = dict(zip(("Red", "Blue", "Green", "Gold"), shares, strict=True))
    forecast = sqlite_api.forecast(made_up.ELECTION, model={"type": "fixed", "percent": percent}, draws=1000)

    page = sqlite_api.get(f"/forecasts/{forecast['id']}").text

    assert f"<h1>{headline}" in page
    assert "&gt;99%" in page
    assert not [text for text in ("100%<", ">0%</td>", " is certain") if text in page]
