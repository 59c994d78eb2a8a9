from concurrent.futures import ThreadPoolExecutor

from tests.small import ELECTION, OPTIONS, POLL


def test_what_is_read_can_be_sent_back(api):
    id = api.put_election(ELECTION | {"name": "Ærø “2027”"})
    first = api.get(f"/v1/elections/{id}")

    again = api.put(f"/v1/elections/{id}", content=first.content)

    assert api.expect(200, again) == first.json()
    assert again.json()["name"] == "Ærø “2027”"
    assert again.headers["etag"] == first.headers["etag"]


def test_the_list_is_paged(api):
    ids = {api.put_election(ELECTION) for _ in range(3)}
    seen, url = [], "/v1/elections?limit=2"
    while url:
        page = api.expect(200, api.get(url))
        seen, url = seen + [item["id"] for item in page["items"]], page["next"]
    assert ids <= set(seen)
    assert len(seen) == len(set(seen))


def test_of_edits_from_one_version_only_one_is_taken(api):
    url = f"/v1/elections/{api.put_election(ELECTION)}"
    guard = {"If-Match": api.get(url).headers["etag"]}

    with ThreadPoolExecutor(8) as pool:
        answers = list(
            pool.map(lambda n: api.put(url, json=ELECTION | {"name": f"n{n}"}, headers=guard), range(8))
        )

    assert sorted(answer.status_code for answer in answers) == [200] + [412] * 7
    assert api.get(url).json() == next(answer.json() for answer in answers if answer.is_success)


def test_if_match_does_not_create(api):
    assert api.put("/v1/elections/absent", json=ELECTION, headers={"If-Match": "*"}).status_code == 412
    assert api.get("/v1/elections/absent").status_code == 404


def test_deleting_takes_the_polls_and_leaves_the_forecasts(api):
    id = api.put_election(ELECTION, [POLL])
    forecast = api.forecast(id, **OPTIONS)

    assert api.delete(f"/v1/elections/{id}").status_code == 204

    assert api.get(f"/v1/elections/{id}").status_code == 404
    assert api.get(f"/v1/forecasts/{forecast['id']}").json() == forecast
    api.expect(201, api.put(f"/v1/elections/{id}", json=ELECTION))
    assert api.get(f"/v1/elections/{id}/polls").json()["items"] == []
    assert api.get(f"/v1/elections/{id}/forecasts/latest").status_code == 404
