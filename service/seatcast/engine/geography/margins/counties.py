"""A race's final lead, from comparing the counties and modes of voting that have reported with their last result.

    lead[cell] − previous[cell] = swing + slope · previous + size + mode + county + own + (1 − counted) · order

The final lead is the votes counted, plus those still out at each cell's previous lead and the fitted terms.
"""

import numpy as np

from seatcast.engine.races.field import Field
from seatcast.engine.races.prior import to_angle, to_margin
from seatcast.engine.resolved.counties import Cell
from seatcast.engine.resolved.results import Report

# SDs in points. The swing's is so wide that the reading owes nothing to what the model believed before.
SWING, SLOPE, SIZE, MODE, COUNTY = 100, 3, 2, 12, 4
# A cell's own swing, where it is one mode of a county's several.
OWN_MODE = 4
# How a cell's first votes differ from its last, everywhere and in it alone: with the modes mixed, and within one.
ORDER = {False: (22, 15), True: (6, 8)}
TURNOUT_ERROR = 0.1


def project(field: Field, at: int, report: Report) -> tuple[float, float] | None:
    """The lead and its SD. None unless cells with a previous result have reported."""
    pair, cells = field.races[at].pair, report.cells
    now = np.reshape([[cell.votes.get(name, 0) for name in pair] for cell in cells], (-1, 2))
    before = np.reshape([_previous(field, cell, pair) for cell in cells], (-1, 2))
    seen, known = now.sum(axis=1) > 0, before.all(axis=1)
    if not seen.any() or not known.any() or sum(cell.total for cell in cells) < 0.9 * report.total:
        return None
    cast, size = now.sum(axis=1), before.sum(axis=1) + 1
    previous = to_angle((before[:, 0] - before[:, 1]) / size)
    # With no votes for one side, a cell's figure is lacking or it was not contested, and its lead is unknown.
    previous = np.where(known, previous, np.average(previous, weights=size * known))
    remaining = np.array([cell.remaining for cell in cells]) * cast.sum() / sum(cell.total for cell in cells)
    left, total = remaining / (cast + remaining).clip(1e-9), cast.sum() + remaining.sum()
    by_mode = cells[0].mode is not None
    shared_order, own_order = ORDER[by_mode]
    modes, county = (
        np.unique([getattr(cell, part) or "" for cell in cells], return_inverse=True)[1]
        for part in ("mode", "county")
    )
    county_size = np.log(np.bincount(county, size))[county]
    design = np.column_stack(
        [
            np.full(len(cells), SWING),
            SLOPE * (previous - np.average(previous, weights=size)) / 30,
            SIZE * (county_size - np.average(county_size, weights=size)) / 1.5,
            MODE * by_mode * (modes[:, None] == np.arange(modes.max() + 1)),
        ]
    )
    own = (OWN_MODE * by_mode) ** 2 + 1e4 / np.where(known, size, 1)

    def covariance(
        rows: np.ndarray, order: np.ndarray, columns: np.ndarray, other_order: np.ndarray
    ) -> np.ndarray:
        """Of the swings of two sets of votes, each with its weight on the order of counting."""
        shared = design[rows] @ design[columns].T + shared_order**2 * np.outer(order, other_order)
        same = (rows[:, None] == columns) * (own[rows, None] + own_order**2 * np.outer(order, other_order))
        return shared + COUNTY**2 * (county[rows, None] == county[columns]) + same

    # What the first votes have more of than their cell, the rest have less of.
    first, rest = np.flatnonzero(seen), np.flatnonzero(remaining > 0)
    early, late = left[first], left[rest] - 1
    swings = to_angle((now[first, 0] - now[first, 1]) / cast[first]) - previous[first]
    of_seen = covariance(first, early, first, early) + np.diag(1e4 * early / cast[first])
    between = covariance(rest, late, first, early)
    expected = previous[rest] + between @ np.linalg.solve(of_seen, swings)
    margin = (now[:, 0].sum() - now[:, 1].sum() + remaining[rest] @ to_margin(expected)) / total
    reach = remaining[rest] / total * np.cos(np.clip(expected / 100, -1.4, 1.4))
    variance = reach @ covariance(rest, late, rest, late) @ reach - reach @ between @ np.linalg.solve(
        of_seen, reach @ between
    )
    # How many votes are still out is itself unsure: in each cell, and in each mode everywhere.
    pull = TURNOUT_ERROR * 100 * remaining[rest] / total * (to_margin(expected) - margin)
    variance += pull @ pull + np.square(np.bincount(modes[rest], pull)).sum()
    return float(to_angle(margin)), float(max(variance, 0) / max(1 - margin**2, 0.1)) ** 0.5


def _previous(field: Field, cell: Cell, pair: tuple[str, ...]) -> list[float]:
    """The contenders' own votes or else their sides', since the table may be of another office."""
    return [
        cell.previous.get(name) or cell.previous.get(side, 0)
        for name, side in zip(pair, field.sides, strict=True)
    ]
