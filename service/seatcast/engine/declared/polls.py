"""One poll, as published."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Literal

from seatcast.engine.declared.election import MAX_PARTIES, Election
from seatcast.engine.declared.names import OTHERS, by_id, fold
from seatcast.engine.declared.options import Limits, Name, Options, Percent, When
from seatcast.engine.errors import InvalidInput

MAX_POLLS = 20_000
MAX_SAMPLE = 10**9
USUAL_SAMPLE = 1000
"""Stands in where a poll gives no sample size."""
EARLIEST_YEAR = 1900
LONGEST_FIELDWORK_DAYS = 366
Respondents = Annotated[float, Limits(ge=0, le=MAX_SAMPLE)]


@dataclass(frozen=True, kw_only=True)
class Poll(Options):
    pollster: Name | None = None
    start_date: datetime.date | None = None
    end_date: datetime.date | None = None
    published: When | None = None
    """The poll is used only from then, so a day or time still ahead is an embargo."""
    sample_size: Annotated[int, Limits(ge=1, le=MAX_SAMPLE)] | None = None
    """Everyone interviewed, blank and undecided included."""
    percent: dict[Name, Percent] | None = None
    """By party or group. One that is left out was not asked about, which is not zero."""
    counts: dict[Name, Respondents] | None = None
    blank: Respondents = 0
    """Blank or null ballots, in the unit of the parties' figures."""
    undecided: Respondents = 0
    """In the unit of the parties' figures."""
    area: Name | None = None
    kind: Literal["poll", "exit"] = "poll"
    population: Literal["lv", "rv", "a"] | None = None
    """Likely voters, registered voters or all adults."""
    partisan: Name | None = None
    """The party that paid for the poll."""
    round: Annotated[int, Limits(ge=1, le=2)] = 1
    """2 for a head-to-head, or a two-party-preferred figure."""

    def __post_init__(self) -> None:
        self._check_figures()
        self._check_dates()

    @property
    def figures(self) -> dict[str, float]:
        return self.counts or self.percent or {}

    @property
    def label(self) -> str:
        """How messages name the poll."""
        parts = (self.pollster or "unnamed pollster", self.area, self.end_date)
        return ", ".join(str(part) for part in parts if part)

    @property
    def known_on(self) -> datetime.date | None:
        return self.published_on or self.end_date or self.start_date

    @property
    def published_on(self) -> datetime.date | None:
        """The day as it was written."""
        return self.published.date() if isinstance(self.published, datetime.datetime) else self.published

    @property
    def sort_key(self) -> str:
        # What is cached under a public name would show in the poll's JSON.
        return self._sort_key

    @cached_property
    def _sort_key(self) -> str:
        """Oldest first, and equal for copies of one poll."""
        return f"{self.end_date} {identity(self)}"

    @cached_property
    def shares(self) -> dict[str, float]:
        """Shares of the valid vote, adding up to 1; what the parties leave is under `OTHERS`."""
        valid = self._valid
        shares = {name: figure / valid for name, figure in self.figures.items() if name != OTHERS}
        rest = 1 - sum(shares.values())
        return shares | {OTHERS: rest if rest > 1e-9 else 0.0}

    @property
    def valid_respondents(self) -> float | None:
        """How many named a party, if that is known."""
        if self.counts:
            return self._valid
        if self.sample_size is None:
            return None
        return self.sample_size * self._valid / (self._valid + self._not_valid)

    @property
    def blank_ratio(self) -> float:
        """Blank ballots for each valid one."""
        return self.blank / self._valid

    @property
    def _not_valid(self) -> float:
        return self.blank + self.undecided

    @cached_property
    def _valid(self) -> float:
        named = sum(self.figures.values())
        whole = (self.sample_size or 0) if self.counts else 100
        return max(named, whole - self._not_valid)

    def _check_figures(self) -> None:
        if (self.percent is None) == (self.counts is None):
            raise InvalidInput("percent", "Give either `percent` or `counts`, by party.")
        unit = "percent" if self.counts is None else "counts"
        named = sum(self.figures.values())
        if named == 0:
            raise InvalidInput(unit, "No party has any support. Give a figure above zero.")
        if self.round == 2 and sum(figure > 0 for figure in self.figures.values()) < 2:
            raise InvalidInput(unit, "A head-to-head needs a figure for each side. Give both.")
        total = named + self._not_valid
        # Each published figure may have been rounded up by a half.
        rounding = (len(self.figures) + bool(self.blank) + bool(self.undecided)) / 2
        if self.percent and total > 100 + max(rounding, 3):
            raise InvalidInput(
                unit,
                f"The figures add up to {total:g}, with blank and undecided. Give percent of one total, "
                "or send numbers of respondents as `counts`.",
            )
        if self.percent and len(self.percent) > 1 and total <= 1.05:
            raise InvalidInput(
                unit, f"The figures add up to {total:g}. Give percent (41), not fractions (0.41)."
            )
        if self.counts and self.sample_size is not None and total > self.sample_size + rounding:
            raise InvalidInput(
                unit,
                f"The counts add up to {total:.0f}, above `sample_size`, {self.sample_size}. Correct one.",
            )

    def _check_dates(self) -> None:
        for name in ("start_date", "end_date", "published"):
            date = getattr(self, name)
            if date and date.year < EARLIEST_YEAR:
                raise InvalidInput(name, f"{date} is before {EARLIEST_YEAR}. Check the year.")
        if self.start_date and self.end_date:
            days = (self.end_date - self.start_date).days
            if not 0 <= days <= LONGEST_FIELDWORK_DAYS:
                fault = "before" if days < 0 else "over a year after"
                raise InvalidInput(
                    "end_date", f"{self.end_date} is {fault} `start_date`, {self.start_date}. Correct one."
                )
        # An instant may be written in a zone where it is still the day before.
        leeway = isinstance(self.published, datetime.datetime)
        if self.published_on and self.end_date and (self.end_date - self.published_on).days > leeway:
            raise InvalidInput(
                "published", f"{self.published} is before `end_date`, {self.end_date}. Correct one."
            )


Percents = Annotated[dict[Name, Percent], Limits(max_length=MAX_PARTIES)]


@dataclass(frozen=True, kw_only=True)
class PastPolls(Options):
    """How the polls did in an earlier election of the same country, by party or group."""

    date: datetime.date
    percent: Percents
    """The result."""
    polled: Annotated[
        dict[Annotated[int, Limits(ge=0, le=1500)], Percents], Limits(min_length=1, max_length=20)
    ]
    """By days before that election: where its polls stood."""
    previous_percent: Percents = field(default_factory=dict)
    """The result before it."""


def by_party(election: Election, figures: Mapping[str, float], path: str) -> dict[str, float]:
    """Figures under the election's own party and group ids, in its order, with any others last."""
    found = by_id(figures, path, election.roster.require)
    for group in found.keys() & election.groups.keys():
        if twice := sorted(found.keys() & set(election.roster.groups[group]) - {group}):
            raise InvalidInput(
                f"{path}.{twice[0]}", f"It is part of {group!r}. Give the group or its members."
            )
    return {name: found[name] for name in (*election.party_ids, *election.groups, OTHERS) if name in found}


def in_terms_of(election: Election, poll: Poll) -> Poll:
    """The poll with its parties and area named as the election names them."""
    election.districts_in(poll.area)
    area = poll.area and election.area_id(poll.area)
    sponsor = poll.partisan and election.roster.require(poll.partisan, "partisan")
    if poll.counts is not None:
        return replace(poll, area=area, partisan=sponsor, counts=by_party(election, poll.counts, "counts"))
    return replace(poll, area=area, partisan=sponsor, percent=by_party(election, poll.figures, "percent"))


def identity(poll: Poll) -> tuple[object, ...]:
    """What two copies of one poll share, however they were typed and whenever they were published."""
    figures = sorted((name, float(figure)) for name, figure in poll.figures.items())
    fieldwork = (poll.start_date, poll.end_date) if poll.end_date else (poll.start_date, poll.published_on)
    rest = (poll.sample_size, float(poll.blank), float(poll.undecided), poll.area, poll.kind)
    asked = filter(None, [poll.population, poll.round - 1])
    return (fold(poll.pollster or ""), *fieldwork, poll.counts is None, *figures, *rest, *asked)
