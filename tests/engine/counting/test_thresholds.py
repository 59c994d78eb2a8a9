import pytest

from seatcast.features.allocations.allocation import MissedThreshold
from tests.engine.counting.counting import count, district, refusal, seats


@pytest.mark.parametrize(
    ("rules", "size", "bar"),
    [
        ({"preset": "dhondt", "threshold_percent": 4.9}, 100, 14_700),
        ("denmark", 175, 6000),
        ("germany", 0, 15_000),
        ("israel", 120, 9750),
        ("netherlands", 150, 2000),
        ("new-zealand", 120, 15_000),
        ("norway", 169, 12_000),
        ("poland", 100, 15_000),
        ("slovakia", 150, 15_000),
        ("spain", 100, 9000),
        ("sweden", 349, 12_000),
        ("zug", 80, 9000),
        ("brazil-2010", 30, 10_000),
    ],
)
def test_a_threshold_met_exactly_is_passed_and_one_vote_less_is_not(rules, size, bar):
    met, missed = (
        count(rules, district([140_000, 160_000 - votes, votes], size)) for votes in (bar, bar - 1)
    )
    assert (met.seats["C"] > 0, met.missed_thresholds) == (True, [])
    assert missed.seats["C"] == 0
    assert {(miss.party, miss.threshold_votes) for miss in missed.missed_thresholds} == {("C", bar)}


def test_an_exempt_list_and_one_with_a_threshold_of_its_own():
    rules, votes = {"preset": "sainte-lague", "threshold_percent": 5}, district([60, 36, 4], 25)
    assert seats(rules, votes) == [16, 9, 0]
    assert seats(rules, votes, parties=[{"id": "C", "threshold_percent": 0}]) == [15, 9, 1]
    assert seats("sainte-lague", votes, parties=[{"id": "C", "threshold_percent": 7}]) == [16, 9, 0]


def test_others_count_towards_the_base():
    rules = {"preset": "dhondt", "threshold_percent": 43}
    allocation = count(rules, district({"A": 50, "B": 42, "Others": 8}, 10))
    assert allocation.seats == {"A": 10, "B": 0, "Others": 0}
    assert allocation.missed_thresholds == [MissedThreshold("B", "district", None, 42, 43, 42, 43)]


def test_spain_counts_blank_ballots_and_each_district_alone():
    assert seats("spain", district([970, 30], 40))[1] == 1
    assert seats("spain", district([970, 30], 40, blank=1))[1] == 0
    assert seats("spain", district([967, 30], 40, blank=3), district([10**6], 1, "Y"))[1] == 1


def test_polish_thresholds_fall_when_only_one_list_passes():
    votes = {"A": 400, "B": 35, "C": 45, "D": 55, "E": 29, "Minority": 20, "Others": 416}
    parties = [{"id": name, "threshold_percent": own} for name, own in [("C", 8), ("D", 8), ("Minority", 0)]]
    won = count("poland", district(votes, 50), parties=parties).seats
    assert {name for name in won if won[name]} == {"A", "B", "D", "Minority"}
    won = count("poland", district(votes | {"E": 50, "Others": 395}, 50), parties=parties).seats
    assert {name for name in won if won[name]} == {"A", "E", "Minority"}


def test_twelve_percent_in_a_swedish_district_wins_only_its_fixed_seats():
    rest = district([6000, 4000], 60, "S")
    allocation = count("sweden", district([500, 380, 120], 8, "N"), rest)
    assert (allocation.seats["C"], allocation.house) == (1, 68 + 39)
    assert count("sweden", district([501, 380, 119], 8, "N"), rest).seats["C"] == 0


@pytest.mark.parametrize(("rules", "wins"), [("germany", 3), ("new-zealand", 1)])
def test_constituencies_stand_in_for_the_threshold(rules, wins):
    enough, short = (
        count(rules, district([49, 47, 4], 0, constituency_seats={"C": n})) for n in (wins, wins - 1)
    )
    assert enough.seats["C"] == round(0.04 * enough.house)
    assert short.seats["C"] == 0


def test_a_danish_district_seat_is_a_way_in():
    big = district([50_000, 45_000], 100, "Big")
    assert count("denmark", big, district([900, 0, 1700], 1, "Small")).seats["C"] == 2
    assert count("denmark", big, district([1701, 0, 1700], 1, "Small")).seats["C"] == 0


def test_a_danish_quota_in_two_of_three_regions_is_a_way_in():
    def won(second):
        # Four districts of two seats make a region, whose 8,000 votes give a quota of 1,000.
        rows = [("R1", 250), ("R2", second)]
        small = [
            district([1750, 250 - votes, votes], 2, f"{r}-{n}", region=r)
            for r, votes in rows
            for n in range(4)
        ]
        return count("denmark", *small, district([50_000, 45_000], 100, "Big", region="R3")).seats["C"]

    assert (won(250), won(249)) == (3, 0)


def test_five_percent_in_one_district_of_zug_counts_everywhere():
    big = district([49_000, 48_500, 2500], 60, "Big")
    assert count("zug", big, district([500, 450, 50], 2, "Small")).districts[0].seats["C"] == 2
    assert count("zug", big, district([500, 451, 49], 2, "Small")).seats["C"] == 0


def test_all_of_several_tests():
    threshold = {"percent": 4, "all_of": [{"percent": 30, "scope": "district"}]}
    allocation = count(
        {"method": "hare", "threshold": threshold}, district([70, 30], 10, "N"), district([71, 29], 10, "S")
    )
    assert [each.seats["B"] for each in allocation.districts] == [3, 0]


@pytest.mark.parametrize("preset", ["dhondt", "germany"])
def test_nobody_passing_is_refused(preset):
    assert "No list passes the threshold" in refusal(
        {"preset": preset, "threshold_percent": 60}, district([1, 1], 5)
    )
