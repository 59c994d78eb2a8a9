"""Where the swing starts from: the previous result, corrected by what else is known."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seatcast.engine.arrays.codes import group_means
from seatcast.engine.arrays.shapes import Bool, Float
from seatcast.engine.declared.election import Election
from seatcast.engine.geography.swing.centre import LEAST_KEPT
from seatcast.engine.geography.swing.errors import closeness
from seatcast.engine.geography.swing.settings import SwingSettings
from seatcast.engine.geography.zones import TINY
from seatcast.engine.resolved.baseline import ENTRANT_RATIO, Baseline
from seatcast.engine.resolved.likeness import explained
from seatcast.engine.resolved.needs import needs_of
from seatcast.engine.resolved.race import resolve

# The attributes place a party that has at least this much of the vote, or enters with it.
PLACED_SHARE = 0.003
# Of holders, about this many have their sitting member stand.
USUALLY_SITTING = 0.8


@dataclass(frozen=True, eq=False)
class Start:
    """Keeps what no setting changes, as a refit asks again for each one."""

    election: Election
    baseline: Baseline
    components: Float[np.ndarray, "component district"]
    proportional: Float[np.ndarray, "candidacy"]
    """The shares after a proportional swing."""

    @cached_property
    def earlier(self) -> Float[np.ndarray, "candidacy"]:
        return self.baseline.lookup(resolve(self.election).past.earlier)

    @cached_property
    def lean(self) -> Float[np.ndarray, "candidacy"]:
        return self.baseline.lookup(resolve(self.election).past.lean)

    @cached_property
    def holder(self) -> Bool[np.ndarray, "candidacy"]:
        """The first, unless it may owe that to the votes of an ally that stands down."""
        race, baseline = resolve(self.election), self.baseline
        allied = np.array([bool(race.roster.allies(name)) for name in baseline.names])
        return baseline.first & ~(allied[baseline.party] & (race.past.vacated > 0)[baseline.district])

    @cached_property
    def fall(self) -> Float[np.ndarray, "candidacy"]:
        """The part of its party's vote that is to go."""
        baseline = self.baseline
        before = baseline.totals(baseline.previous * baseline.size[baseline.district])
        return (1 - baseline.totals(self.proportional * baseline.weight) / before.clip(1e-30)).clip(0)[
            baseline.party
        ]

    def shares(
        self, fading: Float[np.ndarray, "district"], settings: SwingSettings, noise: float
    ) -> Float[np.ndarray, "candidacy"]:
        """Old leads fade only as far as fresh errors, which `noise` multiplies, set the districts apart again."""
        election, baseline, earlier, lean = self.election, self.baseline, self.earlier, self.lean
        place, stood = baseline.place, baseline.contested
        root, ordinary = np.sqrt(_with_entrants(election, baseline, settings)), stood & ~baseline.personal
        regional = group_means(root, place, baseline.weight * stood)
        alike = _by_attributes(baseline, self.components, root - regional)
        regional_lead = ordinary * (regional - group_means(root, baseline.party, baseline.weight * stood))
        change = -fading[baseline.district] * (root - regional - alike) * ordinary
        change -= settings.regional_fading * regional_lead
        change += settings.reversion * _departure(np.sqrt(earlier) - root, place, stood & (earlier > 0))
        change += needs_of(election).single_seats[baseline.district] * _tenure(baseline, earlier, settings)
        root += min(noise, 1) * change - settings.regional_fall * self.fall * regional_lead + alike * ~stood

        # Where a party did not stand, or had no rival, the lean is all there is to go by.
        doubtful = (
            ~stood | (np.bincount(baseline.district, stood * (baseline.share > 0.02)) < 2)[baseline.district]
        )
        gap = (np.sqrt(lean) - root) * (lean > 0)
        usual = group_means(gap, baseline.party, ~doubtful & (lean > 0))
        root += np.where(doubtful, 1, settings.lean) * (gap - usual) * (lean > 0)
        share = _with_incumbents(
            election, baseline, root.clip(np.sqrt(LEAST_KEPT * baseline.share)), settings
        )
        return share / baseline.of_districts(share)


def _tenure(
    baseline: Baseline, earlier: Float[np.ndarray, "candidacy"], settings: SwingSettings
) -> Float[np.ndarray, "candidacy"]:
    """A party that has won a close seat digs in, and one that has lost a seat lets go."""
    side = 1.0 * baseline.first - baseline.second
    close = closeness(np.bincount(baseline.district, side * np.sqrt(baseline.previous)))[baseline.district]
    return settings.holding * side * close / 2 - settings.ousted * (baseline.leads(earlier) & ~baseline.first)


def _with_entrants(
    election: Election, baseline: Baseline, settings: SwingSettings
) -> Float[np.ndarray, "candidacy"]:
    """A party chose its best districts, so the fewer those were, the less it has in the rest."""
    district = baseline.district
    enters = ~baseline.contested & baseline.has_votes[district] & (baseline.party < len(election.parties))
    ratio = settings.entrant / ENTRANT_RATIO * baseline.coverage**settings.entrant_power
    # In a region that it left alone, it can only draw on those who vote for nationwide parties.
    nationwide = (
        baseline.previous * (baseline.totals(baseline.contested) / len(baseline.size))[baseline.party]
    )
    open_to_it = (np.bincount(district, nationwide) / (nationwide.sum() / len(baseline.size) + TINY)).clip(
        0.01, 1
    )
    ratio *= np.where(
        np.bincount(baseline.place, baseline.contested)[baseline.place] > 0, 1, open_to_it[district]
    )
    share = baseline.share * np.where(enters & (baseline.coverage > 0), ratio, 1)
    stayed = np.bincount(district, baseline.share * baseline.contested)
    left = resolve(election).past.vacated
    vacated = settings.vacated * stayed * left / (1 - left).clip(0.05)
    claim = enters * share**2
    # A minor party that enters is no heir to a major one that left.
    share += vacated[district] * claim / (np.bincount(district, claim) + (vacated / 4) ** 2 + TINY)[district]
    share /= baseline.of_districts(share)
    # Those who lost their candidate had not chosen the leader either.
    level = (
        np.sqrt(share) * (baseline.chance == 1) * baseline.can_win * ~(baseline.sitting & ~baseline.contested)
    )
    level *= (np.bincount(district, share * (level > 0)) / np.bincount(district, level).clip(TINY))[district]
    return share + settings.scattering * left[district] * (level > 0) * (level - share)


def _by_attributes(
    baseline: Baseline,
    components: Float[np.ndarray, "component district"],
    lead: Float[np.ndarray, "candidacy"],
) -> Float[np.ndarray, "candidacy"]:
    """The part of each party's lead over its region that the attributes foretell."""
    alike = np.zeros(len(lead))
    for party in np.flatnonzero(baseline.national >= PLACED_SHARE) if len(components) else ():
        own = slice(*np.searchsorted(baseline.party, [party, party + 1]))
        known = baseline.contested[own] & ~baseline.personal[own]
        alike[own] = explained(components[:, baseline.district[own]], lead[own], known)
    return alike


def _departure(
    change: Float[np.ndarray, "candidacy"], group: np.ndarray, known: Bool[np.ndarray, "candidacy"]
) -> Float[np.ndarray, "candidacy"]:
    return known * (change - group_means(change, group, known))


def _with_incumbents(
    election: Election, baseline: Baseline, root: Float[np.ndarray, "candidacy"], settings: SwingSettings
) -> Float[np.ndarray, "candidacy"]:
    district, holder = baseline.district, baseline.first
    known = np.array([d.incumbent is not None for d in election.districts])[district]
    sitting = baseline.sitting
    share = (root + settings.sitting * known * holder * (sitting - USUALLY_SITTING)).clip(1e-3 * root) ** 2
    defector = sitting & ~holder
    taken = settings.defector * share * holder * (np.bincount(district, defector) > 0)[district]
    return share - taken + defector * np.bincount(district, taken)[district]
