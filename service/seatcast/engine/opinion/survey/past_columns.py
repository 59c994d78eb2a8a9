"""Finding earlier results among the columns of `areas`, such as `nda_2014` or `turnout_2014_rate`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from seatcast.engine.declared.election import Election
from seatcast.engine.opinion.survey.labels import MISSING
from seatcast.engine.opinion.survey.matching import PartyNames
from seatcast.engine.opinion.survey.previous import LOWEST_TURNOUT, Previous
from seatcast.engine.opinion.survey.samples import Survey

_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_LATEST_WORDS = frozenset({"previous", "prev", "last", "past"})
_FILLER_WORDS = frozenset({"rate", "share", "percent", "pct", "vote", "votes", "result", *_LATEST_WORDS})
LATEST = 9999
# A column that names no party is a two-party result only if the survey is such a contest and follows it.
TWO_PARTY_SHARE = 0.8
CLEAR_EVIDENCE = 4
"""A difference in log likelihood."""
FURTHEST_SWING = 0.6


@dataclass(frozen=True, eq=False)
class _Column:
    name: str
    subject: str
    year: int
    values: np.ndarray

    @property
    def is_share(self) -> bool:
        return bool(np.nanmax(self.values) <= 100)

    @property
    def shares(self) -> np.ndarray:
        return self.values / (100 if np.nanmax(self.values) > 1 else 1)


def previous_from_columns(
    election: Election, numbers: dict[str, np.ndarray], survey: Survey, areas: int
) -> Previous:
    columns = sorted(_dated(numbers, election), key=lambda column: -column.year)
    rates = [c for c in columns if c.subject == "turnout" and c.is_share][:1]
    turnout = (
        np.where(rates[0].shares >= LOWEST_TURNOUT, rates[0].shares, np.nan)
        if rates
        else np.full(areas, np.nan)
    )

    counts = np.zeros((areas, len(survey.choices)))
    known = (survey.area != MISSING) & (survey.vote != MISSING)
    np.add.at(counts, (survey.area[known], survey.vote[known]), survey.weight[known])
    results = _named_results(columns, PartyNames(election), survey.choices, counts) or _two_party_results(
        [c for c in columns if c.is_share and "turnout" not in c.subject], counts
    )
    nothing = (np.full(counts.shape, np.nan), ())
    (shares, read), (earlier, _) = [*results, nothing, nothing][:2]
    return Previous(shares, earlier, turnout, read, rates[0].name if rates else None)


def _dated(numbers: dict[str, np.ndarray], election: Election) -> Iterable[_Column]:
    for name, values in numbers.items():
        years = [int(year) for year in _YEAR.findall(name)]
        words = [word for word in re.split(r"[\s_]+", _YEAR.sub(" ", name).casefold()) if word.strip("-.%()")]
        if not (years or _LATEST_WORDS.intersection(words)) or np.nanmin(values) < 0:
            continue
        if years and election.date and max(years) > election.date.year:
            continue
        subject = " ".join(word for word in words if word not in _FILLER_WORDS)
        yield _Column(name, subject, max(years, default=LATEST), values)


def _named_results(
    columns: list[_Column], names: PartyNames, choices: tuple[str, ...], counts: np.ndarray
) -> list[tuple[np.ndarray, tuple[str, ...]]]:
    """For each year with columns that name parties, latest first: the shares, and the columns read."""
    by_year: dict[int, dict[_Column, int]] = {}
    for column in columns:
        if choice := names.among(choices, column.subject):
            by_year.setdefault(column.year, {})[column] = choices.index(choice)
    results = []
    for named in by_year.values():
        shares = np.zeros(counts.shape)
        for column, position in named.items():
            shares[:, position] += column.values
        unnamed = ~np.isin(np.arange(len(choices)), list(named.values()))
        largest = max(np.nanmax(column.values) for column in named)
        if largest <= 100:
            left = np.maximum(1 - (shares := shares / (100 if largest > 1 else 1)).sum(axis=1), 0)
            shares += np.outer(left, _split_of_remainder(counts.sum(axis=0) * unnamed))
        elif len(named) < 2:
            continue
        results.append((Previous.shares_of(shares), tuple(column.name for column in named)))
    return results


def _split_of_remainder(support: np.ndarray) -> np.ndarray:
    """One rival that dwarfs the rest takes it all, since a lone column is usually a two-party share."""
    split = support / max(support.sum(), 1)
    return (split == split.max()).astype(float) if split.max() > 0.7 else split


def _two_party_results(
    columns: list[_Column], counts: np.ndarray
) -> list[tuple[np.ndarray, tuple[str, ...]]]:
    """Columns named for a past candidate, such as `romney_2012`, which the survey shows to track one side."""
    leaders = np.argsort(-counts.sum(axis=0), kind="stable")[:2]
    if counts[:, leaders].sum() <= TWO_PARTY_SHARE * counts.sum():
        return []
    fits: list[tuple[float, _Column, int, int]] = []
    for column in columns:
        gains = [_gain(share, *counts[:, leaders].T) for share in (column.shares, 1 - column.shares)]
        if max(gains) > max(min(gains) + CLEAR_EVIDENCE, -CLEAR_EVIDENCE):
            side, rival = leaders if gains[0] > gains[1] else leaders[::-1]
            fits.append((max(gains), column, side, rival))
    best = max((fit[0] for fit in fits), default=0)
    results = {}
    for gain, column, side, rival in sorted(fits, key=lambda fit: (-fit[1].year, -fit[0])):
        if gain >= best - max(CLEAR_EVIDENCE, best / 2) and column.year not in results:
            shares = np.zeros(counts.shape)
            shares[:, side], shares[:, rival] = column.shares, 1 - column.shares
            results[column.year] = (Previous.shares_of(shares), (column.name,))
    return list(results.values())


def _gain(share: np.ndarray, votes: np.ndarray, against: np.ndarray) -> float:
    """How much better a uniform swing from `share` explains the answers than one share for all areas."""
    known = ~np.isnan(share)
    share, votes, total = share[known].clip(0.01, 0.99), votes[known], (votes + against)[known]
    if not 0 < votes.sum() < total.sum():
        return -np.inf
    overall, before = votes.sum() / total.sum(), share @ total / total.sum()
    swing = np.clip(logit(overall) - logit(before), -FURTHEST_SWING, FURTHEST_SWING)
    swung = expit(logit(share) + swing)
    return float(votes @ np.log(swung / overall) + (total - votes) @ np.log((1 - swung) / (1 - overall)))
