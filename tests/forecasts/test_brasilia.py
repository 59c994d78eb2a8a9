import numpy as np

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
