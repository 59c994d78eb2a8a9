from seatcast.wording import for_operator
from tests.engine.counting.counting import count, district, people, refusal, seats

SPLINTERED = [300, 260, 240, 200]


def test_a_half_in_the_quotient_rounds_down_and_more_rounds_up():
    assert seats("brazil-2010", district([302, 100], 4)) == [3, 1]
    assert seats("brazil-2010", district([303, 100], 4)) == [4, 0]
    assert seats("brazil-2010-paper", district([302, 100], 4)) == [4, 0]


def test_shares_are_not_rounded():
    assert seats("brazil-2010", district([0.76, 0.24], 4)) == [4, 0]
    assert seats("brazil-2010", district([75.5, 25.1], 4)) == [4, 0]


def test_where_no_list_has_the_quotient():
    votes = district(SPLINTERED, 2, candidates=people(A=[110, 100, 90], B=[130, 130], C=[240], D=[150, 50]))
    assert seats("brazil-2010", votes) == [0, 0, 1, 1]
    assert seats("brazil", votes) == [1, 1, 0, 0]
    assert count("brazil-2010-paper", votes).vacant == 2
    assert "Give every list's `candidates`" in refusal("brazil-2010", district(SPLINTERED, 2))


def test_a_candidate_with_exactly_a_tenth_of_the_quotient_is_seated():
    def won(second):
        return seats(
            "brazil-2018", district([2000, 1000], 3, candidates=people(A=[1800, second], B=[600, 400]))
        )

    assert (won(100), won(99)) == ([2, 1], [1, 2])


def test_the_last_phase_has_no_floor():
    allocation = count("brazil-2018", district([2000, 1000], 3, candidates=people(A=[1900, 0], B=[990, 10])))
    assert [person.id for person in allocation.districts[0].elected] == ["A1", "B1", "A2"]


def test_eighty_percent_of_the_quotient_exactly():
    assert seats("brazil-2022", district([2200, 800], 3)) == [2, 1]
    assert seats("brazil-2022", district([2201, 799], 3)) == [3, 0]
    assert seats("brazil-2018", district([2201, 799], 3)) == [2, 1]


def test_the_ruling_opens_the_last_phase_to_every_list():
    votes = district([2249, 751], 3, candidates=people(A=[1999, 150, 100], B=[751]))
    assert seats("brazil-2022", votes) == [3, 0]
    assert seats("brazil", votes) == [2, 1]


def test_without_candidates_the_answer_says_that_floors_are_ignored():
    assert "floors" in for_operator(count("brazil-2018", district([2000, 1000], 3)).warnings)[0]
    assert not count("brazil-2010", district([2000, 1000], 3)).warnings


def test_candidates_with_more_votes_than_their_list_are_refused():
    assert "more than the list" in refusal("brazil", district([10], 1, candidates=people(A=[6, 5])))


def test_equal_lists_are_no_tie_where_personal_votes_decide():
    allocation = count(
        "brazil-2010", district([100, 100, 100], 1, candidates=people(A=[60, 40], B=[90], C=[70]))
    )
    assert (allocation.seats["B"], allocation.ties) == (1, [])
    assert allocation.districts[0].last_seat.next == "C1 (C)"
    allies = count(
        "finland", district([100, 100], 1, candidates=people(A=[60], B=[90])), alliances=[["A", "B"]]
    )
    assert (allies.seats["B"], allies.ties) == (1, [])
