"""The previous election by area: from the districts, from columns of `areas`, or from the frame's traits."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np
from scipy.special import expit, logit

from seatcast.engine.arrays.codes import sum_by
from seatcast.engine.arrays.shapes import Bool, Float, Int, Shaped
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS
from seatcast.engine.errors import InvalidInput, listed
from seatcast.engine.notices import Notice, notice
from seatcast.engine.opinion.survey.frame import Frame
from seatcast.engine.opinion.survey.labels import MISSING, PartyNames, label_key
from seatcast.engine.opinion.survey.samples import Survey
from seatcast.engine.resolved.race import Race, resolve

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


def _as_shares(votes: np.ndarray) -> np.ndarray:
    totals = votes.sum(axis=1, keepdims=True)
    known = (totals > 0) & (votes > 0).any(axis=0)
    return np.divide(votes, totals, out=np.full_like(votes, np.nan), where=known)


def with_new_choices(previous: Shares, surveyed: Shares) -> Shares:
    """The survey's shares in place of NaN, and the rest scaled to leave room for them."""
    new = np.isnan(previous)
    return np.where(new, surveyed, previous * (1 - (surveyed * new).sum(axis=-1, keepdims=True)))


@dataclass(frozen=True, eq=False)
class Placement:
    """The resolved election, by the frame's areas."""

    race: Race
    names: tuple[str | None, ...]
    """By area: the election's region or district of that name, if it has one."""
    area_of_district: Int[np.ndarray, "district"]
    """`MISSING` outside the frame."""

    @property
    def voting(self) -> Bool[np.ndarray, "area"]:
        return np.array([name is not None for name in self.names])

    def total(self, values: Shaped[np.ndarray, "district *rest"]) -> Float[np.ndarray, "area *rest"]:
        placed = self.area_of_district != MISSING
        return sum_by(values[placed].astype(float), (self.area_of_district[placed], len(self.names)))

    @cached_property
    def whole(self) -> "Placement":
        """With the places outside the frame as further areas: whole regions, or else districts."""
        election, names, area_of = self.race.election, list(self.names), self.area_of_district.copy()
        for district in np.flatnonzero(area_of == MISSING):
            if area_of[district] == MISSING:
                own = election.districts[district]
                region = election.area_id(own.region or own.id) or own.id
                names.append(region if (area_of[list(election.areas[region])] == MISSING).all() else own.id)
                area_of[list(election.areas[names[-1] or own.id])] = len(names) - 1
        return Placement(self.race, tuple(names), area_of)

    def contested(self, choices: Sequence[str]) -> Bool[np.ndarray, "area choice"]:
        """As is declared. An area where nothing that the survey measures would stand is left open."""
        stands = self.total(self.race.past.stands(choices)) > 0
        contested = stands | ~self.settled(choices) | ~self.voting[:, None]
        return contested | ~contested.any(axis=1, keepdims=True)

    def settled(self, choices: Sequence[str]) -> Bool[np.ndarray, "area choice"]:
        """Whether the election says if it stands there."""
        past, roster = self.race.past, self.race.roster
        unknown = [~np.all([*map(past.settled, roster.members(choice))], axis=0) for choice in choices]
        return self.total(np.column_stack(unknown)) == 0

    def previous(self, choices: Sequence[str]) -> PreviousByArea:
        past, places, rest = self.race.past, self.race.places, PartyNames(self.race.election, choices).rest

        def by_area(shares: np.ndarray) -> np.ndarray:
            votes = self.total(shares * places.size[:, None])
            if rest is not None:
                votes[:, rest] += votes[:, -1]
            # A result that names none of today's parties tells nothing of them.
            return _as_shares(
                votes[:, :-1] * votes[:, [at for at in range(len(choices)) if at != rest]].any()
            )

        electors = places.electors * ~np.isnan(past.turnout)
        with np.errstate(invalid="ignore"):
            turnout = self.total(np.nan_to_num(past.turnout) * electors) / self.total(electors)
        names = (*choices, OTHERS)
        return PreviousByArea(by_area(past.shares(names)), by_area(past.earlier_shares(names)), turnout)


def place_districts(election: Election, areas: tuple[str, ...], warnings: list[Notice]) -> Placement:
    """Find the one area that holds each district: its region, a union of regions, or the district itself."""
    spaced = (*(d.name for d in election.districts if d.name), *election.areas)
    spellings = {label_key(name): name for name in spaced}
    names = tuple(election.area_id(a) or election.area_id(spellings.get(label_key(a), a)) for a in areas)
    area_of = np.full(len(election.districts), MISSING)
    for area, name in enumerate(names):
        for district in election.areas[name] if name else ():
            if area_of[district] != MISSING:
                raise InvalidInput(
                    "frame.area",
                    f"District {election.districts[district].id!r} lies in both "
                    f"{areas[area_of[district]]!r} and {areas[area]!r}. Give areas that do not overlap.",
                )
            area_of[district] = area
    outside = [d.id for d, area in zip(election.districts, area_of, strict=True) if area == MISSING]
    idle = [area for area, name in zip(areas, names, strict=True) if name is None]
    # Districts and areas that are both left over are most likely the same places, spelled differently.
    if outside and idle:
        raise InvalidInput(
            "districts",
            f"These districts lie in none of the frame's areas: {listed(outside)}. And no district lies in "
            f"{listed(idle)}. Spell the areas as the districts' ids or `region`s, or take them out of the frame.",
        )
    placement = Placement(resolve(election), names, area_of)
    if idle:
        warnings.append(notice("areas_without_districts", areas=idle))
    if outside:
        warnings.append(notice("outside_the_frame", areas=list(placement.whole.names[len(names) :])))
    return placement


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
    placement: Placement, numbers: dict[str, Float[np.ndarray, "area"]], survey: Survey
) -> PreviousByArea:
    election, contested = placement.race.election, placement.contested(survey.choices)
    columns = sorted(_dated(numbers, election), key=lambda column: -column.year)
    rate = next((c for c in columns if c.subject == "turnout" and c.is_share), None)
    turnout = rate.shares if rate else np.zeros(len(contested))

    known, (areas, choices) = (survey.area != MISSING) & (survey.vote != MISSING), contested.shape
    counts = sum_by(survey.weight[known], (survey.area[known], areas), (survey.vote[known], choices))
    results = _named_results(columns, PartyNames(election, survey.choices), contested, counts)
    results = results or _two_party_results(
        [c for c in columns if c.is_share and "turnout" not in c.subject], counts
    )
    nothing = (np.full(counts.shape, np.nan), ())
    (shares, read), (earlier, _) = [*results, nothing, nothing][:2]
    turnout = np.where(turnout >= LOWEST_TURNOUT, turnout, np.nan)
    return PreviousByArea(shares, earlier, turnout, read, rate.name if rate else None)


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
    columns: list[_Column], names: PartyNames, contested: np.ndarray, counts: np.ndarray
) -> list[tuple[np.ndarray, tuple[str, ...]]]:
    """For each year with columns that name parties, latest first: the shares, and the columns read."""
    results = []
    for _, of_year in groupby((c for c in columns if names.heirs(c.subject)), lambda column: column.year):
        named, shares, unnamed = list(of_year), np.zeros(counts.shape), np.ones(counts.shape[1], bool)
        for column in named:
            heirs, parts = zip(*names.heirs(column.subject), strict=True)
            claims = np.bincount(heirs, parts, len(unnamed))
            # An heir that does not stand in an area leaves its part to those that do.
            local = claims * (contested + 1e-9)
            shares += (column.values * claims.sum() / local.sum(axis=1))[:, None] * local
            unnamed &= claims == 0
        largest = max(np.nanmax(column.values) for column in named)
        if largest <= 100:
            left = np.maximum(1 - (shares := shares / (100 if largest > 1 else 1)).sum(axis=1), 0)
            shares += np.outer(left, _split_of_remainder(counts.sum(axis=0) * unnamed))
        elif len(named) < 2:
            continue
        results.append((_as_shares(shares), tuple(column.name for column in named)))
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
            results[column.year] = (_as_shares(shares), (column.name,))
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


def find_past_traits(election: Election, frame: Frame, survey: Survey) -> PastTraits:
    """Where several traits would do, the last by name is taken, since names usually end in the year."""
    flags = [
        name
        for name, trait in frame.traits.items()
        if re.search("turnout|voted", label_key(name)) and list(map(label_key, trait.levels)) in _FLAG_LEVELS
    ]
    names, asked = PartyNames(election, survey.choices), survey.traits.keys() - flags
    named = [name for name in asked if re.search(r"(?i)(?<![a-z])vote(?![a-z])", name)]
    heirs = {
        name: {at for level in frame.traits[name].levels for at, _ in names.heirs(level)} for name in asked
    }
    partisan = [name for name in asked if len(heirs[name]) > 1]
    return PastTraits(max(flags, default=None), max(named or partisan, default=None))
