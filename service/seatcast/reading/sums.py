"""A table's own arithmetic: which of its figures are sums of others."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

MOST_TOTALS = 30
MOST_FOR_ANY_ORDER = 12
"""With more names than this, the parts of a total are looked for only side by side."""
# Published files have a slip here and there.
LEAST_AGREEING = 0.9
SAME_VOTERS = 0.95
"""The smaller of two totals, as a part of the larger, where the same people cast both votes."""
USUAL_TURNOUT = 0.15
"""How far a full count usually is from the last, at most, in logs."""


class Total(NamedTuple):
    name: int
    parts: np.ndarray
    """By name."""


def find_totals(understood: np.ndarray, rest: np.ndarray) -> list[Total]:
    """The names in `rest` (place, name) that add up the understood votes and some other names, smallest first."""
    names, sizes = rest.shape[1], rest.sum(0)
    probes = np.argsort(-np.count_nonzero(rest, axis=1), kind="stable")[:2]
    totals = []
    for name in np.argsort(-sizes)[:MOST_TOTALS][::-1].tolist():
        wanted = rest[:, name] - understood
        if not sizes[name] or (wanted < 0).mean() > 1 - LEAST_AGREEING:
            continue
        others = np.flatnonzero((np.arange(names) != name) & (sizes < sizes[name]))
        for chosen in (way for at in probes for way in _ways(rest[at, others], wanted[at], len(rest) > 1)):
            agrees = np.isclose(rest[:, others[chosen]].sum(1), wanted, 0, 1e-6).mean() >= LEAST_AGREEING
            if agrees and (understood.any() or chosen.sum() > 1):
                totals.append(Total(name, np.isin(np.arange(names), others[chosen])))
                break
    return totals


def _ways(figures: np.ndarray, wanted: float, any_order: bool) -> Iterator[np.ndarray]:
    """Masks of the figures that add up to `wanted`."""
    places = np.arange(len(figures))
    running = np.concatenate([[0], figures.cumsum()]).round(6)
    starts = np.flatnonzero(np.isin((running + wanted).round(6), running))
    for start in starts[:50]:
        for end in np.flatnonzero(running == round(running[start] + wanted, 6))[:50]:
            yield (places >= start) & (places < end)
    if any_order and len(figures) <= MOST_FOR_ANY_ORDER:
        masks = (np.arange(2 ** len(figures))[:, None] >> places) % 2 == 1
        yield from masks[np.isclose(masks @ figures, wanted, 0, 1e-6)][:200]


def is_sum_of_some(figure: float, others: np.ndarray) -> bool:
    """Whether a figure is several of the others added up, as the total or a subtotal of one district is."""
    others = others[(others > 0) & (others < figure)]
    return any(way.sum() > 1 for way in _ways(others, figure, len(others) <= 6))


def misfit(votes: np.ndarray, expected: np.ndarray) -> float:
    """How far reports usually are from their expected votes, in logs; NaN if none has both."""
    known = (votes > 0) & (expected > 0)
    return float(np.median(abs(np.log(votes[known] / expected[known])))) if known.any() else np.nan


def are_parts(sums: np.ndarray, expected: np.ndarray) -> bool:
    """Whether it takes all these kinds of votes (kind, report) to make up those that are expected."""
    ordered = np.sort(sums[:, sums.any(axis=0)], axis=0)
    # Half-way through a count, first and second votes would pass too.
    if len(sums) < 2 or (ordered[-2] > SAME_VOTERS * ordered[-1]).all():
        return False
    return misfit(sums.sum(axis=0), expected) < min(misfit(sums.max(axis=0), expected), USUAL_TURNOUT)


def sums_of_rows(
    row: np.ndarray, name: np.ndarray, values: np.ndarray, groups: list[np.ndarray]
) -> np.ndarray:
    """The rows in which every name's figure is the sum of the rows just above, just below, or in one group."""
    rows = len(groups[0])
    # One number stands for all of a row's figures, and adds up as they do.
    weights = np.random.default_rng(0).integers(1, 2**62, name.max(initial=0) + 1)
    prints = np.zeros(rows, np.int64)
    np.add.at(prints, row, (values * 1000).round().astype(np.int64) * weights[name])
    several = np.bincount(row, values > 0, rows) > 1
    sums = np.zeros(rows, bool)
    for order in (range(rows), range(rows - 1, -1, -1)):
        running, seen, figures = 0, {0: 0}, prints.tolist()
        for at in order:
            if sums[at] or not figures[at]:
                continue
            if several[at] and seen.get((running - figures[at]) % 2**64, rows) < len(seen) - 2:
                sums[at] = True
            else:
                running = (running + figures[at]) % 2**64
                seen.setdefault(running, len(seen))
    for group in groups:
        sums |= several & _sums_of_groups(prints * ~sums, prints, group)
    return sums


def _sums_of_groups(parts: np.ndarray, prints: np.ndarray, group: np.ndarray) -> np.ndarray:
    totals = np.zeros(group.max(initial=0) + 1, np.int64)
    np.add.at(totals, group, parts)
    members = np.bincount(group, parts != 0)
    within = (totals[group] - parts == prints) & (members[group] > 2)
    return (within | np.isin(prints, totals[members > 1])) & (prints != 0)
