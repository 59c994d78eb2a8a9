"""From the pooled polls to a belief about election day, which a prior and exit polls then move.

result = the polls' belief + pulls + shared poll error + drift
prior = result + its SD
exit poll = result + shared exit error + noise
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from seatcast.engine.arrays.shapes import Bool, Float
from seatcast.engine.opinion.trend.areas import angle_where_standing, ratio
from seatcast.engine.opinion.trend.joint import VAGUE, Belief, believe_areas, believe_whole
from seatcast.engine.opinion.trend.outlook import POLL_ERRORS, Outlook, look_ahead
from seatcast.engine.opinion.trend.polls import Polling, PollTable
from seatcast.engine.opinion.trend.pooling import PollAverage, balance, pool, read_areas
from seatcast.engine.opinion.trend.record import Record, drift_growth
from seatcast.engine.opinion.trend.settings import TrendSettings, angle_variance, to_angle, to_share
from seatcast.engine.opinion.trend.smoother import add_up
from seatcast.engine.resolved.stages import Inputs


@dataclass(frozen=True, eq=False)
class Projection:
    pooled: PollAverage
    outlook: Outlook
    day: int
    """The day that is forecast."""
    belief: Belief
    weights: Float[np.ndarray, "poll"]
    """Each campaign poll's part in the whole."""
    area_weights: Float[np.ndarray, "poll"]
    moves: Float[np.ndarray, "district name"] | None


def project(
    inputs: Inputs,
    polling: Polling,
    record: Record,
    settings: TrendSettings,
    election_today: bool,
    until: int = 0,
) -> Projection:
    date, areas, table = inputs.election.date, polling.areas, polling.campaign
    campaign = date is not None and not (election_today and inputs.as_of < date)
    day = (date if date and campaign else inputs.as_of).toordinal()
    pooled = pool(table, areas, settings, date.toordinal() if date else None, until)
    outlook = look_ahead(polling, pooled, record, settings, day, campaign)
    added, moves, weights, within = outlook.added_variance(settings), None, pooled.weights, pooled.weights
    if len(areas.ids) == 1:
        belief = believe_whole(areas, pooled)
    else:
        read, noise, within = read_areas(table, areas, pooled, settings)
        drift = outlook.added_variance(settings, POLL_ERRORS)
        # Half of the national polls' error is their own, and local polls share the rest.
        own = (added - drift) / 2
        found, moves = believe_areas(areas, pooled, read, noise, outlook.variance + own, drift, settings)
        belief, by_area, added = found.belief, found.weights, added - own
        weights = np.where(table.area[:, None] > 0, within, weights) * by_area.T[table.area]
        # The whole's path takes up what the areas say of its level.
        path = to_share(to_angle(pooled.shares) + to_angle(belief.shares[0]) - to_angle(pooled.shares[-1]))
        pooled = replace(pooled, shares=balance(path, pooled.variance)[0])
        outlook = look_ahead(polling, pooled, record, settings, day, campaign)
    expected, contested = outlook.expected(settings), belief.areas.contested[0]
    change = np.subtract(
        *angle_where_standing(np.stack([expected / expected.sum(), belief.shares[0]]), contested)
    )
    mean = np.maximum(belief.mean + change[:, None], belief.mean / np.sqrt(3))
    belief, size = belief.with_factor(added), settings.caution * np.sqrt(outlook.scale[0])
    belief = Belief(belief.areas, mean, size * belief.loading, size**2 * belief.own).balanced()
    weights = weights @ belief.shares[0]
    return Projection(
        pooled, outlook, day, belief, ratio(weights, weights.sum()), _by_size(within, table, belief), moves
    )


def _by_size(weights: np.ndarray, table: PollTable, belief: Belief) -> np.ndarray:
    """Each poll's part in its area, over the parties that it asks about."""
    weight = (weights * belief.shares[table.area]).sum(1)
    return ratio(weight, np.bincount(table.area, weight)[table.area])


def add_prior(
    belief: Belief, mix: Float[np.ndarray, "name name"], prior: Mapping[int, tuple[float, float]]
) -> tuple[Belief, Float[np.ndarray, "prior factor name"]]:
    """`prior` has a percent and its SD, by name. One party's share tells of all the parties' errors.

    So besides the moved belief this gives the directions P in which the draws narrow: z becomes z - PᵀP z.
    """
    shares, contested, given = belief.shares[0], belief.areas.cells.contested, list(prior)
    wanted, sd = np.transpose(list(prior.values())) / 100
    per_root = (
        2 * np.sqrt(shares * belief.areas.contested[0]) * (np.eye(len(shares)) - shares[:, None])[given]
    )
    slopes = np.einsum("pn,nf,nm->pfm", per_root / sd[:, None], belief.by_area(belief.loading)[:, 0], mix)
    readings, sizes, directions = np.linalg.svd(slopes.reshape(len(given), -1), full_matrices=False)
    moved = (sizes / (1 + sizes**2) * ((wanted - shares[given]) / sd @ readings)) @ directions
    change = np.matvec(belief.loading, mix @ moved.reshape(slopes.shape[1:]).T).T * np.sqrt(contested)
    votes = (np.sqrt(belief.cell_shares) + change * (belief.cell_shares > 0)).clip(0) ** 2
    mean = angle_where_standing(ratio(votes, votes.sum(1, keepdims=True)), contested).T
    narrowing = np.sqrt(1 - (1 + sizes**2) ** -0.5)[:, None] * directions
    return replace(belief, mean=mean).balanced(), narrowing.reshape(slopes.shape)


def add_exit_polls(
    belief: Belief, exits: PollTable, borrowed: Bool[np.ndarray, "name"], settings: TrendSettings, day: int
) -> tuple[Belief, Float[np.ndarray, "poll"], Float[np.ndarray, "poll"]]:
    """They measure the result, free of the campaign polls' error. Their weights in the whole and area come too."""
    # An exit poll of an early phase of voting says less about the last one.
    early = angle_variance(settings.drift) * drift_growth(np.maximum(day - exits.day, 0))
    noise = (1 / (4 * exits.respondents) + angle_variance(settings.poll_noise) + early) / exits.weight
    contested, shared = belief.areas.contested, settings.exit_error * settings.caution / 100
    precision = (~np.isnan(exits.shares) * contested[exits.area]).T / noise
    total = add_up(precision, exits.area, len(contested))
    part = ratio(precision, total[:, exits.area])
    read = add_up(
        part * np.nan_to_num(angle_where_standing(exits.shares, contested[exits.area])).T,
        exits.area,
        len(contested),
    )
    # What the trend borrowed from exit polls must not count twice.
    belief = belief.with_factor(VAGUE * (borrowed & total.any(1)))
    miss = read - angle_where_standing(belief.shares, contested).T
    noise = np.where(total > 0, ratio(np.ones(total.shape), total), np.inf)
    # An area that surprises was less well known than it seemed.
    row, own = belief.areas.cells.row, belief.own.copy()
    single = 1 + np.flatnonzero(row[1:] < own.shape[1])
    own[:, row[single]] += (miss**2 - belief.variance - noise).clip(0)[:, single]
    belief = replace(belief, own=own)
    found = belief.given(miss, noise, np.full((1, len(contested), 1), shared))
    in_area, after = ratio(belief.variance, belief.variance + noise + shared**2), found.belief.balanced()
    in_whole = after.shares[0] @ (part * found.weights[:, exits.area])
    return after, in_whole / max(in_whole.sum(), 1), ((after.shares.T * in_area)[:, exits.area] * part).sum(0)
