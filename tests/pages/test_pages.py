import re

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import update

from seatcast.app import create_app
from seatcast.pages.figures import share
from seatcast.platform.database import Storage
from seatcast.platform.jobs.rows import ResultRow
from seatcast.platform.settings import Settings
from tests import made_up

VIEWS = ("charts/seats.svg", "charts/history.json", "draws.csv", "tables/parties", "changes")
QUESTION = {"ask": [{"parties": ["Red"], "largest": True}]}


def words_of(page):
    return re.sub(r"<[^>]*>", " ", page.partition("<main>")[2].partition("</main>")[0])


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
    assert not [word for word in ("as_of", "`", "seed", "dhondt", "standard error") if word in words_of(page)]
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
    ("shares", "blocs", "headline"),
    [
        ((70, 20, 6, 4), True, "A majority for Red is almost certain"),
        ((42, 25, 20, 13), True, "A majority for Left is almost certain"),
        ((42, 25, 20, 13), False, "Red almost certain to win the most seats"),
        ((35, 35, 20, 10), False, "A close race between"),
    ],
)
def test_the_headline_says_what_the_odds_say_and_nothing_is_certain(sqlite_api, shares, blocs, headline):
    percent = dict(zip(("Red", "Blue", "Green", "Gold"), shares, strict=True))
    overlapping = {"Left": ["Red", "Green"], "Grand": ["Red", "Blue"]}
    election = made_up.ELECTION | ({} if blocs else {"coalitions": overlapping})
    forecast = sqlite_api.forecast(election, model={"type": "fixed", "percent": percent}, draws=1000)

    page = sqlite_api.get(f"/forecasts/{forecast['id']}").text

    assert f"<h1>{headline}" in page
    assert "&gt;99%" in page
    assert not [text for text in ("100%<", ">0%</td>", " is certain") if text in page]


def test_readers_see_names_and_no_ids(sqlite_api):
    parties = [*made_up.ELECTION["parties"][:3], {"id": "Gold", "name": "Rural Union"}]
    parties[1] = {"id": "Blue", "name": "Conservatives"}
    polls = [poll | {"percent": {"Red": 38, "Blue": 42, "Green": 12}} for poll in made_up.POLLS]
    id = sqlite_api.put_election(made_up.ELECTION | {"parties": parties, "date": "2026-09-28"}, polls)
    sqlite_api.forecast(id, draws=1000)

    page, index = words_of(sqlite_api.get(f"/elections/{id}").text), sqlite_api.get("/").text

    assert "No poll asks about Rural Union" in page
    assert not re.search("Gold|Blue", page)
    assert "<bdi>Conservatives</bdi>" in index.partition(id)[2].partition("</ol>")[0]


def test_a_withdrawn_or_mistyped_page_is_a_short_page_and_the_api_keeps_its_problems(sqlite_api, reader):
    id = sqlite_api.put_election(made_up.ELECTION, made_up.POLLS)
    gone = [sqlite_api.forecast(id, draws=1000)["id"] for _ in range(2)][-1]
    sqlite_api.put(f"/v1/elections/{id}/publishing", json={"public": True, "language": "fr"})
    sqlite_api.delete(f"/v1/forecasts/{gone}/published")
    browser = {"Accept": "text/html,*/*"}

    for path, status in (
        (f"/forecasts/{gone}", 401),
        (f"/elections/{id}/districts/Nowhere", 404),
        (f"/elections/{id}?only=pie", 422),
    ):
        answer = reader.get(path)
        assert (answer.status_code, answer.headers["cache-control"]) == (status, "private, no-store")
        assert '<html lang="fr"' in answer.text
        assert f'href="/elections/{id}"' in answer.text
    assert "This page is not available" in reader.get("/electoins/x", headers=browser).text
    assert reader.get(f"/v1/forecasts/{gone}", headers=browser).json()["status"] == 401
    assert reader.get(f"/forecasts/{gone}", headers={"Accept": "application/json"}).json()["status"] == 401


def test_a_page_shows_the_editors_coalitions_and_leaves_the_others_to_the_builder(sqlite_api, forecast):
    page = sqlite_api.get(f"/forecasts/{forecast['id']}?only=coalitions").text
    file = re.search(r'href="([^"]*coalitions.svg[^"]*)"', page)[1].replace("&amp;", "&")

    assert "by arithmetic alone" in sqlite_api.get(file.partition("?")[0]).text
    for shown in (page, sqlite_api.get(file).text):
        assert ("Left" in shown, "by arithmetic alone" in shown) == (True, False)


def test_a_share_that_fails_is_never_rounded_up_to_the_threshold():
    assert [share(value, 5) for value in (4.98, 4.9996, 4.9, 5, 5.02)] == [
        "4.98%",
        "4.9996%",
        "4.9%",
        "5.0%",
        "5.0%",
    ]


def test_a_poll_is_listed_with_the_figures_that_were_published(sqlite_api):
    poll = made_up.POLLS[2] | {"percent": {"Red": 31.5, "Blue": 33, "Green": 10, "Gold": 5}, "undecided": 20}
    forecast = sqlite_api.forecast(made_up.ELECTION, polls=[*made_up.POLLS[:2], poll], draws=1000)

    table = sqlite_api.get(f"/forecasts/{forecast['id']}?only=method").text.partition('id="poll-table"')[2]

    assert forecast["poll_weights"][0]["percent"]["Blue"] > 41
    assert re.findall(r">([\d.]+%)</td>", table)[:3] == ["33%", "31.5%", "10%"]
