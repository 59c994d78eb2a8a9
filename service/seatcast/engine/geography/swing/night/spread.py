"""Puts election night together."""

import numpy as np

from seatcast.engine.geography.swing.layout import Layout
from seatcast.engine.geography.swing.matched import Matched
from seatcast.engine.geography.swing.night.count import lay_count
from seatcast.engine.geography.swing.night.factors import lay_factors
from seatcast.engine.geography.swing.night.field import read_field
from seatcast.engine.geography.swing.night.posterior import BANK, condition
from seatcast.engine.geography.swing.night.progress import count_so_far, overturned_calls
from seatcast.engine.geography.swing.night.sampler import Night
from seatcast.engine.geography.swing.totals import lay_totals
from seatcast.engine.geography.swing.volatility import Volatility
from seatcast.engine.resolved.results import Results
from seatcast.engine.resolved.stages import Inputs, Opinion, Spread


def spread_night(
    inputs: Inputs, opinion: Opinion, results: Results, layout: Layout, prior: Matched, volatility: Volatility
) -> Spread:
    election = inputs.election
    field = read_field(election, layout, results)
    count = lay_count(election, layout, results, field, opinion.blank_ratio)
    factors = lay_factors(layout, count, prior, volatility, opinion, inputs.seed)
    posterior = condition(layout, count, factors, inputs.seed)
    ballot, single = count.ballot, np.float32
    pooled = np.array([field.pooled.get(name, 0) for name in ballot.names], float)
    pooled[-1] = -pooled.sum()
    sampler = Night(
        totals=lay_totals(count.election, ballot, count.remaining, layout, national=False),
        bank=np.ascontiguousarray(posterior.bank, single),
        row=factors.row.astype(np.int32),
        loading=posterior.loading.astype(single),
        root=posterior.root.astype(single),
        own=posterior.own.astype(single),
        chance=count.chance.astype(single),
        counted=count.votes.astype(single),
        called=count.called,
        by_party=(np.bincount(ballot.districts.party, count.votes, len(pooled)) + pooled).astype(single),
    )
    return Spread(
        ballot=ballot,
        sampler=sampler,
        bank=BANK,
        warnings=overturned_calls(election, results),
        report={"count": count_so_far(election, results, count)},
    )
