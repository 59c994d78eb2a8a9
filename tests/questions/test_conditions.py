import numpy as np
import pytest

from seatcast.engine.declared.election import District, Election, Party
from seatcast.engine.errors import InvalidInput
from seatcast.features.questions.conditions import Condition, Question, SeatRange, answer
from seatcast.wording.chances import as_percent, in_words, with_figure
from tests.engine.outcomes.given_draws import draws_of

ELECTION = Election(
    rules="dhondt",
    parties=(Party(id="P0", name="The First"), Party(id="P1"), Party(id="P2")),
    districts=(District(id="D", name="Dale", seats=10, votes={"P0": 5, "P1": 4, "Local": 1}),),
    groups={"Pair": ("p1", "P2")},
    coalitions={"All": ("the first", "pair")},
)


def odds(drawn, given=(), absent=(), bank_variance=0, **condition):
    question = Question(ask=(Condition(**condition),), given=given)
    return answer(question, ELECTION, draws_of(drawn, absent), bank_variance)


def test_half_of_the_seats_is_no_majority_and_a_tie_is_no_lead():
    seats = [[6, 5, 5, 4], [4, 5, 5, 6], [0, 0, 0, 0]]

    assert odds(seats, parties=("P0",), majority=True).probability == 0.25
    assert odds(seats, parties=("P0",), majority=False).probability == 0.75
    assert odds(seats, parties=("P0",), largest=True).probability == 0.25
    assert odds(seats, parties=("P0",), more_than=("P1",)).probability == 0.25
    assert odds(seats, parties=("P0",), seats=SeatRange(min=5, max=5)).probability == 0.5


def test_empty_seats_lower_the_line_and_help_no_one_to_it():
    seats = [[5], [3], [2]]

    assert odds(seats, absent=[2], parties=("P0",), majority=True).probability == 1
    assert odds(seats, absent=[2], parties=("P1", "P2"), majority=True).probability == 0


def test_names_groups_and_local_candidates_can_be_asked_about():
    seats = [[4, 6], [3, 2], [3, 2]]

    assert odds(seats, parties=("Pair", "P1"), seats=SeatRange(min=6, max=6)).probability == 0.5
    assert odds(seats, parties=("Pair",), largest=True).probability == 0.5
    assert odds(seats, district="dale", winner="the first").probability == 1
    assert odds(seats, district="D", winner="LOCAL").probability == 0
    assert odds(seats, parties=("all",), seats=SeatRange(min=10)).probability == 1


def test_thirty_matching_draws_are_enough_and_fewer_are_not():
    seats = [np.arange(100), np.zeros(100), np.zeros(100)]

    def given(least):
        condition = Condition(parties=("P0",), seats=SeatRange(min=least))
        return odds(seats, (condition,), parties=("P0",), largest=True)

    assert (given(70).draws, with_figure(given(70).probability, 30)) == (30, "very likely (30 of 30 draws)")
    assert 0.02 < given(70).standard_error < 0.04
    with pytest.raises(InvalidInput, match="29 of the 100"):
        given(71)


def test_a_finite_bank_widens_the_error():
    seats = [np.tile([6, 4], 5000), np.tile([4, 6], 5000), np.zeros(10_000)]

    found = odds(seats, bank_variance=1 / 400, parties=("P0",), majority=True)

    assert found.standard_error == pytest.approx(0.5 * (1 / 10_000 + 1 / 400) ** 0.5)


def test_no_probability_is_worded_as_certain():
    assert [as_percent(p) for p in (0, 0.004, 0.01, 0.5, 0.99, 0.996, 1)] == [
        *("<1%", "<1%", "1%", "50%", "99%", ">99%", ">99%")
    ]
    assert (in_words(0, 10**9), in_words(1, 10**9)) == ("extremely unlikely", "almost certain")
