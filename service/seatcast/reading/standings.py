"""How near each name in a table comes to a seat, roughly enough to be quick and to err on the near side."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seatcast.reading.groups import numbered
from seatcast.reading.parties import Figures
from seatcast.reading.tally import Tally


@dataclass(frozen=True, eq=False)
class Standings:
    """An entry is one name's votes in one report. Entries are sorted by report."""

    tally: Tally
    names: list[str]
    rows: np.ndarray
    """By report: its first row."""
    report: np.ndarray
    name: np.ndarray
    votes: np.ndarray

    @classmethod
    def of(cls, tally: Tally, figures: Figures) -> "Standings":
        cast = (figures.values > 0) & ~(tally.table.bad | tally.table.aside)[figures.rows]
        names, codes = numbered(figures.names[cast])
        rows, reports = np.unique(tally.report[figures.rows[cast]], return_inverse=True)
        entries, owner = np.unique(reports * len(names) + codes, return_inverse=True)
        report, name = np.divmod(entries, max(len(names), 1))
        return cls(tally, names, rows, report, name, np.bincount(owner, figures.values[cast]))

    @cached_property
    def starts(self) -> np.ndarray:
        return np.searchsorted(self.report, np.arange(len(self.rows) + 1))

    def entries(self, report: int) -> slice:
        return slice(self.starts[report], self.starts[report + 1])

    def totals(self, counting: np.ndarray) -> np.ndarray:
        """By entry: the votes in its report of the names that count."""
        return np.bincount(self.report, self.votes * counting[self.name])[self.report].clip(1e-9)

    def reach(self, counting: np.ndarray, competing: np.ndarray) -> np.ndarray:
        """By entry: its votes as a multiple of those that win the last seat; 0 below the threshold."""
        rule, seats, rivals = self.tally.election.rule, self.tally.seats[self.rows], competing[self.name]
        last = np.zeros(len(self.rows))
        np.maximum.at(last, self.report[rivals], self.votes[rivals])
        # No usual method seats a list with less than half of D'Hondt's last quotient.
        margin = 1 if rule.method and rule.method.type == "dhondt" else 2
        for report in np.flatnonzero((seats > 1) & (last > 0)).tolist():
            here, size = self.entries(report), seats[report]
            votes = np.sort(self.votes[here][rivals[here]])[::-1][:size]
            # The list in place k wins at most one seat in k.
            quotients = np.concatenate([own / np.arange(1, size // k + 1) for k, own in enumerate(votes, 1)])
            last[report] = np.sort(quotients)[-size] / margin
        reach = self.votes / last[self.report].clip(1e-9)
        if self.tally.single_seats:
            return reach
        least = min((threshold.percent or 0 for threshold in rule.thresholds), default=0) / 100
        if rule.joins_districts:
            overall = np.bincount(self.name, self.votes) / max(self.votes[counting[self.name]].sum(), 1e-9)
            reach = np.maximum(
                reach, overall[self.name] >= max(least, 0.5 / self.tally.election.seat_plan.house)
            )
        return reach * (self.votes >= least * self.totals(counting))

    def tips_the_count(self, name: int, counting: np.ndarray) -> bool:
        """Whether a name's votes, without winning, change the quota or keep a list under a threshold."""
        rule, rest = self.tally.election.rule, counting & (np.arange(len(counting)) != name)
        overall = np.bincount(self.name, self.votes)
        shares = [
            np.concatenate(
                [(self.votes / self.totals(kept))[rest[self.name]], overall[rest] / overall[kept].sum()]
            )
            for kept in (counting, rest)
        ]
        hurdles = [threshold.percent / 100 for threshold in rule.thresholds if threshold.percent]
        crosses = any(((shares[0] < hurdle) & (shares[1] >= hurdle)).any() for hurdle in hurdles)
        return crosses or rule.seats_every_list or (rule.method is not None and rule.method.type == "quota")
