"""Whether a party is on an area's ballot, where the election does not say.

    changed[area] ~ Bernoulli(rate[zone]),   rate[zone] ~ Beta around the party's rate
    named[area] ~ negative binomial(respondents × its share if it stands), or 0 if it does not

A change is an entry where the party had no votes, or a withdrawal where it had some. Each party has a rate of each
kind, which the survey shows by how often nobody names it. All rates are summed out on a grid.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, gammaln, softmax

from seatcast.engine.arrays.codes import sum_by
from seatcast.engine.arrays.scaling import scale_shares
from seatcast.engine.arrays.shapes import Bool, Float, Int
from seatcast.engine.opinion.survey.data import SurveyData
from seatcast.engine.opinion.survey.labels import MISSING
from seatcast.engine.opinion.survey.poststratify import TINY, GroupVotes
from seatcast.engine.opinion.survey.previous import with_new_choices

RATES = np.array([0, 0.01, 0.025, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 1])
ZONE_CONCENTRATION = 3
P_NO_CHANGE = 0.7
# The prior's mean rate of withdrawals, for a party that stood everywhere. Gaps in its slate add to it.
FULL_SLATE_RATE = 0.05
# An entrant's share, as a part of the party's usual one, and the prior of each.
ENTRY_RATIOS = 2.0 ** np.arange(-6, 1)
ENTRY_PRIOR = softmax(-(np.log(ENTRY_RATIOS / 0.4) ** 2) / 3)
# Generous, so that a party that merely did badly is not taken to have withdrawn.
LOCAL_SWING = 0.15
NO_SHARE = 1e-7
ROUNDS = 12


@dataclass(frozen=True, eq=False)
class Standing:
    chance: Float[np.ndarray, "area choice"]
    previous: Float[np.ndarray, "area choice"]
    """The previous result, with room made for entrants and new choices. Without one, the sample's shares."""
    swung: Float[np.ndarray, "area choice"]
    """The same, moved to the sample's level."""
    entrant: Bool[np.ndarray, "area choice"]

    def applied(self, rng: np.random.Generator, areas: GroupVotes) -> GroupVotes:
        """From draws in which everyone stands. Those who do take the votes of those who do not."""
        draws = areas.votes.shape[-1]
        # Evenly spaced, so that each party stands in just its share of the draws.
        turns = rng.permuted(np.broadcast_to((np.arange(draws) + 0.5) / draws, areas.votes.shape), axis=-1)
        shares = areas.shares * np.where(turns < self.chance[..., None], 1, TINY)
        return areas.with_rates(areas.turnout, shares / shares.sum(axis=1, keepdims=True))


def infer_standing(data: SurveyData) -> Standing:
    survey, (areas, choices) = data.survey, data.contested.shape
    answered = survey.vote != MISSING
    overall = np.bincount(survey.vote[answered], survey.weight[answered], choices) + 0.5
    placed = answered & (survey.area != MISSING)
    named = sum_by(np.ones(placed.sum()), (survey.area[placed], areas), (survey.vote[placed], choices))
    previous = with_new_choices(data.previous.shares, np.tile(overall / overall.sum(), (areas, 1)))
    previous = np.where(data.contested, previous, 0)
    stood = previous > 0
    asked, counts = (named * stood).sum(axis=1) + 1 / areas, (named * stood + previous / areas).sum(axis=0)
    swung = scale_shares(previous + TINY, counts, lambda shares: asked @ shares, ROUNDS)

    zones = next(iter(data.predictors.groupings.values()), None)
    zone = zones.codes + 1 if zones else np.zeros(areas, int)
    districts = np.maximum(data.placement.total(np.ones(len(data.placement.area_of_district))), 1)
    asked, chance = named.sum(axis=1), data.contested.astype(float)
    unsettled = ~data.placement.settled(data.choices)
    for choice in np.flatnonzero(stood.any(axis=0)):
        before, seen = stood[:, choice], named[:, choice]
        if (rows := before & unsettled[:, choice]).any():
            likelihoods = _log_likelihoods(seen[rows], asked[rows], swung[rows, choice])
            prior = np.exp(-RATES / (FULL_SLATE_RATE + 1 - before.mean()))
            gone = RATES[:, None] ** districts[rows]
            chance[rows, choice] = _chance_of_standing(likelihoods[None], 1 - gone, prior, zone[rows])[0]
        if (rows := ~before & data.contested[:, choice]).any():
            shares = ENTRY_RATIOS[:, None] * swung[before, choice].mean()
            likelihoods = _log_likelihoods(seen[rows], asked[rows], shares)
            entered = np.where(unsettled[rows, choice], RATES[:, None], 1)
            chance[rows, choice], ratios = _chance_of_standing(
                likelihoods, entered, np.ones(len(RATES)), zone[rows], np.log(ENTRY_PRIOR)
            )
            for table in (previous, swung):
                table[rows, choice] = ratios @ ENTRY_RATIOS * table[before, choice].mean()

    return Standing(chance, _as_shares(previous), _as_shares(swung), data.contested & ~stood)


def _as_shares(shares: np.ndarray) -> np.ndarray:
    shares = shares.clip(NO_SHARE)
    return shares / shares.sum(axis=1, keepdims=True)


def _log_likelihoods(named: np.ndarray, asked: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Of the answers if the party stands, and if it does not."""
    shares = shares.clip(NO_SHARE, 0.99)
    size, mean = np.maximum(shares, 0.02) / (1 - shares) / LOCAL_SWING**2, asked * shares + TINY
    standing = gammaln(named + size) - gammaln(size) - size * np.log1p(mean / size)
    standing += named * np.log(mean / (mean + size))
    return np.stack(np.broadcast_arrays(standing, np.where(named > 0, -np.inf, 0)), axis=-2)


def _chance_of_standing(
    likelihoods: Float[np.ndarray, "share 2 area"],
    stands: Float[np.ndarray, "rate area"],
    prior: Float[np.ndarray, "rate"],
    zone: Int[np.ndarray, "area"],
    log_share_prior: Float[np.ndarray, "share"] | float = 0,
) -> tuple[Float[np.ndarray, "area"], Float[np.ndarray, "share"]]:
    """Also the posterior over the shares that it might have. `stands` is the prior chance at each rate."""
    prior = np.append(P_NO_CHANGE, (1 - P_NO_CHANGE) * prior[1:] / prior[1:].sum())
    edges, mean = np.r_[0, (RATES[1:] + RATES[:-1]) / 2, 1], RATES.clip(1e-6, 1 - 1e-6)[:, None]
    to_zone = np.diff(betainc(ZONE_CONCENTRATION * mean, ZONE_CONCENTRATION * (1 - mean), edges)) + TINY

    present = likelihoods[:, :1] + np.log(stands + TINY)
    either = np.logaddexp(present, likelihoods[:, 1:] + np.log(1 - stands + TINY))
    zone = np.unique(zone, return_inverse=True)[1]
    by_zone = sum_by(np.moveaxis(either, -1, 0), (zone, zone.max() + 1))
    best = by_zone.max(axis=-1, keepdims=True)
    relative = np.exp(by_zone - best)
    marginal = relative @ to_zone.T
    evidence = (np.log(marginal) + best).sum(axis=0) + np.log(prior) + np.reshape(log_share_prior, (-1, 1))
    posterior = softmax(evidence)
    of_zone = (posterior / marginal) @ to_zone * relative
    chance = np.einsum("asr,sra->a", of_zone[zone], np.exp(present - either))
    return chance.clip(0, 1), posterior.sum(axis=1)
