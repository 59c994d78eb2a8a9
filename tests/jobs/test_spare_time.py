import pytest

from tests.running import Service, until
from tests.small import OPTIONS, POLL

ELECTION = {
    "rules": "plurality",
    "parties": ["A", "B", "C"],
    "districts": [{"id": f"d{n}", "seats": 1, "votes": {"A": 40 + n, "B": 50 - n, "C": 9}} for n in range(9)],
}


@pytest.mark.slow
def test_the_nights_kernel_is_compiled_before_the_first_result(tmp_path):
    def kernels():
        return set(tmp_path.glob("kernels/jit__*advance*"))

    prefix = ("env", f"JAX_COMPILATION_CACHE_DIR={tmp_path / 'kernels'}")
    with Service(tmp_path, prefix=prefix, warm_kernels=True) as service:
        api = service.api
        api.forecast(election := api.put_election(ELECTION, [POLL]), **OPTIONS)
        until(lambda: len(kernels()) == 2, 120)
        ahead = kernels()

        results = b"district,party,votes\nd4,A,10\nd4,B,20\nd4,C,70\n"
        api.put(f"/v1/elections/{election}/results?hold=false", content=results).raise_for_status()
        [third] = (one for one in api.forecast(election, **OPTIONS)["parties"] if one["id"] == "C")
        assert third["seats"]["low"] >= 1
        assert kernels() == ahead
