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
        (belief, _, by_area), moves = believe_areas(areas, pooled, read, noise, drift, settings)
        weights = np.where(table.area[:, None] > 0, within, weights) * by_area.T[table.area]
        # The whole's path takes up what the areas say of its level.
        path = to_share(to_angle(pooled.shares) + to_angle(belief.shares[0]) - to_angle(pooled.shares[-1]))
        pooled = replace(pooled, shares=balance(path, pooled.variance)[0])
        outlook = look_ahead(polling, pooled, record, settings, day, campaign)
        # The readings have had their own part of the polls' error already.
        added = np.maximum(added - angle_variance(settings.level_error), added / 2)
    expected, contested = outlook.expected(settings), belief.areas.contested[0]
    change = np.subtract(
        *angle_where_standing(np.stack([expected / expected.sum(), belief.shares[0]]), contested)
    )
    mean = np.maximum(belief.mean + change[:, None], belief.mean / np.sqrt(3))
    belief, size = belief.with_factor(added), settings.caution * np.sqrt(record.scale)
    belief = Belief(belief.areas, mean, size * belief.loading, size**2 * belief.own).balanced()
    weights = weights @ belief.shares[0]
    return Projection(
        pooled, outlook, day, belief, ratio(weights, weights.sum()), _by_size(within, table, belief), moves
    )


def _by_size(weights: np.ndarray, table: PollTable, belief: Belief) -> np.ndarray:
    """Each poll's part in its area, over the parties that it asks about."""
    weight = (weights * belief.shares[table.area]).sum(1)
    return ratio(weight, np.bincount(table.area, weight)[table.area])


def add_prior(belief: Belief, prior: Mapping[int, tuple[float, float]]) -> Belief:
    """`prior` has a percent and its SD, by name. The other parties make room in proportion."""
    shares, contested, variance = belief.shares[0], belief.areas.contested[0], belief.variance[:, 0]
    given, wanted, own = list(prior), shares.copy(), np.zeros(len(shares))
    wanted[given], sd = np.transpose(list(prior.values())) / 100
    rest = ~np.isin(np.arange(len(shares)), given)
    wanted[rest] *= max(1 - wanted[given].sum(), 0) / (shares[rest].sum() + 1e-12)
    between = (wanted + shares)[given] / 2
    own[given] = variance[given] / (variance[given] + sd**2 / (4 * between * (1 - between) + 1e-6))
    gain = np.where(rest, np.average(own[given], weights=between + 1e-12), own)
    # It tells of another party only as far as that one's share is tied to theirs.
    tied = np.where(rest, shares * shares[given].sum() / ((1 - shares) * shares[rest].sum() + 1e-12), 1).clip(
        1e-4, 1
    )
    miss, noise = np.zeros(belief.variance.shape), np.full(belief.variance.shape, np.inf)
    miss[:, 0] = np.subtract(*angle_where_standing(np.stack([wanted, shares]), contested)) / tied
    noise[:, 0] = variance * (1 / (gain * tied + 1e-30) - 1) + 1e-12
    return belief.given(miss, noise, np.zeros((1, miss.shape[1], 0))).belief.balanced()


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
    found = belief.given(miss, noise, np.full((1, len(contested), 1), shared))
    in_area, after = ratio(belief.variance, belief.variance + noise + shared**2), found.belief.balanced()
    in_whole = after.shares[0] @ (part * found.weights[:, exits.area])
    return after, in_whole / max(in_whole.sum(), 1), ((after.shares.T * in_area)[:, exits.area] * part).sum(0)
