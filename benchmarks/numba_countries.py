"""Whole countries as a Numba loop on every core: Dirichlet shares, matched swing with noise, seats and a tally.

It is handed the fitted arrays, so its time leaves out the fit, and it keeps no draws.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numba
import numpy as np

from seatcast.engine.geography.swing.errors import LEAST_ROOT
from seatcast.engine.geography.swing.matched import ROUNDS

PLURALITY, SPAIN, SWEDEN, GERMANY = range(4)
compiled = numba.njit(nogil=True, fastmath=True, error_model="numpy")
inlined = numba.njit(fastmath=True, error_model="numpy", inline="always")
single = np.float32


class FirstVotes(NamedTuple):
    """Constituency after constituency. `factor` and `loading` are by candidacy and family."""

    starts: np.ndarray
    list: np.ndarray
    follows: np.ndarray
    offset: np.ndarray
    own: np.ndarray
    chance: np.ndarray
    factor: np.ndarray
    loading: np.ndarray
    factors: int
    doubt: float


class Regions(NamedTuple):
    """Their turnout, by area. `area` and `pull` are by cell."""

    sd: np.ndarray
    weight: np.ndarray
    area: np.ndarray
    pull: np.ndarray


class Model(NamedTuple):
    """Candidacies run district after district, from `starts[d]` to `starts[d + 1]`, with no padding."""

    alpha: np.ndarray
    mean: np.ndarray
    gain: np.ndarray
    most_held: float
    doubt: float
    starts: np.ndarray
    size: np.ndarray
    seats: np.ndarray
    blank: np.ndarray
    party: np.ndarray
    can_win: np.ndarray
    exempt: np.ndarray
    root: np.ndarray
    covariates: np.ndarray
    """By candidacy and covariate, the level first."""
    own: np.ndarray
    cell: np.ndarray
    cell_party: np.ndarray
    cell_category: np.ndarray
    cell_part: np.ndarray
    factor: np.ndarray
    """By cell and family, as is `sd`."""
    sd: np.ndarray
    acts_through: np.ndarray
    factors: int
    absent: np.ndarray
    usual: np.ndarray
    breakthrough: np.ndarray
    place: np.ndarray
    together: np.ndarray
    place_party: np.ndarray
    confined: np.ndarray
    home: np.ndarray
    regions: Regions
    first: FirstVotes


@inlined
def laplace(random):
    signed = single(2) * random.random(dtype=np.float32) - single(1 - 2.0**-24)
    return np.copysign(single(0.70710678) * np.log(abs(signed)), signed)


@compiled
def draw_votes(random, m, votes, factors, effects, shared, by_cell, by_category):
    wanted, shift, got = by_category[0], by_category[1], by_category[2]
    names, level, cells, turnout = len(m.alpha), by_cell[0], by_cell[1], by_cell[2]
    for name in range(names):
        wanted[name] = random.standard_gamma(m.alpha[name])
    wanted[:names] /= wanted[:names].sum()
    shift[:] = 0
    for name in range(names):
        shift[name] = (np.sqrt(wanted[name] / m.mean[name]) - 1) * m.gain[name]
    size = single(np.exp(m.doubt * random.standard_normal() - m.doubt**2 / 2))
    regions, usual = m.regions, single(0)
    for area in range(len(regions.sd)):
        factors[area] = regions.sd[area] * random.standard_normal(dtype=np.float32)
        usual += regions.weight[area] * factors[area]
    for cell in range(len(level)):
        shift[m.cell_category[cell]] -= regions.pull[cell] * (factors[regions.area[cell]] - usual)
        turnout[cell] = np.exp(factors[regions.area[cell]] - usual)
    for factor in range(m.factors):
        factors[factor] = size * laplace(random)
    effects[:] = 0
    for cell in range(len(level)):
        for family in range(len(m.acts_through)):
            effects[cell, m.acts_through[family]] += m.sd[cell, family] * factors[m.factor[cell, family]]
        shift[m.cell_category[cell]] -= m.cell_part[cell] * effects[cell, 0]
    for cell in range(len(level)):
        effects[cell, 0] += shift[m.cell_category[cell]]
    party, number = -1, single(0)
    for place in range(len(shared)):
        shared[place] = random.random(dtype=np.float32) / m.together[place]
        if m.confined[place] > 0:
            if m.place_party[place] != party:
                party, number = m.place_party[place], random.random(dtype=np.float32)
            if number < m.confined[place] and not m.home[0, place] <= number < m.home[1, place]:
                shared[place] = -1
    for c in range(len(votes)):
        root = m.root[c] + m.own[c] * size * laplace(random)
        for covariate in range(effects.shape[1]):
            root += m.covariates[c, covariate] * effects[m.cell[c], covariate]
        votes[c] = max(root, single(LEAST_ROOT) * m.covariates[c, 0]) ** 2
        if len(shared) and (m.absent[c] > 0 or m.usual[c] < 1):
            own, common = random.random(dtype=np.float32), shared[m.place[c]]
            if (common if common < 1 else own) < m.absent[c]:
                votes[c] = 0
            elif own > m.usual[c]:
                votes[c] = m.breakthrough[c]

    whole = m.size.sum()
    for done in range(1, ROUNDS + 1):
        cells[:], got[:] = 0, 0
        for district in range(len(m.size)):
            total = single(0)
            for c in range(m.starts[district], m.starts[district + 1]):
                total += votes[c]
            scale = m.size[district] / total
            for c in range(m.starts[district], m.starts[district + 1]):
                votes[c] *= scale
                cells[m.cell[c]] += votes[c]
        for cell in range(len(cells)):
            got[m.cell_category[cell]] += cells[cell] * turnout[cell] / whole
        held = min(got[names], m.most_held * wanted[names - 1])
        for cell in range(len(cells)):
            category = m.cell_category[cell]
            aim = held if category == names else wanted[category] - held * (category == names - 1)
            level[cell] = aim / (got[category] + 1e-24) * (turnout[cell] if done == ROUNDS else 1)
        for c in range(len(votes)):
            votes[c] *= level[m.cell[c]]


@inlined
def divide(votes, won, start, end, seats, first, step, average):
    """Highest averages from the seats in `won`, with divisors `first`, 1 + step, 1 + 2 step and so on."""
    for item in range(start, end):
        average[item] = votes[item] / single(1 + step * won[item] if won[item] else first)
    for _ in range(seats):
        best, most = start, average[start]
        for item in range(start + 1, end):
            if average[item] > most:
                best, most = item, average[item]
        won[best] += 1
        average[best] = votes[best] / single(1 + step * won[best])


@inlined
def apportion(votes, won, start, end, seats, first, step, average):
    """As `divide` from nothing, with a jump to a lower bound first."""
    total, lists = single(0), 0
    for item in range(start, end):
        total += votes[item]
        lists += votes[item] > 0
    sure, left = single(max(seats if step == 1 else seats - lists / 2, 0) / total), seats
    for item in range(start, end):
        won[item] = int(votes[item] * sure)
        left -= won[item]
    divide(votes, won, start, end, left, first, step, average)


@compiled
def first_places(m, votes, firsts, won):
    for district in range(len(m.size)):
        best, most = 0, single(-1)
        for c in range(m.starts[district], m.starts[district + 1]):
            if m.can_win[c] and votes[c] > most:
                best, most = c, votes[c]
        firsts[best] += 1
        won[best] = 1


@compiled
def count_districts(m, votes, national, rule, eligible, won, placed, average, slots):
    bar = 0.04 * national.sum()
    first, step = (1.0, 1) if rule == SPAIN else (1.2, 2)
    for district in range(len(m.size)):
        total, count = single(0), 0
        for c in range(m.starts[district], m.starts[district + 1]):
            total += votes[c]
        least = total * (0.03 * (1 + m.blank[district]) if rule == SPAIN else 0.12)
        for c in range(m.starts[district], m.starts[district + 1]):
            if m.can_win[c] and (votes[c] >= least or (rule == SWEDEN and national[m.party[c]] >= bar)):
                eligible[count], slots[count] = votes[c], c
                count += 1
        apportion(eligible, placed, 0, count, m.seats[district], first, step, average)
        for item in range(count):
            won[slots[item]] = placed[item]


@compiled
def count_constituencies(random, m, votes, wins, roots, factors):
    first, wins[:] = m.first, 0
    size = single(np.exp(first.doubt * random.standard_normal() - first.doubt**2 / 2))
    for factor in range(len(factors)):
        factors[factor] = laplace(random)
    for district in range(len(m.size)):
        for c in range(m.starts[district], m.starts[district + 1]):
            roots[c] = np.sqrt(votes[c] / m.size[district])
    for seat in range(len(first.starts) - 1):
        best, most = 0, -1.0
        for entry in range(first.starts[seat], first.starts[seat + 1]):
            if first.chance[entry] < 1 and random.random() > first.chance[entry]:
                continue
            c, error = first.list[entry], first.own[entry] * laplace(random)
            for family in range(first.factor.shape[1]):
                error += first.loading[entry, family] * factors[first.factor[entry, family]]
            root = first.follows[entry] * roots[c] + first.offset[entry] + size * error
            if m.can_win[c] and root > most:
                best, most = c, root
        wins[m.party[best]] += 1


@compiled
def level_seats(m, votes, national, rule, wins, won, lists, list_starts, scratch, placed, entitled, average):
    """Each party's national entitlement, placed in its districts. Fixed seats beyond it are not given back."""
    bar, house = (0.04, 349) if rule == SWEDEN else (0.05, 630)
    bar *= national.sum()
    for party in range(len(national)):
        passes = national[party] >= bar or m.exempt[party] or (rule == GERMANY and wins[party] >= 3)
        if not (passes and list_starts[party + 1] > list_starts[party]):
            national[party] = 0
    apportion(national, entitled, 0, len(national), house, 1.2 if rule == SWEDEN else 1.0, 2, average)
    for party in range(len(national)):
        if entitled[party]:
            count = list_starts[party + 1] - list_starts[party]
            for item in range(count):
                c = lists[list_starts[party] + item]
                scratch[item], placed[item] = votes[c], won[c]
            if rule == SWEDEN:
                divide(scratch, placed, 0, count, entitled[party] - placed[:count].sum(), 1.0, 2, average)
            else:
                apportion(scratch, placed, 0, count, entitled[party], 1.0, 2, average)
            for item in range(count):
                won[lists[list_starts[party] + item]] = placed[item]


@compiled
def tally(random, m, rule, lists, list_starts, draws):
    parties, candidacies = len(m.exempt), len(m.party)
    histogram = np.zeros((parties, 800), np.int64)
    firsts, list_seats = np.zeros(candidacies, np.int64), np.zeros(candidacies, np.int64)
    votes, eligible, average = np.empty((3, candidacies), single)
    by_cell, effects = np.empty((3, len(m.sd)), single), np.empty((len(m.sd), m.covariates.shape[1]), single)
    shared = np.empty(len(m.together), single)
    by_category, national = np.zeros((3, len(m.alpha) + 1), single), np.empty(parties, single)
    won, placed, slots = np.empty((3, candidacies), np.int32)
    factors = np.empty(max(m.factors, m.first.factors, len(m.regions.sd)), single)
    seats, wins, entitled = np.zeros((3, parties), np.int32)
    for _ in range(draws):
        draw_votes(random, m, votes, factors, effects, shared, by_cell, by_category)
        won[:], seats[:], national[:] = 0, 0, 0
        first_places(m, votes, firsts, won if rule == PLURALITY else placed)
        if rule != PLURALITY:
            for c in range(candidacies):
                national[m.party[c]] += votes[c]
        if rule in (SPAIN, SWEDEN):
            count_districts(m, votes, national, rule, eligible, won, placed, average, slots)
        if rule == GERMANY:
            count_constituencies(random, m, votes, wins, average, factors[: m.first.factors])
        if rule in (SWEDEN, GERMANY):
            level_seats(
                m, votes, national, rule, wins, won, lists, list_starts, eligible, placed, entitled, average
            )
        for c in range(candidacies):
            list_seats[c] += won[c]
            seats[m.party[c]] += won[c]
        for party in range(parties):
            histogram[party, seats[party]] += 1
    return histogram, firsts, list_seats


def mean_seats(model: Model, rule: int, draws: int) -> np.ndarray:
    lists = np.flatnonzero(model.can_win)
    lists = lists[np.argsort(model.party[lists], kind="stable")]
    starts = np.searchsorted(model.party[lists], np.arange(len(model.exempt) + 1))
    streams = np.random.default_rng(0).spawn(numba.get_num_threads())
    with ThreadPoolExecutor(len(streams)) as pool:
        parts = pool.map(
            lambda random: tally(random, model, rule, lists, starts, draws // len(streams)), streams
        )
        histogram = sum(part[0] for part in parts)
    return histogram @ np.arange(histogram.shape[1]) / histogram[0].sum()


def unpack(election, opinion, spread, respondents: float) -> Model:
    """The arrays of a fitted swing whose polls are all national, without its spare cells."""
    ballot, swing = spread.ballot, spread.sampler
    swing, first = (swing.lists, swing.tiers.first_votes) if ballot.constituencies else (swing, None)
    districts, errors = ballot.districts, swing.errors
    families, entries, turnout = errors.families, swing.entries, swing.turnout
    cells = slice(errors.cell.max() + 1)
    starts = np.cumsum([0, *(one.factor.max() + 1 for one in families)])
    order = np.flatnonzero(districts.real)
    order = order[np.argsort(districts.contest[order], kind="stable")]
    exempt = {party.id for party in election.parties if party.threshold_percent == 0}
    return Model(
        alpha=opinion.mean[0] * respondents,
        mean=swing.mean[0],
        gain=swing.gain[0],
        most_held=float(swing.most_held[0]),
        doubt=float(errors.size_sd),
        starts=np.searchsorted(districts.contest[order], np.arange(len(election.districts) + 1)),
        size=swing.totals.size,
        seats=np.array([district.seats for district in election.districts]),
        blank=ballot.blank,
        party=districts.party[order],
        can_win=ballot.can_win[districts.party[order]],
        exempt=np.array([name in exempt for name in ballot.names]),
        root=swing.root[order],
        covariates=np.column_stack(list(errors.covariates.values()))[order],
        own=errors.own[order],
        cell=errors.cell[order],
        cell_party=swing.cell_party[cells],
        factor=np.column_stack([at + one.factor[cells] for at, one in zip(starts, families, strict=False)]),
        sd=np.column_stack([one.sd[cells] for one in families]),
        acts_through=np.array([list(errors.covariates).index(one.covariate) for one in families]),
        factors=int(starts[-1]),
        **{
            name: getattr(entries, name)[order]
            if entries
            else np.zeros(0, np.int32 if name == "place" else single)
            for name in ("absent", "usual", "breakthrough", "place")
        },
        together=entries.together[: entries.place.max() + 1] if entries else np.zeros(0, single),
        place_party=entries.party if entries else np.zeros(0, np.int32),
        confined=entries.confined if entries else np.zeros(0, single),
        home=entries.home if entries else np.zeros((2, 0), single),
        regions=Regions(turnout.regions.sd, turnout.weight, turnout.area[cells], turnout.pull[cells]),
        cell_category=swing.cell_category[cells],
        cell_part=swing.cell_part[cells],
        first=unpack_first_votes(first, order),
    )


def unpack_first_votes(first, order: np.ndarray) -> FirstVotes:
    """`order` are the lists' slots, district after district."""
    if first is None:
        whole, real = np.zeros(1, int), np.zeros(0, single)
        return FirstVotes(whole, whole, *[real] * 4, np.zeros((0, 0), int), np.zeros((0, 0), single), 0, 0.0)
    seats, errors = first.constituencies, first.errors
    entries = np.flatnonzero(seats.real)
    entries = entries[np.argsort(seats.contest[entries], kind="stable")]
    position, cell = np.zeros(len(first.districts.real), int), errors.cell[entries]
    position[order] = np.arange(len(order))
    starts = np.cumsum([0, *(one.count for one in errors.families)])
    return FirstVotes(
        starts=np.searchsorted(seats.contest[entries], np.arange(len(seats.order) + 1)),
        list=position[first.candidacy[entries]],
        follows=first.follows[entries, 0].astype(single),
        offset=first.offset[entries, 0],
        own=errors.own[entries],
        chance=first.chance[entries, 0],
        factor=np.column_stack(
            [at + one.factor[cell] for at, one in zip(starts, errors.families, strict=False)]
        ),
        loading=np.column_stack(
            [one.sd[cell] * errors.covariates[one.covariate][entries] for one in errors.families]
        ),
        factors=int(starts[-1]),
        doubt=float(errors.size_sd),
    )
