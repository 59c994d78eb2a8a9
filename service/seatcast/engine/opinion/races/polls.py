"""Each poll as a reading of one lead: a race's, the nation's, or that of the races of a region."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from seatcast.engine.arrays.shapes import Bool, Float, Int
from seatcast.engine.declared.names import OTHERS, fold
from seatcast.engine.declared.polls import USUAL_SAMPLE, Poll
from seatcast.engine.opinion.trend.polls import BEFORE_PREVIOUS, EXCLUDED, POPULATIONS, wider_repeats
from seatcast.engine.races.field import Field, figure_of
from seatcast.engine.resolved.stages import Inputs

OLDEST_DAYS = 730
TOO_OLD = f"It ended over {OLDEST_DAYS} days before the election."
NO_PAIR = "It does not give both of the race's contenders."
NATION = -1


@dataclass(frozen=True, eq=False)
class RacePolls:
    position: Int[np.ndarray, "poll"]
    """In `Inputs.polls`."""
    unit: Int[np.ndarray, "poll"]
    """A district's position, `NATION`, or the number of districts plus a position in `regions`."""
    age: Float[np.ndarray, "poll"]
    """Days from the middle of its fieldwork to the election."""
    first: Float[np.ndarray, "poll"]
    """With `second`, the contenders' shares of all who were asked."""
    second: Float[np.ndarray, "poll"]
    undecided: Float[np.ndarray, "poll"]
    respondents: Float[np.ndarray, "poll"]
    weight: Float[np.ndarray, "poll"]
    sponsor: Float[np.ndarray, "poll"]
    """1 if the first side paid for it, and -1 if the second did."""
    wider: Bool[np.ndarray, "poll"]
    """Whether it is of more people than the likely voters."""
    pollster: Int[np.ndarray, "poll"]
    pollsters: tuple[str | None, ...]
    """The busiest first. Each poll that names none has an entry of its own."""
    regions: tuple[tuple[int, ...], ...]
    left_out: dict[int, str]
    """By position in `Inputs.polls`: why."""


def read_polls(inputs: Inputs, field: Field, day: int, weights: Mapping[str, float]) -> RacePolls:
    """`day` is the election's, as an ordinal."""
    election, left_out = inputs.election, wider_repeats(inputs.polls)
    weights, regions = {fold(name): weight for name, weight in weights.items()}, dict[tuple[int, ...], int]()
    count, rows, kept = len(election.districts), [], []
    for position, poll in enumerate(inputs.polls):
        area = poll.area or election.poll_area
        inside = election.areas[area] if area else ()
        if len(inside) == 1 or (count == 1 and not election.holdover_seats):
            unit = inside[0] if inside else 0
        else:
            unit = (
                NATION
                if not inside or (len(inside) == count and area == election.poll_area)
                else regions.setdefault(inside, count + len(regions))
            )
        pair = field.races[unit].pair if 0 <= unit < count else field.sides
        figures = (
            [figure_of(election, poll.figures, *names) for names in (pair, pair[::-1])]
            if len(pair) == 2
            else [None]
        )
        end = poll.end_date or poll.known_on or inputs.as_of
        age = max(day - (end.toordinal() + (poll.start_date or end).toordinal()) / 2, 0)
        weight = weights.get(fold(poll.pollster or ""), 1)
        # Where the others beat a contender, someone whom the election does not know is in the race.
        if (
            None in figures
            or not any(figures)
            or poll.figures.get(OTHERS, 0)
            > max(min(figure or 0 for figure in figures), sum(poll.figures.values()) / 4)
        ):
            left_out[position] = NO_PAIR
        elif not weight:
            left_out[position] = EXCLUDED
        elif election.previous_date and end <= election.previous_date:
            left_out[position] = f"{BEFORE_PREVIOUS}, {election.previous_date}."
        elif age > OLDEST_DAYS:
            left_out[position] = TOO_OLD
        if position not in left_out:
            named = sum(poll.figures.values())
            whole = max(named + poll.undecided + poll.blank, (poll.sample_size or 0) if poll.counts else 100)
            sponsor = poll.partisan and election.seated_as(poll.partisan)
            first, second = (
                sponsor is not None and sponsor in (name, election.seated_as(name)) for name in pair
            )
            size = whole if poll.counts else poll.sample_size or USUAL_SAMPLE
            wider = POPULATIONS[poll.population] > 0
            shares = [(figure or 0) / whole for figure in figures]
            rows.append(
                (position, unit, age, *shares, 1 - named / whole, size, weight, first - second, wider)
            )
            kept.append(poll)
    position, unit, age, first, second, undecided, size, weight, sponsor, wider = np.reshape(rows, (-1, 10)).T
    pollster, pollsters = _number_pollsters(kept)
    return RacePolls(
        position.astype(int),
        unit.astype(int),
        age,
        first,
        second,
        undecided,
        size,
        weight / _questions(kept),
        sponsor,
        wider > 0,
        pollster,
        pollsters,
        tuple(regions),
        left_out,
    )


def _number_pollsters(polls: list[Poll]) -> tuple[np.ndarray, tuple[str | None, ...]]:
    keys = [fold(poll.pollster) if poll.pollster else at for at, poll in enumerate(polls)]
    number = {key: at for at, (key, _) in enumerate(Counter(keys).most_common())}
    names = {key: poll.pollster for key, poll in zip(keys, polls, strict=True)}
    return np.array([number[key] for key in keys], int), tuple(names[key] for key in number)


def _questions(polls: list[Poll]) -> np.ndarray:
    """How many of the polls were put to the same people."""
    keys = [
        (fold(poll.pollster), poll.start_date, poll.end_date, poll.area, poll.kind)
        if poll.pollster and poll.end_date
        else at
        for at, poll in enumerate(polls)
    ]
    times = Counter(keys)
    return np.array([times[key] for key in keys], float)
