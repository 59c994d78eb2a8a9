import gzip

import pytest

from tests.reading.files import DECLARED, xlsx

POLLS = b"pollster,end_date,sample_size,A,Blues\nP,2027-09-03,1004,41,33.5\nQ,2027-09-04,900,40,35\n"
FRAME = b"area,age,count\n01,young,5\n01,old,7\nNorth,,9\n"


@pytest.fixture
def url(sqlite_api):
    return f"/v1/elections/{sqlite_api.put_election(DECLARED)}"


def test_a_poll_sent_in_any_form_is_stored_once(api):
    url = f"/v1/elections/{api.put_election(DECLARED)}/polls"
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    first = api.expect(201, api.post(url, content=POLLS, headers=form))
    assert (first["created"], first["items"][0]["percent"]) == (2, {"A": 41, "B": 33.5})
    book = xlsx([line.split(",") for line in POLLS.decode().split()])
    for request in ({"files": {"file": book}}, {"content": gzip.compress(POLLS)}, {"json": first["items"]}):
        again = api.expect(200, api.post(url, **request))
        assert (again["items"], again["duplicates"]) == (first["items"], 2)
    assert api.get(url).json()["items"] == first["items"]


def test_one_poll_is_answered_with_itself(sqlite_api, url):
    response = sqlite_api.post(f"{url}/polls", json={"counts": {"a": 412, "B": 335}})
    assert sqlite_api.expect(201, response)["counts"] == {"A": 412, "B": 335}
    assert sqlite_api.get(response.headers["Location"]).json() == response.json()


def test_a_repeated_multipart_request_gets_the_same_answer(sqlite_api, url):
    request = {"files": {"file": POLLS}, "headers": {"Idempotency-Key": url}}
    first, second = (sqlite_api.expect(201, sqlite_api.post(f"{url}/polls", **request)) for _ in range(2))
    assert first["items"] == second["items"]


@pytest.mark.parametrize(
    ("sent", "place"),
    [
        ({"content": POLLS + b"R,2027-09-05,800,x,30\n"}, "row 4, column D ('A')"),
        ({"json": [{"percent": {"A": 41}}, {"percent": {"A": 42}}, {"percent": {"C": 4}}]}, "[2].percent.C"),
    ],
)
def test_one_bad_poll_stores_nothing_unless_it_is_to_be_skipped(sqlite_api, url, sent, place):
    assert sqlite_api.expect(422, sqlite_api.post(f"{url}/polls", **sent))["detail"].startswith(place)
    assert sqlite_api.get(f"{url}/polls").json()["items"] == []
    answer = sqlite_api.expect(201, sqlite_api.post(f"{url}/polls?skip_bad_rows=true", **sent))
    assert (answer["created"], answer["report"]["rows_skipped"]) == (2, 1)


def test_a_dry_run_stores_nothing(api):
    url = f"/v1/elections/{api.put_election(DECLARED)}"
    before = api.get(url).json()
    polls = api.expect(200, api.post(f"{url}/polls?dry_run=true", content=POLLS))
    assert [poll["id"] for poll in polls["items"]] == [None, None]
    frame = api.expect(200, api.put(f"{url}/frame?dry_run=true", content=FRAME))
    assert frame["preview"][2] == {"area": "North", "count": 9, "age": None}
    districts = api.expect(200, api.put(f"{url}/districts?dry_run=true", content=b"id,seats\nX,3\n"))
    assert districts["items"] == [{"id": "X", "seats": 3}]
    assert api.get(url).json() == before
    assert api.get(f"{url}/polls").json()["items"] == api.get(f"{url}/tables").json()["items"] == []


def test_a_table_is_stored_read_guarded_and_deleted(api):
    url = f"/v1/elections/{api.put_election(DECLARED)}/frame"
    etag = api.put(url, content=FRAME).headers["ETag"]
    page = api.expect(200, api.get(f"{url}?limit=2"))
    assert [row["count"] for row in page["items"] + api.get(page["next"]).json()["items"]] == [5, 7, 9]
    api.expect(422, api.put(url, content=FRAME + b"X,old,many\n"))
    api.expect(200, api.put(url, content=FRAME, headers={"If-Match": etag}))
    api.expect(412, api.put(url, content=FRAME, headers={"If-Match": etag}))
    assert api.delete(url).status_code == 204
    api.expect(404, api.get(url))


@pytest.mark.parametrize("path", ["survey", "turnout-survey", "samples/main"])
def test_respondents_rows_are_in_no_answer(sqlite_api, url, path):
    stored = sqlite_api.put(f"{url}/{path}", content=b"area,faith,vote\nNorth,secret,A\n")
    fetched = sqlite_api.get(f"{url}/{path}")
    assert stored.json()["rows"] == fetched.json()["rows"] == 1
    assert "secret" not in stored.text + fetched.text


def test_the_upload_can_name_the_turnout_column(sqlite_api, url):
    sqlite_api.put(f"{url}/turnout-survey?turnout_column=voted_2023", content=b"area,voted_2023\nNorth,1\n")
    assert sqlite_api.get(f"{url}/turnout-survey").json()["columns"] == ["area", "turnout"]


def test_a_patch_of_results_replaces_only_the_districts_that_it_names(sqlite_api, url):
    url += "/results"
    sqlite_api.expect(200, sqlite_api.patch(url, content=b"district,A,B\nNorth,5,4\n01,3,2\n"))
    sqlite_api.expect(200, sqlite_api.patch(url, json=[{"district": "01", "party": "B", "votes": 8}]))
    rows = [(row["district"], row["party"], row["votes"]) for row in sqlite_api.get(url).json()["items"]]
    assert rows == [("North", "A", 5), ("North", "B", 4), ("01", "B", 8)]


def test_districts_as_a_table_or_as_objects(sqlite_api, url):
    api, unchanged = sqlite_api, {"If-Match": sqlite_api.get(url).headers["ETag"]}
    api.expect(200, api.patch(f"{url}/districts", content=b"id,electors\n01,300\n", headers=unchanged))
    api.expect(412, api.put(f"{url}/districts", content=b"id,seats\nX,3\n", headers=unchanged))
    api.expect(200, api.patch(f"{url}/districts", json=[{"id": "01", "votes": {"A": 5}}]))
    north, capital = api.get(url).json()["districts"]
    assert capital == {"id": "01", "seats": 5, "name": "Capital", "electors": 300, "votes": {"A": 5}}
    assert api.expect(200, api.put(f"{url}/districts", json=[north]))["items"] == [north]


def test_districts_that_would_break_the_election_are_refused(sqlite_api):
    url = f"/v1/elections/{sqlite_api.put_election(DECLARED | {'poll_area': 'Coast'})}/districts"
    assert "Coast" in sqlite_api.expect(422, sqlite_api.put(url, content=b"id,seats\nX,3\n"))["detail"]
    assert len(sqlite_api.get(url).json()["items"]) == 2


@pytest.mark.parametrize(
    ("query", "sent", "status", "cause"),
    [
        ("", {"content": FRAME.replace(b"\n", b"")}, 422, "--data-binary"),
        ("", {"files": {"one": FRAME, "two": FRAME}}, 422, "one file"),
        ("", {"files": {"file": FRAME}, "data": {"dry_run": "true"}}, 422, "query"),
        ("", {"content": b"x", "headers": {"Content-Type": "multipart/form-data; boundary=b"}}, 422, "file"),
        ("?dryrun=true", {"content": FRAME}, 422, "dry_run"),
        ("?encoding=rot13", {"content": FRAME}, 422, "cp1250"),
        ("", {"content": b"area,count" + b",x" * 3000 + b"\nX,1\n"}, 413, "2,500 columns"),
    ],
)
def test_a_faulty_request_is_told_the_fix(sqlite_api, url, query, sent, status, cause):
    assert cause in sqlite_api.expect(status, sqlite_api.put(f"{url}/frame{query}", **sent))["detail"]
