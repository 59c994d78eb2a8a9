"""Instant runoff, STV and two rounds as a Numba loop on every core, with the votes of `numba_countries`.

It is handed the fitted arrays, so its time leaves out the fit. It tallies seats and finalists, and keeps no draws.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numba
import numpy as np

from benchmarks.numba_countries import Model, compiled, draw_votes, inlined, laplace, single


class Count(NamedTuple):
    """Runners go district after district, from `starts[d]` to `starts[d + 1]`."""

    starts: np.ndarray
    candidacy: np.ndarray
    kind: np.ndarray
    weight: np.ndarray
    scatter: np.ndarray
    """Zero for one who has no running mate."""
    mean: np.ndarray
    root: np.ndarray
    power: float
    local: float
    electors: np.ndarray
    """Empty unless there are two rounds."""
    turnout_sd: float


@inlined
def move(table, kind, pull, votes, running, count, source, pile, exhausts, weights):
    whole = table[source, -2] if exhausts else single(0)
    for at in range(count):
        weights[at] = table[source, kind[running[at]]] * pull[running[at]]
        whole += weights[at]
    pile /= whole + single(1e-30)
    for at in range(count):
        votes[running[at]] += pile * weights[at]


@inlined
def count_ranked(table, kind, pull, votes, running, count, loose, quota, seats, weights, won, finalists):
    """The first `count` of `running` are the continuing candidates."""
    move(table, kind, pull, votes, running, count, len(table) - 1, loose, True, weights)
    waiting, quota = 0, quota if seats > 1 else single(1e30)
    while True:
        lowest = 0
        for at in range(count - 1, -1, -1):
            if votes[running[at]] >= quota:
                # Those who are elected wait at the far end for their surpluses to move.
                waiting, count = waiting + 1, count - 1
                running[-waiting], running[at] = running[at], running[count]
                won[running[-waiting]] = 1
                seats -= 1
                finalists[running[-waiting]] += 1
        if count <= seats or seats == 0:
            break
        if waiting:
            largest = -waiting
            for at in range(-waiting, 0):
                largest = at if votes[running[at]] > votes[running[largest]] else largest
            out, running[largest] = running[largest], running[-waiting]
            waiting -= 1
            move(table, kind, pull, votes, running, count, kind[out], votes[out] - quota, False, weights)
            continue
        for at in range(count):
            lowest = at if votes[running[at]] < votes[running[lowest]] else lowest
        out, count = running[lowest], count - 1
        running[lowest] = running[count]
        if count == seats:
            finalists[out] += 1
            break
        move(table, kind, pull, votes, running, count, kind[out], votes[out], True, weights)
    for at in range(count if seats else 0):
        won[running[at]] = 1
        finalists[running[at]] += 1


@inlined
def count_two_rounds(
    random, c, table, pull, votes, start, end, loose, valid, electors, running, weights, won, finalists
):
    first, second = start, -1
    for one in range(start + 1, end):
        if votes[one] > votes[first]:
            first, second = one, first
        elif second < 0 or votes[one] > votes[second]:
            second = one
    if votes[first] > valid / 2 and votes[first] >= electors / 4:
        won[first] = 1
        return
    count = 0
    for one in range(start, end):
        if one in (first, second) or votes[one] >= electors / 8:
            running[count], count = one, count + 1
            pull[one] = (2 * votes[one] / valid) ** single(c.power)
            votes[one] *= table[c.kind[one], -1]
            finalists[one] += 1
        else:
            pull[one] = 0
    move(table, c.kind, pull, votes, running, count, len(table) - 1, loose, True, weights)
    for one in range(start, end):
        if pull[one] == 0:
            move(table, c.kind, pull, votes, running, count, c.kind[one], votes[one], True, weights)
    for one in running[:count]:
        votes[one] *= np.exp(single(c.local) * laplace(random))
    for one in running[:count]:
        first = one if votes[one] > votes[first] else first
    won[first] = 1


@compiled
def tally(random, m, c, draws):
    parties, candidacies, runners = len(m.exempt), len(m.party), len(c.kind)
    histogram, seats = np.zeros((parties, m.seats.sum() + 1), np.int64), np.zeros(parties, np.int32)
    elected, finalists = np.zeros((2, runners), np.int64)
    lists, of_slate = np.empty((2, candidacies), single)
    votes, pull, weights = np.empty((3, runners), single)
    won, running = np.empty((2, runners), np.int32)
    by_cell, effects = np.empty((3, len(m.sd)), single), np.empty((len(m.sd), m.covariates.shape[1]), single)
    shared, factors = np.empty(len(m.together), single), np.empty(max(m.factors, len(m.regions.sd)), single)
    by_category, table = np.zeros((3, len(m.alpha) + 1), single), np.empty_like(c.mean)
    errors = np.empty(c.root.shape[2], single)
    for _ in range(draws):
        draw_votes(random, m, lists, factors, effects, shared, by_cell, by_category)
        for direction in range(len(errors)):
            errors[direction] = random.standard_normal()
        for source, to in np.ndindex(table.shape):
            shift = c.mean[source, to]
            for direction in range(len(errors)):
                shift += c.root[source, to, direction] * errors[direction]
            table[source, to] = np.exp(shift)
        turnout = single(np.exp(c.turnout_sd * random.standard_normal()))
        won[:], seats[:], of_slate[:] = 0, 0, 0
        for one in range(runners):
            votes[one] = (
                c.weight[one] * np.exp(c.scatter[one] * single(random.standard_normal()))
                if c.scatter[one]
                else 1
            )
            of_slate[c.candidacy[one]] += votes[one]
        for district in range(len(m.size)):
            start, end = c.starts[district], c.starts[district + 1]
            valid, loose, count = single(0), single(0), 0
            for candidacy in range(m.starts[district], m.starts[district + 1]):
                valid += lists[candidacy]
                loose += 0 if m.can_win[candidacy] else lists[candidacy]
            for one in range(start, end):
                votes[one] *= lists[c.candidacy[one]] / of_slate[c.candidacy[one]]
            if len(c.electors):
                electors = c.electors[district] * turnout
                count_two_rounds(
                    random,
                    c,
                    table,
                    pull,
                    votes,
                    start,
                    end,
                    loose,
                    valid,
                    electors,
                    running,
                    weights,
                    won,
                    finalists,
                )
                continue
            quota = valid / single(m.seats[district] + 1)
            for one in range(start, end):
                if votes[one] > 0:
                    running[count], count = one, count + 1
                    pull[one] = np.exp(
                        single(c.power) * np.log(votes[one] / quota) + single(c.local) * laplace(random)
                    )
            count_ranked(
                table,
                c.kind,
                pull,
                votes,
                running,
                count,
                loose,
                quota,
                m.seats[district],
                weights,
                won,
                finalists,
            )
        for one in range(runners):
            elected[one] += won[one]
            seats[m.party[c.candidacy[one]]] += won[one]
        for party in range(parties):
            histogram[party, seats[party]] += 1
    return histogram, elected, finalists


def mean_seats(model: Model, count: Count, draws: int) -> np.ndarray:
    streams = np.random.default_rng(0).spawn(numba.get_num_threads())
    with ThreadPoolExecutor(len(streams)) as pool:
        histogram = sum(
            pool.map(lambda random: tally(random, model, count, draws // len(streams))[0], streams)
        )
    return histogram @ np.arange(histogram.shape[1]) / histogram[0].sum()


def unpack(transfers) -> Count:
    lineup, counter, table = transfers.lineup, transfers.counter, transfers.ballot.districts
    runners = [runner for field in lineup.runners for runner in field]
    order = np.flatnonzero(table.real)
    position = np.zeros(len(table.real), int)
    position[order[np.argsort(table.contest[order], kind="stable")]] = np.arange(len(order))
    candidacy = position[[runner.candidacy for runner in runners]]
    rules = [bucket.qualifying for bucket in counter.buckets if bucket.qualifying]
    return Count(
        starts=np.cumsum([0, *map(len, lineup.runners)]),
        candidacy=candidacy,
        kind=np.array([lineup.kinds.of_name(runner.name) for runner in runners]),
        weight=np.array([runner.weight for runner in runners], single),
        scatter=single([runner.scatter for runner in runners]) * (np.bincount(candidacy)[candidacy] > 1),
        mean=counter.transfers.mean,
        root=counter.transfers.root,
        power=float(counter.power),
        local=float(counter.local),
        electors=np.concatenate([one.electors[:, 0] for one in rules])[counter.place]
        if rules
        else np.zeros(0, single),
        turnout_sd=float(rules[0].turnout_sd[0, 0]) if rules else 0.0,
    )
