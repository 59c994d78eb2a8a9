"""Polls as arrays: who was asked about, where, when, and with what noise."""

import datetime
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from seatcast.engine.errors import InvalidInput, listed
from seatcast.engine.names import OTHERS
from seatcast.engine.opinion.trend.places import Places, locate, stands_in
from seatcast.engine.polls import Poll
from seatcast.engine.stages import Inputs

WINDOW_DAYS = 1500
MOST_NAMES = 200
USUAL_SAMPLE = 1000
USUAL_FIELDWORK_DAYS = 3
ASKED_APART_HALF_LIFE_DAYS = 60


@dataclass(frozen=True, kw_only=True, eq=False)
class Readings:
    """Every array is by poll."""

    position: np.ndarray
    """In `Inputs.polls`."""
    shares: np.ndarray
    """By poll and name; NaN where the poll did not ask."""
    day: np.ndarray
    """The middle of fieldwork, as an ordinal."""
    days: np.ndarray
    """The length of fieldwork."""
    respondents: np.ndarray
    rounding: np.ndarray
    """The step to which shares were rounded."""
    pollster: np.ndarray
    area: np.ndarray
    """In `Places.areas`."""
    exit: np.ndarray

    def __len__(self) -> int:
        return len(self.position)

    def __getitem__(self, rows: np.ndarray) -> "Readings":
        return replace(self, **{field.name: getattr(self, field.name)[rows] for field in fields(self)})


@dataclass(frozen=True, kw_only=True, eq=False)
class Evidence:
    names: tuple[str, ...]
    pollsters: tuple[str | None, ...]
    places: Places
    readings: Readings
    left_out: dict[int, str]
    """The reason, by position in `Inputs.polls`."""


def read(inputs: Inputs) -> Evidence:
    election = inputs.election
    ends = _end_dates(inputs)
    left_out = _too_old(ends, election.previous_date)
    kept = [position for position in ends if position not in left_out]
    polls = [inputs.polls[position] for position in kept]
    tables = [poll.shares for poll in polls]
    names = _names(inputs, polls, tables)
    places, area = locate(election, names, polls)
    end = np.array([ends[position].toordinal() for position in kept])
    days = np.array([_fieldwork_days(poll) for poll in polls])
    shares = _share_table(inputs, names, polls, tables, end)
    pollsters = {name: row for row, (name, _) in enumerate(Counter(p.pollster for p in polls).most_common())}
    readings = Readings(
        position=np.array(kept),
        shares=shares,
        day=end - (days - 1) // 2,
        days=days,
        respondents=_respondents(polls),
        rounding=np.array([_rounding(poll) for poll in polls]),
        pollster=np.array([pollsters[poll.pollster] for poll in polls]),
        area=area,
        exit=np.array([poll.kind == "exit" for poll in polls]),
    )
    useful = ~np.isnan(shares[:, :-1]).all(1)
    if not useful.any():
        raise InvalidInput("polls", "No poll gives a figure for a party. Send at least one that does.")
    left_out |= dict.fromkeys(readings.position[~useful].tolist(), "It gives no whole party or group.")
    return Evidence(
        names=names, pollsters=tuple(pollsters), places=places, readings=readings[useful], left_out=left_out
    )


def _end_dates(inputs: Inputs) -> dict[int, datetime.date]:
    if not inputs.polls:
        raise InvalidInput(
            "polls",
            f"The `trend` model needs a poll, and none is known on {inputs.as_of}. "
            "Send one, give a later `as_of`, or use the `fixed` model.",
        )
    election_day = min(inputs.election.date or inputs.as_of, inputs.as_of)
    ends = {}
    for position, poll in enumerate(inputs.polls):
        end = poll.end_date or (election_day if poll.kind == "exit" else None)
        if end is None:
            raise InvalidInput(
                "polls.end_date",
                f"The `trend` model needs each poll's `end_date`, and one has none ({poll.label}). "
                "Give the date, or use the `dirichlet` model.",
            )
        ends[position] = end
    return ends


def _too_old(ends: dict[int, datetime.date], previous: datetime.date | None) -> dict[int, str]:
    newest = max(ends.values())
    reasons = {}
    for position, end in ends.items():
        if previous is not None and end <= previous < newest:
            reasons[position] = f"It ended by the previous election, {previous}."
        elif (newest - end).days > WINDOW_DAYS:
            reasons[position] = f"It ended over {WINDOW_DAYS} days before the newest poll."
    return reasons


def _names(inputs: Inputs, polls: Sequence[Poll], tables: Sequence[dict[str, float]]) -> tuple[str, ...]:
    """The polled parties. A group stands for its members unless a poll of everyone reports them all apart."""
    election = inputs.election
    asked = {name for table in tables for name in table}
    covering = [t for poll, t in zip(polls, tables, strict=True) if poll.area in (None, election.poll_area)]
    name_of = {}
    for group, members in election.groups.items():
        if group in asked and not any(all(member in table for member in members) for table in covering):
            name_of |= dict.fromkeys(members, group)
    ordered = dict.fromkeys(name_of.get(party, party) for party in election.party_ids)
    names = [name for name in ordered if name in asked and name != OTHERS]
    if len(names) > MOST_NAMES:
        raise InvalidInput(
            "polls",
            f"The polls ask about {len(names)} parties ({listed(names, 3)}), and the `trend` model follows "
            f"at most {MOST_NAMES}. Leave the smallest out of the polls.",
        )
    return (*names, OTHERS)


def _share_table(
    inputs: Inputs,
    names: tuple[str, ...],
    polls: Sequence[Poll],
    tables: Sequence[dict[str, float]],
    end: np.ndarray,
) -> np.ndarray:
    def columns(wanted: Sequence[str]) -> np.ndarray:
        return np.array([[table.get(name, np.nan) for name in wanted] for table in tables])

    election = inputs.election
    shares = columns(names)
    areas = np.array([poll.area or election.poll_area for poll in polls])
    for group, members in election.groups.items():
        apart = columns(members)
        for area in set(areas) - {None}:
            absent = [not stands_in(election, member, area) for member in members]
            apart[np.ix_(areas == area, absent)] = np.nan_to_num(apart[np.ix_(areas == area, absent)])
        whole = columns([group])[:, 0]
        total = np.where(np.isnan(columns(members)).all(1), np.nan, apart.sum(1))
        if group in names:
            shares[:, names.index(group)] = np.where(np.isnan(whole), total, whole)
            continue
        for area in set(areas[~np.isnan(whole)]):
            known = (areas == area) & (total > 0)
            if known.any():
                recency = 0.5 ** ((end[known].max() - end[known]) / ASKED_APART_HALF_LIFE_DAYS)
                split = recency @ apart[known] / (recency @ total[known])
                rows = (areas == area) & ~np.isnan(whole) & np.isnan(total)
                for member, part in zip(members, split, strict=True):
                    if member in names:
                        shares[rows, names.index(member)] = whole[rows] * part
    # A poll's own remainder holds the parties that it skipped, so only a full poll measures the others.
    shares[:, -1] = np.maximum(1 - shares[:, :-1].sum(1), 0)
    return shares


def _fieldwork_days(poll: Poll) -> int:
    if poll.start_date and poll.end_date:
        return (poll.end_date - poll.start_date).days + 1
    return 1 if poll.kind == "exit" else USUAL_FIELDWORK_DAYS


def _respondents(polls: Sequence[Poll]) -> np.ndarray:
    return np.array([poll.valid_respondents or USUAL_SAMPLE for poll in polls], float)


def _rounding(poll: Poll) -> float:
    if poll.percent is None:
        return 0
    return 0.01 if all(figure % 1 == 0 for figure in poll.percent.values()) else 0.001
