import numpy as np

from seatcast.engine.geography.swing.settings import DEFAULTS
from seatcast.engine.geography.swing.volatility import describe_errors, size_errors
from seatcast.engine.resolved.baseline import read_baseline
from tests.engine.geography.swing.drawing import country, election


def errors(districts, **fields):
    declared = election("ABCS", districts, **fields)
    return describe_errors(size_errors(declared, read_baseline(declared), DEFAULTS), 1)


def with_swings(points):
    random, districts = np.random.default_rng(0), country(240)[80:]
    for district in districts:
        votes, moved = district["votes"], random.normal(0, 92 * points)
        district["earlier_votes"] = votes | {
            "A": max(votes["A"] + moved, 50),
            "B": max(votes["B"] - moved, 50),
        }
    return districts


def test_earlier_votes_size_the_errors_to_the_country():
    calm, usual, wild = errors(with_swings(1)), errors(country(240)[80:]), errors(with_swings(12))
    assert calm.district < 0.7 * usual.district < 0.7 * 0.8 * wild.district
    assert (calm.measured, usual.measured) == (True, False)


def test_districts_of_many_seats_stray_less():
    lists = errors([district | {"seats": 12} for district in country()], rules="dhondt")
    assert 0.3 < lists.district / errors(country()).district < 0.5
