"""How the seat count's cost grows, and Spain's 52 districts against a Numba loop on every core.

Usage: python -m benchmarks.rules    (the second and third checks need ../shared/data)
"""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import jax
import numba
import numpy as np

from benchmarks.harness import best_seconds, report
from seatcast.engine.arrays.devices import compiler_options, cores
from seatcast.engine.counting.counter import prepare_counter
from seatcast.engine.resolved.ballot import lay_out
from seatcast.engine.resolved.stages import Votes
from seatcast.engine.run.simulate import block_size
from seatcast.features.allocations.explain import allocate
from seatcast.features.allocations.request import AllocationRequest
from seatcast.platform.validation import validate
from tests.official import official
from tests.shared_data import DATA

BLOCKS = 32
SHARES = (28.5, 20.8, 16.4, 11.6, 8.8, 5.0, 4.3, 1.5, 1.0, 0.7, 0.5, 0.4)


def on_every_core(work):
    with ThreadPoolExecutor(cores()) as pool:
        return sum(pool.map(lambda _: np.asarray(work()), range(cores())))


@partial(jax.jit, compiler_options=compiler_options(jax.devices()[0]))
def add_up_seats(counter, blocks, passes):
    def add(turn, seats):
        return seats + counter.count(jax.random.key(0), Votes(None, blocks[turn % BLOCKS])).parties

    start = np.zeros((len(counter.system.rank), blocks.shape[-1]), np.int32)
    return jax.lax.fori_loop(0, passes * BLOCKS, add, start).sum(axis=1)


class Trial:
    """An election's votes, scattered by a tenth, and counted `passes` times on each core."""

    def __init__(self, request, draws):
        self.election = validate(AllocationRequest, request)
        self.ballot = lay_out(self.election, [district.votes for district in self.election.districts])
        votes = self.ballot.districts.votes
        shape = (BLOCKS, len(votes), block_size(len(votes)))
        self.votes = np.float32(votes[:, None] * np.random.default_rng(0).lognormal(0, 0.1, shape))
        self.passes = max(draws // (cores() * BLOCKS * shape[-1]), 1)
        self.draws = self.passes * cores() * BLOCKS * shape[-1]
        counter, blocks = jax.device_put((prepare_counter(self.election, self.ballot), self.votes))
        self.count = partial(on_every_core, partial(add_up_seats, counter, blocks, self.passes))

    def nanoseconds(self):
        return best_seconds(self.count) / self.draws * 1e9


@numba.njit(nogil=True, fastmath=True)
def dhondt_loop(votes, starts, seats, blank, party, parties, passes):
    """Each seat goes to the highest average among the lists with 3%, and only that average is worked out again."""
    totals = np.zeros(parties, np.int64)
    lists, won, average = np.empty(64, np.int64), np.empty(64, np.int64), np.empty(64, np.float32)
    for turn in range(passes * len(votes)):
        cast = votes[turn % len(votes)]
        for district in range(len(seats)):
            bar = 0.03 * (1 + blank[district]) * cast[starts[district] : starts[district + 1]].sum()
            running = 0
            for candidacy in range(starts[district], starts[district + 1]):
                if cast[candidacy] >= bar:
                    lists[running], won[running], average[running] = candidacy, 0, cast[candidacy]
                    running += 1
            for _ in range(seats[district]):
                best = 0
                for rival in range(1, running):
                    if average[rival] > average[best]:
                        best = rival
                won[best] += 1
                average[best] = cast[lists[best]] / (won[best] + 1)
                totals[party[lists[best]]] += 1
    return totals


def numba_count(trial):
    """The same draws, laid out as suits a loop: a row for each, district after district, with no padding."""
    table = trial.ballot.districts
    order = np.flatnonzero(table.real)[np.argsort(table.contest[table.real], kind="stable")]
    votes = np.ascontiguousarray(trial.votes[:, order].transpose(0, 2, 1).reshape(-1, len(order)))
    starts = np.concatenate([[0], np.bincount(table.contest[order]).cumsum()])
    seats = np.array([district.seats for district in trial.election.districts])
    arguments = (votes, starts, seats, trial.ballot.blank, table.party[order], len(trial.ballot.names))
    return partial(on_every_core, partial(dhondt_loop, *arguments, trial.passes))


def compare(label, first, second):
    first, second = first.nanoseconds(), second.nanoseconds()
    print(f"{label}: {first:,.1f} and {second:,.1f} ns a draw; ratio {second / first:.2f}", flush=True)


def seats_cost_nothing():
    votes = {f"P{number}": share * 5e5 for number, share in enumerate(SHARES)}
    for rules in ("dhondt", "sainte-lague", "hare"):
        requests = (
            {"rules": rules, "districts": [{"id": "X", "seats": n, "votes": votes}]} for n in (63, 630)
        )
        compare(f"{rules}, 63 and 630 seats", *(Trial(request, 30_000_000) for request in requests))


def names_cost_nothing():
    request = official("brazil-2010", candidates=False).request | {"parties": []}

    def renamed(name):
        districts = [
            each | {"votes": {name(each, at): count for at, count in enumerate(each["votes"].values())}}
            for each in request["districts"]
        ]
        return Trial(request | {"districts": districts}, 200_000)

    shared, local = renamed(lambda _, at: f"L{at}"), renamed(lambda each, at: f"{each['id']} {at}")
    compare(f"Brazil 2010, {len(shared.ballot.names)} and {len(local.ballot.names)} names", shared, local)


def spain_against_numba():
    trial = Trial(official("spain-2019").request, 200_000)
    loop = numba_count(trial)
    # A near tie may fall either way in single precision.
    assert np.abs(trial.count() - loop()).sum() <= 1e-3 * trial.draws
    report(f"Spain 2019, {trial.draws:,} draws", best_seconds(trial.count), "Numba", best_seconds(loop))


def exact_counts():
    for name in ("spain-2019", "brazil-2018", "india-2019"):
        election, start = validate(AllocationRequest, official(name).request), time.perf_counter()
        allocate(election)
        report(f"Exact count, {name}", time.perf_counter() - start)


if __name__ == "__main__":
    seats_cost_nothing()
    if DATA.is_dir():
        names_cost_nothing()
        spain_against_numba()
        exact_counts()
