"""The races model's settings, fitted to past results with a year left out.

The loss is the results' joint negative log density, plus a pull towards `START`.
Means and log SDs are linearised about `START`, once, so that no result reaches the fit that leaves its year out.
"""

from dataclasses import replace

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import minimize

from seatcast.engine.opinion.races.model import Races
from seatcast.engine.races.prior import to_angle
from seatcast.engine.races.settings import DEFAULTS

HORIZONS = (1, 60)
# Round numbers: what is commonly said of these elections, with a few moved after trials on them.
START = {
    "president": {
        "lean": 1.0,
        "momentum": 0.1,
        "first_term": 3.0,
        "later_term": 2.0,
        "mood": 6.0,
        "shared": 4.0,
        "own": 5.0,
    },
    "senate": {
        "lean": 0.9,
        "incumbent": 6.0,
        "personal": 0.4,
        "inherited": 0.2,
        "contested": 0.1,
        "midterm": 6.0,
        "mood": 6.0,
        "level": 3.0,
        "shared": 4.0,
        "state": 5.5,
        "own": 8.5,
    },
    "house": {
        "lean": 0.95,
        "incumbent": 4.0,
        "personal": 0.4,
        "inherited": 0.2,
        "contested": 0.1,
        "midterm": 6.0,
        "mood": 6.0,
        "level": 2.0,
        "turnout": 1.0,
        "shared": 2.5,
        "state": 2.5,
        "own": 5.0,
    },
    "polls": {
        "flattening": 0.08,
        "undecided": 0.5,
        "unsettled": 0.5,
        "sponsor": 4.0,
        "noise": 2.0,
        "house": 2.0,
        "house_tilt": 2.5,
        "house_in_race": 1.5,
        "national_bias": 2.5,
        "local_bias": 1.0,
        "shared_bias": 2.0,
        "own_bias": 1.5,
        "candidate_bias": 2.0,
        "national_drift": 3.0,
        "shared_drift": 1.2,
        "own_drift": 1.5,
        "candidate_drift": 3.5,
    },
}
# How far each may be expected to move: these in their own unit, and the errors in the log.
ROOM = {
    **{"lean": 0.1, "momentum": 0.15, "incumbent": 2, "personal": 0.2, "inherited": 0.2, "contested": 0.1},
    **{"flattening": 0.05, "undecided": 0.3, "unsettled": 0.2, "sponsor": 1},
}
ERROR_ROOM = 0.25
# A year tells of these only once, so a few years cannot fit them.
OF_THE_YEAR = {"first_term", "later_term", "midterm", "mood"}
KEYS = [(group, name) for group in START for name in START[group] if name not in OF_THE_YEAR]
TAILS, STEP = 6, 0.3


def settings_at(moves):
    groups = {group: dict(START[group]) for group in START}
    for (group, name), move in zip(KEYS, moves, strict=True):
        start = START[group][name]
        value = start + ROOM[name] * move if name in ROOM else start * np.exp(ERROR_ROOM * move)
        groups[group][name] = float(value if name == "momentum" else max(value, 0))
    return replace(
        DEFAULTS, **{group: replace(getattr(DEFAULTS, group), **groups[group]) for group in groups}
    )


def misses(cycle, inputs, moves):
    """The miss and log SD of each race, given those before it."""
    settings = settings_at(moves)
    belief = (
        Races(settings=replace(settings, polls=replace(settings.polls, outlier_rounds=0)))
        .fit(inputs)
        .races.belief
    )
    used = cycle.scored & ~np.isnan(cycle.margin)
    miss, loadings = to_angle(cycle.margin[used] / 100) - belief.mean[used], belief.loadings[used]
    root = np.linalg.cholesky(loadings @ loadings.T + np.diag(belief.own[used] ** 2))
    in_turn = solve_triangular(root, miss, lower=True) * root.diagonal()
    return np.array([in_turn, np.log(root.diagonal())])


def linearise(cycle, horizon):
    # The outliers are found once, since a poll that is doubted after one step and not before would make a jump.
    inputs, start = cycle.inputs(horizon), Races(settings=settings_at(np.zeros(len(KEYS))))
    warnings = start.fit(replace(inputs, reporting=True)).warnings
    outliers = {label for one in warnings if one.code == "polls_outlying" for label in one.values["polls"]}
    inputs = replace(inputs, polls=tuple(poll for poll in inputs.polls if poll.label not in outliers))
    base = misses(cycle, inputs, np.zeros(len(KEYS)))
    slopes = np.zeros((*base.shape, len(KEYS)))
    for at, (group, name) in enumerate(KEYS):
        if group == cycle.office or (
            group == "polls" and not (cycle.office == "president" and "candidate" in name)
        ):
            slopes[..., at] = (misses(cycle, inputs, STEP * np.eye(len(KEYS))[at]) - base) / STEP
    return base, slopes


def fit(cases):
    base, slopes = (np.concatenate([case[part] for case in cases], axis=1) for part in (0, 1))
    weight = np.full(base.shape[1], 1 / len(HORIZONS))

    def loss(moves):
        miss, log_sd = base + slopes @ moves
        variance = np.exp(2 * log_sd) * (TAILS - 2)
        pull = weight * (TAILS + 1) * miss / (variance + miss**2)
        value = weight @ (log_sd + (TAILS + 1) / 2 * np.log1p(miss**2 / variance))
        return value + moves @ moves / 2, pull @ slopes[0] + (weight - pull * miss) @ slopes[1] + moves

    return settings_at(minimize(loss, np.zeros(len(KEYS)), jac=True, method="L-BFGS-B").x)


def fit_without_each_year(cycles):
    """By the year that is left out; None leaves out none."""
    cases = [(cycle.year, linearise(cycle, horizon)) for cycle in cycles for horizon in HORIZONS]
    years = [None, *sorted({cycle.year for cycle in cycles})]
    return {year: fit([case for of, case in cases if of != year]) for year in years}
