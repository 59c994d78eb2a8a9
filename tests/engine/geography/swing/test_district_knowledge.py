import numpy as np
import pandas as pd
import pytest

from tests.engine.geography.swing.drawing import draw, election, nominated, opinion

COUNT = 80
DEGREES = np.random.default_rng(0).permutation(np.linspace(10, 50, COUNT))
AS_BEFORE = {"A": 48, "B": 42, "C": 9}


def alike(votes=lambda at: {"A": 4800, "B": 4200, "C": 900}, attributes=False):
    districts = [{"id": f"d{at}", "seats": 1, "votes": votes(at)} for at in range(COUNT)]
    for district, degree in zip(districts, DEGREES, strict=True) if attributes else ():
        district["attributes"] = {"degree": degree}
    return nominated(districts)


def expected(districts, name, poll=AS_BEFORE):
    drawn = draw(election("ABC", districts), opinion(poll), draws=1, noise=0)
    return np.array([drawn.percent(name, district["id"])[0] for district in districts])


def test_a_sitting_member_is_worth_about_two_points_and_takes_votes_along_to_another_party():
    districts = alike()
    for at, incumbent in enumerate(("a", "None", "C")):
        districts[at]["incumbent"] = incumbent
    sitting, open_seat, left, unknown = expected(districts, "A")[:4]
    assert 1 < sitting - open_seat < 3
    assert left < open_seat < unknown < sitting
    assert expected(districts, "C")[2] > 13


def test_an_incumbent_who_is_nobody_is_named():
    districts = alike()
    districts[3]["incumbent"] = "Aa"
    assert (
        "taken to be open: Aa (d3)" in draw(election("ABC", districts), opinion(AS_BEFORE), noise=0).warnings
    )


def test_the_lean_counts_beside_previous_votes_and_in_place_of_an_unopposed_result():
    districts = alike(lambda at: {"A": 4800, "B": 4200, "C": 900} if at else {"B": 7000})
    for at, district in enumerate(districts):
        district |= {"standing": list("ABC"), "lean": {"A": 60, "B": 31, "C": 9} if at < 2 else AS_BEFORE}
    unopposed, leaning, usual = expected(districts, "A")[:3]
    assert usual + 1.5 < leaning < 54
    assert unopposed == pytest.approx(60, abs=3)


def test_a_collapse_is_more_proportional_than_a_slip():
    districts = alike(lambda at: {"A": 2000 + 4000 * (at % 2), "B": 7000 - 4000 * (at % 2), "C": 1000})

    def loss_in_strong_over_weak(percent):
        weak, strong = expected(districts, "A", {"A": percent, "B": 90 - percent, "C": 10})[:2]
        return (60 - strong) / (20 - weak)

    assert loss_in_strong_over_weak(38) < 2 < loss_in_strong_over_weak(15)


def test_errors_grow_with_the_swing():
    def spread(poll):
        return draw(election("ABC", alike()), opinion(poll)).percent("B", "d0").std()

    assert spread({"A": 25, "B": 42, "C": 32}) > 1.3 * spread(AS_BEFORE)


def test_districts_that_are_alike_err_alike():
    drawn = draw(election("ABC", alike(attributes=True)), opinion(AS_BEFORE), draws=2000)
    together = np.corrcoef([drawn.percent("A", f"d{at}") for at in DEGREES.argsort()])
    assert together[:8, :8][np.triu_indices(8, 1)].mean() > together[:8, -8:].mean() + 0.2


def test_a_party_that_enters_is_placed_by_the_attributes():
    def votes(at):
        return {"A": 4800, "B": 4200} | ({"C": 40 * DEGREES[at]} if at % 2 else {})

    districts = [district | {"standing": list("ABC")} for district in alike(votes, attributes=True)]
    assert np.corrcoef(expected(districts, "C", {"A": 45, "B": 40, "C": 14})[::2], DEGREES[::2])[0, 1] > 0.9


def test_results_teach_more_with_attributes_than_without():
    def result(at):
        return {"A": 4800 + 25 * (DEGREES[at] - 30), "B": 4200 - 25 * (DEGREES[at] - 30), "C": 900}

    rows = [{"district": f"d{at}", "party": p, "votes": n} for at in range(20) for p, n in result(at).items()]

    def miss(attributes):
        known = election("ABC", alike(attributes=attributes))
        drawn = draw(known, opinion(AS_BEFORE, sd=0.02), tables={"results": pd.DataFrame(rows)})
        return np.std([drawn.percent("A", f"d{at}").mean() - result(at)["A"] / 99 for at in range(20, COUNT)])

    assert miss(True) < miss(False) / 2
