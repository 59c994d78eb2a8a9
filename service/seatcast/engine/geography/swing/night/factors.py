"""The swing as a linear model: each candidacy's root is its expected one, plus loadings times Gaussian factors."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import jax
import numpy as np

from seatcast.engine.geography.swing.centre import group_means, group_numbers

if TYPE_CHECKING:
    from jaxtyping import Array, Float

    from seatcast.engine.geography.swing.layout import Layout
    from seatcast.engine.geography.swing.matched import Matched
    from seatcast.engine.geography.swing.night.count import Count
    from seatcast.engine.geography.swing.volatility import Volatility
    from seatcast.engine.resolved.stages import Opinion, ShareSampler

OPINION_DRAWS = 2048
MOST_OPINION_FACTORS = 256
# Factors go to the largest parties, and to the largest parties of each region. The rest err each by itself.
MOST_PARTIES = 24
MOST_PLACES = 600
SPARE_PLACES = 64
# The swing of so many parties may vary with the previous shares of so many.
SLOPED_PARTIES = 8
SLOPES = 4
SLOPE = 0.12
# What the opinion model may have missed of a party's national vote.
NATIONAL = 0.01
# How districts still to declare may differ from those that have, in ways that no result can show.
LATE = 0.016
# Regions that report early may have much in common, so this part of a regional error is shared by the rest.
LATE_REGIONS = 0.75
# How the votes counted first differ from the rest, for a party everywhere (postal votes, towns before villages).
COUNT_ORDER = 0.05
NEW_REGIONAL = 0.15
NEW_OWN = 0.1


@dataclass(frozen=True, eq=False)
class Factors:
    """Every candidacy has the same number of terms, each a loading on one row. Row 0 is always zero."""

    row: np.ndarray
    """By term and candidacy."""
    loading: np.ndarray
    rows: int
    opinion: np.ndarray
    """The rows from 1 on are the opinion's shifts, and this is a root of their covariance."""
    shift: np.ndarray
    """Their means."""
    own: np.ndarray
    """By candidacy: the SD of what no factor explains."""
    regional: slice
    """The rows of the parties' errors in regions."""
    local: slice
    """The terms that must cancel within a bloc, as opinion alone sets its total."""


# The last two terms are not parts of a district's true shares.
LATE_TERM, ORDER_TERM = -2, -1


def lay_factors(
    layout: Layout, count: Count, prior: Matched, volatility: Volatility, opinion: Opinion, seed: int
) -> Factors:
    """`prior` is the swing before any result, whose errors these factors share."""
    noise, districts = prior.noise, count.ballot.districts
    old, taken = count.entry >= 0, count.reach
    entry, district = count.entry.clip(0), districts.contest
    cell = noise.cell[entry]

    def as_before(values: np.ndarray) -> np.ndarray:
        return np.where(old, values[entry], 0)

    shifts = np.asarray(_draw_shifts(opinion.sampler, prior, np.uint32(seed)), float)
    shift = shifts.mean(axis=1)
    root, missed = _covariance_root(shifts - shift[:, None])
    terms = _Terms(1 + len(shift))
    terms.row.append(np.where(old, 1 + layout.bloc[entry], 0))
    terms.loading.append(taken)

    names = count.ballot.names
    votes = np.bincount(layout.party, layout.share * layout.weight, len(layout.ballot.names))
    by_size = [layout.ballot.names[row] for row in np.argsort(-votes, kind="stable")]
    ranks = {name: rank for rank, name in enumerate(by_size)}
    rank = np.array([ranks.get(name, len(ranks)) for name in names])[districts.party]
    rank[rank == len(ranks)] = MOST_PARTIES
    parties = min(len(ranks), MOST_PARTIES)
    unpolled = as_before(noise.unpolled[noise.cell])
    terms.add(rank, parties, taken * np.hypot(NATIONAL, unpolled))

    first_local = len(terms.row)
    places = min(len(noise.regional), MOST_PLACES) + SPARE_PLACES
    region = np.zeros(len(layout.size), int)
    region[layout.district] = layout.region
    place = group_numbers(districts.party, region[district], old)
    strength = np.bincount(place, count.share**2)
    place_rank = np.argsort(np.argsort(-strength, kind="stable"))[place]
    regional = taken * np.where(
        old, np.hypot(noise.regional[cell], unpolled * (rank >= parties)), NEW_REGIONAL
    )
    regional_rows = slice(terms.rows, terms.rows + places)
    terms.add(place_rank, places, regional)
    terms.add(rank, parties, taken * as_before(noise.holder[noise.cell]))
    terms.add(rank, parties, as_before(noise.lean))
    sloped = min(parties, SLOPED_PARTIES)
    scale = SLOPE * np.sqrt(volatility.magnitude)[district] * (as_before(noise.own) > 0)
    for feature in _features(layout):
        terms.add(rank, sloped, scale * taken * feature[district])
    local = slice(first_local, len(terms.row))
    unheard = 1 / (1 + np.bincount(region, count.told)[region])
    late = LATE_REGIONS * min(2 * np.sqrt(count.told.mean()), 1) * unheard[district] * regional
    terms.add(
        rank, parties, np.hypot(late, LATE * taken * volatility.magnitude[district]) * (len(region) > 1)
    )
    terms.add(rank, parties, COUNT_ORDER * taken)

    own = (taken * np.where(old, (noise.own / noise.reach.clip(1e-9))[entry], NEW_OWN)) ** 2
    own += regional**2 * (place_rank >= places)
    own += as_before(missed[layout.bloc]) * taken**2
    return Factors(
        row=np.array(terms.row),
        loading=np.array(terms.loading),
        rows=terms.rows,
        opinion=root,
        shift=shift,
        own=np.sqrt(own),
        regional=regional_rows,
        local=local,
    )


class _Terms:
    def __init__(self, rows: int) -> None:
        self.rows = rows
        self.row: list[np.ndarray] = []
        self.loading: list[np.ndarray] = []

    def add(self, factor: np.ndarray, factors: int, loading: np.ndarray) -> None:
        """A family of independent standard normal factors. Candidacies numbered beyond it have none."""
        self.row.append(np.where(factor < factors, self.rows + factor, 0))
        self.loading.append(loading * (factor < factors))
        self.rows += factors


def _features(layout: Layout) -> list[np.ndarray]:
    """By district: the roots of the largest parties' previous shares, less their means."""
    count = len(layout.size)
    votes = np.bincount(layout.party, layout.previous * layout.weight, len(layout.ballot.names))
    zone = layout.zones.of_district
    features = []
    for party in np.argsort(-votes[:-1], kind="stable")[:SLOPES]:
        root = np.sqrt(np.bincount(layout.district, layout.previous * (layout.party == party), count))
        features.append(root - group_means(root, zone, layout.size))
    return features


@jax.jit
def _draw_shifts(opinion: ShareSampler, prior: Matched, seed: Array) -> Float[Array, "bloc draw"]:
    shares = jax.lax.optimization_barrier(opinion.draw(jax.random.key(seed), OPINION_DRAWS))
    return prior.shifts(prior.zones.draw(shares), shares)


def _covariance_root(deviations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The leading directions of the rows' covariance, and each row's variance that they leave out."""
    rows, draws = deviations.shape
    if rows <= MOST_OPINION_FACTORS:
        values, vectors = np.linalg.eigh(deviations @ deviations.T / draws)
        return vectors[:, values > 1e-12] * np.sqrt(values[values > 1e-12]), np.zeros(rows)
    few = deviations[:, : 2 * MOST_OPINION_FACTORS]
    root = few @ np.linalg.eigh(few.T @ few)[1][:, -MOST_OPINION_FACTORS:] / np.sqrt(few.shape[1])
    return root, np.maximum(deviations.var(axis=1) - (root**2).sum(axis=1), 0)
