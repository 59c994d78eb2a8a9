import random
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from votelib.evaluate.proportional import HighestAverages, LargestRemainder

from seatcast.engine.declared.presets import PRESETS
from tests.engine.counting import reference
from tests.engine.counting.compiled import ballot_of, simulate
from tests.engine.counting.counting import (
    NAMES,
    ONE_ROUND_PRESETS,
    count,
    district,
    in_order,
    named,
    people,
    request,
    seats,
    table,
)

# Small counts tie often, and large ones are past what single precision holds.
VOTES = st.one_of(
    *(st.lists(st.integers(0, most), min_size=1, max_size=8).filter(any) for most in (12, 5000, 10**12))
)
SEATS = st.one_of(st.integers(1, 12), st.integers(1, 200))


def check(allocation, expected, tied):
    assert bool(allocation.ties) == tied
    assert allocation.house == sum(expected)
    assert tied or in_order(allocation.seats) == expected


def country(seed, districts=4, parties=5):
    """Votes that are far from even between districts, so that parties are often over-represented."""
    draw = random.Random(seed)
    sizes = [draw.randint(3, 7) for _ in range(districts)]
    scales = [draw.choice([1, 1, 5]) for _ in sizes]
    votes = [[scale * (1 + int(10**5 * draw.random() ** 3)) for _ in range(parties)] for scale in scales]
    return (
        votes,
        sizes,
        [district(row, size, f"d{at}") for at, (row, size) in enumerate(zip(votes, sizes, strict=True))],
    )


@settings(max_examples=300)
@given(
    VOTES, SEATS, st.sampled_from(["dhondt", "sainte-lague"]), st.sampled_from(["1", "1.4", "0.7"]), st.data()
)
def test_divisor_methods(votes, size, kind, first, data):
    caps = data.draw(st.none() | st.lists(st.integers(0, size), min_size=len(votes), max_size=len(votes)))
    rules = {"method": {"type": kind, "first_divisor": float(first)}}
    allocation = count(rules, district(votes, size, list_lengths=named(caps or {})))
    check(allocation, *reference.averages(votes, size, 1 if kind == "dhondt" else 2, first, caps=caps))


@settings(max_examples=300)
@given(VOTES, SEATS, st.sampled_from(["hare", "droop", "slovakia"]))
def test_quota_methods(votes, size, preset):
    exact = Fraction(sum(votes), size + (preset != "hare"))
    quota = {"hare": exact, "droop": exact // 1 + 1, "slovakia": (exact + Fraction(1, 2)) // 1 or exact}[
        preset
    ]
    if not -1 <= size - sum(v // quota for v in votes) <= sum(map(bool, votes)):
        quota = exact
    allocation = count({"preset": preset, "threshold": None}, district(votes, size))
    check(allocation, *reference.remainders(votes, size, quota))


@pytest.mark.parametrize(
    ("preset", "oracle"),
    [
        ("dhondt", HighestAverages("d_hondt")),
        ("sainte-lague", HighestAverages("sainte_lague")),
        ("hare", LargestRemainder("hare")),
        ("droop", LargestRemainder("droop")),
    ],
)
@given(votes=st.lists(st.integers(1000, 10**7), min_size=2, max_size=8), size=st.integers(1, 60))
def test_votelib_agrees(preset, oracle, votes, size):
    allocation = count(preset, district(votes, size))
    assume(not allocation.ties)
    theirs = oracle.evaluate(named(votes), size)
    assert allocation.seats == {name: theirs.get(name, 0) for name in allocation.seats}


@pytest.mark.parametrize(
    ("preset", "first_floor", "phases", "counts_unfilled"),
    [
        ("brazil-2010", 0, [(100, 0)], False),
        ("brazil-2018", 10, [(0, 10), (0, 0)], False),
        ("brazil-2022", 10, [(80, 20), (80, 0)], True),
        ("brazil", 10, [(80, 20), (0, 0)], True),
    ],
)
def test_brazil(preset, first_floor, phases, counts_unfilled):
    for seed in range(80):
        draw = random.Random(seed)
        personal = [
            [1 + int(10**5 * draw.random() ** 8) for _ in range(draw.randint(1, 9))] for _ in range(6)
        ]
        votes, size = [sum(each) + draw.randint(0, 9000) for each in personal], draw.randint(6, 14)
        expected = reference.brazil(votes, personal, size, first_floor, phases, counts_unfilled)
        assert seats(preset, district(votes, size, candidates=people(**named(personal)))) == expected


def test_norway():
    for seed in range(60):
        votes, sizes, districts = country(seed)
        assert table(count("norway", *districts)) == reference.norway(votes, sizes)


def test_norway_with_a_party_that_misses_a_district():
    for seed in range(30):
        votes, sizes, districts = country(seed)
        votes[0][0] = districts[0]["votes"]["A"] = 0
        assert table(count("norway", *districts)) == reference.norway(votes, sizes)


def test_denmark():
    region_seats, regions = {"N": 3, "S": 2}, "NNSS"
    rules = {"preset": "denmark", "compensation": {"levelling_seats": 5, "region_seats": region_seats}}
    for seed in range(100):
        votes, sizes, districts = country(seed)
        allocation = count(rules, *(d | {"region": r} for d, r in zip(districts, regions, strict=True)))
        assert table(allocation) == reference.denmark(votes, sizes, regions, region_seats)


@pytest.mark.slow
def test_denmark_near_2022_in_both_counts():
    sizes = [17, 11, 10, 2, 20, 12, 17, 18, 13, 15]
    region_seats = {"Hovedstaden": 11, "Sjælland-Syddanmark": 15, "Midtjylland-Nordjylland": 14}
    regions = np.repeat(list(region_seats), [4, 3, 3]).tolist()
    # The national percent of 2022, from Danmarks Statistik. The districts' own are made up.
    percent = np.array([27.5, 13.3, 9.3, 8.3, 8.1, 7.9, 5.5, 5.1, 3.8, 3.7, 3.3, 2.6])
    draw = np.random.default_rng(0)
    noise = draw.lognormal(0, 0.03, (200, 1, 12)) * draw.lognormal(0, 0.1, (200, 10, 12))
    draws = (260 * np.outer(sizes, percent) * noise).astype(int)

    def districts(votes):
        rows = enumerate(zip(votes, sizes, regions, strict=True))
        return [district(row, size, f"d{at}", region=region) for at, (row, size, region) in rows]

    election = request("denmark", *districts(draws[0].tolist()))
    ballot = ballot_of(election)
    fast = simulate(election, ballot, draws[:, ballot.districts.contest, ballot.districts.party].T).lists
    clauses = set()
    for number, votes in enumerate(draws.tolist()):
        expected, exact = (
            reference.denmark(votes, sizes, regions, region_seats),
            count("denmark", *districts(votes)),
        )
        clauses |= {clause.id for clause in exact.clauses}
        if not exact.ties:
            assert table(exact) == expected
            assert (
                fast[:, number] == np.array(expected)[ballot.districts.contest, ballot.districts.party]
            ).all()
    assert "overhang" in clauses


def test_israel_near_half_of_the_votes():
    capped = 0
    for seed in range(60):
        draw = random.Random(seed)
        votes = [draw.randint(200_000, 500_000) for _ in range(7)]
        votes.append(int(sum(votes) * draw.uniform(0.96, 1.01)))
        allocation = count("israel", district(votes, 120))
        assert in_order(allocation.seats) == reference.israel(votes, 120)
        capped += bool(allocation.clauses)
    assert capped > 10


def test_scotland_with_ties_and_an_individual():
    for seed in range(150):
        draw = random.Random(seed)
        votes = [6000 * draw.randint(1, 8) for _ in range(4)]
        wins = [draw.randint(0, 5), draw.randint(0, 3), 0, draw.randint(0, 1)]
        region = district(votes, 0, constituency_seats=named(wins))
        allocation = count("scotland", region, parties=[{"id": "D", "individual": True}])
        expected = reference.scotland(votes, wins, {3})
        assert any(tie.broken_by == "lot" for tie in allocation.ties) == (expected is None)
        assert expected in (None, in_order(allocation.seats))


def test_germany_with_short_lists():
    rules = {"preset": "germany", "threshold_percent": 0, "bonus": None, "compensation": {"house_seats": 60}}
    for seed in range(30):
        votes, _, districts = country(seed)
        draw = random.Random(seed)
        names = [[draw.randint(0, 15) for _ in row] for row in votes]
        states = (d | {"seats": 0, "list_lengths": named(n)} for d, n in zip(districts, names, strict=True))
        allocation = count(rules, *states)
        assert table(allocation) == reference.germany(votes, 60, names)
        assert allocation.house + allocation.vacant == 60


def test_sweden():
    rules = {"preset": "sweden", "threshold_percent": 0, "compensation": {"levelling_seats": 2}}
    for seed in range(60):
        votes, sizes, districts = country(seed)
        assert table(count(rules, *districts)) == reference.sweden(votes, sizes, 2)


@pytest.mark.parametrize("most", [4, 1000])
def test_the_biproportional_table_is_the_best_one_and_a_tie_is_a_second(most):
    rules = {"method": "sainte-lague", "biproportional": {"votes_per_seat": False}}
    for seed in range(60):
        draw = random.Random(seed)
        votes, sizes = (
            [[draw.randint(1, most) for _ in range(3)] for _ in range(3)],
            draw.choices([1, 2, 3], k=3),
        )
        allocation = count(rules, *(district(votes[at], sizes[at], f"d{at}") for at in range(3)))
        best = reference.best_tables(votes, sizes, in_order(allocation.seats))
        assert table(allocation) in best
        assert any(tie.step == "biproportional" for tie in allocation.ties) == (len(best) > 1)


NO_DISTRICT_SEATS = ("germany", "new-zealand", "hungary", "italy")


@pytest.mark.parametrize("preset", ONE_ROUND_PRESETS)
def test_seats_add_up_and_the_order_of_the_input_sways_nothing_not_even_a_lot(preset):
    draw = random.Random(1)
    rule = PRESETS[preset]
    size = (
        0
        if rule.seats_by_votes or preset in NO_DISTRICT_SEATS
        else 1
        if rule.method and rule.method.fills_one_seat
        else 5
    )
    districts = [district(draw.choices([200, 400, 400], k=4), size, f"d{at}") for at in range(3)]
    shuffled = [
        each | {"votes": dict(draw.sample(list(each["votes"].items()), 4))} for each in districts[::-1]
    ]
    first = count(preset, *districts, parties=list(NAMES[:4]))
    second = count(preset, *shuffled, parties=list(NAMES[3::-1]))
    assert (first.seats, first.districts, first.ties) == (second.seats, second.districts[::-1], second.ties)
    added = {"denmark": 40, "germany": 630, "new-zealand": 120, "norway": 3, "sweden": 39}.get(preset, 0)
    added += {"czechia": 200, "hungary": 93, "italy": 245}.get(preset, 0)
    assert first.house == 3 * size + added == sum(map(sum, table(first))) + sum(first.unplaced.values())
