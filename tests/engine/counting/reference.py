"""Counts as a statute words them: one seat at a time, in fractions, sharing no code with the kernels."""

import itertools
import math
from fractions import Fraction


def divisor(held, stride, first):
    return Fraction(first) if held == 0 else stride * held + 1


def averages(votes, seats, stride=1, first=1, start=None, caps=None):
    """The seats, and whether a tie straddled the last one. Ties go to more votes."""
    held, last = list(start or [0] * len(votes)), None

    def claims():
        room = (i for i, v in enumerate(votes) if v and (caps is None or held[i] < caps[i]))
        return [(Fraction(votes[i]) / divisor(held[i], stride, first), votes[i], i) for i in room]

    while sum(held) < seats and claims():
        last, _, winner = max(claims())
        held[winner] += 1
    return held, any(claim[0] == last for claim in claims())


def remainders(votes, seats, quota):
    held = [v // quota for v in votes]
    while sum(held) > seats:
        held[min((i for i, n in enumerate(held) if n), key=lambda i: votes[i] - held[i] * quota)] -= 1
    while sum(held) < seats:
        held[max((i for i, v in enumerate(votes) if v), key=lambda i: votes[i] - held[i] * quota)] += 1
    kept = {v - (n - 1) * quota for v, n in zip(votes, held, strict=True) if n}
    return held, any(v and v - n * quota == min(kept) for v, n in zip(votes, held, strict=True))


def brazil(votes, candidates, seats, first_floor, phases, counts_unfilled):
    """`phases` holds each one's floors for lists and for candidates, in percent of the quotient."""
    quota = math.ceil(Fraction(sum(votes), seats) - Fraction(1, 2))
    above = lambda i, percent: sum(100 * v >= percent * quota for v in candidates[i])  # noqa: E731
    turns = [v // quota for v in votes]
    won = [min(n, above(i, first_floor)) for i, n in enumerate(turns)]
    for list_floor, floor in phases:
        lists = [i for i, v in enumerate(votes) if 100 * v >= list_floor * quota]
        while sum(won) < seats and (able := [i for i in lists if won[i] < above(i, floor)]):
            held = turns if counts_unfilled else won
            best = max(
                lists if counts_unfilled else able, key=lambda i: (Fraction(votes[i], held[i] + 1), votes[i])
            )
            turns[best] += 1
            won[best] += best in able
    return won


def column(table, party):
    return [row[party] for row in table]


def entitlements(votes, held, house, percent, share, everywhere):
    """Parties that hold more than their share leave with their seats, and the rest share again."""
    inside = {i for i, v in enumerate(votes) if 100 * v >= percent * sum(votes) and everywhere[i]}
    while True:
        left = house - sum(n for i, n in enumerate(held) if i not in inside)
        due = share([v * (i in inside) for i, v in enumerate(votes)], left)
        if not (over := {i for i in inside if held[i] > due[i]}):
            return [due[i] if i in inside else n for i, n in enumerate(held)]
        inside -= over


def norway(votes, sizes):
    share = lambda votes, seats: averages(votes, seats, 2, "1.4")[0]  # noqa: E731
    table = [share(row, size) for row, size in zip(votes, sizes, strict=True)]
    parties = range(len(votes[0]))
    totals, held = ([sum(column(rows, p)) for p in parties] for rows in (votes, table))
    due = entitlements(
        totals, held, sum(sizes) + len(sizes), 4, share, [all(column(votes, p)) for p in parties]
    )
    claims = [
        (Fraction(row[p] * sizes[d], (2 * table[d][p] + 1) * sum(row)), d, p)
        for d, row in enumerate(votes)
        for p in parties
    ]
    for _, d, p in sorted(claims, reverse=True):
        if sum(table[d]) == sizes[d] and sum(column(table, p)) < due[p]:
            table[d][p] += 1
    return table


def danish_totals(votes, held, house):
    """Section 77(2) to (5), for the votes of the parties that qualify."""

    def share(settled):
        rest = [v * (p not in settled) for p, v in enumerate(votes)]
        left = house - sum(settled.values())
        due = remainders(rest, left, Fraction(sum(rest), left))[0] if left else [0] * len(votes)
        return [settled.get(p, n) for p, n in enumerate(due)]

    settled = {}
    due = first = share(settled)
    while True:
        if gainers := [p for p, n in enumerate(due) if n > first[p] and p not in settled]:
            settled |= {p: first[p] for p in gainers}
        elif any(n < has for n, has in zip(due, held, strict=True)):
            settled |= {p: held[p] for p, n in enumerate(due) if n <= held[p]}
        else:
            return due
        due = share(settled)


def denmark(votes, sizes, regions, region_seats):
    """Sections 76 to 79, for parties that stand everywhere, without the threshold's regional route."""
    table = [averages(row, size)[0] for row, size in zip(votes, sizes, strict=True)]
    parties = range(len(votes[0]))
    totals, held = ([sum(column(rows, p)) for p in parties] for rows in (votes, table))
    totals = [v * (n > 0 or 50 * v >= sum(totals)) for v, n in zip(totals, held, strict=True)]
    due = danish_totals(totals, held, sum(sizes) + sum(region_seats.values()))
    inside = {region: [d for d, name in enumerate(regions) if name == region] for region in region_seats}
    room = dict(region_seats)

    def regional_claim(cell):
        region, p = cell
        return Fraction(
            sum(votes[d][p] for d in inside[region]), 2 * sum(table[d][p] for d in inside[region]) + 1
        )

    while cells := [(r, p) for r in room for p in parties if room[r] and sum(column(table, p)) < due[p]]:
        region, p = max(cells, key=regional_claim)
        room[region] -= 1
        table[max(inside[region], key=lambda d: Fraction(votes[d][p], 3 * table[d][p] + 1))][p] += 1
    return table


def israel(votes, seats):
    """Section 81(b) to (d), for lists that all pass."""
    held = [v // (sum(votes) // seats) for v in votes]
    while sum(held) < seats:
        running = (i for i, v in enumerate(votes) if 2 * v > sum(votes) or 2 * held[i] < seats)
        held[max(running, key=lambda i: Fraction(votes[i], held[i] + 1))] += 1
    return held


def scotland(votes, wins, individuals):
    """Sections 7 and 8. None where it comes to a lot."""
    held, left = list(wins), 7
    while left:
        running = [i for i in range(len(votes)) if not (i in individuals and held[i])]
        for added in (0, 1):
            figures = {i: Fraction(votes[i] + added, held[i] + 1) for i in running}
            running = [i for i in running if figures[i] == max(figures.values())]
            if len(running) <= left:
                break
        else:
            return None
        for i in running:
            held[i] += 1
        left -= len(running)
    return held


def germany(votes, house, names):
    """Sections 4 and 6(4), for parties that all pass. `names` are each state list's candidates."""
    parties = range(len(votes[0]))
    due = averages([sum(column(votes, p)) for p in parties], house, 2)[0]
    placed = [map(min, averages(column(votes, p), due[p], 2)[0], column(names, p)) for p in parties]
    return [list(row) for row in zip(*placed, strict=True)]


def sweden(votes, sizes, levelling):
    """For districts of three seats or more, and parties that all pass the threshold."""
    table = [averages(row, size, 2, "1.2")[0] for row, size in zip(votes, sizes, strict=True)]
    parties, districts = range(len(votes[0])), range(len(votes))
    due = averages([sum(column(votes, p)) for p in parties], sum(sizes) + levelling, 2, "1.2")[0]
    claim = lambda d, p, held: Fraction(votes[d][p]) / divisor(held, 2, "1.2")  # noqa: E731
    for p in parties:
        while sum(column(table, p)) > due[p]:
            table[min((d for d in districts if table[d][p]), key=lambda d: claim(d, p, table[d][p] - 1))][
                p
            ] -= 1
    while cells := [
        (d, p)
        for d in districts
        for p in parties
        if sum(table[d]) < sizes[d] and sum(column(table, p)) < due[p]
    ]:
        d, p = max(cells, key=lambda cell: claim(*cell, table[cell[0]][cell[1]]))
        table[d][p] += 1
    placed = [averages(column(votes, p), due[p], 2, start=column(table, p))[0] for p in parties]
    return [list(row) for row in zip(*placed, strict=True)]


def best_tables(votes, sizes, due):
    """By trying every table: those with these totals whose Sainte-Laguë averages have the highest product."""
    rows = [[row for row in itertools.product(range(n + 1), repeat=len(due)) if sum(row) == n] for n in sizes]
    worth = {
        table: math.prod(
            Fraction(v, 2 * k + 1)
            for cast, held in zip(votes, table, strict=True)
            for v, n in zip(cast, held, strict=True)
            for k in range(n)
        )
        for table in itertools.product(*rows)
        if [sum(column(table, p)) for p in range(len(due))] == due
    }
    return [[list(row) for row in table] for table, value in worth.items() if value == max(worth.values())]
