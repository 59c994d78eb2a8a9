"""The `swing` geography."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from seatcast.engine.geography.baseline import read_baseline, region_numbers
from seatcast.engine.geography.support import prepare
from seatcast.engine.geography.swing.centre import regress, swing_to_totals
from seatcast.engine.geography.swing.layout import arrange, hopeful
from seatcast.engine.geography.swing.matched import lay_matched
from seatcast.engine.geography.swing.noise import lay_noise
from seatcast.engine.geography.swing.settings import DEFAULTS, Settings
from seatcast.engine.geography.swing.single import spread_one
from seatcast.engine.geography.swing.totals import lay_totals
from seatcast.engine.geography.swing.uniform import lay_uniform
from seatcast.engine.geography.swing.volatility import size_errors
from seatcast.engine.geography.swing.zones import cut_zones
from seatcast.engine.options import Limits
from seatcast.engine.stages import Geography, Inputs, Opinion, Spread, VoteSampler


@dataclass(frozen=True, kw_only=True)
class Swing(Geography):
    """Carries the forecast shares to the districts, starting from their previous result."""

    type: Literal["swing"] = "swing"
    form: Literal["matched", "uniform"] = "matched"
    """`matched` makes district votes add up to the drawn totals. `uniform` adds each party's change in points
    in every district where it stands."""
    noise: Annotated[float, Limits(ge=0, le=3)] = 1
    """Multiplies the errors of regions and districts. With 0, only the drawn shares vary."""
    settings: Settings = DEFAULTS

    def check(self, inputs: Inputs) -> None:
        read_baseline(inputs.election)

    def fit(self, inputs: Inputs, opinion: Opinion) -> Spread:
        election, settings = inputs.election, self.settings
        baseline, blocs = prepare(election, opinion, widen=self.form == "matched")
        if len(election.districts) == 1:
            return spread_one(election, opinion, baseline, blocs)
        zones = cut_zones(election, opinion, baseline, blocs)
        volatility = size_errors(election, baseline, settings)
        # Districts go back towards their region only as far as fresh errors set them apart again.
        persistence = 1 - (1 - volatility.persistence) * min(self.noise, 1)
        start = regress(baseline, region_numbers(election), persistence)
        share = swing_to_totals(baseline, blocs, zones, start, settings.gain_power, settings.loss_power)
        error = self.noise * np.hypot(volatility.own, volatility.shared)
        kept = hopeful(election, baseline, blocs, zones, error) | (self.form == "uniform")
        layout = arrange(election, baseline, blocs, zones, share, kept, opinion.blank_ratio)
        noise, totals = lay_noise(layout, volatility, self.noise), lay_totals(election, layout)
        sampler: VoteSampler
        if self.form == "uniform":
            sampler = lay_uniform(layout, opinion, noise if self.noise else None, totals)
        else:
            sampler = lay_matched(layout, opinion, noise, totals)
        return Spread(
            ballot=layout.ballot,
            sampler=sampler,
            warnings=baseline.warnings + blocs.warnings + zones.warnings,
        )
