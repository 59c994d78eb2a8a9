"""The `swing` geography: each district moves from its previous result.

For party p in district d, with v the previous shares and t the drawn totals:

    √v′[p, d] = √v[p, d] − fading + incumbency + wave + …       what else is known                 (start.py)
    m[p, d]   = (v′[p, d]^k + c[p])^(1/k)                       c meets the expected totals        (centre.py)
    √x[p, d]  = √m[p, d] + shift[p](t) + error[p, d]            in each draw                       (errors.py)
    x[p, d]   = 0, or more than the favourite's                 if it is absent, or breaks through (entries.py)

x is then scaled until districts have their size and parties their totals t (matched.py). With results, the same draws
are conditioned on them (night/).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar, Literal

from seatcast.engine.arrays.crew import Progress
from seatcast.engine.declared.options import Limits, without_effect
from seatcast.engine.geography.support import prepare
from seatcast.engine.geography.swing.night.count import CountSoFar
from seatcast.engine.geography.swing.prior import Prior
from seatcast.engine.geography.swing.settings import CENTRE, DEFAULTS, OUTSIDERS, SIZES, SwingSettings
from seatcast.engine.geography.swing.single import spread_one
from seatcast.engine.geography.swing.volatility import SwingErrors, describe_errors
from seatcast.engine.geography.tiers import with_tiers
from seatcast.engine.notices import N_, Notice
from seatcast.engine.outside.heeding import heed_in_districts
from seatcast.engine.resolved.baseline import read_baseline
from seatcast.engine.resolved.history import PastElection, Refit
from seatcast.engine.resolved.results import read_results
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
    in every district where it stands."""
    noise: Annotated[float, Limits(ge=0, le=3)] = 1
    """Multiplies the errors of regions and districts. With 0, only the shares vary."""
    settings: SwingSettings = DEFAULTS

    tables: ClassVar[tuple[str, ...]] = ("results",)

    def check(self, inputs: Inputs) -> None:
        read_baseline(inputs.election)
        read_results(inputs.election, inputs.tables.get("results"))

    def fit(self, inputs: Inputs, opinion: Opinion) -> Spread:
        election, uniform = inputs.election, self.form == "uniform"
        results = read_results(election, inputs.tables.get("results"))
        baseline, categories = prepare(
            election, opinion, None if uniform else self.settings.standing, self.noise
        )
        prior = Prior(
            election, opinion, baseline, categories, self.settings, self.noise, uniform, inputs.estimates
        )
        if results:
            # SciPy's sparse matrices take a while to load, and only election night and refits need them.
            from seatcast.engine.geography.swing.night.sampler import spread_on_the_night

            spread = spread_on_the_night(prior, results, prior.sampler)
        elif len(election.districts) == 1:
            spread = spread_one(election, opinion, baseline, categories)
        else:
            sampler = prior.sampler(prior.errors, prior.entries)
            spread = Spread(ballot=prior.candidacies.ballot, sampler=sampler, warnings=prior.zones.warnings)
        if results or len(election.districts) > 1:
            spread = replace(
                spread, report={"swing": describe_errors(prior.volatility, self.noise), **spread.report}
            )
        counting = sum(report.counted == 1 for report in results.districts.values()) < len(election.districts)
        idle = self._idle_options(
            bool(results), len(election.districts) > 1, spread.ballot.constituencies is not None
        )
        assumptions = baseline.warnings + categories.warnings if counting else ()
        spread = replace(spread, warnings=(*assumptions, *spread.warnings, *idle))
        spread = heed_in_districts(inputs, opinion, spread, results, shifted=bool(results))
        return with_tiers(election, spread, self.settings, self.noise, bool(results))

    def _idle_options(self, has_results: bool, several_districts: bool, mixed: bool) -> list[Notice]:
        if has_results:
            return []
        if not several_districts:
            return without_effect(
                self, "several districts, or results", "form", *(() if mixed else ("noise",))
            )
        idle = without_effect(self.settings, "results", "night")
        if not self.noise:
            idle += without_effect(self.settings, "`noise` above 0", *SIZES)
        if self.form == "uniform":
            idle += without_effect(self.settings, "the form `matched`", *CENTRE, *OUTSIDERS, "standing")
        return idle

    def refit(
        self, history: Sequence[tuple[PastElection, Opinion]], general: bool, progress: Progress
    ) -> Refit | None:
        from seatcast.engine.geography.constituencies.refit import with_constituencies
        from seatcast.engine.geography.swing.refit import refit_swing

        of_districts = refit_swing(history, self.settings, general, progress)
        return with_constituencies(of_districts, [past for past, _ in history], self.settings, general)
