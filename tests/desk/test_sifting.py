"""What held evidence may and may not let through."""

from itertools import permutations

import pytest

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.polls import Poll
from seatcast.engine.resolved.results import Report
from seatcast.features.doubts.outlying_polls import doubt_polls
from seatcast.features.doubts.outlying_results import doubt_results, expect
from seatcast.platform.validation import validate
from tests.desk.night import DROPPED, ELECTION, FIRST, POLLS, TRUE, part, swapped

EXPECTED = expect(validate(Election, ELECTION), {})
SLIPS = {
    "S8": DROPPED,
    "S4": TRUE["S4"] | {"A": TRUE["S4"]["A"] // 10},
    "S0": swapped(TRUE["S0"], "A", "D"),
    "S32": swapped(TRUE["S32"], "B", "D"),
}
# A swap, the same digit dropped twice, and two that no slip explains.
WRONG_POLLS = [(32, 44, 18, 5), (4, 32, 18, 5), (4, 33, 18, 5), (25, 25, 44, 5), (70, 10, 10, 5)]


def results_in_doubt(sent, sound):
    return doubt_results(EXPECTED, {id: Report(votes, 1) for id, votes in (sound | sent).items()}, sent, {})


def polls_in_doubt(*figures):
    late = [
        POLLS[0]
        | {"pollster": f"Late {n}", "end_date": "2020-04-26", "percent": dict(zip("ABCD", one, strict=True))}
        for n, one in enumerate(figures)
    ]
    return doubt_polls(validate(list[Poll], POLLS + late), range(len(POLLS), len(POLLS) + len(late)))


@pytest.mark.parametrize("sound", [{}, FIRST])
def test_unrelated_slips_leave_each_others_odds_alone(sound):
    alone = {id: results_in_doubt({id: votes}, sound)[id].odds for id, votes in SLIPS.items()}
    together = results_in_doubt(SLIPS, sound)
    assert {id: doubt.odds for id, doubt in together.items()} == pytest.approx(alone)


def test_a_landslide_clears_itself_and_no_slip_with_it():
    landslide = {id: TRUE[id] | {"A": 7000, "B": 5000, "D": 20_000} for id in ("S0", "S12", "S16")}
    assert all(results_in_doubt({id: votes}, FIRST) for id, votes in landslide.items())
    assert results_in_doubt(landslide | {"S3": TRUE["S3"] | {"B": 1100}}, FIRST).keys() == {"S3"}


def test_two_like_swaps_do_not_clear_each_other():
    sent = {id: swapped(TRUE[id], "A", "C") for id in ("S0", "S4")}
    assert (
        results_in_doubt(sent, FIRST).keys() == results_in_doubt(sent, {"S1": TRUE["S1"]}).keys() == set(sent)
    )


def test_totals_that_are_off_alike_clear_each_other():
    sent = {id: part(TRUE[id], 0.5) for id in ("S0", "S12", "S16")}
    assert results_in_doubt({"S0": sent["S0"]}, FIRST)["S0"].cause == "total"
    assert not results_in_doubt(sent, FIRST)


def test_wrong_polls_are_held_alone_in_pairs_and_all_together():
    for sent in (*permutations(WRONG_POLLS, 1), *permutations(WRONG_POLLS, 2), WRONG_POLLS):
        assert len(polls_in_doubt(*sent)) == len(sent), sent


def test_a_surge_is_borne_out_only_by_one_of_like_size():
    assert not polls_in_doubt((25, 25, 44, 5), (28, 27, 39, 5))
    assert len(polls_in_doubt((25, 25, 44, 5), (4, 5, 88, 2))) == 2
