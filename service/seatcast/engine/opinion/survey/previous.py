"""The previous election by area: from the districts, from columns of `areas`, or from the frame's traits."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from seatcast.engine.arrays.shapes import Bool, Float
from seatcast.engine.declared.election import District, Election
from seatcast.engine.declared.names import OTHERS
from seatcast.engine.opinion.survey.frame import Frame, Placement
from seatcast.engine.opinion.survey.labels import MISSING
from seatcast.engine.opinion.survey.matching import PartyNames, label_key
from seatcast.engine.opinion.survey.samples import Survey

# Below this, `votes` are shares and not ballots.
LOWEST_TURNOUT = 0.05
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_LATEST_WORDS = frozenset({"previous", "prev", "last", "past"})
_FILLER_WORDS = frozenset({"rate", "share", "percent", "pct", "vote", "votes", "result", *_LATEST_WORDS})
LATEST = 9999
# A column that names no party is a two-party result only if the survey is such a contest and follows it.
TWO_PARTY_SHARE = 0.8
CLEAR_EVIDENCE = 4
"""A difference in log likelihood."""
FURTHEST_SWING = 0.6
_FLAG_LEVELS = (["0", "1"], ["no", "yes"], ["false", "true"])


Shares = Float[np.ndarray, "*area choice"]


@dataclass(frozen=True, eq=False)
class PreviousByArea:
    shares: Float[np.ndarray, "area choice"]
    """NaN for an area without a result, and for a choice that it says nothing of."""
    earlier: Float[np.ndarray, "area choice"]
    """The same for the election before."""
    turnout: Float[np.ndarray, "area"]
    """NaN where unknown."""
    share_columns: tuple[str, ...] = ()
    """The columns of `areas` that `shares` were read from, if any."""
    turnout_column: str | None = None

    @staticmethod
    def shares_of(votes: Float[np.ndarray, "area choice"]) -> Float[np.ndarray, "area choice"]:
        totals = votes.sum(axis=1, keepdims=True)
        known = (totals > 0) & (votes > 0).any(axis=0)
        return np.divide(votes, totals, out=np.full_like(votes, np.nan), where=known)

    @property
    def known(self) -> Bool[np.ndarray, "area"]:
        return ~np.isnan(self.shares).all(axis=1)

    def filled_from(self, other: "PreviousByArea") -> "PreviousByArea":
        """This result, with the other's for the areas that it lacks."""
        lacking = ~self.known[:, None]
        no_earlier = np.isnan(self.earlier).all(axis=1, keepdims=True)
        no_turnout = np.isnan(self.turnout)
        return PreviousByArea(
            shares=np.where(lacking, other.shares, self.shares),
            earlier=np.where(no_earlier, other.earlier, self.earlier),
            turnout=np.where(no_turnout, other.turnout, self.turnout),
            share_columns=other.share_columns if lacking.any() else (),
            turnout_column=other.turnout_column if no_turnout.any() else None,
        )


def with_new_choices(previous: Shares, surveyed: Shares) -> Shares:
    """The survey's shares in place of NaN, and the rest scaled to leave room for them."""
    new = np.isnan(previous)
    return np.where(new, surveyed, previous * (1 - (surveyed * new).sum(axis=-1, keepdims=True)))


def previous_from_districts(
    election: Election, placement: Placement, choices: tuple[str, ...]
) -> PreviousByArea:
    names, areas = PartyNames(election), len(placement.names)
    labels = {label for d in election.districts for label in (*d.votes, *d.earlier_votes)}
    rest = names.among(choices, OTHERS)
    counted = {label: names.among(choices, label) or rest for label in labels}
    column = {label: choices.index(choice) for label, choice in counted.items() if choice}
    if set(counted.values()) <= {rest}:
        # A result that names none of today's parties tells nothing of them.
        column = {}

    def shares(tables: list[dict[str, float]]) -> np.ndarray:
        votes = np.zeros((areas, len(choices)))
        for district, area, table in zip(election.districts, placement.area_of_district, tables, strict=True):
            # Shares say nothing of a district's size, but its electors do.
            total = sum(table.values())
            scale = district.electors / total if district.electors and _are_shares(district, total) else 1
            for label in table.keys() & column.keys():
                votes[area, column[label]] += scale * table[label]
        return PreviousByArea.shares_of(votes)

    ballots, electors = np.zeros((2, areas))
    for district, area in zip(election.districts, placement.area_of_district, strict=True):
        cast = sum(district.votes.values()) + district.blank
        if district.electors and LOWEST_TURNOUT * district.electors <= cast <= district.electors:
            ballots[area] += cast
            electors[area] += district.electors
    return PreviousByArea(
        shares=shares([district.votes for district in election.districts]),
        earlier=shares([district.earlier_votes for district in election.districts]),
        turnout=np.divide(ballots, electors, out=np.full(areas, np.nan), where=electors > 0),
    )


def _are_shares(district: District, total: float) -> bool:
    return 0 < total < LOWEST_TURNOUT * (district.electors or 0)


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
    election: Election, numbers: dict[str, Float[np.ndarray, "area"]], survey: Survey, areas: int
) -> PreviousByArea:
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
    return PreviousByArea(shares, earlier, turnout, read, rates[0].name if rates else None)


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
        results.append((PreviousByArea.shares_of(shares), tuple(column.name for column in named)))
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
            results[column.year] = (PreviousByArea.shares_of(shares), (column.name,))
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


@dataclass(frozen=True)
class PastTraits:
    turnout: str | None
    """A trait such as `turnout_2014`, whose second level means that the person voted."""
    vote: str | None
    """A trait of the survey that is named as a vote, or whose levels are parties."""

    def turnout_by_area(self, frame: Frame) -> Float[np.ndarray, "area"]:
        if self.turnout is None:
            return np.full(len(frame.areas), np.nan)
        return np.bincount(frame.area.codes, frame.count * frame.traits[self.turnout].codes) / frame.adults


def find_past_traits(election: Election, frame: Frame, survey: Survey) -> PastTraits:
    """Where several traits would do, the last by name is taken, since names usually end in the year."""
    flags = [
        name
        for name, trait in frame.traits.items()
        if re.search("turnout|voted", label_key(name)) and list(map(label_key, trait.levels)) in _FLAG_LEVELS
    ]
    names, asked = PartyNames(election), survey.traits.keys() - flags
    named = [name for name in asked if re.search(r"(?i)(?<![a-z])vote(?![a-z])", name)]
    partisan = [
        name
        for name in asked
        if len({names.among(survey.choices, level) for level in frame.traits[name].levels} - {None}) > 1
    ]
    return PastTraits(max(flags, default=None), max(named or partisan, default=None))
