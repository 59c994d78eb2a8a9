import json
from pathlib import Path

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error

from seatcast.app import describe_app
from tests.running import WAIT
from tests.small import ELECTION, OPTIONS, POLL

DESCRIPTION = describe_app().openapi()
OPERATIONS = [(method.upper(), path) for path, methods in DESCRIPTION["paths"].items() for method in methods]


def test_the_committed_description_is_current():
    committed = json.loads((Path(__file__).parents[2] / "openapi" / "seatcast.json").read_text())
    assert committed == json.loads(json.dumps(DESCRIPTION)), "Run `python3 dev.py generate`."


def test_the_docs_page_loads_nothing_from_outside(sqlite_api):
    page = sqlite_api.get("/docs").text
    assert "swagger-ui-bundle.js" in page
    assert "https://" not in page


def example(method, path):
    return DESCRIPTION["paths"][path][method]["requestBody"]["content"]["application/json"]["schema"][
        "examples"
    ][0]


@pytest.mark.slow
def test_the_examples_work(sqlite_api):
    assert sqlite_api.put("/v1/elections/example", json=example("put", "/v1/elections/{id}")).is_success
    for path in ("/v1/forecasts", "/v1/allocations", "/v1/studies"):
        assert sqlite_api.post(path, json=example("post", path), headers=WAIT).status_code in (200, 201)


def fuzz(api, method, path, examples):
    """Generated requests, valid and not, half of them aimed at an election and a forecast that exist."""
    operation = schemathesis.openapi.from_dict(DESCRIPTION)[path][method]
    election = api.put_election(ELECTION, [POLL])
    existing = election if "elections" in path else api.forecast(election, **OPTIONS)["id"]
    cases = st.one_of([operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode])

    @settings(max_examples=examples, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
    @given(cases, st.booleans())
    def never_fails(case, aimed):
        if aimed and "id" in (case.path_parameters or {}) and not path.endswith("/events"):
            case.path_parameters["id"] = existing
        response = case.call(base_url=str(api.base_url))
        case.validate_response(response, checks=[not_a_server_error])
        if response.status_code == 202:
            api.delete(response.headers["location"][0])

    never_fails()


@pytest.mark.parametrize(("method", "path"), OPERATIONS)
@pytest.mark.slow
def test_generated_requests_get_no_server_error(postgres_service, method, path):
    fuzz(postgres_service.api, method, path, examples=6)


@pytest.mark.slow
@pytest.mark.parametrize(("method", "path"), OPERATIONS)
def test_many_generated_requests_get_no_server_error(api, method, path):
    fuzz(api, method, path, examples=60)
