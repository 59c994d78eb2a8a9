"""The swing's families of error, in the roots of the shares.

| Family     | A factor for each | Acts through                                                      |
|------------|-------------------|-------------------------------------------------------------------|
| `unpolled` | party             | its level, where no poll binds it                                 |
| `region`   | party and region  | its level                                                         |
| `holder`   | party             | its level in the districts where it came first, against the rest  |
| `tilt`     | party             | how far a district is from its mean: its map steepens or flattens |
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays.codes import distinct_rows, group_means
from seatcast.engine.arrays.shapes import Array, Float, Int
from seatcast.engine.factors.model import LEVEL, Factors, family, small_share_scale

if TYPE_CHECKING:
    from seatcast.engine.geography.swing.layout import Candidacies
    from seatcast.engine.geography.swing.settings import SwingSettings
    from seatcast.engine.geography.swing.volatility import Volatility

# A copied map has this part of the error of an unknown one.
COPIED = 0.5
LEAST_ROOT = 1e-3


def swing_errors(candidacies: Candidacies, volatility: Volatility, settings: SwingSettings) -> Factors:
    district, weight, by_cell = candidacies.district, candidacies.weight, candidacies.by_cell
    exposure, root = small_share_scale(candidacies.share), np.sqrt(candidacies.share)
    unknown = (
        np.where(candidacies.known, COPIED * (candidacies.previous == 0), 1) * volatility.magnitude[district]
    )
    line, place = (
        distinct_rows([candidacies.zone, candidacies.party]),
        distinct_rows([candidacies.party, candidacies.region]),
    )
    regional = group_means(
        np.hypot(volatility.shared[district], settings.unknown_region * unknown), place, weight
    )
    unpolled, regional = _unpolled_errors(candidacies, volatility, settings, place, regional)
    holder = (candidacies.first - group_means(candidacies.first, line, weight)) * group_means(
        volatility.holder[district], candidacies.cell, weight
    )
    party = by_cell(by_strength(candidacies.party, candidacies.share * weight))
    slope = (root - group_means(root, line, weight)) * exposure
    return Factors(
        cell=candidacies.cell.astype(np.int32),
        covariates={LEVEL: exposure.astype(np.float32), "tilt": slope.astype(np.float32)},
        families=(
            family("unpolled", party, by_cell(unpolled)),
            family("region", by_cell(by_strength(place, candidacies.share**2)), by_cell(regional)),
            family("holder", party, by_cell(holder)),
            family("tilt", party, volatility.tilt, covariate="tilt"),
        ),
        own=(np.hypot(volatility.own[district], settings.unknown_district * unknown) * exposure).astype(
            np.float32
        ),
        size_sd=np.asarray(volatility.size_sd, np.float32),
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
