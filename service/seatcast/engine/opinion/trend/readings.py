"""Polls as arrays: who was asked about, where, when, and with what noise."""

import datetime
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from seatcast.engine.declared.names import OTHERS, fold
from seatcast.engine.declared.polls import USUAL_SAMPLE, Poll
from seatcast.engine.errors import InvalidInput
from seatcast.engine.opinion.trend.places import Places, locate
from seatcast.engine.opinion.trend.table import tabulate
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


@dataclass(frozen=True, kw_only=True, eq=False)
class Readings:
    """Every array is by poll."""

    position: np.ndarray
    """In `Inputs.polls`."""
    shares: np.ndarray
    """By poll and name; NaN where the poll did not ask."""
    day: np.ndarray
    """The day that the poll speaks for, as an ordinal."""
    days: np.ndarray
    """The length of fieldwork."""
    respondents: np.ndarray
    rounding: np.ndarray
    """The step to which shares were rounded."""
    pollster: np.ndarray
    area: np.ndarray
    """In `Places.areas`."""
    exit: np.ndarray

    @property
    def unrounded(self) -> np.ndarray:
        """The shares, where a party's zero stands for anything that rounds to it."""
        least = np.outer(self.rounding / 4, np.arange(self.shares.shape[1])[::-1] > 0)
        return np.maximum(self.shares, least)

    def __len__(self) -> int:
        return len(self.position)

    def __getitem__(self, rows: np.ndarray) -> "Readings":
        return replace(self, **{field.name: getattr(self, field.name)[rows] for field in fields(self)})


@dataclass(frozen=True, kw_only=True, eq=False)
class Evidence:
    names: tuple[str, ...]
    unpolled: bool
    """Whether some declared party is in no poll."""
    pollsters: tuple[str | None, ...]
    places: Places
    readings: Readings
    left_out: dict[int, str]
    """The reason, by position in `Inputs.polls`."""


def check_polls(inputs: Inputs) -> None:
    if not _end_dates(inputs):
        if undated := [poll for poll in inputs.polls if poll.kind != "exit"]:
            raise InvalidInput(
                "polls.end_date",
                f"The `trend` model needs a poll's `end_date`, and none has one ({undated[0].label}). "
                "Give the date, or use the `dirichlet` model.",
            )
        raise InvalidInput(
            "polls",
            f"No poll is known on {inputs.as_of}. Add one, use a later `as_of`, or use the `fixed` model.",
        )
    asked = {name for poll in inputs.polls for name in poll.figures} - {OTHERS}
    areas = len({poll.area for poll in inputs.polls})
    if len(asked) > MOST_NAMES or len(asked) * areas > MOST_SERIES:
        raise InvalidInput(
            "polls",
            f"The polls ask about {len(asked)} parties in {areas} areas. The `trend` model follows at most "
            f"{MOST_NAMES} parties, and {MOST_SERIES:,} parties times areas. Leave the smallest parties out.",
        )


def read(inputs: Inputs) -> Evidence:
    check_polls(inputs)
    election = inputs.election
    ends = _end_dates(inputs)
    left_out = _too_old(ends, election.previous_date)
    for position, poll in enumerate(inputs.polls):
        if position not in ends:
            left_out[position] = EARLY_EXIT_POLL if poll.kind == "exit" else UNDATED
    kept = [position for position in ends if position not in left_out]
    polls = [inputs.polls[position] for position in kept]
    end = np.array([ends[position].toordinal() for position in kept])
    days = np.array([_fieldwork_days(poll) for poll in polls])
    names, shares = tabulate(election, polls, end)
    places, area = locate(election, names, shares, [poll.area for poll in polls])
    pollsters, pollster = _number_pollsters(polls)
    readings = Readings(
        position=np.array(kept),
        shares=shares,
        day=end - np.maximum(days - PROMPT_FIELDWORK_DAYS, 0) // 2,
        days=days,
        respondents=np.array([max(poll.valid_respondents or USUAL_SAMPLE, 1) for poll in polls], float),
        rounding=np.array([_rounding(poll) for poll in polls]),
        pollster=pollster,
        area=area,
        exit=np.array([poll.kind == "exit" for poll in polls]),
    )
    useful = ~np.isnan(shares[:, :-1]).all(1)
    if not (shares[:, :-1] > 0).any():
        raise InvalidInput("polls", "No poll gives any party a share. Add one that does.")
    left_out |= dict.fromkeys(readings.position[~useful].tolist(), NO_WHOLE_PARTY)
    polled = {member for name in names for member in (name, *election.groups.get(name, ()))}
    return Evidence(
        names=names,
        unpolled=not polled.issuperset(election.party_ids),
        pollsters=pollsters,
        places=places,
        readings=readings[useful],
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
