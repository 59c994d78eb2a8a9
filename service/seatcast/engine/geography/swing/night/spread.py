"""Puts election night together, and says how far the count has come."""

from dataclasses import dataclass

import numpy as np

from seatcast.engine.election import Election
from seatcast.engine.geography.swing.layout import Layout
from seatcast.engine.geography.swing.matched import Matched
from seatcast.engine.geography.swing.night.count import Count, lay_count
from seatcast.engine.geography.swing.night.factors import lay_factors
from seatcast.engine.geography.swing.night.field import read_field
from seatcast.engine.geography.swing.night.posterior import condition
from seatcast.engine.geography.swing.night.sampler import Night
from seatcast.engine.geography.swing.results import Report, Results
from seatcast.engine.geography.swing.totals import Totals
from seatcast.engine.geography.swing.volatility import Volatility
from seatcast.engine.geography.tiers import lay_tiers
from seatcast.engine.stages import Inputs, Opinion, Spread


@dataclass(frozen=True)
class Reported:
    district: str
    constituency: str | None
    counted_percent: float
    """100 means declared."""
    called: str | None
    """The party that an editor has called the seat for, until it is declared."""


@dataclass(frozen=True)
class CountSoFar:
    districts: int
    declared: int
    """How many of the districts are."""
    counted_percent: float
    """Of the valid votes expected in all districts."""
    reported: list[Reported]


def spread_night(
    inputs: Inputs, opinion: Opinion, results: Results, layout: Layout, prior: Matched, volatility: Volatility
) -> Spread:
    election = inputs.election
    field = read_field(election, layout, results)
    count = lay_count(election, layout, results, field, opinion.blank_ratio)
    factors = lay_factors(layout, count, prior, volatility, opinion, inputs.seed)
    posterior = condition(layout, count, factors, inputs.seed)
    ballot, single = count.ballot, np.float32
    pooled = np.array([field.pooled[name] for name in ballot.names], float)
    pooled[-1] = -pooled.sum()
    sampler = Night(
        totals=Totals(
            districts=ballot.districts,
            tiers=lay_tiers(count.election, ballot),
            size=count.remaining.astype(single),
            source=np.zeros(len(ballot.names), np.int32),
            exact=np.zeros(len(ballot.names), bool),
        ),
        bank=np.ascontiguousarray(posterior.bank, single),
        row=factors.row.astype(np.int32),
        loading=posterior.loading.astype(single),
        root=posterior.root.astype(single),
        own=posterior.own.astype(single),
        chance=count.chance.astype(single),
        counted=count.votes.astype(single),
        called=count.called,
        pooled=pooled.astype(single),
    )
    return Spread(
        ballot=ballot,
        sampler=sampler,
        warnings=_overturned(election, results),
        report={"count": _count_so_far(election, results, count)},
    )


def _places(election: Election, results: Results) -> list[tuple[str, str | None, Report]]:
    ids = [district.id for district in election.districts]
    return [
        *((ids[district], None, report) for district, report in sorted(results.districts.items())),
        *(
            (ids[district], seat, report)
            for (district, seat), report in sorted(results.constituencies.items())
        ),
    ]


def _count_so_far(election: Election, results: Results, count: Count) -> CountSoFar:
    return CountSoFar(
        districts=len(election.districts),
        declared=int((count.counted == 1).sum()),
        counted_percent=float(100 * count.votes.sum() / (count.votes.sum() + count.remaining.sum())),
        reported=[
            Reported(district, seat, 100 * report.counted, report.called if report.counted < 1 else None)
            for district, seat, report in _places(election, results)
        ],
    )


def _overturned(election: Election, results: Results) -> tuple[str, ...]:
    return tuple(
        f"{seat or district} was called for {report.called}, but is declared otherwise. The count stands."
        for district, seat, report in _places(election, results)
        if report.called and report.counted == 1
        if any(
            election.can_win(name) and votes > report.votes.get(report.called, 0)
            for name, votes in report.votes.items()
        )
    )
