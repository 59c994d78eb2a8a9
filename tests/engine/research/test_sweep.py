import pytest

from seatcast.engine.geography.spatial.models import Concentration
from seatcast.engine.research.sweep import SweepOptions, sweep
from tests.engine.geography.spatial.elections import inputs

ELECTION = {
    "rules": "plurality",
    "parties": ["A", "B", "C"],
    "districts": [
        {"id": f"d{at}", "seats": 1, "votes": {"A": 5000, "B": 3500, "C": 1500}} for at in range(20)
    ],
}


def test_the_swept_eta_wins_over_one_in_the_geography_and_the_sweep_says_so():
    geography = Concentration(eta={"A": 0.5, "B": 0.5, "c": 0.5})
    options = SweepOptions(party="C", percent=(15,), concentration=(0.5, 0.99), geography=geography, draws=64)
    result = sweep(inputs(ELECTION), options)
    even, packed = (point.seats.mean for point in result.points)
    assert even < 0.05 < 0.3 < packed
    assert [warning.code for warning in result.warnings] == ["swept_parameter_given"]


@pytest.mark.slow
def test_a_sweep_works_where_candidates_share_the_lists_votes():
    people = [{"id": id, "party": "A", "votes": 1000} for id in "xy"]
    districts = [district | {"candidates": people} for district in ELECTION["districts"]]
    options = SweepOptions(party="C", percent=(15,), concentration=(0.5, 0.99), draws=64)
    even, packed = sweep(inputs(ELECTION | {"rules": "dhondt", "districts": districts}), options).points
    assert even.seats.mean < packed.seats.mean
