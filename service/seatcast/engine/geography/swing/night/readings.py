"""The results as noisy readings of each candidacy's root."""

from dataclasses import dataclass

import numpy as np

from seatcast.engine.geography.swing.night.count import Count
from seatcast.engine.geography.swing.terrain import reach

# How the votes counted first in a district differ from the rest of it, beyond what they do everywhere.
OWN_ORDER = 0.05
# A count of less than about this share comes from a few polling places, which differ more.
FEW_PLACES = 0.03
# Results beyond this many SDs are upsets, and teach less about other districts.
UPSET = 2.0
# The expected size of a district's own error counts as this many results, of all parties and of one.
PRIOR_RESULTS = 30
PRIOR_PARTY_RESULTS = 20
# The factors take up the rest of the residuals' degrees of freedom.
FREEDOM_LEFT = 0.9


@dataclass(frozen=True, eq=False)
class Readings:
    """By candidacy."""

    district: np.ndarray
    party: np.ndarray
    share: np.ndarray
    """As expected before the results."""
    reach: np.ndarray
    root: np.ndarray
    seen: np.ndarray
    told: np.ndarray
    order: np.ndarray
    """The variance of the difference between its counted and uncounted votes."""

    @property
    def blur(self) -> np.ndarray:
        """The variance of the reading around the final result."""
        return (1 - self.told) ** 2 * self.order

    def scaled_to(self, fitted: np.ndarray) -> np.ndarray:
        """The roots, scaled in each district as the model's are, whose squares need not add up to 1."""
        model, seen = (np.bincount(self.district, self.seen * r**2) for r in (fitted.clip(0), self.root))
        return (
            self.root * np.sqrt(np.divide(model, seen, out=np.ones(len(seen)), where=seen > 0))[self.district]
        )

    def own_variance(self, expected_sd: np.ndarray, fitted: np.ndarray, residual: np.ndarray) -> np.ndarray:
        """Of each candidacy's own error, in the light of tonight's: overall, for its party, and its own."""
        # A party that turns out far larger than expected also strays further.
        grown = reach(fitted.clip(0) ** 2) / self.reach.clip(1e-6)
        variance = (expected_sd * grown.clip(1, 4)) ** 2
        weight = self.seen * self.told * self.reach**2
        squares = weight * np.minimum(residual**2 / (variance + self.blur), (2 * UPSET) ** 2)
        # Shares add up to 1, which takes one degree of freedom from each district.
        part = self.share / np.bincount(self.district, self.share * self.seen).clip(1e-30)[self.district]
        freedom = FREEDOM_LEFT * weight * (1 - part).clip(0)
        overall = (PRIOR_RESULTS + squares.sum()) / (PRIOR_RESULTS + freedom.sum())
        by_party = PRIOR_PARTY_RESULTS * overall + np.bincount(self.party, squares)
        by_party /= PRIOR_PARTY_RESULTS + np.bincount(self.party, freedom)
        return np.maximum(variance * by_party[self.party], self.seen * (residual**2 / UPSET**2 - self.blur))


def take_readings(count: Count) -> Readings:
    district, party = count.ballot.districts.contest, count.ballot.districts.party
    told = count.told[district]
    seen = (told > 0) & (count.share > 0) & ~np.isnan(count.observed)
    sampling = (count.counted > 0) * 0.25 / np.bincount(district, count.votes).clip(1)
    return Readings(
        district=district,
        party=party,
        share=count.share,
        reach=count.reach,
        root=np.sqrt(np.where(seen, count.observed, 0)),
        seen=seen,
        told=told,
        order=(OWN_ORDER * count.reach) ** 2 * (1 + FEW_PLACES / told.clip(1e-3)) + sampling[district],
    )
