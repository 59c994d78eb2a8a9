"""Mitra's three processes, one elector at a time: the reference for the leaping kernels, and their baseline.

Each returns tables by run, district and party, and spreads its runs over all cores.
"""

import numpy as np
from numba import njit, prange, uint64

BLOCK = 8
"""Districts that share a running sum of weights, so that finding one takes two short scans."""


@njit(inline="always")
def _next(state):
    """SplitMix64, several times faster in these loops than NumPy's generator."""
    state += uint64(0x9E3779B97F4A7C15)
    mixed = (state ^ (state >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> uint64(27))) * uint64(0x94D049BB133111EB)
    return state, np.int64((mixed ^ (mixed >> uint64(31))) >> uint64(11)) * 2.0**-53


@njit(inline="always")
def _start(seed, run):
    np.random.seed(seed * 1_000_003 + run)  # noqa: NPY002 (Numba has a generator for each thread)
    return uint64(np.random.randint(0, 2**62))  # noqa: NPY002


@njit(inline="always")
def _pick(ladder, uniform):
    mark = uniform * ladder[-1]
    party = 0
    for step in range(len(ladder) - 1):
        party += ladder[step] <= mark
    return party


@njit(inline="always")
def _fill_ladder(ladder, counts, pull, left, drift):
    total = 0.0
    for party in range(len(ladder)):
        if left[party] > 0:
            total += pull * (counts[party] + 1) + drift * left[party]
        ladder[party] = total


@njit(parallel=True, fastmath=True, error_model="numpy", cache=True)
def polarization(sizes, totals, gamma, batch, runs, seed):
    parties = len(totals)
    tables = np.zeros((runs, len(sizes), parties), np.int64)
    for run in prange(runs):
        state = _start(seed, run)
        left, all_left, ladder = totals.copy(), totals.sum(), np.empty(parties)
        for district in np.random.permutation(len(sizes)):  # noqa: NPY002
            votes, placed, size = tables[run, district], 0, sizes[district]
            while placed < size:
                pull = gamma[district] / (placed + parties)
                _fill_ladder(ladder, votes, pull, left, (1 - gamma[district]) / all_left)
                for _ in range(min(batch, size - placed)):
                    state, uniform = _next(state)
                    party = _pick(ladder, uniform)
                    if left[party] > 0:
                        votes[party] += 1
                        left[party] -= 1
                        placed += 1
                        all_left -= 1
    return tables


@njit(parallel=True, fastmath=True, error_model="numpy", cache=True)
def concentration(sizes, totals, eta, runs, seed):
    districts, parties = len(sizes), len(totals)
    blocks = -(-districts // BLOCK)
    tables = np.zeros((runs, districts, parties), np.int64)
    for run in prange(runs):
        state = _start(seed, run)
        left, room = totals.copy(), sizes.copy()
        open_districts, still_open = np.arange(districts), districts
        weights = np.zeros((parties, blocks * BLOCK), np.int64)
        weights[:, :districts] = 1
        block_weights = weights.reshape(parties, blocks, BLOCK).sum(axis=2)
        party_weights = np.full(parties, districts)
        for all_left in range(totals.sum(), 0, -1):
            state, uniform = _next(state)
            mark, party, passed = int(uniform * all_left), 0, 0
            for step in range(parties - 1):
                passed += left[step]
                party += passed <= mark
            state, choice = _next(state)
            state, uniform = _next(state)
            if choice < eta[party]:
                mark, block, passed, before = int(uniform * party_weights[party]), 0, 0, 0
                for step in range(blocks - 1):
                    passed += block_weights[party, step]
                    block += passed <= mark
                    before = passed if passed <= mark else before
                district = block * BLOCK
                for step in range(BLOCK - 1):
                    before += weights[party, block * BLOCK + step]
                    district += before <= mark
            else:
                district = open_districts[int(uniform * still_open)]
            left[party] -= 1
            room[district] -= 1
            weights[party, district] += 1
            block_weights[party, district // BLOCK] += 1
            party_weights[party] += 1
            if room[district] == 0:
                for party in range(parties):
                    tables[run, district, party] = weights[party, district] - 1
                    block_weights[party, district // BLOCK] -= weights[party, district]
                    party_weights[party] -= weights[party, district]
                    weights[party, district] = 0
                still_open -= 1
                for slot in range(still_open):
                    if open_districts[slot] == district:
                        open_districts[slot] = open_districts[still_open]
    return tables


@njit(parallel=True, fastmath=True, error_model="numpy", cache=True)
def community(sizes, totals, alpha, beta, runs, seed):
    parties = len(totals)
    tables = np.zeros((runs, len(sizes), parties), np.int64)
    for run in prange(runs):
        state = _start(seed, run)
        left, picks, ladder = totals.copy(), np.zeros(parties, np.int64), np.empty(parties)
        belongs_to = np.empty(sizes.max(), np.int32)
        for district in np.random.permutation(len(sizes)):  # noqa: NPY002
            members, founded = np.zeros(sizes[district], np.int64), 0
            for placed in range(sizes[district]):
                state, uniform = _next(state)
                neighbour = int(uniform * (placed + alpha))
                belongs_to[placed] = belongs_to[neighbour] if neighbour < placed else founded
                founded += neighbour >= placed
                members[belongs_to[placed]] += 1
            for undecided in members[:founded]:
                while undecided > 0:
                    _fill_ladder(ladder, picks, beta / (picks.sum() + parties), left, (1 - beta) / left.sum())
                    state, uniform = _next(state)
                    party = _pick(ladder, uniform)
                    votes = min(undecided, left[party])
                    tables[run, district, party] += votes
                    left[party] -= votes
                    undecided -= votes
                    picks[party] += 1
    return tables
