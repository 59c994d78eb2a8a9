"""What a count teaches the swing: its errors conditioned on the results.

The count reads each district's final shares, blurred by the order in which its votes come. Besides the swing's own
families, it can show these, each with a factor for each party:

| Family     | Stands for                                                          | Is drawn                |
|------------|---------------------------------------------------------------------|-------------------------|
| `opinion`  | the error of the polls, with its covariance over parties and areas  | by the opinion model    |
| `national` | what that model has missed                                          | as far as it is learned |
| `slope`    | swing that varies with the largest parties' previous shares         | as far as it is learned |
| `alike k`  | swing that varies with the lesser components of the attributes      | as far as it is learned |
| `order`    | how the votes counted first differ from the rest                    | in partial counts       |
| `late`     | how the remaining districts differ, which no result shows           | as the count goes on    |

An editor's shift has one factor, `shift k`, which only the update draws: the count confirms it or takes it back.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import jax
import numpy as np
from scipy import sparse

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.codes import group_means
from seatcast.engine.arrays.shapes import Array, Float
from seatcast.engine.factors.conditioning import Balance, Conditioned, Readings, condition, order_error
from seatcast.engine.factors.model import LEVEL, SMALL_SHARE, Factors, Family, family, small_share_scale
from seatcast.engine.geography.swing.errors import (
    DRAWN_COMPONENTS,
    MOST_LEVERAGE,
    MOST_PARTIES,
    by_strength,
    learnable,
)

if TYPE_CHECKING:
    from seatcast.engine.geography.swing.layout import Candidacies
    from seatcast.engine.geography.swing.matched import Matched
    from seatcast.engine.geography.swing.night.count import Count
    from seatcast.engine.geography.swing.prior import Prior
    from seatcast.engine.geography.swing.settings import NightSettings
    from seatcast.engine.resolved.stages import Opinion, ShareSampler

OPINION_DRAWS, MOST_OPINION_FACTORS = 2048, 256
# The swing of so many parties may vary with the previous shares of so many.
SLOPED_PARTIES, SLOPES = 8, 4
TOTAL_SLACK = 0.004


def learn(prior: Prior, count: Count) -> Conditioned:
    candidacies, magnitude, settings = prior.candidacies, prior.volatility.magnitude, prior.settings.night
    district, errors = candidacies.district, prior.believed.errors
    observed = np.full(len(district), np.nan)
    observed[count.entry[count.entry >= 0]] = count.observed[count.entry >= 0]
    covered, counted = count.covered[district], count.counted[district]
    seen = (covered > 0) & (candidacies.share > 0) & ~np.isnan(observed)
    # A small party may do far better than expected. If its weakest districts kept their slight exposure, their
    # results would call for huge factors, and those would blow up its other districts.
    typical = group_means(np.nan_to_num(observed), candidacies.party, covered * seen)
    exposure = small_share_scale(np.maximum(candidacies.share, typical.clip(max=SMALL_SHARE))) * (
        candidacies.share > 0
    )
    widened = exposure / errors.covariates[LEVEL].clip(1e-9)

    party = candidacies.by_cell(by_strength(candidacies.party, candidacies.share * candidacies.weight))
    polls, missed = _opinion_family(candidacies, prior.opinion, prior.believed)
    known = learnable(errors)
    sloped = np.sqrt(magnitude[district]) * (errors.own > 0) * ~candidacies.personal * exposure
    slopes = {
        f"slope {number}": sloped * feature[district]
        for number, feature in enumerate(_previous_roots(candidacies))
    }
    lesser = enumerate(prior.components[DRAWN_COMPONENTS:], DRAWN_COMPONENTS)
    size = (
        prior.settings.alike / prior.settings.district / settings.slope
        if settings.slope * prior.settings.district
        else 0
    )
    slopes |= {f"alike {number}": size * errors.own * component[district] for number, component in lesser}
    shared = errors.covariates | slopes | {LEVEL: exposure}
    late = (1 - covered) * exposure * _lateness(candidacies, count, errors, magnitude, settings)
    sizes = {"national": (LEVEL, settings.national), "order": ("order", settings.order), "late": ("late", 1)}
    further = [family(name, party, sd, covariate=x).leading(MOST_PARTIES) for name, (x, sd) in sizes.items()]
    further += [
        family(name, party, settings.slope, covariate=name).leading(SLOPED_PARTIES) for name in slopes
    ]
    unlearned = errors.variance() - replace(errors, families=known).variance()
    factors = replace(
        errors,
        covariates=shared | {"order": -counted * exposure, "late": late},
        families=(polls, *known, *further),
        own=widened * np.sqrt(errors.own**2 + unlearned.clip(0) + missed * errors.covariates[LEVEL] ** 2),
    )
    sampling = (count.counted > 0) * 0.25 / count.totals.clip(1)
    order = order_error(settings.own_order * exposure, covered, sampling[district])
    readings = Readings(
        contests=candidacies.ballot.districts,
        seen=seen,
        root=np.sqrt(np.where(seen, observed, 0)),
        covariates=shared | {"order": (1 - covered) * exposure},
        noise=(1 - covered) * order,
        rest_noise=-counted * order,
        weight=covered,
    )
    expected, shifts = np.sqrt(candidacies.share), dict[str, np.ndarray]()
    if prior.shifts:
        expected, shifts, factors = prior.shifts.among(factors, candidacies.share)
        readings = replace(readings, covariates=readings.covariates | shifts)
    conditioned = condition(
        factors,
        expected,
        readings,
        _fixed_totals(candidacies, factors, prior.believed.turnout.slack, *shifts),
        undrawn=("order", "late", *shifts),
        latent=("national", *slopes),
        pooled=("region",),
        noise=min(prior.noise, 1),
    )
    return conditioned._replace(own_scale=conditioned.own_scale * widened)


def _lateness(
    candidacies: Candidacies,
    count: Count,
    errors: Factors,
    magnitude: Float[np.ndarray, "district"],
    settings: NightSettings,
) -> Float[np.ndarray, "candidacy"]:
    """It takes the place of errors that the count has removed, so it starts at nothing."""
    region = np.zeros(len(candidacies.size), int)
    region[candidacies.district] = candidacies.region
    unheard = 1 / (1 + np.bincount(region, count.covered)[candidacies.region])
    [regional] = (one.sd[errors.cell] for one in errors.families if one.name == "region")
    progress = np.sqrt(count.covered.mean())
    return (len(region) > 1) * np.hypot(
        settings.late_regions * min(2 * progress, 1) * unheard * regional,
        settings.late * min(2 * progress, 1) * magnitude[candidacies.district],
    )


def _fixed_totals(
    candidacies: Candidacies, factors: Factors, turnout: Float[np.ndarray, "category"], *exempt: str
) -> Balance:
    """Local errors leave the total of each polled category where opinion puts it, but for what `turnout` explains."""
    bound = ~candidacies.held & (candidacies.zone < len(candidacies.zones.size))
    category, weight = candidacies.category, bound * np.sqrt(candidacies.share) * candidacies.weight
    weight = weight / np.bincount(category, weight * factors.covariates[LEVEL])[category].clip(1e-30)
    slack = np.sqrt(
        np.bincount(category, (weight * factors.own) ** 2, len(turnout)) + turnout**2 + TOTAL_SLACK**2
    )
    weights = sparse.csr_matrix((weight / slack[category], (category, np.arange(len(category)))))
    return Balance(weights, exempt=("opinion", "national", "unpolled", "order", *exempt))


def _previous_roots(candidacies: Candidacies) -> list[Float[np.ndarray, "district"]]:
    """Of the largest parties' shares, less their means. No slope is carried far beyond most districts."""
    votes = np.bincount(
        candidacies.party, candidacies.previous * candidacies.weight, len(candidacies.ballot.names)
    )
    roots = (
        np.sqrt(
            np.bincount(
                candidacies.district,
                candidacies.previous * (candidacies.party == party),
                len(candidacies.size),
            )
        )
        for party in np.argsort(-votes[:-1], kind="stable")[:SLOPES]
    )
    leads = (root - group_means(root, candidacies.zones.of_district, candidacies.size) for root in roots)
    return [lead.clip(-MOST_LEVERAGE * lead.std(), MOST_LEVERAGE * lead.std()) for lead in leads]


def _opinion_family(
    candidacies: Candidacies, opinion: Opinion, prior: Matched
) -> tuple[Family, Float[np.ndarray, "candidacy"]]:
    """The leading directions in which the drawn shares move the categories, and the variance that these leave out."""
    shifts = np.asarray(_draw_shifts(opinion.sampler, prior), float)
    shifts -= shifts.mean(axis=1, keepdims=True)
    if len(shifts) <= MOST_OPINION_FACTORS:
        values, vectors = np.linalg.eigh(shifts @ shifts.T / OPINION_DRAWS)
        mix = vectors * np.sqrt(values.clip(0))
    else:
        few = shifts[:, : 2 * MOST_OPINION_FACTORS]
        mix = few @ np.linalg.eigh(few.T @ few)[1][:, -MOST_OPINION_FACTORS:] / np.sqrt(few.shape[1])
    missed = (shifts.var(axis=1) - (mix**2).sum(axis=1)).clip(0)
    return family("opinion", prior.cell_category, 1, count=mix.shape[1], mix=mix), missed[
        candidacies.category
    ]


@jax.jit
def _draw_shifts(opinion: ShareSampler, prior: Matched) -> Float[Array, "category draw"]:
    # They only weigh the results against the polls, so the forecast's seed has no part in them.
    shares = jax.lax.optimization_barrier(opinion.draw(sampling.seeded(0), OPINION_DRAWS))
    return prior.shifts(prior.zones.draw(shares), shares)
