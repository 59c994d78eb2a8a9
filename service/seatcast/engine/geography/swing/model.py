"""The `swing` geography."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar, Literal

import numpy as np

from seatcast.engine.arrays.crew import Progress
from seatcast.engine.declared.options import Limits
from seatcast.engine.geography.blocs import Blocs
from seatcast.engine.geography.support import prepare
from seatcast.engine.geography.swing.centre import regress, swing_to_totals
from seatcast.engine.geography.swing.layout import arrange, hopeful
from seatcast.engine.geography.swing.matched import lay_matched
from seatcast.engine.geography.swing.night.progress import CountSoFar
from seatcast.engine.geography.swing.noise import lay_noise
from seatcast.engine.geography.swing.refit import refit_swing
from seatcast.engine.geography.swing.settings import DEFAULTS, Settings
from seatcast.engine.geography.swing.single import spread_one
from seatcast.engine.geography.swing.totals import lay_totals
from seatcast.engine.geography.swing.uniform import lay_uniform
from seatcast.engine.geography.swing.volatility import SwingErrors, describe_errors, size_errors
from seatcast.engine.geography.zones import cut_zones
from seatcast.engine.notices import N_
from seatcast.engine.resolved.baseline import Baseline, read_baseline, region_numbers
from seatcast.engine.resolved.history import PastElection, Refit
from seatcast.engine.resolved.results import Results, read_results
from seatcast.engine.resolved.stages import Geography, Inputs, Opinion, Spread


@dataclass(frozen=True, kw_only=True)
class Swing(Geography):
    """Carries the forecast shares to the districts from their previous result, and learns from any results."""

    explanation = N_(
        "Each district moves from its previous result with the nation and its region, and by some chance of "
        "its own."
    )
    reports: ClassVar = {"swing": SwingErrors, "count": CountSoFar}

    type: Literal["swing"] = "swing"
    form: Literal["matched", "uniform"] = "matched"
    """`matched` makes district votes add up to the drawn totals. `uniform` adds each party's change in points
    in every district where it stands; it serves only until results come in."""
    noise: Annotated[float, Limits(ge=0, le=3)] = 1
    """Multiplies the errors of regions and districts, until results come in. With 0, only the shares vary."""
    settings: Settings = DEFAULTS

    tables: ClassVar[tuple[str, ...]] = ("results",)

    def check(self, inputs: Inputs) -> None:
        read_baseline(inputs.election)
        read_results(inputs.election, inputs.tables.get("results"))

    def fit(self, inputs: Inputs, opinion: Opinion) -> Spread:
        election = inputs.election
        results = read_results(election, inputs.tables.get("results"))
        baseline, blocs = prepare(election, opinion, widen=self.form == "matched")
        if len(election.districts) == 1 and not results:
            spread = spread_one(election, opinion, baseline, blocs)
        else:
            spread = self._spread(inputs, opinion, results, baseline, blocs)
        counting = sum(report.counted == 1 for report in results.districts.values()) < len(election.districts)
        assumptions = baseline.warnings + blocs.warnings if counting else ()
        return replace(spread, warnings=assumptions + spread.warnings)

    def refit(
        self, history: Sequence[tuple[PastElection, Opinion]], general: bool, progress: Progress
    ) -> Refit | None:
        return refit_swing(
            history, self.settings, lambda settings: Swing(settings=settings), general, progress
        )

    def _spread(
        self, inputs: Inputs, opinion: Opinion, results: Results, baseline: Baseline, blocs: Blocs
    ) -> Spread:
        election, settings = inputs.election, self.settings
        scale, uniform = (1, False) if results else (self.noise, self.form == "uniform")
        zones = cut_zones(election, opinion, baseline, blocs)
        volatility = size_errors(election, baseline, settings)
        # Districts go back towards their region only as far as fresh errors set them apart again.
        start = regress(baseline, region_numbers(election), 1 - (1 - volatility.persistence) * min(scale, 1))
        share = swing_to_totals(baseline, blocs, zones, start, settings.gain_power, settings.loss_power)
        error = scale * np.hypot(volatility.own, volatility.shared)
        kept = uniform | hopeful(election, baseline, blocs, zones, error)
        layout = arrange(election, baseline, blocs, zones, share, kept, opinion.blank_ratio)
        noise = lay_noise(layout, volatility, scale)
        totals = lay_totals(election, layout.ballot, layout.size, layout, zones.national)
        if results:
            # SciPy's sparse matrices take a while to load, and only election night needs them.
            from seatcast.engine.geography.swing.night.spread import spread_night

            prior = lay_matched(layout, opinion, noise, totals)
            return spread_night(inputs, opinion, results, layout, prior, volatility)
        return Spread(
            ballot=layout.ballot,
            sampler=lay_uniform(election, layout, opinion, noise if scale else None, totals)
            if uniform
            else lay_matched(layout, opinion, noise, totals),
            warnings=zones.warnings,
            report={"swing": describe_errors(volatility, scale)},
        )
