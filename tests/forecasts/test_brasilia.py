import numpy as np
import pytest

from tests import brasilia
from tests.running import until


def test_posting_the_poll_and_following_the_job_gives_the_papers_probabilities(api):
    accepted = api.post("/v1/forecasts", content=brasilia.EXAMPLE.read_bytes())
    assert api.expect(202, accepted)["status"] in ("queued", "running")
    result = until(lambda: api.get(accepted.headers["location"]).json()["result"])

    forecast = api.expect(200, api.get(result))

    assert [party["id"] for party in forecast["parties"]] == list(brasilia.PROBABILITIES)
    for party in forecast["parties"]:
        published = brasilia.PROBABILITIES[party["id"]]
        expected = np.pad(published, (0, 25 - len(published)))
        np.testing.assert_allclose(party["seats"]["distribution"], expected, atol=0.003)


def test_the_real_votes_give_the_papers_seats(api):
    request = {"rules": "brazil-2010", "districts": [{"id": "DF", "seats": 24, "votes": brasilia.VOTES}]}
    assert api.post("/v1/allocations", json=request).json()["seats"] == brasilia.SEATS


@pytest.mark.parametrize(
    ("poll", "rate", "right"),
    [(brasilia.POLL, 0.715, 15), ({"counts": brasilia.PERFECT_SAMPLE, "blank": 222}, 0.744, 18)],
    ids=["random", "perfect"],
)
def test_the_papers_scores(api, poll, rate, right):
    forecast = api.forecast(api.put_election(brasilia.ELECTION, [poll]), model="dirichlet", draws=1_000_000)
    winning_lists = {party: seats for party, seats in brasilia.SEATS.items() if seats}

    for seats in (brasilia.SEATS, winning_lists):
        scores = api.post(f"/v1/forecasts/{forecast['id']}/scores", json={"seats": seats}).json()
        assert scores["performance_rate"] == pytest.approx(rate, abs=0.001)
        assert scores["right_predictions"] == pytest.approx(right / 19)
