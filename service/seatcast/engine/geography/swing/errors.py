"""The swing's families of error, in the roots of the shares.

| Family     | A factor for each   | Acts through                                                          |
|------------|---------------------|-----------------------------------------------------------------------|
| `unpolled` | party               | its level, where no poll binds it                                     |
| `region`   | party and region    | its level                                                             |
| `holder`   | party               | its level in the districts where it came first, against the rest      |
| `tactical` | party               | its level where it came second, as far as the holder is to lose votes |
| `marginal` | party               | how close a race it is in                                             |
| `tilt`     | party               | how far a district is from its mean: its map steepens or flattens     |
| `form`     | party               | the same, as far as its vote changes: that may be more proportional   |
| `alike k`  | party and component | the districts' attributes                                             |

A candidacy's own error, and its region's, grow with the gain that is expected of it, and its region's with a loss too.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays.codes import distinct_rows, group_means
from seatcast.engine.arrays.shapes import Array, Float, Int
from seatcast.engine.factors.model import LEVEL, Factors, Family, family, small_share_scale

if TYPE_CHECKING:
    from seatcast.engine.geography.swing.layout import Candidacies
    from seatcast.engine.geography.swing.settings import SwingSettings
    from seatcast.engine.geography.swing.volatility import Volatility

# A lead, in roots, up to which a race is close: about 12 points.
CLOSE = 0.1
# The lesser components of the attributes count as the districts' own errors, until results show them.
DRAWN_COMPONENTS = 4
MAIN_PARTIES, MOST_PARTIES, MOST_PLACES = 10, 24, 600
MOST_GAIN = 0.2
# In SDs of a party's roots.
MOST_LEVERAGE = 2
LEAST_ROOT = 1e-3


def swing_errors(
    candidacies: Candidacies,
    volatility: Volatility,
    components: Float[np.ndarray, "component district"],
    settings: SwingSettings,
) -> Factors:
    district, weight, by_cell = candidacies.district, candidacies.weight, candidacies.by_cell
    exposure, root, was = (
        small_share_scale(candidacies.share),
        *np.sqrt([candidacies.share, candidacies.previous]),
    )
    line = distinct_rows([candidacies.zone, candidacies.party])
    place = distinct_rows([candidacies.party, candidacies.region])
    magnitude = volatility.magnitude[district]

    def in_cell(values: np.ndarray) -> np.ndarray:
        return group_means(values, candidacies.cell, weight)

    def contrast(values: np.ndarray) -> np.ndarray:
        return values - group_means(values, line, weight)

    unknown = ~candidacies.known * (candidacies.previous > 0) * magnitude
    # A party that falls keeps its map. One that rises or enters makes a new one.
    gain = (root - was).clip(0, MOST_GAIN) / exposure.clip(1e-6) * magnitude
    loss = (was - root).clip(0, MOST_GAIN) * magnitude
    regional = np.hypot(volatility.shared[district], settings.unknown_region * unknown)
    # The more regions differ, the likelier a new party is to be of some of them only.
    regional = np.hypot(regional, candidacies.new * settings.new_party * volatility.shared.mean())
    regional = np.hypot(
        group_means(regional, place, weight),
        group_means(settings.region_change * gain + settings.region_loss * loss, place, weight),
    )
    unpolled, regional = _unpolled_errors(candidacies, volatility, settings, place, regional)
    now, before = (group_means(each, line, weight) for each in (root, was))
    moved = np.abs(now - before) / np.maximum(np.maximum(now, before), 1e-9)
    votes = np.bincount(line, candidacies.share * weight - candidacies.previous * candidacies.size[district])
    shifted = np.abs(votes).sum() / 2 / candidacies.size.sum()
    holders_loss = np.bincount(district, candidacies.first * (was - root).clip(0))[district]
    party = by_cell(by_strength(candidacies.party, candidacies.share * weight))
    close = closeness(root - leading_roots(candidacies)) * candidacies.single_seat
    # A stronghold lies far off its party's map, and how the rest of that tilts says little of it.
    reach = MOST_LEVERAGE * np.sqrt(group_means(contrast(root) ** 2, line, weight))
    on_map = np.where(candidacies.personal & (contrast(root) > reach), 0, contrast(root).clip(-reach, reach))
    covariates = {LEVEL: 1, "tilt": contrast(on_map), "marginal": contrast(close)}
    families = [
        family("unpolled", party, by_cell(unpolled)),
        family("region", by_cell(by_strength(place, candidacies.share**2)), by_cell(regional)),
        family("holder", party, by_cell(contrast(candidacies.first) * in_cell(volatility.holder[district]))),
        family(
            "tactical",
            party,
            by_cell(settings.tactical * contrast(in_cell(candidacies.second * holders_loss * magnitude))),
        ),
        family(
            "marginal",
            party,
            np.hypot(volatility.marginal, settings.landslide * shifted),
            covariate="marginal",
        ),
        family("tilt", party, volatility.tilt, covariate="tilt"),
        family("form", party, by_cell(settings.form * moved), covariate="tilt"),
    ]
    own = np.hypot(volatility.own[district], settings.unknown_district * unknown)
    own = np.hypot(own, settings.district_change * gain)
    own = np.hypot(own, settings.vacated_error * candidacies.vacated * magnitude)
    own = np.hypot(own, volatility.tilt * (contrast(root) - on_map) * (candidacies.share > 0))
    # What the attributes share is taken out of the districts' own errors.
    alike = in_cell(own) * settings.alike / (settings.district or np.inf)
    for number, component in enumerate(components[:DRAWN_COMPONENTS]):
        covariates[name := f"alike {number}"] = component[district]
        families.append(family(name, party, by_cell(alike), covariate=name))
    shared = alike**2 * (components[:DRAWN_COMPONENTS] ** 2).sum(0).mean()
    return Factors(
        cell=candidacies.cell.astype(np.int32),
        covariates={name: (x * exposure).astype(np.float32) for name, x in covariates.items()},
        families=tuple(families),
        own=(np.sqrt(np.maximum(own**2 - shared, own**2 / 4)) * exposure).astype(np.float32),
        size_sd=np.asarray(volatility.size_sd, np.float32),
    )


def leading_roots(candidacies: Candidacies) -> Float[np.ndarray, "candidacy"]:
    """For each, the root of its strongest rival's expected share."""
    district, share = candidacies.district, candidacies.share * candidacies.ballot.can_win[candidacies.party]
    share, (best, next_best) = share * (candidacies.chance > 0.5), np.zeros((2, len(candidacies.size)))
    np.maximum.at(best, district, share)
    np.maximum.at(next_best, district, share * (share < best[district]))
    return np.sqrt(np.where(share < best[district], best[district], next_best[district]))


def closeness(lead: Float[np.ndarray, "*race"]) -> Float[np.ndarray, "*race"]:
    """1 where the lead, in roots, is nothing, and towards 0 where it is safe."""
    return np.exp(-((lead / CLOSE) ** 2) / 2)


def learnable(errors: Factors) -> tuple[Family, ...]:
    """The factors that results can show: those of the largest parties, and of the largest in each region."""
    unpolled, region, *others = errors.families
    # A lesser party is mostly a regional one, so its factors in the regions can stand in for its own.
    region = replace(region, sd=np.hypot(region.sd, unpolled.sd * (unpolled.factor >= MOST_PARTIES)))
    return (
        region.leading(MOST_PLACES),
        unpolled.leading(MOST_PARTIES),
        *(one.leading(MAIN_PARTIES) for one in others),
    )


def scaled(errors: Factors, noise: float) -> Factors:
    families = tuple(replace(one, sd=np.float32(noise) * one.sd) for one in errors.families)
    return replace(errors, families=families, own=np.float32(noise) * errors.own)


def by_strength(
    group: Int[np.ndarray, "candidacy"], strength: Float[np.ndarray, "candidacy"]
) -> Int[np.ndarray, "candidacy"]:
    """The groups numbered from 0, the strongest first, as a count teaches only so many factors."""
    group = distinct_rows([group])
    return np.argsort(np.argsort(-np.bincount(group, strength), kind="stable"))[group]


def unbiased_root(candidacies: Candidacies, errors: Factors) -> Float[np.ndarray, "candidacy"]:
    """The roots whose squares, once disturbed, have the expected shares as their means."""
    return np.sqrt(np.maximum(candidacies.share - errors.variance(), candidacies.share / 4)).astype(
        np.float32
    )


def squared(root: Float[Array, "candidacy draw"], errors: Factors) -> Float[Array, "candidacy draw"]:
    """Shares above zero, not yet adding up to 1."""
    return jnp.maximum(root, LEAST_ROOT * errors.covariates[LEVEL][:, None]) ** 2


def _unpolled_errors(
    candidacies: Candidacies,
    volatility: Volatility,
    settings: SwingSettings,
    place: Int[np.ndarray, "candidacy"],
    regional: Float[np.ndarray, "candidacy"],
) -> tuple[Float[np.ndarray, "candidacy"], Float[np.ndarray, "candidacy"]]:
    """The error of its party where no poll binds it, and what then remains of its region's."""
    zones, names = candidacies.zones.mean.shape
    outside, votes = candidacies.zone == zones, candidacies.share * candidacies.weight
    usual = np.sqrt(volatility.magnitude.mean()) * np.where(
        outside & candidacies.held, settings.apart, settings.unpolled
    )
    error = usual * (outside | (candidacies.source[candidacies.party] == names - 1))
    error = np.where(candidacies.held & ~outside, np.maximum(error, regional), error)
    at_home = (
        np.bincount(place, votes)[place]
        / np.bincount(candidacies.party, votes).clip(1e-30)[candidacies.party]
    )
    return error, regional * np.sqrt((1 - candidacies.held * at_home).clip(0))
