"""The `margins` geography: each district's two contenders, alone or in the same worlds as other elections'."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import jax
import numpy as np

from seatcast.engine.arrays import sampling
from seatcast.engine.errors import InvalidInput
from seatcast.engine.geography.margins.night import Night, heed_results
from seatcast.engine.geography.margins.sampler import BLOCK, lay_sampler
from seatcast.engine.geography.swing.night.count import CountSoFar, count_so_far, overturned_calls
from seatcast.engine.notices import N_, notice
from seatcast.engine.outside.heeding import heed_in_districts
from seatcast.engine.races.belief import together
from seatcast.engine.races.field import check_races, lay_field
from seatcast.engine.races.leads import RaceOpinion, lay_leads
from seatcast.engine.races.prior import to_angle
from seatcast.engine.races.settings import DEFAULTS
from seatcast.engine.resolved.results import read_results
from seatcast.engine.resolved.stages import Geography, Inputs, Opinion, Spread

MOOD_DRAWS = 4096


@dataclass(frozen=True, kw_only=True)
class Margins(Geography):
    """Draws each race's margin. Under any model but `races`, that model's national lead is the mood."""

    explanation = N_(
        "Each race is drawn with the errors that it shares with the nation and with near and like races, and with "
        "some chance of its own. Results change the odds of the races that are still out."
    )
    reports: ClassVar = {"count": CountSoFar}
    tables: ClassVar[tuple[str, ...]] = ("results",)

    type: Literal["margins"] = "margins"

    def check(self, inputs: Inputs) -> None:
        check_races(inputs.election, "geography")
        read_results(inputs.election, inputs.tables.get("results"))

    def fit(self, inputs: Inputs, opinion: Opinion) -> Spread:
        return spread_together([(inputs, opinion)])[0]


def spread_together(members: Sequence[tuple[Inputs, Opinion]]) -> list[Spread]:
    """With one seed, draw n of each spread is the same world."""
    opinions = [opinion.races or _from_shares(inputs, opinion) for inputs, opinion in members]
    results = [read_results(inputs.election, inputs.tables.get("results")) for inputs, _ in members]
    nights = [Night(races.field, so_far.districts) for races, so_far in zip(opinions, results, strict=True)]
    belief = heed_results(together([races.belief for races in opinions]), nights)
    spreads, start = [], 0
    for member, ((inputs, opinion), races, so_far, night) in enumerate(
        zip(members, opinions, results, nights, strict=True)
    ):
        # Only now, as the same votes must not be two readings.
        night = night.with_wholes()
        election, sizes, so_far = (
            inputs.election,
            night.sizes(),
            replace(so_far, districts=dict(night.reports)),
        )
        own = belief.part(slice(start, start := start + len(sizes)))
        ballot, sampler = lay_sampler(races.field, own, night.reports, sizes, member)
        warnings = (*races.warnings, *overturned_calls(election, so_far))
        spread = Spread(ballot=ballot, sampler=sampler, block=BLOCK, keeps_shares=True, warnings=warnings)
        if so_far:
            whole = races.field.weight > 0
            counted = sum(report.total for at, report in night.reports.items() if whole[at])
            spread = replace(
                spread, report={"count": count_so_far(election, so_far, counted / (sizes @ whole))}
            )
        spreads.append(heed_in_districts(inputs, opinion, spread, so_far))
    return spreads


def _from_shares(inputs: Inputs, opinion: Opinion) -> RaceOpinion:
    field = lay_field(inputs.election, ())
    columns = inputs.election.roster.columns(opinion.names)
    if len({columns.get(side) for side in field.sides} - {None}) < 2:
        raise InvalidInput(
            "geography", f"`margins` needs the model to give a share to each of {' and '.join(field.sides)}."
        )
    shares = np.asarray(
        jax.jit(lambda key: opinion.sampler.draw(key, MOOD_DRAWS))(sampling.seeded(0)), float
    )[0]
    first, second = (shares[columns[side]] for side in field.sides)
    lead = to_angle((first - second) / (first + second).clip(1e-9))
    leads = lay_leads(field, DEFAULTS, (float(lead.mean()), float(lead.std())))
    unused = (notice("areas_unused_by_races"),) * (len(opinion.areas) > 1)
    return RaceOpinion(field, leads.belief(), (*leads.warnings(), *unused))
