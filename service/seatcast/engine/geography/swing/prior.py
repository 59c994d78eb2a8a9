"""The swing of one election before any result, step by step."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seatcast.engine.arrays.shapes import Float
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.estimates import OutsideEstimate
from seatcast.engine.factors.model import Factors
from seatcast.engine.geography.categories import Categories
from seatcast.engine.geography.swing.centre import in_proportion, starting_shares, swing_to_totals
from seatcast.engine.geography.swing.entries import Entries, prepare_entries
from seatcast.engine.geography.swing.errors import scaled, swing_errors
from seatcast.engine.geography.swing.layout import Candidacies, arrange, contenders
from seatcast.engine.geography.swing.matched import Matched, matched_sampler
from seatcast.engine.geography.swing.settings import SwingSettings
from seatcast.engine.geography.swing.totals import Totals, prepare_totals
from seatcast.engine.geography.swing.uniform import uniform_sampler
from seatcast.engine.geography.swing.volatility import Volatility, size_errors
from seatcast.engine.geography.zones import Zones, cut_zones
from seatcast.engine.outside.heeding import names_spoken_of
from seatcast.engine.outside.shifts import Shifts, lay_shifts
from seatcast.engine.resolved.baseline import Baseline
from seatcast.engine.resolved.likeness import principal_attributes
from seatcast.engine.resolved.stages import Opinion, VoteSampler


@dataclass(frozen=True, eq=False)
class Prior:
    election: Election
    opinion: Opinion
    baseline: Baseline
    categories: Categories
    settings: SwingSettings
    noise: float = 1
    uniform: bool = False
    estimates: tuple[OutsideEstimate, ...] = ()

    @cached_property
    def zones(self) -> Zones:
        return cut_zones(self.election, self.opinion, self.baseline, self.categories)

    @cached_property
    def volatility(self) -> Volatility:
        return size_errors(self.election, self.baseline, self.settings)

    @cached_property
    def components(self) -> Float[np.ndarray, "component district"]:
        return principal_attributes(self.election)

    def expected(self, settings: SwingSettings) -> Float[np.ndarray, "candidacy"]:
        """The shares of the baseline's candidacies."""
        baseline, persistence = self.baseline, self.volatility.persistence
        votes = baseline.totals(in_proportion(baseline, self.categories, self.zones) * baseline.weight)
        before = baseline.totals(baseline.previous * baseline.size[baseline.district])
        fall = (1 - votes / before.clip(1e-30)).clip(0)[baseline.party]
        start = starting_shares(
            self.election, baseline, self.components, persistence, fall, settings, self.noise
        )
        if (moves := self.opinion.moves) is not None:
            source = self.categories.source[baseline.party]
            move = moves[baseline.district, source] * (source < moves.shape[1] - 1)
            start = np.maximum(np.sqrt(start) + move, np.sqrt(start) / 2) ** 2
        return swing_to_totals(baseline, self.categories, self.zones, start, settings)

    @cached_property
    def candidacies(self) -> Candidacies:
        parts = (self.election, self.baseline, self.categories, self.zones)
        kept = self.uniform | contenders(
            *parts, self.noise * np.hypot(self.volatility.own, self.volatility.shared)
        )
        if self.estimates:
            kept |= self.baseline.lookup(names_spoken_of(self.election, self.estimates)) > 0
        return arrange(*parts, self.expected(self.settings), kept, self.opinion.blank_ratio)

    @cached_property
    def errors(self) -> Factors:
        """Before `noise` multiplies them."""
        return swing_errors(self.candidacies, self.volatility, self.components, self.settings)

    @cached_property
    def entries(self) -> Entries | None:
        return (
            None
            if self.uniform
            else prepare_entries(self.candidacies, self.settings, self.noise, self.volatility.unevenness)
        )

    @cached_property
    def shifts(self) -> Shifts | None:
        return lay_shifts(self.election, self.candidacies.ballot, self.estimates)

    @cached_property
    def totals(self) -> Totals:
        return prepare_totals(
            self.candidacies.ballot, self.candidacies.size, self.candidacies, self.zones.national
        )

    def sampler(self, errors: Factors, entries: Entries | None) -> VoteSampler:
        errors = scaled(errors, self.noise)
        if self.uniform:
            return uniform_sampler(
                self.election, self.candidacies, self.opinion, errors if self.noise else None, self.totals
            )
        return matched_sampler(self.candidacies, self.opinion, errors, entries, self.totals)

    @cached_property
    def believed(self) -> Matched:
        """What readings are weighed against. Real results stray from the swing, however little noise is asked for."""
        errors = scaled(self.errors, max(self.noise, 1))
        return matched_sampler(self.candidacies, self.opinion, errors, None, self.totals)
