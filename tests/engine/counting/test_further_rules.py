"""Adams and Huntington-Hill, thresholds on the electorate, and the tiers of six countries, on made-up votes."""

import random
from fractions import Fraction

import numpy as np
import pytest

from seatcast.engine.declared.election import Election
from seatcast.engine.errors import InvalidInput
from seatcast.platform.validation import validate
from tests.engine.counting.compiled import ballot_of, simulate
from tests.engine.counting.counting import count, district, in_order, named, refusal, request, seats, table
from tests.engine.counting.test_simulated_count import compare, random_votes

SQUARED_DIVISORS = {"adams": lambda held: held**2, "huntington-hill": lambda held: held * (held + 1)}


def codes(allocation):
    return [warning.code for warning in allocation.warnings]


@pytest.mark.parametrize("preset", SQUARED_DIVISORS)
def test_divisors_from_zero_agree_with_a_count_seat_by_seat(preset):
    draw = random.Random(0)
    for _ in range(40):
        votes = [int(10 ** draw.uniform(3, 8)) for _ in range(draw.randint(1, 9))]
        held, size = [0] * len(votes), draw.choice([1, 3, 8, 20, 150])
        for _ in range(size):
            claims = [
                (not n, Fraction(v * v, SQUARED_DIVISORS[preset](n) or 1))
                for v, n in zip(votes, held, strict=True)
            ]
            held[claims.index(max(claims))] += 1
        assert seats(preset, district(votes, size)) == held


def test_a_tie_between_square_roots_is_a_tie():
    # A's ninth seat and B's second: 6,000 / √72 is 1,000 / √2.
    [tie] = count("huntington-hill", district([6000, 1000], 10)).ties
    assert (tie.between, tie.broken_by) == (["A", "B"], "lot")
    assert seats("huntington-hill", district([6001, 1000], 10)) == [9, 1]


def test_no_number_of_votes_takes_a_lists_only_seat():
    assert count("adams", district([9000, 10], 2)).districts[0].last_seat.votes_needed is None


def test_a_threshold_on_the_electorate():
    rules = {"method": "dhondt", "threshold": {"percent": 5, "of_electors": True}}
    answer = count(rules, district([4000, 500, 499], 10, electors=10_000))
    assert (in_order(answer.seats), answer.missed_thresholds[0].threshold_votes) == ([9, 1, 0], 500)
    assert "districts[0].electors" in refusal(rules, district([4000, 500], 10))
    assert "look like shares" in refusal(rules, district([60, 40], 10, electors=10_000))


@pytest.mark.parametrize(
    ("leader", "bonus"), [(2499, 0), (2500, 20), (2549, 20), (2550, 21), (3999, 49), (4400, 50)]
)
def test_the_greek_bonus_slides(leader, bonus):
    votes = [leader, 2100, 1700, 1003, 7]
    votes = named(votes) | {"Others": 10_000 - sum(votes)}
    plain = seats({"method": "hare", "threshold": 3}, district(votes, 300 - bonus))
    assert seats("greece", district(votes, 300)) == [plain[0] + bonus, *plain[1:]]


def test_a_welsh_independent_takes_one_seat():
    assert count("wales", district({"A": 200, "Jo Reed (Ind)": 700, "B": 150}, 6)).seats == {
        "A": 3,
        "B": 2,
        "Jo Reed (Ind)": 1,
    }


def test_a_regional_seat_takes_an_austrian_party_past_the_threshold():
    def austria(local):
        # The state's quota is 100,000 / 10 + 1.
        votes = [district([20_000, 20_000 - local, local], 4, "d1"), district([30_000, 30_000], 6, "d2")]
        rest = district([1_000_000, 730_000], 173, "d3", region="Rest")
        return count("austria", *(each | {"region": "State"} for each in votes), rest)

    assert (austria(10_000).seats["C"], austria(10_001).seats["C"]) == (0, 1)
    assert (austria(10_001).house, table(austria(10_001))[0]) == (183, [1, 0, 1])
    # A whole state's quota is no regional seat.
    assert (
        count("austria", district([5e5, 3e5, 3e4], 33, "Wien"), district([2e6, 2e6], 150, "Rest")).seats["C"]
        == 0
    )


def czech_reference(votes):
    def nearest(value):
        return int(value + Fraction(1, 2))

    def by_remainders(figures, size, quota, fill=True):
        won = [figure // quota for figure in figures]
        order = sorted(range(len(won)), key=lambda at: figures[at] % quota)
        for at in [at for at in order if won[at]][: max(sum(won) - size, 0)]:
            won[at] -= 1
        for at in order[::-1][: max(size - sum(won), 0) * fill]:
            won[at] += 1
        return won

    total = int(votes.sum())
    sizes = by_remainders(votes.sum(axis=1).tolist(), 200, nearest(Fraction(total, 200)))
    votes = votes * (20 * votes.sum(axis=0) >= total)
    quotas = [nearest(Fraction(sum(row), size + 2)) for row, size in zip(votes.tolist(), sizes, strict=True)]
    won = np.array(
        [by_remainders(*each, fill=False) for each in zip(votes.tolist(), sizes, quotas, strict=True)]
    )
    unused, left = votes - won * np.array(quotas)[:, None], 200 - int(won.sum())
    quota = nearest(Fraction(int(unused.sum()), left + 1))
    for party, due in enumerate(by_remainders(unused.sum(axis=0).tolist(), left, quota) if left else ()):
        won[np.argsort(-unused[:, party])[:due], party] += 1
    return won.tolist()


def test_czech_regions_agree_with_the_acts_steps():
    draw = np.random.default_rng(0)
    for _ in range(12):
        votes = (draw.uniform(1, 4, (14, 1)) * draw.dirichlet(draw.gamma(2, 20, 8), 14) * 2e5).astype(int) + 1
        answer = count("czechia", *(district(row, 0, f"d{at}") for at, row in enumerate(votes.tolist())))
        assert (table(answer), answer.house, answer.warnings) == (czech_reference(votes), 200, [])


def test_czech_thresholds_fall_point_by_point():
    parties = [{"id": "B", "threshold_percent": 11}]
    answer = count("czechia", district([84_000, 9_500, 3_600, 2_900], 0), parties=parties)
    assert [party for party, won in answer.seats.items() if won] == ["B", "A", "C"]


def hungarian(lists, *constituencies, **more):
    inside = [{"id": f"c{at}", "votes": named(votes)} for at, votes in enumerate(constituencies)]
    return district(lists, 0, constituencies=inside, **more)


def test_hungarian_lists_gain_their_losers_votes_and_their_winners_leads():
    answer = count(
        "hungary", hungarian([50_000, 40_000, 4_000], [30_000, 20_000, 9_000], [10_000, 12_000, 15_000])
    )
    # C holds its constituency, but fails the threshold on its list votes alone.
    lists = seats("dhondt", district([50_000 + 9_999 + 10_000, 40_000 + 20_000 + 12_000], 93))
    assert (in_order(answer.seats), answer.unplaced) == ([lists[0] + 1, lists[1], 1], {})
    assert "not as shares" in refusal("hungary", hungarian([50_000, 40_000], [60, 40]))
    assert "no_votes_to_carry" in codes(
        count("hungary", district([5000, 4000], 0, constituency_seats={"A": 106}))
    )


@pytest.mark.parametrize(("minority", "won"), [(999, 0), (1000, 1), (15_000, 1), (40_000, 10)])
def test_a_hungarian_minority_needs_a_quarter_of_a_quota(minority, won):
    # The quota leaves out D, which fails: 372,000 / 93 / 4.
    votes = district([200_000, 172_000 - minority, minority, 9_000], 0)
    answer = count("hungary", votes, parties=[{"id": "C", "threshold_percent": 0}])
    assert (answer.seats["C"], answer.house) == (won, 93)


@pytest.mark.parametrize(
    ("votes", "alone"),
    [
        # C lends its votes to A and B, and D has too few to.
        ([30_000, 10_000, 1_000, 999, 58_001], [41_000, 58_001]),
        # Under 10% together, A is on its own.
        ([7_000, 1_500, 1_400, 900, 89_200], [7_000, 89_200]),
        # Over 10% together, but none has 3%.
        ([2_900, 2_900, 2_900, 2_900, 88_400], [0, 88_400]),
    ],
)
def test_italian_coalitions(votes, alone):
    hare = {"method": {"type": "hare", "quota": {"rounding": "floor"}}}
    won = seats("italy", district(votes, 0), alliances=[list("ABCD")])
    assert [sum(won[:4]), won[4]] == seats(hare, district(alone, 245))
    assert [bool(n) for n in won[:4]] == [n >= 3_000 for n in votes[:4]]


def test_italian_allies_pool_their_first_votes():
    votes = hungarian([30_000, 25_000, 45_000], [2_500, 3_000, 4_500], [2_000, 1_000, 7_000])
    answer = count("italy", votes, alliances=[["A", "B"]])
    assert [each.party for each in answer.districts[0].constituencies] == ["B", "C"]
    assert (answer.house, answer.entitlements[0].last_seat.party in ("A + B", "C")) == (247, True)
    assert "joint_seats_to_largest_ally" in codes(answer)


def test_constituencies_under_a_coalitions_name_count_towards_it():
    nation = district([400_000, 200_000, 400_000], 0, constituency_seats={"Right": 120, "C": 35})
    more = {
        "parties": list("ABC"),
        "alliances": [["A", "B"]],
        "coalitions": {"Right": ["A", "B"], "BC": ["B", "C"]},
    }
    answer = count("italy", nation, **more)
    assert (answer.coalitions, answer.warnings) == ({"Right": 147 + 120, "BC": 49 + 98 + 35}, [])
    with pytest.raises(InvalidInput, match="A forecast gives seats to parties"):
        validate(Election, {"rules": "italy", "districts": [nation], **more})


def test_seats_that_fit_neither_tier_are_refused():
    assert "levelling_seats" in refusal("italy", district([6000, 4000], 617, constituency_seats={"A": 231}))


@pytest.mark.parametrize("preset", ["hungary", pytest.param("italy", marks=pytest.mark.slow)])
def test_a_simulated_parallel_tier_agrees_with_the_exact_count(preset):
    more = {
        "parties": [{"id": "E", "threshold_percent": 0}],
        "alliances": [["A", "B", "C"]] * (preset == "italy"),
    }
    election = request(preset, hungarian([60_000] * 5, *[[20_000] * 5] * 3), **more)
    ballot, draw = ballot_of(election), np.random.default_rng(0)
    lists = draw.multinomial(300_000, draw.dirichlet([2, 1, 0.3, 2, 0.1], 24)) + 1
    first = draw.multinomial(100_000, draw.dirichlet([2] * 5, (24, 3))) + 1
    column = np.array(["ABCDE".find(name) for name in ballot.names])
    table, seats_in = ballot.districts, ballot.constituencies
    shares = first[:, seats_in.contest, column[seats_in.party]] * seats_in.real / 1e5
    fast = simulate(election, ballot, (lists[:, column[table.party]] * table.real).T, constituencies=shares.T)
    for at in range(24):
        exact = count(preset, hungarian(lists[at].tolist(), *first[at].tolist()), **more).seats
        assert dict(zip(ballot.names[:5], fast.parties[:5, at], strict=True)) == exact


@pytest.mark.slow
def test_a_simulated_threshold_on_the_electorate_agrees_with_the_exact_count():
    rules = {"method": "dhondt", "threshold": {"percent": 4, "of_electors": True, "scope": "district"}}
    districts = (district([2000] * 5, 20, f"d{at}", electors=900_000) for at in range(3))
    compare(request(rules, *districts), random_votes(np.random.default_rng(0), (15,)) + 9000)
