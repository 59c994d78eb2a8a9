"""What a country's earlier elections say: how far its polls miss, which way for each party, and its older results."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from seatcast.engine.arrays.shapes import Float, Num
from seatcast.engine.declared.polls import PastPolls
from seatcast.engine.opinion.trend.polls import read_polling
from seatcast.engine.opinion.trend.pooling import pool
from seatcast.engine.opinion.trend.settings import TrendSettings, angle_variance, to_angle
from seatcast.engine.resolved.history import PastElection
from seatcast.engine.resolved.stages import Inputs

HORIZONS = (1, 30, 90)
# Each election counts for this part of the one after it.
FADING = 0.75
# Misses of the usual size count as this many parties' results, and no miss at all as this many elections.
USUAL_RESULTS, UNBIASED_ELECTIONS = 12, 2
# One upset says little of the next election: the largest square that counts, in usual ones, and the largest lean.
MOST_SURPRISE, MOST_LEAN = 8, 0.015
LEAST_SHARE = 0.02
LONGEST_DRIFT_DAYS = 1500


class Record(NamedTuple):
    elections: int
    scale: float
    """How many times the usual variance its misses have had."""
    lean: Float[np.ndarray, "name"]
    """The angle by which results have beaten the last polls."""
    misses: Float[np.ndarray, "miss name"]
    """Every miss, as an angle in usual ones, weighted so that the squares of a recent election add up to about 1."""
    older: Float[np.ndarray, "name"]
    """The mean share before the previous election; NaN if unknown."""


def review(past: PastElection) -> PastPolls | None:
    """Where its polls stood at some horizons, under the default settings. None if it has no such poll or result."""
    polled: dict[int, dict[str, float]] = {}
    result: dict[str, float] = {}
    previous, day = dict(result), past.as_of(0)
    for horizon in filter(past.polled_by, HORIZONS):
        polling = read_polling(past.inputs(horizon), {})
        pooled, names = (
            pool(polling.campaign, polling.areas, TrendSettings(), day.toordinal()),
            polling.names[:-1],
        )
        days = min(day.toordinal() - int(pooled.days[-1]), LONGEST_DRIFT_DAYS)
        polled[days] = _percent(names, pooled.shares[-1])
        result |= _percent(names, [past.figure(past.percent, name) / 100 for name in names])
        previous |= _percent(names, polling.areas.previous[0])
    return PastPolls(date=day, percent=result, polled=polled, previous_percent=previous) if result else None


def _percent(names: Sequence[str], shares: Iterable[float]) -> dict[str, float]:
    return {
        name: min(round(100 * float(one), 2), 100)
        for name, one in zip(names, shares, strict=False)
        if one >= 0
    }


def read_record(inputs: Inputs, names: Sequence[str]) -> Record:
    def figures(table: dict[str, float]) -> np.ndarray:
        named = {inputs.election.identify(name): percent / 100 for name, percent in table.items()}
        return np.array([named.get(name, np.nan) for name in names])

    known = [
        past for past in inputs.record if past.date < min(inputs.as_of, inputs.election.date or inputs.as_of)
    ]
    known.sort(key=lambda past: past.date, reverse=True)
    weight = FADING ** np.arange(len(known))
    surprise = weight @ np.reshape([_surprise(past) for past in known], (-1, 2))
    misses = [
        to_angle(figures(past.percent)) - to_angle(figures(past.polled[min(past.polled)])) for past in known
    ]
    every = [
        (to_angle(figures(past.percent)) - to_angle(polled := figures(table)))
        * np.sqrt(part / len(past.polled) / _usual_variance(days, polled))
        for past, part in zip(known, weight, strict=True)
        for days, table in past.polled.items()
    ]
    leans = MOST_LEAN * np.tanh(np.reshape(misses, (-1, len(names))) / MOST_LEAN)
    older = np.reshape([figures(past.previous_percent) for past in known[:3]], (-1, len(names)))
    given = np.isfinite(older).sum(0)
    return Record(
        elections=len(known),
        scale=float((USUAL_RESULTS + surprise[0]) / (USUAL_RESULTS + surprise[1])),
        lean=weight @ np.nan_to_num(leans) / (UNBIASED_ELECTIONS + weight @ np.isfinite(leans)),
        misses=np.nan_to_num(np.reshape(every, (-1, len(names)))),
        older=np.nansum(older, 0) / np.where(given, given, np.nan),
    )


def _surprise(past: PastPolls) -> np.ndarray:
    """The sum of the squared misses, in usual ones, and their number. Its horizons share one count."""
    rows = [
        (days, table[name], past.percent.get(name, 0))
        for days, table in past.polled.items()
        for name in table
    ]
    days, polled, result = np.reshape([row for row in rows if row[2] > 100 * LEAST_SHARE], (-1, 3)).T
    squares = (to_angle(result / 100) - to_angle(polled / 100)) ** 2 / _usual_variance(days, polled / 100)
    return np.array([squares.clip(max=MOST_SURPRISE).sum(), len(squares)]) / len(past.polled)


def _usual_variance(days: np.ndarray | int, polled: np.ndarray) -> np.ndarray:
    """A fixed yardstick, so that a record means the same under any settings."""
    return angle_variance(1.8) + angle_variance(1) * drift_growth(days) * (7 + 14 * middling(polled))


def drift_growth(days: Num[np.ndarray, "*any"] | int) -> Float[np.ndarray, "*any"]:
    """The variance of drift, where that of 30 days is 1. Most comes in the campaign, and a steady part before."""
    return (days / (days + 40) + np.minimum(days, LONGEST_DRIFT_DAYS) / 350) / (30 / 70 + 30 / 350)


def middling(shares: Float[np.ndarray, "name"]) -> Float[np.ndarray, "name"]:
    """Near 1 for a party that may yet become a main contender, or be squeezed."""
    return np.exp(-(np.log(shares / 0.18 + 1e-3) ** 2))
