"""The swing's settings from past district results.

Each election gives a score and its information at the starting settings, and a refit is one Newton step from there.

| Settings                  | Fitted by                                                                   |
|---------------------------|-----------------------------------------------------------------------------|
| Who stands                | Logistic regression, the stronger candidacies weighing more                 |
| The expected shares       | A logit of the winners, the parties' seats and, a little, the shares        |
| The errors' sizes         | Restricted maximum likelihood, in their logs                                |
| The chance of an outsider | Poisson regression                                                          |
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import linalg

from seatcast.engine.arrays.codes import group_means
from seatcast.engine.arrays.crew import Progress
from seatcast.engine.arrays.shapes import Float
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS
from seatcast.engine.factors.conditioning import UPSET, Readings, measure_sizes
from seatcast.engine.factors.model import LEVEL, Factors, family
from seatcast.engine.geography.apart import set_apart
from seatcast.engine.geography.standing import StandingSettings, possible_standing
from seatcast.engine.geography.support import prepare
from seatcast.engine.geography.swing.entries import are_outsiders, local_winners
from seatcast.engine.geography.swing.errors import (
    MAIN_PARTIES,
    by_strength,
    leading_roots,
    learnable,
    swing_errors,
)
from seatcast.engine.geography.swing.prior import Prior
from seatcast.engine.geography.swing.settings import CENTRE, OUTSIDERS, SIZES, SwingSettings
from seatcast.engine.geography.swing.volatility import size_errors
from seatcast.engine.resolved.history import START_ELECTIONS, PastElection, Refit
from seatcast.engine.resolved.needs import needs_of
from seatcast.engine.resolved.stages import Opinion

STEP = 0.02
# A candidacy this far behind, in roots, is still in contention.
CONTENTION = 0.15
# Shares alone lead to a form that calls fewer seats, so they only add to what the winners say.
SHARES_WEIGHT, LOGIT_SCALE = 0.02, 0.65
# The SD of what a party's log odds miss in all its districts together.
SHARED_LOGIT = 1.3
# Added to the rate of outsiders in its variance, so that one upset in a calm country does not outweigh all.
RARE = 0.005
OWN_READINGS, MOST_SCORE = 100, 1.5
# What a general refit knows without data: a setting is within about its own size, or this, of where it starts.
LEAST_DOUBT = 0.05


class Evidence(NamedTuple):
    score: Float[np.ndarray, "setting"]
    information: Float[np.ndarray, "setting setting"]


def refit_swing(
    history: Sequence[tuple[PastElection, Opinion]], start: SwingSettings, general: bool, progress: Progress
) -> Refit | None:
    measured = []
    for done, (past, true_vote) in enumerate(history, 1):
        election = past.election.canonical
        results = [_shares(election, past.votes.get(district.id, {})) for district in election.districts]
        if sum(bool(now and d.votes) for now, d in zip(results, election.districts, strict=True)) > 1:
            measured.append((past.fold, _measure(election, set_apart(election, true_vote), results, start)))
        progress(done / len(history))
    return partial(_fit, measured, start, 0 if general else START_ELECTIONS) if measured else None


def _fit(
    measured: list[tuple[int, Evidence]], start: SwingSettings, start_elections: int, without: int | None
) -> tuple[SwingSettings, list]:
    if not (kept := [evidence for fold, evidence in measured if fold != without]):
        return start, []
    score, information = (np.sum(part, 0) for part in zip(*kept, strict=True))
    odds, named = [*start.standing.stays, *start.standing.enters], [*CENTRE, *OUTSIDERS]
    values = np.array([*odds, *(getattr(start, name) for name in (*named, *SIZES))])
    low, high = np.array([*[(-20, 20)] * len(odds), *CENTRE.values(), (0.001, 1), (0, 3), *SIZES.values()]).T
    logged = np.arange(len(values)) >= len(values) - len(SIZES)
    information = information + np.diag(np.where(logged, 1, np.maximum(np.abs(values), LEAST_DOUBT) ** -2))
    # A setting that is held at its bound must not bend the others.
    free = ~(((values <= low) & (score < 0)) | ((values >= high) & (score > 0)))
    step = np.zeros(len(values))
    step[free] = (
        np.linalg.solve(information[np.ix_(free, free)], score[free])
        * len(kept)
        / (len(kept) + start_elections)
    )
    fitted = (
        np.where(logged, values * np.exp(step.clip(-2, 2)), values + step).clip(low, high).round(4).tolist()
    )
    half = len(odds) // 2
    standing = StandingSettings(stays=tuple(fitted[:half]), enters=tuple(fitted[half : 2 * half]))
    return replace(
        start, standing=standing, **dict(zip((*named, *SIZES), fitted[2 * half :], strict=True))
    ), []


def _shares(election: Election, votes: dict[str, float]) -> dict[str, float]:
    shares: dict[str, float] = {}
    for label, count in votes.items():
        name = OTHERS if election.roster.is_sum(label) else election.roster.spell(label)
        shares[name] = shares.get(name, 0) + count / (sum(votes.values()) or 1)
    return {name: share for name, share in shares.items() if share}


def _measure(
    election: Election, vote: Opinion, results: list[dict[str, float]], settings: SwingSettings
) -> Evidence:
    def with_nominations(tables: Sequence[dict[str, float]]) -> Election:
        pairs = zip(election.districts, tables, strict=True)
        return replace(election, districts=tuple(replace(d, standing=tuple(now) or None) for d, now in pairs))

    blind, informed = with_nominations([{}] * len(results)), with_nominations(results)
    prior = Prior(informed, vote, *prepare(informed, vote, settings.standing, 1), settings)
    parts = (
        *_standing(blind, vote, results, settings.standing),
        _centre(prior, results),
        _outsiders(prior, results),
        _sizes(prior, results),
    )
    return Evidence(
        np.concatenate([part.score for part in parts]), linalg.block_diag(*(p.information for p in parts))
    )


def _regression(
    signs: np.ndarray, miss: np.ndarray, weight: np.ndarray, variance: np.ndarray | float = 1
) -> Evidence:
    return Evidence(signs.T @ (weight * miss), signs.T @ (signs * (weight * variance)[:, None]))


def _standing(
    election: Election, vote: Opinion, results: list[dict[str, float]], settings: StandingSettings
) -> list[Evidence]:
    baseline, signs = possible_standing(election, vote, outsiders=False)
    chance, stood = signs.chance(settings), baseline.lookup(results) > 0
    weight = (
        np.sqrt(baseline.share)
        * np.array(list(map(bool, results)))[baseline.district]
        / np.sqrt(len(results))
    )
    return [
        _regression(table, stood - chance, weight * rows, chance * (1 - chance))
        for table, rows in ((signs.stays, signs.may_stay), (signs.enters, signs.may_enter))
    ]


def _centre(prior: Prior, results: list[dict[str, float]]) -> Evidence:
    baseline, settings = prior.baseline, prior.settings
    root, true = np.sqrt(prior.expected(settings)), np.sqrt(baseline.lookup(results))
    slopes = []
    for name, (_, high) in CENTRE.items():
        step = STEP * high * (-1 if getattr(settings, name) > high / 2 else 1) / 2
        slopes.append(
            (np.sqrt(prior.expected(replace(settings, **{name: getattr(settings, name) + step}))) - root)
            / step
        )
    district, single = baseline.district, needs_of(prior.election).single_seats[baseline.district]
    stood = (true > 0) & baseline.can_win
    behind = np.bincount(district, root * baseline.leads(root))[district] - root
    weight = stood * np.where(single, np.exp(-((behind / CONTENTION) ** 2) / 2), root**2)
    error = np.sqrt(weight @ (true - root) ** 2 / (weight.sum() + 1e-9) + 1e-6)
    # Errors are shared, so an election says less than its number of districts would suggest.
    worth = 1 / np.sqrt(len(results))
    shares = _regression(np.column_stack(slopes), true - root, SHARES_WEIGHT * worth * weight / error**2)
    # The logit is as unsure of each district as the draws are, so that it is their seats that come out right.
    candidacies = prior.candidacies
    variance = np.bincount(candidacies.district, prior.errors.variance() * candidacies.share**2)
    scale = (
        LOGIT_SCALE
        * np.sqrt(variance / np.bincount(candidacies.district, candidacies.share**2) + 1e-6)[district]
    )
    odds = np.exp(-behind / scale) * stood * single
    chance = odds / np.bincount(district, odds).clip(1e-30)[district]
    signs = np.column_stack([x - group_means(x, district, chance) for x in slopes]) / scale[:, None]
    miss = (baseline.leads(true * stood) - chance) * (odds > 0)
    winners = _regression(signs, miss, worth * (odds > 0), chance)
    close = baseline.totals(chance * (1 - chance))
    seats = _regression(
        np.column_stack([baseline.totals(chance * sign) for sign in signs.T]),
        baseline.totals(miss),
        1 / (1 + close + (SHARED_LOGIT * close) ** 2),
    )
    return Evidence(*(np.sum(part, 0) for part in zip(shares, winners, seats, strict=True)))


def _true_shares(prior: Prior, results: list[dict[str, float]]) -> Float[np.ndarray, "candidacy"]:
    table, names = prior.candidacies.ballot.districts, prior.candidacies.ballot.names
    places = zip(table.contest.tolist(), table.party.tolist(), strict=True)
    return table.real * np.array([results[district].get(names[party], 0) for district, party in places])


def _outsiders(prior: Prior, results: list[dict[str, float]]) -> Evidence:
    """An outsider wins where none of those in reach of the favourite does."""
    candidacies, settings, true = prior.candidacies, prior.settings, _true_shares(prior, results)
    district, best = candidacies.district, np.array([max(shares.values(), default=0) for shares in results])
    # The usual errors account for some of those who win from far behind.
    variance, behind = prior.errors.variance(), leading_roots(candidacies) - np.sqrt(candidacies.share)
    rivals = np.bincount(district, variance * (behind < 0))[district]
    in_reach = ~are_outsiders(candidacies) | (behind < UPSET * np.sqrt(variance + rivals))
    upset = np.bincount(district, in_reach * (true == best[district])) == 0
    rows = np.unique(district, return_index=True)[1]
    signs = np.column_stack([np.ones(len(rows)), local_winners(candidacies)[rows]])
    rate = signs @ [settings.outsider, settings.outsider_again]
    return _regression(signs, upset - rate, candidacies.single_seat[rows] * (best > 0) / (rate + RARE))


def _sizes(prior: Prior, results: list[dict[str, float]]) -> Evidence:
    candidacies, settings, true = prior.candidacies, prior.settings, _true_shares(prior, results)
    root, party = (
        np.sqrt(candidacies.share),
        by_strength(candidacies.party, candidacies.share * candidacies.weight),
    )

    def errors(settings: SwingSettings) -> Factors:
        volatility = size_errors(prior.election, prior.baseline, settings)
        every = swing_errors(candidacies, volatility, prior.components, settings)
        # What a party shares everywhere was matched away, and what all contenders share decides nothing.
        matched = family("matched", candidacies.by_cell(party), 0.05).leading(MAIN_PARTIES)
        squeeze = family("squeeze", 0 * matched.factor, 0.1, covariate="marginal")
        return replace(every, families=(*learnable(every), matched, squeeze))

    def log_sizes(factors: Factors) -> np.ndarray:
        cells = np.bincount(factors.cell, candidacies.share)
        shared = [np.bincount(one.factor, cells * one.sd**2, one.count) for one in factors.families]
        return np.log(np.concatenate([*shared, factors.own.astype(float) ** 2]) + 1e-30) / 2

    factors, none = errors(settings), np.zeros(len(root))
    behind = (leading_roots(candidacies) - root).clip(0) * candidacies.single_seat
    weight = np.exp(-((behind / CONTENTION) ** 2) / 2) * factors.covariates[LEVEL] ** 2
    # The parties that contest most of the close races decide the seats.
    contested = np.bincount(party, weight)
    weight *= (contested / contested.max())[party]
    seen = (true > 0) & (root > 0) & candidacies.ballot.can_win[candidacies.party]
    readings = Readings(
        candidacies.ballot.districts, seen, np.sqrt(true), factors.covariates, none, none, weight
    )
    score, information = measure_sizes(factors, root, readings)
    grown = (errors(replace(settings, **{name: getattr(settings, name) * np.exp(STEP)})) for name in SIZES)
    slopes = np.column_stack([log_sizes(each) - log_sizes(factors) for each in grown]) / STEP
    # An election's own errors share one size, so all of them say only as much as a few factors do.
    weights = np.append(
        np.ones(len(score) - len(root)), np.full(len(root), min(1, OWN_READINGS / (weight @ seen + 1e-9)))
    )
    # One wild election may at most double a family's size.
    family_of = np.repeat(
        np.arange(len(factors.families) + 1), [*(one.count for one in factors.families), len(root)]
    )
    wildness = np.bincount(family_of, score) / (np.bincount(family_of, information) + 1e-12)
    score = score * (MOST_SCORE / np.maximum(wildness, MOST_SCORE))[family_of]
    return _regression(slopes, score, weights, information)
