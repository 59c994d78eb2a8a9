"""Totals, subtotals, bookkeeping and progress, under any name, never change the seats without a question."""

import os
import random
import string
from collections import Counter

import numpy as np

from seatcast.reading.asking import Unclear
from tests.reading.files import election, read
from tests.reading.offices import written

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 150))
PARTIES = ["Harbour", "Meadow", "Summit", "Valley"]


def made_up(rng, *, alphabet=string.ascii_lowercase + "äłøж票"):
    return " ".join(
        "".join(rng.choices(alphabet, k=rng.randint(4, 9))) for _ in range(rng.randint(1, 3))
    ).title()


def seats(votes, size):
    """D'Hondt, which in one seat is plurality. Every name but `others` can win."""
    quotients = [
        (count / k, name) for name, count in votes.items() if name != "others" for k in range(1, size + 1)
    ]
    return Counter(name for _, name in sorted(quotients, reverse=True)[:size])


def extras(rng, counted):
    """Each is a function of a district's votes, and of a number that is its own."""
    total, pair, turnout = sum, rng.sample(range(len(PARTIES)), 2), rng.uniform(0.45, 0.85)
    bookkeeping = [
        lambda votes, own: total(votes),
        lambda votes, own: votes[pair[0]] + votes[pair[1]],
        lambda votes, own: total(votes) + 40 + own,
        lambda votes, own: int(total(votes) / turnout) + own,
        lambda votes, own: int(total(votes) / turnout) - total(votes) + own,
        lambda votes, own: total(votes) // 60 + own,
        lambda votes, own: max(votes) - sorted(votes)[-2],
    ]
    progress = [
        [lambda votes, own: round(100 * counted)],
        [lambda votes, own: round(counted * (200 + own)), lambda votes, own: 200 + own],
    ]
    return rng.sample(bookkeeping, rng.randint(counted == 1, 3)), rng.choice(progress) * (counted < 1)


def example(seed):
    rng = random.Random(seed)
    size, kind = rng.choice((1, 1, 5, 12)), rng.choice(("results", "results", "more districts"))
    counted = rng.choice((1, 1, 0.1, 0.3, 0.55)) if kind == "results" else 1
    previous = {
        f"D{n}x": [rng.randint(3000, 20_000) for _ in PARTIES] for n in range(rng.choice((1, 2, 3, 8)))
    }
    declared = election(
        rules="plurality" if size == 1 else "dhondt",
        parties=PARTIES,
        districts=[
            {
                "id": id,
                "seats": size,
                "votes": dict(zip(PARTIES, votes, strict=True)) if kind == "results" else {},
            }
            for id, votes in previous.items()
        ],
    )
    votes = {
        id: [int(one * counted * rng.uniform(0.85, 1.15)) for one in before]
        for id, before in previous.items()
    }
    bookkeeping, progress = extras(rng, counted)
    figures = [(party, lambda votes, own, at=at: votes[at]) for at, party in enumerate(PARTIES)]
    for figure in (*bookkeeping, *progress):
        figures.insert(rng.randint(0, len(figures)), (made_up(rng), figure))
    places = list(votes.items())
    if len(places) > 1 and counted == 1 and rng.random() < 0.5:
        start = rng.randrange(len(places) - 1)
        end = rng.randint(start + 2, len(places))
        places.insert(
            rng.choice((start, end)),
            (made_up(rng), np.sum([own for _, own in places[start:end]], 0).tolist()),
        )
    table = [[id, *(figure(own, 7 * at) for _, figure in figures)] for at, (id, own) in enumerate(places)]
    names = [name for name, _ in figures]
    if rng.random() < 0.5:
        rows = [["district", *names], *table]
    else:
        beside = [at for at, name in enumerate(names) if name not in PARTIES and rng.random() < 0.5]
        rows = [["district", "party", "votes", *(names[at] for at in beside)]]
        for id, *cells in table:
            rows += [
                [id, name, cells[at], *(cells[one] for one in beside)]
                for at, name in enumerate(names)
                if at not in beside
            ]
    if progress and rng.random() < 0.3:
        rows = [
            [*row, round(100 * counted) if number else "counted_percent"] for number, row in enumerate(rows)
        ]
    right = {id: seats(dict(zip(PARTIES, own, strict=True)), size) for id, own in votes.items()}
    return kind, written(rows), declared, size, counted, right


def outcome(kind, content, declared, size, **options):
    """The seats by district, and whether any count is final."""
    found, _ = read(kind, content, declared, **options)
    if kind != "results":
        return {district.id: seats(district.votes, size) for district in found}, True
    votes = {
        id: dict(zip(rows["party"], rows["votes"], strict=True)) for id, rows in found.groupby("district")
    }
    return {id: seats(own, size) for id, own in votes.items()}, (found["counted_percent"] == 100).any()


def test_the_seats_never_change_without_a_question():
    ends = Counter()
    for seed in range(EXAMPLES):
        kind, content, declared, size, counted, right = example(seed)
        try:
            found = outcome(kind, content, declared, size)
        except Unclear as error:
            ends[outcome(kind, content, declared, size, **error.mapping) == (right, counted == 1)] += 1
        else:
            assert found == (right, counted == 1), f"Seed {seed}:\n{content}"
            ends["no question"] += 1
    assert ends["no question"] > EXAMPLES / 10
    assert ends[True] > 4 * ends[False], ends
