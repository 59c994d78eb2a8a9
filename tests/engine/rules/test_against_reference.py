import random
from fractions import Fraction

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from votelib.evaluate.proportional import HighestAverages, LargestRemainder

from seatcast.engine.rules.presets import PRESETS
from tests.engine.rules import reference
from tests.engine.rules.counting import NAMES, count, district, in_order, named, people, seats, table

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


def test_denmark():
    rules = {"preset": "denmark", "compensation": {"levelling_seats": 5}}
    for seed in range(60):
        votes, sizes, districts = country(seed)
        assert seats(rules, *districts) == reference.denmark(votes, sizes, 5)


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


@pytest.mark.parametrize("preset", PRESETS)
def test_seats_add_up_and_the_order_of_the_input_sways_nothing_not_even_a_lot(preset):
    draw = random.Random(1)
    size = {"plurality": 1, "germany": 0, "new-zealand": 0}.get(preset, 5)
    districts = [district(draw.choices([200, 400, 400], k=4), size, f"d{at}") for at in range(3)]
    shuffled = [
        each | {"votes": dict(draw.sample(list(each["votes"].items()), 4))} for each in districts[::-1]
    ]
    first = count(preset, *districts, parties=list(NAMES[:4]))
    second = count(preset, *shuffled, parties=list(NAMES[3::-1]))
    assert (first.seats, first.districts, first.ties) == (second.seats, second.districts[::-1], second.ties)
    added = {"denmark": 40, "germany": 630, "new-zealand": 120, "norway": 3, "sweden": 39}.get(preset, 0)
    assert first.house == 3 * size + added == sum(map(sum, table(first))) + sum(first.unplaced.values())
