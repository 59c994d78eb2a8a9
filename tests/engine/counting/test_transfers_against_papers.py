"""The forecasts' count from a table of transfers, against the exact count of papers that follow that table."""

from functools import partial

import jax
import numpy as np
import pytest

from seatcast.engine.counting.transfers.kernel import (
    NOWHERE,
    OWN,
    Field,
    count_ranked,
    count_second_round,
    elected_from,
    most,
)
from seatcast.engine.counting.transfers.qualifying import Qualifying
from seatcast.engine.declared.presets import PRESETS
from tests.engine.counting.counting import NAMES, count

WIDTH, KINDS, DISTRICTS = 7, 4, 25
# So many that whole papers follow the table to six figures, and few enough for float32 to hold.
PAPERS = 10**7
TO_LAST_TWO = {"preset": "instant-runoff", "method": {"ranking": {"to_last_two": True}}}
WHOLE_PAPERS = {"preset": "stv", "method": {"ranking": {"surplus": "last-parcel"}}}


def random_election(draw):
    """Fields of five to seven, with running mates, and rows of the table that are all unlike."""
    first = np.floor(PAPERS * draw.dirichlet([1.5] * WIDTH, DISTRICTS).T) + 1
    first *= np.arange(WIDTH)[:, None] < draw.integers(WIDTH - 2, WIDTH + 1, DISTRICTS)
    table = draw.lognormal(0, 1, (KINDS, KINDS + 2, 1))
    table[:, OWN] = draw.uniform(0.8, 1, (KINDS, 1))
    return np.float32(table), Field(
        first=np.float32(first[..., None]),
        pull=np.float32(draw.lognormal(0, 0.5, (WIDTH, DISTRICTS, 1))),
        kind=np.int32(draw.integers(KINDS, size=(WIDTH, DISTRICTS))),
        loose=np.zeros((DISTRICTS, 1), np.float32),
        lots=np.zeros((DISTRICTS, 1), np.int32),
    )


def first_votes(field, at):
    return {name: int(votes) for name, votes in zip(NAMES, field.first[:, at, 0], strict=False) if votes}


def flows(table, field, at, source, takers, exhausts=True):
    """The part of the source's papers that each taker gets. The rest go nowhere."""
    row, slots = (
        table[field.kind[NAMES.index(source), at], :, 0].astype(float),
        list(map(NAMES.index, takers)),
    )
    weights = row[field.kind[slots, at]] * field.pull[slots, at, 0]
    return dict(zip(takers, weights / (weights.sum() + row[NOWHERE] * exhausts), strict=True))


def count_papers_that_follow(rules, table, field, at, seats):
    """The table goes by a paper's last holder. So papers get each next name when the exact count asks for it."""
    papers = first_votes(field, at)
    people = [{"id": name} for name in papers]
    for number in range(1, 2 * WIDTH):
        ballots = [{"ranking": list(ranking), "papers": n} for ranking, n in papers.items()]
        [result] = count(
            rules, {"id": "X", "seats": seats, "candidates": people, "ballots": ballots}
        ).districts
        if number == len(result.rounds):
            return result
        step = result.rounds[number]
        [source], exhausts = step.moved_from, step.action == "exclusion" or rules != WHOLE_PAPERS
        parts = flows(table, field, at, source, list(step.transfers), exhausts)
        for ranking in [ranking for ranking in papers if ranking[-1] == source]:
            moved = {ranking + name: int(papers[ranking] * part) for name, part in parts.items()}
            papers |= moved | {ranking: papers[ranking] - sum(moved.values())}
    raise AssertionError("The count did not end.")


@pytest.mark.parametrize(
    "rules", [TO_LAST_TWO, "scotland-stv", WHOLE_PAPERS], ids=["runoff", "fractions", "parcels"]
)
def test_ranked_counts_agree_round_by_round(rules):
    draw = np.random.default_rng(0)
    table, field = random_election(draw)
    seats = np.int32(draw.integers(*((1, 2) if rules == TO_LAST_TWO else (2, 5)), (DISTRICTS, 1)))
    quota = None if rules == TO_LAST_TWO else np.float32(field.first.sum(axis=0) // (seats + 1) + 1)
    kernel = jax.jit(partial(count_ranked, surplus_exhausts=rules != WHOLE_PAPERS))
    votes, history = kernel(table, field, field.first, seats, quota, None)
    elected, actions = np.asarray(jax.jit(elected_from)(votes, field.lots, seats, None)), set()
    for at in range(DISTRICTS):
        exact = count_papers_that_follow(rules, table, field, at, int(seats[at, 0]))
        assert {NAMES[slot] for slot in np.flatnonzero(elected[:, at])} == set(exact.elected)
        for step, fast in zip(exact.rounds, np.asarray(history)[..., at], strict=False):
            # The forecast does not make the last exclusion, which elects all who are left.
            if sum(map(bool, step.votes.values())) > seats[at, 0]:
                actions.add(step.action)
                # Which whole papers carry a surplus is drawn, but the table sends them all on alike.
                assert list(step.votes.values()) == pytest.approx(fast[: len(step.votes)], abs=PAPERS * 2e-4)
    assert len(actions) == (2 if rules == TO_LAST_TWO else 3)


@pytest.mark.parametrize("preset", ["two-round", "france"])
def test_two_rounds_agree(preset):
    draw = np.random.default_rng(1)
    table, field = random_election(draw)
    field.first[0, ::4] *= 6
    electors = np.float32(np.floor(field.first.sum(axis=0) / draw.uniform(0.35, 0.9, (DISTRICTS, 1))))
    withdrawn = (
        (draw.random(field.first.shape) < 0.15) & (field.first > 0) & (field.first < field.first.max(axis=0))
    )
    no_pacts = np.zeros((0, WIDTH, DISTRICTS, 1), bool)
    qualifying = Qualifying(
        PRESETS[preset].method.runoff,
        electors,
        0 * electors,
        withdrawn,
        no_pacts,
        no_pacts,
        np.zeros(0, np.float32),
    )

    @jax.jit
    def both_rounds(qualifying, table, field):
        finalists = qualifying.finalists(jax.random.key(0), field, np.zeros(1, np.float32))
        return finalists, most(count_second_round(table, field, finalists), field.lots)

    finalists, winners = map(np.asarray, both_rounds(qualifying, table, field))
    sizes = set()
    for at in range(DISTRICTS):
        first, gone = first_votes(field, at), [NAMES[slot] for slot in np.flatnonzero(withdrawn[:, at])]
        district = {
            "id": "X",
            "seats": 1,
            "electors": float(electors[at, 0]),
            "votes": first,
            "withdrawn": gone,
        }
        staying = sorted({*count(preset, district).districts[0].rounds[0].qualified} - {*gone})
        assert staying == [NAMES[slot] for slot in np.flatnonzero(finalists[:, at])]
        sizes.add(len(staying))
        if staying:
            second = {
                name: first[name] * float(table[field.kind[NAMES.index(name), at], OWN, 0])
                for name in staying
            }
            for source in first.keys() - second.keys():
                for name, part in flows(table, field, at, source, staying).items():
                    second[name] += first[source] * part
            [exact] = count(preset, district | {"runoff_votes": second}).districts
            assert exact.elected == [NAMES[winners[:, at].argmax()]]
    assert sizes >= ({0, 2, 3} if preset == "france" else {0, 2})
