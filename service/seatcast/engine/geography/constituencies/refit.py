"""The constituencies' settings from past first votes, by restricted maximum likelihood.

Given the true list votes and nominations, the misses in the roots of the contenders' shares are taken to be normal,
with the model's own families. Shares show only ratios, so a change of all in one constituency is projected out.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from seatcast.engine.arrays.shapes import Float, Int
from seatcast.engine.declared.election import District
from seatcast.engine.declared.names import OTHERS
from seatcast.engine.geography.constituencies.model import FirstVotes
from seatcast.engine.geography.constituencies.settings import ConstituencySettings
from seatcast.engine.geography.swing.settings import SwingSettings
from seatcast.engine.resolved.ballot import lay_out
from seatcast.engine.resolved.history import START_ELECTIONS, PastElection, Refit

FAMILIES = ("split", "form", "region", "holder", "tilt")
FITTED = ("persistence", "split_persistence", "transfer", "incumbent", "own", *FAMILIES)
CONTENDER_SHARE = 0.1
MOST_FACTORS = 600
LEAST_SIZE = 0.01
SIZES = np.arange(LEAST_SIZE, 0.7, LEAST_SIZE)
# Where the results say little of a setting, it stays within about this of the start.
PRIOR_SD = 0.15


class Misses(NamedTuple):
    fold: int
    country: str | None
    products: Float[np.ndarray, "column column"]
    """Of the factors' loadings, what may fade, incumbency and the misses, in units of the own error at a size of 1."""
    family: Int[np.ndarray, "factor"]
    freedom: int


def with_constituencies(
    districts: Refit | None, history: Sequence[PastElection], start: SwingSettings, general: bool
) -> Refit | None:
    """The refit of the swing's districts, if any, with that of its constituencies."""
    measured = [misses for past in history if past.first_votes and (misses := _measure(past)).freedom]
    return partial(_fit_both, districts, measured, start, general) if measured else districts


def _fit_both(
    districts: Refit | None, measured: list[Misses], start: SwingSettings, general: bool, without: int | None
) -> tuple[SwingSettings, list]:
    settings, ways = districts(without) if districts else (start, [])
    if kept := [misses for misses in measured if misses.fold != without]:
        settings = replace(
            settings, constituencies=_fit(kept, start.constituencies, 0 if general else START_ELECTIONS)
        )
    return settings, ways


def _fit(kept: list[Misses], start: ConstituencySettings, start_elections: int) -> ConstituencySettings:
    from scipy.optimize import minimize

    given = np.array([getattr(start, name) for name in FITTED])
    prior = given if start_elections else np.array([1, 1, 1, *[0.1] * (len(FITTED) - 3)])

    def deviance(values: np.ndarray, country: str | None) -> float:
        parts = [_deviance(misses, values) for misses in kept if misses.country == country]
        information = sum(part for _, part in parts) + np.eye(4) / PRIOR_SD**2
        return (
            sum(part for part, _ in parts)
            + np.linalg.slogdet(information)[1]
            + np.sum(((values - prior) / PRIOR_SD) ** 2)
        )

    def estimate(country: str | None) -> np.ndarray:
        mode = minimize(deviance, prior, (country,), bounds=[(0, 1)] * 4 + [(LEAST_SIZE, 1)] * 6).x
        values = mode.copy()
        # A few elections show a shared error only a few times. Its likeliest size is then too small to forecast with.
        for at in range(len(FITTED) - len(FAMILIES), len(FITTED)):
            tried = np.array(
                [deviance(np.where(np.arange(len(mode)) == at, size, mode), country) for size in SIZES]
            )
            values[at] = np.sqrt(np.average(SIZES**2, weights=np.exp((tried.min() - tried) / 2)))
        return values

    # Each country counts once, however many constituencies it has.
    fitted = np.mean([estimate(country) for country in dict.fromkeys(one.country for one in kept)], axis=0)
    trust = len(kept) / (len(kept) + start_elections)
    values = (trust * fitted + (1 - trust) * given).round(3).tolist()
    return replace(start, **dict(zip(FITTED, values, strict=True)))


def _deviance(misses: Misses, values: np.ndarray) -> tuple[float, np.ndarray]:
    """With the information on the four pulls. By Woodbury's identity, so that cost follows the factors."""
    from scipy.linalg import cholesky, solve_triangular

    kept, (incumbent, own), sizes = np.split(values, [3, 5])
    sd, mean = sizes[misses.family] / own, np.array([*(1 - kept), -incumbent, 1])
    drawn, fixed = slice(len(sd)), slice(len(sd), None)
    root = cholesky(np.eye(len(sd)) + misses.products[drawn, drawn] * np.outer(sd, sd), lower=True)
    explained = solve_triangular(root, sd[:, None] * misses.products[drawn, fixed], lower=True)
    left = (misses.products[fixed, fixed] - explained.T @ explained) / own**2
    return 2 * misses.freedom * np.log(own) + 2 * np.log(root.diagonal()).sum() + mean @ left @ mean, left[
        :-1, :-1
    ]


def _measure(past: PastElection) -> Misses:
    from seatcast.engine.factors.conditioning import loadings

    election = replace(
        past.election, districts=tuple(_as_nominated(d, past) for d in past.election.districts)
    )
    lists = [
        past.votes.get(d.id) or past.percent | {OTHERS: max(100 - sum(past.percent.values()), 0)}
        for d in election.districts
    ]
    ballot = lay_out(election, lists)
    assert ballot.constituencies is not None
    first, contest = FirstVotes(election, ballot, ballot.constituencies), ballot.constituencies.contest
    results = [_result(past, election.districts[at], seat.id) for at, seat in ballot.constituency_labels]
    votes = np.array([results[at].get(name, 0) for at, name in zip(contest, first.names, strict=True)])
    root = (np.sqrt(first.list_share) + first.offset(ConstituencySettings(incumbent=0), 0)).clip(0)
    known = np.array([d.id in past.votes or len(lists) == 1 for d in election.districts])[first.district]
    seen = known & first.stood & (votes > 0) & (root**2 > CONTENDER_SHARE)
    scale = np.bincount(contest, seen * root**2) / np.bincount(contest, seen * votes).clip(1e-30)
    errors = first.errors(ConstituencySettings(change=0, **dict.fromkeys(FITTED, 1)), root**2, 1)
    errors = replace(errors, families=tuple(one.leading(MOST_FACTORS) for one in errors.families))
    design = loadings(errors, errors.covariates)[seen]
    used = np.unique(design.indices)
    fixed = np.column_stack(
        [
            first.lead - first.split,
            first.split,
            first.swing,
            first.incumbency,
            np.sqrt(votes * scale[contest]) - root,
        ]
    )[seen]
    columns = np.column_stack([design[:, used].toarray(), fixed]) / errors.own[seen, None]
    contest, direction = contest[seen], (root / errors.own.clip(1e-30))[seen]
    along = np.zeros((len(results), columns.shape[1]))
    np.add.at(
        along, contest, columns * (direction / np.sqrt(np.bincount(contest, direction**2))[contest])[:, None]
    )
    family = np.repeat(np.arange(len(FAMILIES)), [one.count for one in errors.families])[used]
    return Misses(
        past.fold,
        past.country,
        columns.T @ columns - along.T @ along,
        family,
        len(contest) - len(set(contest)),
    )


def _as_nominated(district: District, past: PastElection) -> District:
    stood = (
        tuple(name for name, votes in _result(past, district, seat.id).items() if votes)
        for seat in district.constituencies
    )
    seats = (
        replace(seat, standing=names or None)
        for seat, names in zip(district.constituencies, stood, strict=True)
    )
    return replace(district, constituencies=tuple(seats))


def _result(past: PastElection, district: District, constituency: str) -> Mapping[str, float]:
    return past.first_votes.get(district.id, {}).get(constituency, {})
