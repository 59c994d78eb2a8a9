"""Polls that ask about different parties, groups and areas, as one table."""

import datetime
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from seatcast.engine.arrays.shapes import Bool, Float, Int, Num
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS, fold
from seatcast.engine.declared.polls import USUAL_SAMPLE, Poll
from seatcast.engine.errors import InvalidInput
from seatcast.engine.opinion.trend.areas import PolledAreas, locate
from seatcast.engine.resolved.race import resolve
from seatcast.engine.resolved.stages import Inputs

WINDOW_DAYS = 1500
MOST_NAMES = 200
MOST_SERIES = 20_000
USUAL_FIELDWORK_DAYS = 3
# Polls of up to a week forecast best when dated by their last day.
PROMPT_FIELDWORK_DAYS = 7

# Why a poll is left out, as `poll_weights` gives it.
BEFORE_PREVIOUS = "It ended by the previous election"
TOO_OLD = f"It ended over {WINDOW_DAYS} days before the newest poll."
EARLY_EXIT_POLL = "An exit poll with no date counts from election day."
UNDATED = "It has no `end_date`."
NO_WHOLE_PARTY = "It gives no whole party or group."
EXCLUDED = "Its pollster has a weight of 0."
LIKELIER_VOTERS = "The same poll is given for likelier voters."
SPLIT_HALF_LIFE_DAYS = 60
POPULATIONS = {None: 0, "lv": 0, "rv": 1, "a": 2}


@dataclass(frozen=True, kw_only=True, eq=False)
class PollTable:
    position: Int[np.ndarray, "poll"]
    """In `Inputs.polls`."""
    shares: Float[np.ndarray, "poll name"]
    """NaN where the poll did not ask."""
    day: Int[np.ndarray, "poll"]
    """The day that the poll speaks for, as an ordinal."""
    days: Int[np.ndarray, "poll"]
    """The length of fieldwork."""
    respondents: Float[np.ndarray, "poll"]
    rounding: Num[np.ndarray, "poll"]
    """The step to which shares were rounded."""
    pollster: Int[np.ndarray, "poll"]
    area: Int[np.ndarray, "poll"]
    """In `PolledAreas.ids`."""
    exit: Bool[np.ndarray, "poll"]
    population: Int[np.ndarray, "poll"]
    """As in `POPULATIONS`."""
    sponsor: Int[np.ndarray, "poll"]
    """The name that paid for it, counting from 1; 0 for none."""
    weight: Float[np.ndarray, "poll"]
    """The desk's, for its pollster."""
    zero: Float[np.ndarray, "poll"]
    """The most that a published 0 can stand for."""

    @cached_property
    def unrounded(self) -> Float[np.ndarray, "poll name"]:
        """The shares, where a party's zero stands for anything that rounds to it."""
        party = np.arange(self.shares.shape[1])[::-1] > 0
        return np.where((self.shares == 0) & party, self.zero[:, None] / 2, self.shares)

    def __len__(self) -> int:
        return len(self.position)

    def __getitem__(self, rows: Bool[np.ndarray, "poll"]) -> Self:
        return replace(self, **{field.name: getattr(self, field.name)[rows] for field in fields(self)})


@dataclass(frozen=True, kw_only=True, eq=False)
class Polling:
    names: tuple[str, ...]
    unpolled: bool
    """Whether some declared party is in no poll."""
    pollsters: tuple[str | None, ...]
    areas: PolledAreas
    table: PollTable
    left_out: dict[int, str]
    """The reason, by position in `Inputs.polls`."""

    @cached_property
    def borrowed(self) -> Bool[np.ndarray, "name"]:
        """Whether the trend must borrow exit polls, for want of any other."""
        exit = self.table.exit
        return np.append(np.isnan(self.table.shares[~exit, :-1]).all(0), exit.all())

    @cached_property
    def campaign(self) -> PollTable:
        """The figures that make the trend."""
        shares = np.where(self.table.exit[:, None] & ~self.borrowed, np.nan, self.table.shares)
        return replace(self.table, shares=shares)[np.isfinite(shares).sum(1) > 0]


def check_polls(inputs: Inputs, weights: Mapping[str, float]) -> None:
    if (ends := _end_dates(inputs)) and not any(_weigh([inputs.polls[at] for at in ends], weights)):
        raise InvalidInput("model.pollsters", "Every pollster has a weight of 0. Give one some weight.")
    if not ends:
        if undated := [poll for poll in inputs.polls if poll.kind != "exit"]:
            raise InvalidInput(
                "polls.end_date",
                f"The `trend` model needs a poll's `end_date`, and none has one ({undated[0].label}). "
                "Give the date, or use the `dirichlet` model.",
            )
        which = " of the first round" * bool(inputs.runoff_polls)
        raise InvalidInput(
            "polls",
            f"No poll{which} is known on {inputs.as_of}. Add one, use a later `as_of`, or use the `fixed` model.",
        )
    asked = {name for poll in inputs.polls for name in poll.figures} - {OTHERS}
    areas = len({poll.area for poll in inputs.polls})
    if len(asked) > MOST_NAMES or len(asked) * areas > MOST_SERIES:
        raise InvalidInput(
            "polls",
            f"The polls ask about {len(asked)} parties in {areas} areas. The `trend` model follows at most "
            f"{MOST_NAMES} parties, and {MOST_SERIES:,} parties times areas. Leave the smallest parties out.",
        )


def read_polling(inputs: Inputs, weights: Mapping[str, float]) -> Polling:
    check_polls(inputs, weights)
    election, weight, dated = inputs.election, _weigh(inputs.polls, weights), _end_dates(inputs)
    ends = {position: end for position, end in dated.items() if weight[position]}
    left_out = _too_old(ends, election.previous_date) | wider_repeats(inputs.polls)
    for position, poll in enumerate(inputs.polls):
        if position not in ends:
            undated = EARLY_EXIT_POLL if poll.kind == "exit" else UNDATED
            left_out[position] = EXCLUDED if position in dated else undated
    kept = [position for position in ends if position not in left_out]
    polls = [inputs.polls[position] for position in kept]
    end = np.array([ends[position].toordinal() for position in kept])
    days = np.array([_fieldwork_days(poll) for poll in polls])
    names, shares = _tabulate(election, polls, end)
    areas, area = locate(election, names, shares, [poll.area for poll in polls])
    pollsters, pollster = _number_pollsters(polls)
    respondents = np.array([max(poll.valid_respondents or USUAL_SAMPLE, 1) for poll in polls], float)
    rounding, columns = np.array([_rounding(poll) for poll in polls]), election.roster.columns(names[:-1])
    # Figures that were worked out from seats have a step of their own, which the pollster's smallest shows.
    smallest = np.ones(len(pollsters))
    np.minimum.at(smallest, pollster, np.where(shares[:, :-1] > 0, shares[:, :-1], 1).min(1, initial=1))
    step = np.where(smallest[pollster] < 0.009, smallest[pollster], rounding / 2)
    table = PollTable(
        position=np.array(kept),
        shares=shares,
        day=end - np.maximum(days - PROMPT_FIELDWORK_DAYS, 0) // 2,
        days=days,
        respondents=respondents,
        rounding=rounding,
        pollster=pollster,
        area=area,
        exit=np.array([poll.kind == "exit" for poll in polls]),
        population=np.array([POPULATIONS[poll.population] for poll in polls]),
        sponsor=np.array([columns.get(poll.partisan or "", -1) + 1 for poll in polls]),
        weight=np.array(weight)[kept],
        zero=np.where(rounding > 0, step, 1 / (respondents + 100)),
    )
    useful = ~np.isnan(shares[:, :-1]).all(1)
    if not (shares[:, :-1] > 0).any():
        raise InvalidInput("polls", "No poll gives any party a share. Add one that does.")
    left_out |= dict.fromkeys(table.position[~useful].tolist(), NO_WHOLE_PARTY)
    polled = {member for name in names for member in election.roster.members(name)}
    return Polling(
        names=names,
        unpolled=not polled.issuperset(election.party_ids),
        pollsters=pollsters,
        areas=areas,
        table=table[useful],
        left_out=left_out,
    )


def _end_dates(inputs: Inputs) -> dict[int, datetime.date]:
    """By position. An exit poll with no date is of election day, and so unknown until then."""
    day = inputs.election.date or inputs.as_of
    return {
        position: poll.end_date or day
        for position, poll in enumerate(inputs.polls)
        if poll.end_date or (poll.kind == "exit" and day <= inputs.as_of)
    }


def _weigh(polls: Sequence[Poll], weights: Mapping[str, float]) -> list[float]:
    folded = {fold(pollster): weight for pollster, weight in weights.items()}
    return [folded.get(fold(poll.pollster or ""), 1.0) if folded else 1.0 for poll in polls]


def wider_repeats(polls: Sequence[Poll]) -> dict[int, str]:
    """Respondents count once, among the likeliest voters for whom they are given."""
    ranks = {
        position: (
            (fold(poll.pollster), poll.start_date, poll.end_date, poll.area, poll.kind),
            poll.population,
        )
        for position, poll in enumerate(polls)
        if poll.population and poll.pollster
    }
    given, likelier = set(ranks.values()), {"lv": (), "rv": ("lv",), "a": ("lv", "rv")}
    return {
        position: LIKELIER_VOTERS
        for position, (survey, population) in ranks.items()
        if any((survey, other) in given for other in likelier[population])
    }


def _too_old(ends: dict[int, datetime.date], previous: datetime.date | None) -> dict[int, str]:
    newest = max(ends.values())
    reasons = {}
    for position, end in ends.items():
        if previous is not None and end <= previous < newest:
            reasons[position] = f"{BEFORE_PREVIOUS}, {previous}."
        elif (newest - end).days > WINDOW_DAYS:
            reasons[position] = TOO_OLD
    return reasons


def _number_pollsters(polls: Sequence[Poll]) -> tuple[tuple[str | None, ...], np.ndarray]:
    """The pollsters from the most prolific, whatever the case of their names, and each poll's."""
    spelling = {name: fold(name or "") for name in dict.fromkeys(poll.pollster for poll in polls)}
    labels = {folded: name for name, folded in spelling.items()}
    ranked = Counter(spelling[poll.pollster] for poll in polls).most_common()
    row = {folded: position for position, (folded, _) in enumerate(ranked)}
    return tuple(labels[folded] for folded in row), np.array([row[spelling[poll.pollster]] for poll in polls])


def _fieldwork_days(poll: Poll) -> int:
    if poll.start_date and poll.end_date:
        return (poll.end_date - poll.start_date).days + 1
    return 1 if poll.kind == "exit" else USUAL_FIELDWORK_DAYS


def _rounding(poll: Poll) -> float:
    if poll.percent is None:
        return 0
    return 0.01 if all(figure % 1 == 0 for figure in poll.percent.values()) else 0.001


def _tabulate(
    election: Election, polls: Sequence[Poll], end: np.ndarray
) -> tuple[tuple[str, ...], np.ndarray]:
    """The names, with the others last, and the shares by poll and name; NaN where a poll did not ask."""
    tables = [poll.shares for poll in polls]
    names = _names(election, polls)
    shares = _columns(tables, names)
    areas = np.array([poll.area or election.poll_area for poll in polls], object)
    for group, members in election.groups.items():
        joint, apart = _columns(tables, [group])[:, 0], _columns(tables, members)
        if not np.isnan(apart).all():
            _fill_absent(election, members, apart, areas)
        if group in names:
            shares[:, names.index(group)] = np.where(np.isnan(joint), apart.sum(1), joint)
        elif not np.isnan(joint).all():
            _split(joint, apart, areas, end)
            shares[:, [names.index(member) for member in members]] = apart
    # A poll's own remainder holds the parties that it skipped, so only a full poll measures the others.
    rest = 1 - shares[:, :-1].sum(1)
    shares[:, -1] = np.where(rest < 1e-9, 0, rest)
    return names, shares


def _names(election: Election, polls: Sequence[Poll]) -> tuple[str, ...]:
    """A group stands for its members unless some poll of the whole reports them all apart."""
    asked = {name for poll in polls for name in poll.figures}
    covering = {frozenset(poll.figures) for poll in polls if poll.area in (None, election.poll_area)}
    name_of: dict[str, str] = {}
    for group, members in election.groups.items():
        if group in asked and (group in members or not any(names >= set(members) for names in covering)):
            name_of |= dict.fromkeys(members, group)
    ordered = dict.fromkeys(name_of.get(party, party) for party in election.party_ids)
    return (*(name for name in ordered if name in asked and name != OTHERS), OTHERS)


def _columns(tables: Sequence[Mapping[str, float]], names: Sequence[str]) -> np.ndarray:
    return np.array([[table.get(name, np.nan) for name in names] for table in tables], float)


def _fill_absent(election: Election, members: Sequence[str], apart: np.ndarray, areas: np.ndarray) -> None:
    """A poll of Bavaria that gives the CSU has given the whole Union, as the CDU does not stand there."""
    stands = resolve(election).past.stands(members)
    some = ~np.isnan(apart).all(1)
    for area in set(areas[some]):
        cells = np.ix_(some & (areas == area), ~stands[list(election.districts_in(area))].any(0))
        apart[cells] = np.nan_to_num(apart[cells])


def _split(joint: np.ndarray, apart: np.ndarray, areas: np.ndarray, end: np.ndarray) -> None:
    """Share out a group's figure as the same area's latest polls that give its members apart."""
    total = apart.sum(1)
    for area in set(areas[~np.isnan(joint)]):
        here = areas == area
        known, wanted = here & (total > 0), here & ~np.isnan(joint)
        if known.any():
            recency = 0.5 ** ((end[known].max() - end[known]) / SPLIT_HALF_LIFE_DAYS)
            apart[wanted] = np.outer(joint[wanted], recency @ apart[known] / (recency @ total[known]))
