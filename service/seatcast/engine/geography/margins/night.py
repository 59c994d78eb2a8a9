"""What the results so far say of each race's final lead, and through it of all the others.

    lead of the votes counted = final lead + (1 − counted) · (how they differ from the rest) + sampling

That difference is large, as mail and day votes or towns and farms are counted in turn, and much of it is the same in
all of a state's races. Where results come by county, `counties.py` gives a far closer reading.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from seatcast.engine.arrays.shapes import Float
from seatcast.engine.geography.margins.counties import project
from seatcast.engine.races.belief import Belief, Readings
from seatcast.engine.races.field import Field
from seatcast.engine.races.leads import parts_of
from seatcast.engine.races.likeness import states_of
from seatcast.engine.races.prior import to_angle
from seatcast.engine.resolved.results import Report

# The SD of the lead among the votes counted less that among the rest, in points.
ORDER_ERROR = 25
# The first few precincts may be any of them.
PRECINCT_ERROR, PRECINCT_VOTES = 50, 1500
# The parts of a reading's variance that all states share, and that one state's races do.
NATIONAL_PART, STATE_PART = 0.08, 0.5
# Parts and their whole are never quite consistent.
LEAST_ERROR = 0.05


@dataclass(frozen=True, eq=False)
class Night:
    field: Field
    reports: Mapping[int, Report]

    def sizes(self) -> Float[np.ndarray, "district"]:
        """Each district's valid votes, once all are counted. Turnout changes elsewhere as it has in the count."""
        counted, totals = np.zeros((2, len(self.field.size)))
        for at, report in self.reports.items():
            counted[at], totals[at] = report.counted, report.total
        telling = counted * self.field.contested
        if not telling.any():
            return np.divide(totals, counted, out=self.field.size.copy(), where=counted > 0)
        change = totals @ self.field.contested / (self.field.size @ telling)
        # Sizes that were no counts of votes only say how the districts compare.
        doubt = 2 if 0.5 < change < 2 else 0
        change += (1 - change) * doubt / (doubt + telling.sum())
        return np.divide(totals, counted, out=self.field.size * change, where=counted > 0)

    def with_wholes(self) -> "Night":
        """A district that its parts make up has their votes, where these are further on than its own."""
        reports, sizes = dict(self.reports), self.sizes()
        for whole, inside in parts_of(self.field).items():
            own, parts = reports.get(whole, Report()), [reports.get(at, Report()) for at in inside]
            votes = sum((Counter(part.votes) for part in parts), Counter[str]())
            if own.counted < 1 and votes.total() > own.total:
                counted = (
                    1 if all(part.counted == 1 for part in parts) else votes.total() / sizes[inside].sum()
                )
                reports[whole] = Report(dict(votes), counted, called=own.called)
        return Night(self.field, reports)

    def reading(self, at: int) -> tuple[float, float] | None:
        """The final lead, by this race's count alone, and the SD of that."""
        pair, report = self.field.races[at].pair, self.reports[at]
        if len(pair) < 2:
            return None
        first, second = (report.votes.get(name, 0) for name in pair)
        # Someone who turns out to have no rival says nothing of the mood.
        if not (first + second) or (
            not (first and second) and (report.counted == 1 or first + second > 1000)
        ):
            return None
        if report.counted < 1 and (projected := project(self.field, at, report)):
            return projected
        left = 1 - report.counted
        cast = first + second
        variance = (
            ORDER_ERROR**2 + PRECINCT_ERROR**2 / max(cast / PRECINCT_VOTES, 1)
        ) * left**2 + 1e4 * left / cast
        return float(to_angle((first - second) / (first + second))), variance**0.5


def heed_results(belief: Belief, nights: Sequence[Night]) -> Belief:
    """`belief` is of the elections' races, one election after another."""
    readings, calls, start = [], [], 0
    for night in nights:
        states = states_of(night.field.election) if night.reports else []
        for at, report in sorted(night.reports.items()):
            if reading := night.reading(at):
                readings.append((start + at, *reading, states[at] or f"{start + at}"))
            pair = night.field.races[at].pair
            if report.counted < 1 and len(pair) == 2 and report.called in pair:
                calls.append((start + at, 1 if report.called == pair[0] else -1))
        start += len(night.field.races)
    if readings:
        race, value, sd, state = map(np.array, zip(*readings, strict=True))
        names, times = np.unique(state[sd > 0], return_counts=True)
        inside = state[:, None] == names[times > 1]
        shared = sd[:, None] * np.column_stack(
            [np.full(len(sd), NATIONAL_PART**0.5), STATE_PART**0.5 * inside]
        )
        own = np.sqrt(sd**2 - np.square(shared).sum(axis=1) + LEAST_ERROR**2)
        belief = belief.given(Readings(race, value, own, shared)).compact()
    if calls:
        race, sign = np.array(calls).T
        belief = belief.given_winners(race, sign.astype(float))
    return belief
