"""The swing of one election before any result, step by step."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from seatcast.engine.arrays.shapes import Float
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.estimates import OutsideEstimate
from seatcast.engine.factors.model import Factors
from seatcast.engine.geography.categories import Categories
from seatcast.engine.geography.swing.centre import in_proportion, swing_to_totals
from seatcast.engine.geography.swing.close_races import edges
from seatcast.engine.geography.swing.entries import Entries, prepare_entries
from seatcast.engine.geography.swing.errors import scaled, swing_errors
from seatcast.engine.geography.swing.layout import Candidacies, arrange, contenders
from seatcast.engine.geography.swing.matched import Matched, matched_sampler
from seatcast.engine.geography.swing.room import with_room
from seatcast.engine.geography.swing.settings import SwingSettings
from seatcast.engine.geography.swing.slate_signs import slate_signs
from seatcast.engine.geography.swing.start import Start
from seatcast.engine.geography.swing.totals import Totals, prepare_totals
from seatcast.engine.geography.swing.uniform import uniform_sampler
from seatcast.engine.geography.swing.volatility import Volatility, size_errors
from seatcast.engine.geography.zones import Zones, cut_zones
from seatcast.engine.outside.heeding import names_spoken_of
from seatcast.engine.outside.shifts import Shifts, lay_shifts
from seatcast.engine.resolved.baseline import Baseline
from seatcast.engine.resolved.likeness import principal_attributes
from seatcast.engine.resolved.needs import needs_of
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

    @cached_property
    def proportional(self) -> Float[np.ndarray, "candidacy"]:
        return in_proportion(self.baseline, self.categories, self.zones)

    @cached_property
    def start(self) -> Start:
        return Start(self.election, self.baseline, self.components, self.proportional)

    def expected(self, settings: SwingSettings) -> Float[np.ndarray, "candidacy"]:
        """The shares of the baseline's candidacies."""
        baseline, volatility = self.baseline, self.volatility
        swing = partial(swing_to_totals, baseline, self.categories, self.zones, self.proportional, settings)
        start = self.start.shares(volatility.fading(settings), settings, self.noise)
        if (moves := self.opinion.moves) is not None:
            source = self.categories.source[baseline.party]
            start = _moved(start, moves[baseline.district, source] * (source < moves.shape[1] - 1))
        even = swing(start)
        if self.election.rule.transfers_votes and any(one.lengths for one in self.election.districts):
            even = swing(start := _moved(start, slate_signs(self.election, baseline, even)))
        fought = min(self.noise, 1) * needs_of(self.election).single_seats[baseline.district]
        if not fought.any():
            return even
        return swing(
            _moved(start, fought * edges(baseline, even, self.start.holder, volatility.fluidity, settings))
        )

    @cached_property
    def candidacies(self) -> Candidacies:
        parts = (self.election, self.baseline, self.categories, self.zones)
        error = self.noise * np.hypot(self.volatility.own, self.volatility.shared)
        kept = self.uniform | contenders(self.election, self.baseline, self.proportional, error)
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
        turnout = self.noise * self.volatility.turnout
        return with_room(
            matched_sampler(self.candidacies, self.opinion, errors, entries, turnout, self.totals)
        )

    @cached_property
    def believed(self) -> Matched:
        """What readings are weighed against. Real results stray from the swing, however little noise is asked for."""
        errors = scaled(self.errors, max(self.noise, 1))
        return matched_sampler(
            self.candidacies, self.opinion, errors, None, self.volatility.turnout, self.totals
        )


def _moved(
    share: Float[np.ndarray, "candidacy"], by: Float[np.ndarray, "candidacy"]
) -> Float[np.ndarray, "candidacy"]:
    """`by` is in roots."""
    return np.maximum(np.sqrt(share) + by, np.sqrt(share) / 2) ** 2
