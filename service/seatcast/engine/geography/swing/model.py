"""The `swing` geography: each district moves from its previous result.

For party p in district d, with v the previous shares and t the drawn totals:

    √v′[p, d] = mean + persistence · (√v[p, d] − mean)          fading towards the region's mean   (centre.py)
    m[p, d]   = (v′[p, d]^k + c[p])^(1/k)                       c meets the expected totals        (centre.py)
    √x[p, d]  = √m[p, d] + shift[p](t) + error[p, d]            in each draw                       (errors.py)

x is then scaled until districts have their size and parties their totals t (matched.py). With results, the same draws
are conditioned on them (night/).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Literal

import numpy as np

from seatcast.engine.arrays.crew import Progress
from seatcast.engine.declared.options import Limits
from seatcast.engine.factors.model import Factors
from seatcast.engine.geography.categories import Categories
from seatcast.engine.geography.support import prepare
from seatcast.engine.geography.swing.centre import regress, swing_to_totals
from seatcast.engine.geography.swing.errors import scaled, swing_errors
from seatcast.engine.geography.swing.layout import arrange, contenders
from seatcast.engine.geography.swing.matched import matched_sampler
from seatcast.engine.geography.swing.night.count import CountSoFar, count_so_far, overturned_calls, read_count
from seatcast.engine.geography.swing.night.field import read_field
from seatcast.engine.geography.swing.night.sampler import night_sampler
from seatcast.engine.geography.swing.refit import refit_swing
from seatcast.engine.geography.swing.settings import DEFAULTS, SwingSettings
from seatcast.engine.geography.swing.single import spread_one
from seatcast.engine.geography.swing.totals import prepare_totals
from seatcast.engine.geography.swing.uniform import uniform_sampler
from seatcast.engine.geography.swing.volatility import SwingErrors, describe_errors, size_errors
from seatcast.engine.geography.tiers import with_tiers
from seatcast.engine.geography.zones import cut_zones
from seatcast.engine.notices import N_
from seatcast.engine.resolved.baseline import Baseline, read_baseline
from seatcast.engine.resolved.history import PastElection, Refit
from seatcast.engine.resolved.race import resolve
from seatcast.engine.resolved.results import Results, read_results
from seatcast.engine.resolved.stages import Geography, Inputs, Opinion, Spread, VoteSampler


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
    in every district where it stands."""
    noise: Annotated[float, Limits(ge=0, le=3)] = 1
    """Multiplies the errors of regions and districts. With 0, only the shares vary."""
    settings: SwingSettings = DEFAULTS

    tables: ClassVar[tuple[str, ...]] = ("results",)

    def check(self, inputs: Inputs) -> None:
        read_baseline(inputs.election)
        read_results(inputs.election, inputs.tables.get("results"))

    def fit(self, inputs: Inputs, opinion: Opinion) -> Spread:
        election = inputs.election
        results = read_results(election, inputs.tables.get("results"))
        baseline, categories = prepare(election, opinion, widen=self.form == "matched")
        if len(election.districts) == 1 and not results:
            spread = spread_one(election, opinion, baseline, categories)
        else:
            spread = self._spread(inputs, opinion, results, baseline, categories)
        counting = sum(report.counted == 1 for report in results.districts.values()) < len(election.districts)
        assumptions = baseline.warnings + categories.warnings if counting else ()
        return with_tiers(election, replace(spread, warnings=assumptions + spread.warnings))

    def refit(
        self, history: Sequence[tuple[PastElection, Opinion]], general: bool, progress: Progress
    ) -> Refit | None:
        return refit_swing(
            history, self.settings, lambda settings: Swing(settings=settings), general, progress
        )

    def _spread(
        self, inputs: Inputs, opinion: Opinion, results: Results, baseline: Baseline, categories: Categories
    ) -> Spread:
        election, settings = inputs.election, self.settings
        scale, uniform = self.noise, self.form == "uniform"
        zones = cut_zones(election, opinion, baseline, categories)
        volatility = size_errors(election, baseline, settings)
        # Districts go back towards their region only as far as fresh errors set them apart again.
        start = regress(
            baseline, resolve(election).places.region, 1 - (1 - volatility.persistence) * min(scale, 1)
        )
        share = swing_to_totals(baseline, categories, zones, start, settings.gain_power, settings.loss_power)
        error = scale * np.hypot(volatility.own, volatility.shared)
        kept = uniform | contenders(election, baseline, categories, zones, error)
        candidacies = arrange(election, baseline, categories, zones, share, kept, opinion.blank_ratio)
        errors = swing_errors(candidacies, volatility, settings)
        totals = prepare_totals(candidacies.ballot, candidacies.size, candidacies, zones.national)

        def sampler(errors: Factors) -> VoteSampler:
            if uniform:
                return uniform_sampler(
                    election, candidacies, opinion, scaled(errors, scale) if scale else None, totals
                )
            return matched_sampler(candidacies, opinion, scaled(errors, scale), totals)

        report: dict[str, Any] = {"swing": describe_errors(volatility, scale)}
        if not results:
            return Spread(
                ballot=candidacies.ballot, sampler=sampler(errors), warnings=zones.warnings, report=report
            )
        # SciPy's sparse matrices take a while to load, and only election night needs them.
        from seatcast.engine.geography.swing.night.learning import learn

        count = read_count(
            election, candidacies, results, read_field(election, candidacies, results), opinion.blank_ratio
        )
        # Real results stray from the swing, however little noise the draws are given.
        believed = matched_sampler(candidacies, opinion, scaled(errors, max(scale, 1)), totals)
        learned = learn(
            candidacies, count, opinion, believed, volatility.magnitude, settings.night, min(scale, 1)
        )
        return Spread(
            ballot=count.ballot,
            sampler=night_sampler(
                candidacies,
                count,
                opinion,
                sampler(learned.first_draw(errors)),
                learned,
                settings.night,
                scale,
            ),
            warnings=overturned_calls(election, results),
            report=report | {"count": count_so_far(election, results, count)},
        )
