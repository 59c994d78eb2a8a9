import pytest

from seatcast.wording import for_operator
from tests.engine.counting.counting import count, district, refusal, seats, table


def first_votes(*tables):
    return [{"id": f"c{number}", "votes": votes} for number, votes in enumerate(tables)]


def sized(preset, house):
    return {"preset": preset, "compensation": {"house_seats": house}}


def test_overhang_grows_the_house_in_new_zealand():
    allocation = count("new-zealand", district([50, 49, 1], 120, constituency_seats={"C": 4}))
    assert (allocation.seats, allocation.house) == ({"A": 60, "B": 59, "C": 4}, 123)


@pytest.mark.parametrize(("preset", "house"), [("new-zealand", 120), ("germany", 630)])
def test_an_independent_keeps_the_seat_and_the_lists_share_the_rest(preset, house):
    allocation = count(preset, district([40, 35, 25], 0, constituencies=first_votes({"Lone": 9, "A": 5})))
    assert (allocation.seats["Lone"], allocation.house) == (1, house)
    assert allocation.districts[0].seats["Lone"] == 1


def test_german_leaders_sit_in_order_of_their_share_as_far_as_second_votes_cover_them():
    leaders = first_votes({"A": 400, "B": 390}, {"A": 60, "B": 10}, {"A": 30, "B": 20}, {"D": 9, "B": 1})
    allocation = count(sized("germany", 6), district([330, 330, 330, 10], 0, constituencies=leaders))
    assert allocation.seats == {"A": 2, "B": 2, "C": 2, "D": 0}
    assert [each.seated for each in allocation.districts[0].constituencies] == [False, True, True, False]


def test_a_german_majority_of_the_counted_votes_gets_added_seats():
    allocation = count("germany", district({"A": 45_001, "B": 44_999, "Others": 10_000}, 0))
    assert (allocation.seats["A"], allocation.seats["B"], allocation.house) == (316, 315, 631)


def test_a_scottish_region_does_not_grow():
    assert seats("scotland", district([40, 35, 25], 16, constituency_seats={"A": 9})) == [9, 4, 3]


@pytest.mark.parametrize("stated", [0, 7, 9, 16])
def test_scottish_seats_may_be_the_list_seats_the_constituencies_or_both(stated):
    assert (
        count("scotland", district([40, 35, 25], stated, constituency_seats={"A": 8, "Lone": 1})).house == 16
    )


@pytest.mark.parametrize("stated", [0, 50, 70, 120])
def test_so_may_those_of_new_zealand(stated):
    assert (
        count("new-zealand", district([55, 45], stated, constituency_seats={"A": 40, "B": 30})).house == 120
    )


@pytest.mark.parametrize("stated", [72, 121, 126])
def test_seats_that_could_mean_two_things_are_refused(stated):
    assert "house_seats" in refusal("new-zealand", district([55, 45], stated, constituency_seats={"A": 2}))


def test_seats_that_include_the_levelling_seats():
    assert count("norway", district([60, 40], 100, "N"), district([50, 50], 69, "S")).house == 169
    assert "fixed seats" in refusal("sweden", district([60, 40], 300, "N"), district([50, 50], 49, "S"))


def test_a_house_of_another_size_than_the_laws_is_pointed_out():
    assert for_operator(count("norway", district([60, 40], 10)).warnings) == [
        "The house has 11 seats here, and 169 in law."
    ]


def test_a_swedish_seat_is_given_back_only_in_a_district_of_three_or_more():
    rules = {"preset": "sweden", "compensation": {"levelling_seats": 0}}
    big = district([1000, 9000], 7, "Big")
    assert table(count(rules, big, district([95, 5], 3, "Small"))) == [[1, 6], [0, 3]]
    assert table(count(rules, big, district([95, 5], 2, "Small"))) == [[0, 7], [2, 0]]


def test_levelling_seats_may_be_left_unplaced():
    rules = {"preset": "denmark", "compensation": {"placing": "none"}}
    allocation = count(rules, district([60, 40], 70, "N"), district([50, 50], 65, "S"))
    assert (allocation.house, sum(allocation.unplaced.values())) == (175, 40)


def test_compensation_by_region():
    compensation = {"method": "sainte-lague", "scope": "region", "levelling_seats": 2, "placing": "by-party"}
    rows = [([60, 40], "a", "N"), ([70, 30], "b", "N"), ([10, 90], "c", "S")]
    districts = [district(votes, 1, id, region=region) for votes, id, region in rows]
    allocation = count({"method": "plurality", "compensation": compensation}, *districts)
    assert table(allocation) == [[1, 1], [2, 0], [0, 3]]
    assert [each.area for each in allocation.entitlements] == ["N", "S"]


def test_constituencies_beside_lists_with_no_compensation():
    rules = {"method": "dhondt", "constituencies": True}
    assert seats(rules, district([51, 49], 10, constituency_seats={"A": 6})) == [8, 2]


def test_the_strongest_list_of_a_district_of_zug_gets_a_seat():
    free = {"preset": "zug", "biproportional": {"strongest_gets_seat": False}}
    districts = district([400, 390, 210], 1, "Small"), district([2400, 400, 1200], 4, "Big")
    assert table(count(free, *districts))[0] == [0, 1, 0]
    assert table(count("zug", *districts))[0] == [1, 0, 0]


def test_a_party_owed_more_than_its_districts_hold_is_refused():
    districts = district({"A": 9000}, 1, "N"), district({"B": 900}, 5, "S")
    assert "No table of seats exists: A" in refusal(
        "zug", *districts, parties=[{"id": "B", "threshold_percent": 0}]
    )


def test_an_independent_on_the_regional_ballot_takes_one_seat_at_most():
    votes = district([40, 35, 25], 16, constituency_seats={"A": 9}, list_lengths={"A": 0, "C": 1})
    assert seats("scotland", votes) == [9, 6, 1]
